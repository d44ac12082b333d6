/*
 * A hash map whose entries begin with their key and lie in one array, in order of insertion.
 * A key is a whole number of 64-bit words without padding. Any change moves the entries.
 */
#pragma once

#include "engine/api/support.h"

struct map {
    char *entries;
    size_t count, capacity;
    /* 0, or an entry's index plus one. Above slot_mask, bits of its hash spare most comparisons. */
    uint32_t *slots;
    size_t slot_mask;
    uint64_t seed;
    size_t key_size, entry_size;
};

#define map_init_for(map, type) map_init(map, sizeof(((type *)0)->key), sizeof(type))
#define map_each(type, entry, map) slice_each (entry, (type *)(map)->entries, (map)->count)

void map_init(struct map *map, size_t key_size, size_t entry_size);
void map_deinit(struct map *map);
/* For a new map that may get so many entries. */
void map_make_room(struct map *map, size_t count);
void map_clear(struct map *map);
/* The same, but it keeps its room. An old entry lasts until a new one is added in its place. */
void map_reuse(struct map *map);
void *map_find(const struct map *map, const void *key);
/* Finds the entry, or adds one that is zero apart from its key. `added` may be NULL. */
void *map_intern(struct map *map, const void *key, bool *added) __attribute__((returns_nonnull));
/* Moves each entry to its index in `places`. */
void map_reorder(struct map *map, const uint32_t *places);
/* The last entry takes the place of the removed one. */
void map_remove(struct map *map, const void *key);

static inline void *map_at(const struct map *map, size_t index)
{
    return map->entries + index * map->entry_size;
}

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 32);
}

/* Seeding by the table's random address keeps a crafted file from making its keys collide. */
static inline uint64_t hash_seed(const void *table)
{
    return hash_mix(0, (uintptr_t)table);
}

/* For lookups that come with every sample: a key of known size takes half the time. */
#define MAP_LOOKUP __attribute__((always_inline)) static inline

MAP_LOOKUP uint64_t map_word(const void *key, size_t offset)
{
    uint64_t word;
    memcpy(&word, (const char *)key + offset, sizeof(word));
    return word;
}

MAP_LOOKUP uint64_t map_hash(const struct map *map, const void *key, size_t key_size)
{
    uint64_t hash = map->seed;
#pragma GCC unroll 8
    for (size_t offset = 0; offset < key_size; offset += 8)
        hash = hash_mix(hash, map_word(key, offset));
    return hash_mix(hash, 0);
}

MAP_LOOKUP uint32_t map_tag(const struct map *map, uint64_t hash)
{
    return (uint32_t)(hash & ~map->slot_mask);
}

MAP_LOOKUP void *map_entry_in(const struct map *map, size_t slot)
{
    return map_at(map, (map->slots[slot] & map->slot_mask) - 1);
}

/* The slot that holds the key, or the free one where it belongs. */
MAP_LOOKUP size_t map_slot_for(const struct map *map, const void *key, size_t key_size,
                               uint64_t hash)
{
    size_t slot = hash & map->slot_mask;
    for (; map->slots[slot]; slot = (slot + 1) & map->slot_mask) {
        if (map_tag(map, map->slots[slot] ^ hash))
            continue;
        uint64_t difference = 0;
#pragma GCC unroll 8
        for (size_t offset = 0; offset < key_size; offset += 8)
            difference |= map_word(map_entry_in(map, slot), offset) ^ map_word(key, offset);
        if (!difference)
            break;
    }
    return slot;
}

MAP_LOOKUP void *map_find_sized(const struct map *map, const void *key, size_t key_size)
{
    size_t slot = map_slot_for(map, key, key_size, map_hash(map, key, key_size));
    return map->slots[slot] ? map_entry_in(map, slot) : NULL;
}

/* For prefetching: the entry that a key with this hash most likely has, or would get. */
MAP_LOOKUP const void *map_likely_entry(const struct map *map, uint64_t hash)
{
    uint32_t first = map->slots[hash & map->slot_mask],
             second = map->slots[(hash + 1) & map->slot_mask];
    uint32_t held = (map_tag(map, first ^ hash) ? second : first) & map->slot_mask;
    return map->count ? map_at(map, held ? held - 1 : map->count) : map;
}

/* The part of map_intern that is not inlined. */
void *map_add(struct map *map, const void *key, size_t slot, uint64_t hash)
    __attribute__((returns_nonnull));

__attribute__((returns_nonnull)) MAP_LOOKUP void *map_intern_sized(struct map *map, const void *key,
                                                                   size_t key_size, bool *added)
{
    uint64_t hash = map_hash(map, key, key_size);
    size_t slot = map_slot_for(map, key, key_size, hash);
    if (added)
        *added = !map->slots[slot];
    return map->slots[slot] ? map_entry_in(map, slot) : map_add(map, key, slot, hash);
}

uint64_t hash_bytes(const void *bytes, size_t size);
/* 0 for NULL. */
uint64_t hash_text(const char *text);

/* Keeps one copy of each run of bytes until deinit, so that equal runs have equal addresses. */
struct interner {
    struct map copies;
    uint64_t seed;
    size_t size; /* of all runs together */
};

void interner_init(struct interner *interner);
void interner_deinit(struct interner *interner);
const void *intern_bytes(struct interner *interner, const void *bytes, size_t size);
/* NULL unless it is there already. */
const char *interned_text(const struct interner *interner, const char *text);
const char *intern_text(struct interner *interner, const char *text);
