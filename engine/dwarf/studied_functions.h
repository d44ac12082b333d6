/* The instructions and variables of functions. They are kept, since hot places lie close together.
 */
#pragma once

#include "engine/dwarf/flow_graph.h"
#include "engine/dwarf/locals.h"

struct studied_function {
    struct locals locals; /* empty without DWARF */
    struct flow_graph graph;
};

struct studied_functions {
    struct map by_extent;
    struct instruction_pool instructions;
    size_t size;  /* in bytes, without those */
    size_t users; /* none is forgotten while there are any */
};

struct image;

void studied_functions_deinit(struct studied_functions *functions);
/* The one that holds `address`, to be released; or NULL. */
struct studied_function *study_function(struct image *image, const struct isa *isa,
                                        uint64_t address);
/* Its variables are read only for those who ask. */
void study_locals(struct image *image, struct locals *locals);
void release_studied_function(struct image *image);
