#include "engine/dwarf/instruction_pool.h"

enum { LIKELY_SIZES = 1 << 16, TELLING_BYTES = 3 };

struct pooled_instruction {
    struct encoding {
        uint8_t bytes[MAX_INSTRUCTION_SIZE], size;
    } key;
    struct instruction *instruction;
};

void instruction_pool_deinit(struct instruction_pool *pool)
{
    map_each (struct pooled_instruction, pooled, &pool->by_encoding)
        free(pooled->instruction);
    map_deinit(&pool->by_encoding);
    free(pool->likely_sizes);
    pool->likely_sizes = NULL;
}

static struct encoding encoding_of(const uint8_t *bytes, size_t size)
{
    struct encoding encoding = {.size = (uint8_t)size};
    memcpy(encoding.bytes, bytes, size);
    return encoding;
}

const struct instruction *instruction_pool_decode(struct instruction_pool *pool,
                                                  const struct isa *isa, const uint8_t *bytes,
                                                  size_t size)
{
    if (!pool->likely_sizes) {
        pool->likely_sizes = allocate(LIKELY_SIZES, 1);
        map_init_for(&pool->by_encoding, struct pooled_instruction);
    }
    /* No instruction is the start of another, so a wrong guess finds none. */
    uint8_t *likely =
        &pool->likely_sizes[hash_bytes(bytes, MIN(size, (size_t)TELLING_BYTES)) % LIKELY_SIZES];
    struct encoding key = encoding_of(bytes, MIN(size, *likely));
    struct pooled_instruction *pooled = map_find_sized(&pool->by_encoding, &key, sizeof(key));
    if (pooled)
        return pooled->instruction;
    struct instruction decoded;
    if (!isa->decode(bytes, size, &decoded))
        return NULL;
    key = encoding_of(bytes, *likely = decoded.size);
    pooled = map_intern_sized(&pool->by_encoding, &key, sizeof(key), NULL);
    if (!pooled->instruction)
        pooled->instruction = memcpy(allocate(1, sizeof(decoded)), &decoded, sizeof(decoded));
    return pooled->instruction;
}

size_t instruction_pool_size(const struct instruction_pool *pool)
{
    return pool->by_encoding.count *
           (sizeof(struct pooled_instruction) + sizeof(struct instruction));
}
