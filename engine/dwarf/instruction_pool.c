#include "engine/dwarf/instruction_pool.h"

#include <endian.h>

enum { RECENT = 1 << 14, TELLING_BYTES = 3, IN_A_BLOCK = 256 };

struct recent_encodings {
    uint8_t likely_sizes[RECENT]; /* by a hash of the first bytes */
    struct recent_encoding {
        uint64_t bytes;
        const struct instruction *instruction;
    } items[RECENT];
};

void instruction_pool_deinit(struct instruction_pool *pool)
{
    array_each (block, &pool->blocks)
        free(*block);
    array_free(&pool->blocks);
    free(pool->recent);
    *pool = (struct instruction_pool){0};
}

static const struct instruction *decode_anew(struct instruction_pool *pool, const struct isa *isa,
                                             const uint8_t *bytes, size_t size)
{
    if (pool->count == pool->blocks.count * IN_A_BLOCK)
        *array_push(&pool->blocks) = allocate(IN_A_BLOCK, sizeof(struct instruction));
    struct instruction *next =
        &pool->blocks.items[pool->blocks.count - 1][pool->count % IN_A_BLOCK];
    if (!isa->decode(bytes, size, next))
        return NULL;
    pool->count++;
    return next;
}

/* For fewer than eight. */
static uint64_t first_bytes(uint64_t word, unsigned count)
{
    return word & ((UINT64_C(1) << 8 * count) - 1);
}

const struct instruction *instruction_pool_decode(struct instruction_pool *pool,
                                                  const struct isa *isa, const uint8_t *bytes,
                                                  size_t size)
{
    if (size < sizeof(uint64_t))
        return decode_anew(pool, isa, bytes, size);
    if (!pool->recent)
        pool->recent = allocate(1, sizeof(*pool->recent));
    uint64_t word = le64toh(map_word(bytes, 0));
    uint8_t *likely =
        &pool->recent->likely_sizes[hash_mix(0, first_bytes(word, TELLING_BYTES)) % RECENT];
    /* No instruction is the start of another, so a wrong guess at the size finds none. */
    uint64_t key = first_bytes(word, *likely);
    const struct recent_encoding *known = &pool->recent->items[hash_mix(0, key) % RECENT];
    if (known->bytes == key && known->instruction && known->instruction->size == *likely)
        return known->instruction;
    const struct instruction *decoded = decode_anew(pool, isa, bytes, size);
    if (decoded && decoded->size < sizeof(word)) {
        key = first_bytes(word, *likely = decoded->size);
        pool->recent->items[hash_mix(0, key) % RECENT] = (struct recent_encoding){key, decoded};
    }
    return decoded;
}

size_t instruction_pool_size(const struct instruction_pool *pool)
{
    return pool->count * sizeof(struct instruction);
}
