/* Cells as JSON, and documents that are printed member by member. */
#pragma once

#include "src/json.h"
#include "views/column.h"

json_t *ids_value(const struct id_list *ids);
json_t *cell_value(struct cell *cell);
/* Adds a member for each column that has a key, and gives the object. */
json_t *add_cells(json_t *object, const struct columns *columns, const struct sheet *sheet,
                  struct row row);

/* These take over `value`. A member is printed with the comma that comes before it. */
void print_value(FILE *out, json_t *value);
void print_member(FILE *out, const char *key, json_t *value);
