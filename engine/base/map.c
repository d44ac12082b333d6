#include "engine/base/map.h"

enum { FIRST_SLOT_COUNT = 16, HASHED_AT_ONCE = 32, MOVES_AHEAD = 12, CACHE_LINE = 64 };

static inline uint64_t hash_of(const struct map *map, const void *key)
{
    return map_hash(map, key, map->key_size);
}

static inline size_t slot_for(const struct map *map, const void *key, uint64_t hash)
{
    return map_slot_for(map, key, map->key_size, hash);
}

static void rebuild_slots(struct map *map, size_t slot_count)
{
    free(map->slots);
    map->slots = allocate_written(slot_count, sizeof(*map->slots));
    map->slot_mask = slot_count - 1;
    map->seed = hash_seed(map->slots);
    for (size_t first = 0; first < map->count; first += HASHED_AT_ONCE) {
        uint64_t hashes[HASHED_AT_ONCE];
        size_t count = MIN(map->count - first, (size_t)HASHED_AT_ONCE);
        for (size_t index = 0; index < count; index++) {
            hashes[index] = hash_of(map, map_at(map, first + index));
            __builtin_prefetch(&map->slots[hashes[index] & map->slot_mask], 1);
        }
        for (size_t index = 0; index < count; index++) {
            size_t slot = hashes[index] & map->slot_mask;
            while (map->slots[slot])
                slot = (slot + 1) & map->slot_mask;
            map->slots[slot] = map_tag(map, hashes[index]) | (uint32_t)(first + index + 1);
        }
    }
}

void map_init(struct map *map, size_t key_size, size_t entry_size)
{
    *map = (struct map){.key_size = key_size, .entry_size = entry_size};
    map_clear(map);
}

void map_deinit(struct map *map)
{
    free(map->entries);
    free(map->slots);
    *map = (struct map){0};
}

void map_make_room(struct map *map, size_t count)
{
    free(map->entries);
    map->entries = allocate_on_huge_pages(count * map->entry_size);
    map->capacity = count;
}

void map_clear(struct map *map)
{
    map->count = 0;
    rebuild_slots(map, FIRST_SLOT_COUNT);
}

void map_reuse(struct map *map)
{
    map->count = 0;
    memset(map->slots, 0, (map->slot_mask + 1) * sizeof(*map->slots));
}

void *map_find(const struct map *map, const void *key)
{
    return map_find_sized(map, key, map->key_size);
}

void *map_intern(struct map *map, const void *key, bool *added)
{
    return map_intern_sized(map, key, map->key_size, added);
}

void *map_add(struct map *map, const void *key, size_t slot, uint64_t hash)
{
    if (map->count == map->capacity)
        map->entries = array_grow(map->entries, &map->capacity, map->count + 1, map->entry_size);
    void *entry = memset(map_at(map, map->count++), 0, map->entry_size);
    memcpy(entry, key, map->key_size);
    map->slots[slot] = map_tag(map, hash) | (uint32_t)map->count;
    if (map->count * 2 > map->slot_mask)
        rebuild_slots(map, (map->slot_mask + 1) * 2);
    return entry;
}

/* Pulls later members of the probe run back, so that no tombstone is needed. */
static void vacate_slot(struct map *map, size_t hole)
{
    size_t mask = map->slot_mask;
    for (size_t slot = (hole + 1) & mask; map->slots[slot]; slot = (slot + 1) & mask) {
        size_t home = hash_of(map, map_entry_in(map, slot)) & mask;
        if (((slot - home) & mask) >= ((slot - hole) & mask)) {
            map->slots[hole] = map->slots[slot];
            hole = slot;
        }
    }
    map->slots[hole] = 0;
}

void map_remove(struct map *map, const void *key)
{
    size_t slot = slot_for(map, key, hash_of(map, key));
    uint32_t held = map->slots[slot] & map->slot_mask;
    if (!held)
        return;
    vacate_slot(map, slot);
    if (held != map->count) {
        const void *last = map_at(map, map->count - 1);
        uint64_t hash = hash_of(map, last);
        map->slots[slot_for(map, last, hash)] = map_tag(map, hash) | held;
        memcpy(map_at(map, held - 1), last, map->entry_size);
    }
    map->count--;
}

