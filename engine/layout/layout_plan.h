/* Changes to types and variables, and where they put each part. */
#pragma once

#include "engine/api/remedy.h"
#include "engine/dwarf/fields.h"
#include "engine/dwarf/shape.h"

struct layout_edit {
    struct edit_key {
        const struct shape *type; /* NULL for a change to a variable or its elements */
        uint64_t variable;        /* from variable_key, or 0 */
        uint32_t kind, member;
    } key;
    uint64_t bytes;
    const struct typed_object *object; /* that asked for it */
};

/* Where a member lies, or a whole object. */
struct planned_member {
    uint64_t offset, size, alignment;
    uint64_t stride; /* of its elements if they are wrapped, or else 0 */
};

struct layout_plan {
    uint64_t line_size;
    struct map edits;
    struct map arrangements; /* of types, as the edits have them */
    bool edits_variables;
};

void layout_plan_init(struct layout_plan *plan, uint64_t line_size);
void layout_plan_deinit(struct layout_plan *plan);

uint64_t variable_key(const struct typed_object *object);
/* NULL if there is none. */
const struct layout_edit *plan_edit(const struct layout_plan *plan, struct edit_key key);
/* Adds the edit or replaces its bytes. */
void plan_set(struct layout_plan *plan, struct edit_key key, uint64_t bytes,
              const struct typed_object *object);

struct planned_member plan_type(struct layout_plan *plan, const struct shape *type);
struct planned_member plan_member(struct layout_plan *plan, const struct shape *record,
                                  size_t member);
/* The size of a byte array that would pad as the edit does; 0 if that is no padding. */
uint64_t plan_gap(struct layout_plan *plan, const struct layout_edit *edit);
/* Its alignment is the one that it is sure to get. */
struct planned_member plan_object(struct layout_plan *plan, const struct typed_object *object,
                                  const struct shape *type);
