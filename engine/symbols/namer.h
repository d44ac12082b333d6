/* Names places on a thread of its own, so that nobody waits for a large binary. */
#pragma once

#include "engine/naming.h"
#include "engine/symbols/fields.h"
#include "engine/symbols/object.h"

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

/* What is unknown is NULL. The texts last as long as the namer. */
struct name {
    const char *symbol;
    uint64_t symbol_offset;
    const char *function, *source_path, *source;
    int source_line;
    const struct field *field;
};

struct namer;

/* Rings `doorbell` as names become known. `options` must outlive the namer. */
struct namer *namer_create(const struct naming_options *options, int doorbell, struct error *error);
void namer_destroy(struct namer *namer);
/* Gives an empty name until the answer is there. `kernel` may be NULL. */
struct name namer_ask(struct namer *namer, struct place place, enum name_kind kind,
                      const struct object *kernel);
struct name namer_ask_field(struct namer *namer, struct place place, enum name_kind kind,
                            struct byte_range bytes, const struct object *kernel);

struct namer_progress {
    uint64_t asked, answered;
};

struct namer_progress namer_progress(struct namer *namer);
void namer_add_notes(struct namer *namer, struct notes *notes);
