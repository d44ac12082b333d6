/* The names that types give to data, as plain texts that any thread may read. */
#pragma once

#include "engine/symbols/trace.h"
#include "engine/symbols/types.h"

/* A variable, or an object that an instruction's address shows. */
struct typed_object {
    const char *name;        /* "queue" */
    const char *label;       /* "struct queue" */
    const char *declaration; /* of the variable, or else of the type; may be NULL */
    uint64_t size;
};

struct field {
    struct typed_object object;
    uint64_t offset; /* in the object */
    struct member_path path;
    /* Of a traced access; a variable's are 0. */
    uint16_t access_size;
    uint8_t access_kind;
    bool is_element;
};

/* These give NULL for what is unknown. The rest lasts as long as `texts`. */
const struct field *field_of_global(const struct globals *globals, uint64_t address, uint16_t size,
                                    struct interner *texts);
/* At any `offset` of the object that the access shows. */
const struct field *field_of_traced(struct traced_access *access, uint64_t offset, uint16_t size,
                                    struct interner *texts);
/* From a path such as "stats.sent" or ".sent". */
const struct field *field_from_text(const char *variable, const char *path, const char *declaration,
                                    struct interner *texts);
