/* The instructions of one function, each with those that can run just before it. */
#pragma once

#include "engine/dwarf/instruction_pool.h"
#include "engine/elf/binary.h"

/* Links are an index plus one, or 0. */
struct flow_node {
    uint64_t address;
    const struct instruction *instruction;
    bool follows_previous;
    uint32_t first_jump; /* that comes here */
    uint32_t next_jump;  /* that goes where this one does */
};

struct flow_graph {
    struct flow_node *items;
    size_t count, capacity;
};

/* Free it with array_free. Its instructions are the pool's. */
void flow_graph_init(struct flow_graph *graph, struct instruction_pool *pool, const struct isa *isa,
                     const struct binary *binary, uint64_t start, uint64_t end);
bool flow_graph_find(const struct flow_graph *graph, uint64_t address, size_t *index);
