/* Names the bytes of one line, from its variables and from the types that its accesses show. */
#pragma once

#include "engine/findings/builder.h"

struct line_object {
    int64_t start;             /* counted from the line's */
    const struct field *field; /* as the access that showed it has it */
    uint32_t tid;              /* of that access */
    const char *position;      /* among others of its type: "[i+1]", "#2" or "" */
};

struct line_names {
    struct builder *builder;
    const struct line_detail *detail;
    ARRAY(struct line_object) objects; /* by start */
    bool has_last_resorts;
};

struct site_name {
    struct data_name data;
    const struct field *field;        /* NULL without a type */
    const struct line_object *object; /* NULL for a variable */
    size_t field_caller;              /* as in struct name */
};

void line_names_init(struct line_names *names, struct builder *builder,
                     const struct line_detail *detail);
void line_names_deinit(struct line_names *names);
struct site_name name_site(const struct line_names *names, const struct access_site *site);
/* The same without the texts of `data`. */
struct site_name find_site_field(const struct line_names *names, const struct access_site *site);
/* Its field_caller alone, which needs no names of the whole line. */
size_t typed_caller_of(struct builder *builder, const struct line_detail *detail,
                       const struct access_site *site);
/* Fills in the line's accesses and its usage, but for its sums, which must be there. */
void build_accesses(const struct line_names *names, const struct line_detail *detail,
                    struct line *line);
/* The array whose elements the two are, or NULL. */
const char *colliding_array(struct builder *builder, const struct site_name *first,
                            const struct site_name *second);
/* In array_holders.c: adds the objects that hold arrays, where the line shows their places. */
void add_array_holders(struct line_names *names);
/* Whether an element is in another object of its holder's type than the line's other data. */
bool has_holder_of_its_own(const struct line_names *names, const struct line_object *element);
/* NULL without a type, and until the namer has answered. */
const struct shape *shape_of_object(struct builder *builder, const struct typed_object *object);
void build_layout(struct builder *builder);
