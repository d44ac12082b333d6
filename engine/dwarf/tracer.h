/* Works out what a register holds at an instruction, by walking back through its function. */
#pragma once

#include "engine/dwarf/studied_functions.h"
#include "engine/dwarf/traced_value.h"

enum { MAX_TRACE_DEPTH = 24 };

/* Where a walk ends: at a variable with a type, or at what the caller passed. */
enum trace_goal { TO_TYPES, TO_ARGUMENTS };

struct tracer {
    const struct isa *isa;
    struct image *image;
    struct interner *texts;
    struct locals *locals; /* this and the graph's nodes are the image's */
    struct flow_graph graph;

    enum trace_goal goal;
    size_t open_definitions[MAX_TRACE_DEPTH], depth;
    int visits_left;
};

/* For the function that holds `address`. It needs its deinit also after a failure. */
bool tracer_init(struct tracer *tracer, struct image *image, uint64_t address,
                 struct interner *texts);
void tracer_deinit(struct tracer *tracer);
/* The formula's value just before a node runs; unknown unless all ways there agree. */
struct traced_value tracer_follow(struct tracer *tracer, const struct formula *formula, size_t node,
                                  enum trace_goal goal);
