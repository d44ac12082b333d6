/* What can be asked of the namer, and what it answers. */
#pragma once

#include "engine/symbols/fields.h"
#include "engine/symbols/source_lines.h"

/* In the order in which they are served, the quick ones first. */
enum name_kind {
    NAME_CODE,
    NAME_DATA,
    NAME_SOURCE,
    NAME_GLOBAL_FIELD,   /* at a place in data */
    NAME_ACCESSED_FIELD, /* that the instruction at a place accesses */
    NAME_NEARBY_FIELD,   /* at other bytes of the object that it accesses */
    NAME_KIND_COUNT
};

struct byte_range {
    uint64_t offset, size; /* a size of 0 is unknown */
};

/* What is unknown is NULL. All lasts as long as the namer. */
struct name {
    const char *symbol;
    uint64_t symbol_offset, symbol_size; /* a size of 0 is unknown */
    const struct source_lines *lines;
    const struct field *field;
};
