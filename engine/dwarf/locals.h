/* Where one function keeps its variables. Registers go by perf's numbers. */
#pragma once

#include "engine/dwarf/debug_info.h"
#include "engine/isa/isa.h"

/* The frame base, until it is resolved at an address. */
enum { FRAME_BASE = THREAD_POINTER - 1 };

struct register_offset {
    uint8_t base;
    int64_t offset;
};

struct declared_variable {
    Dwarf_Die type, entry;
    Dwarf_Die scope;  /* cleared once the name has been looked up */
    const char *name; /* NULL for `this` and in a library's code */
};

/* One of the places of a variable. */
struct local {
    uint64_t start, end; /* of the code in which this holds */
    struct register_offset at;
    uint64_t piece;            /* for a variable that is in pieces, the offset of this one */
    struct traced_value *held; /* what its type says of its value, once that was asked */
    uint32_t variable;         /* an index */
    uint32_t next_with_base;   /* an index plus one, or 0 */
    bool is_in_memory;         /* `at` is its address, and not its value */
};

/* A variable that gcc's OpenMP shares: the argument of the outlined function has it at `offset`. */
struct shared_local {
    uint64_t offset;
    uint32_t variable;
    bool is_pointed_to; /* what lies there is its address */
};

struct locals {
    ARRAY(struct declared_variable) variables;
    ARRAY(struct local) all;
    ARRAY(struct shared_local) shared;
    uint32_t first_with_base[MAX_REGISTERS]; /* likewise */
    const struct calling_convention *convention;
    Dwarf_Die function;
    Dwarf_CU *unit_for_locations; /* while it is read */
    Dwarf_CFI *call_frames;
    bool is_outlined_by_gcc, is_read;
};

/* `function` is NULL without DWARF. It knows no variables until they are read. */
void locals_init(struct locals *locals, const struct calling_convention *convention,
                 Dwarf_Die *function, Dwarf_CFI *call_frames);
/* With those of all that is inlined into the function. Only the first call does anything. */
void locals_read(struct locals *locals, struct debug_info *debug_info);
void locals_deinit(struct locals *locals);
/* With its name, which takes longer to find than all the rest. */
const struct declared_variable *locals_variable(struct locals *locals, uint32_t index);
bool locals_frame_base(struct locals *locals, uint64_t address, struct register_offset *base);
