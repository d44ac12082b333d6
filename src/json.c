#include "src/json.h"

#include "views/text.h"

#include <limits.h>

json_t *text_value(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    if (!value) { /* it is not UTF-8 */
        char *printable = text_fit(text, INT_MAX);
        value = json_string(printable);
        free(printable);
    }
    return value;
}

json_t *count_value(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

void print_json_document(FILE *out, json_t *document)
{
    json_dumpf(document, out, JSON_DUMP_FLAGS | JSON_INDENT(1));
    fputc('\n', out);
    json_decref(document);
}
