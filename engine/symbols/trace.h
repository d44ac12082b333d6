/* Follows an instruction's address back through its function, to a variable with a type. */
#pragma once

#include "engine/base/map.h"
#include "engine/symbols/image.h"

/* The object that an instruction accesses. */
struct traced_access {
    Dwarf_Die type;
    uint64_t offset; /* of the access in the object */
    uint16_t size;
    uint8_t kind;      /* enum access_kind */
    bool is_element;   /* of an array, at an index that only the running program knew */
    const char *array; /* what the source calls that array; may be NULL */
};

/* The image's globals must have been read. False unless every way there gives the same answer. */
bool trace_access(struct image *image, uint64_t address, struct interner *texts,
                  struct traced_access *access);
