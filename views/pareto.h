#pragma once

#include "views/table.h"

/* Appends a line's accesses in the table's order, each followed by its call chains if wanted. */
void add_access_rows(struct table *table, const struct sheet *sheet, const struct line *line,
                     bool with_minor, bool with_chains);