__attribute__((always_inline)) static inline void prefetch_entry(const struct map *map,
                                                                 size_t index)
{
    for (size_t offset = 0; offset < map->entry_size + CACHE_LINE; offset += CACHE_LINE)
        __builtin_prefetch((char *)map_at(map, index) + MIN(offset, map->entry_size), 1);
}

void map_reorder(struct map *map, const uint32_t *places)
{
    slice_each (slot, map->slots, map->slot_mask + 1)
        if (*slot)
            *slot = map_tag(map, *slot) | (places[(*slot & map->slot_mask) - 1] + 1);
    uint32_t *sources = allocate(map->count, sizeof(*sources));
    for (uint32_t index = 0; index < map->count; index++)
        sources[places[index]] = index;
    /* Each move fills the hole that the one before has left, until the cycle closes. */
    void *first = allocate(1, map->entry_size);
    for (uint32_t start = 0; start < map->count; start++) {
        if (sources[start] == start)
            continue;
        memcpy(first, map_at(map, start), map->entry_size);
        uint32_t hole = start, ahead = start;
        for (int step = 0; step < MOVES_AHEAD; step++)
            ahead = sources[ahead];
        for (uint32_t from; (from = sources[hole]) != start; hole = from) {
            prefetch_entry(map, ahead = sources[ahead]);
            memcpy(map_at(map, hole), map_at(map, from), map->entry_size);
            sources[hole] = hole;
        }
        memcpy(map_at(map, hole), first, map->entry_size);
        sources[hole] = hole;
    }
    free(first);
    free(sources);
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = size;
    size_t offset = 0;
    for (; offset + 8 <= size; offset += 8)
        hash = hash_mix(hash, map_word(bytes, offset));
    for (; offset < size; offset++)
        hash = hash_mix(hash, ((const uint8_t *)bytes)[offset]);
    return hash;
}

uint64_t hash_text(const char *text)
{
    return text ? hash_bytes(text, strlen(text)) : 0;
}

struct interned {
    uint64_t key; /* the hash, counted up past collisions */
    void *bytes;
    size_t size;
};

void interner_init(struct interner *interner)
{
    interner->size = 0;
    map_init_for(&interner->copies, struct interned);
    interner->seed = hash_seed(interner->copies.slots);
}

/* Each word is mixed with a salt of its own, so that no change to one undoes that to another. */
static uint64_t first_key(const struct interner *interner, const char *bytes, size_t size)
{
    uint64_t key = size, last = 0, salt = interner->seed;
    for (; size >= 8; bytes += 8, size -= 8, salt += interner->seed)
        key += hash_mix(hash_mix(salt, map_word(bytes, 0)), 0);
    memcpy(&last, bytes, size);
    return key + hash_mix(hash_mix(salt, last), 0);
}

void interner_deinit(struct interner *interner)
{
    map_each (struct interned, copy, &interner->copies)
        free(copy->bytes);
    map_deinit(&interner->copies);
}

const void *intern_bytes(struct interner *interner, const void *bytes, size_t size)
{
    for (uint64_t key = first_key(interner, bytes, size);; key++) {
        struct interned *copy = map_intern(&interner->copies, &key, NULL);
        if (!copy->bytes) {
            copy->bytes = memcpy(allocate(size, 1), bytes, size);
            copy->size = size;
            interner->size += size;
        }
        if (copy->size == size && memcmp(copy->bytes, bytes, size) == 0)
            return copy->bytes;
    }
}

const char *intern_text(struct interner *interner, const char *text)
{
    return intern_bytes(interner, text, strlen(text) + 1);
}

const char *interned_text(const struct interner *interner, const char *text)
{
    size_t size = strlen(text) + 1;
    for (uint64_t key = first_key(interner, text, size);; key++) {
        const struct interned *copy = map_find(&interner->copies, &key);
        if (!copy || (copy->size == size && memcmp(copy->bytes, text, size) == 0))
            return copy ? copy->bytes : NULL;
    }
}
