/* Where a binary's functions start and end, from its unwind table or else its symbols. */
#pragma once

#include "engine/symbols/symbol_table.h"

struct function_index {
    const struct binary *binary;
    uint64_t table_address; /* of .eh_frame_hdr, which its entries count from */
    int32_t (*entries)[2];  /* a function's start and its frame description */
    size_t entry_count;
    struct symbol_table symbols;
    bool symbols_loaded;
};

void function_index_init(struct function_index *index, const struct binary *binary);
void function_index_deinit(struct function_index *index);
bool function_index_find(struct function_index *index, uint64_t address, uint64_t *start,
                         uint64_t *size);
