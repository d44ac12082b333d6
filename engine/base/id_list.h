#pragma once

#include "engine/support.h"

/* As id_list_parse. Each id that the text names, repeats too, uses up one of the allowance. */
bool id_list_parse_within(struct id_list *list, const char *text, size_t *allowance,
                          struct error *error);
