/* Holds decoded instructions, and spares most of the decoding: most instructions of a program have
 * the same bytes as others. */
#pragma once

#include "engine/base/map.h"
#include "engine/isa/isa.h"

/* It starts as zeroes, and serves one architecture. */
struct instruction_pool {
    ARRAY(struct instruction *) blocks;
    size_t count;
    struct recent_encodings *recent;
};

void instruction_pool_deinit(struct instruction_pool *pool);
/* NULL for bytes that are no instruction. It lasts as long as the pool. */
const struct instruction *instruction_pool_decode(struct instruction_pool *pool,
                                                  const struct isa *isa, const uint8_t *bytes,
                                                  size_t size);
size_t instruction_pool_size(const struct instruction_pool *pool);
