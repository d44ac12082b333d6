/* What all JSON output shares. */
#pragma once

#include <jansson.h>
#include <stdint.h>

enum { JSON_DUMP_FLAGS = JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(10) };

/* null for NULL. Bytes that are not UTF-8 become '?'. */
json_t *text_value(const char *text);
json_t *count_value(uint64_t count);
/* Takes over `document`. */
void print_json_document(FILE *out, json_t *document);
