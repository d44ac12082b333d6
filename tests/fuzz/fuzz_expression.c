/* Any text as a metric's expression. */
#include "tests/fuzz/harness.h"

#include "engine/pmu/expression.h"

#include <math.h>

static double look_up(void *context, enum operand_kind kind, const char *name)
{
    static const double values[] = {1, 0, NAN, 1e308, -3.5, 1e19, 42};
    (void)context;
    return values[(kind + strlen(name)) % COUNT_OF(values)];
}

void fuzz(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    struct syntax_error error = {0};
    double value;
    if (!expression_evaluate(text, look_up, NULL, &value, &error))
        assert(*error.error.message && error.offset <= strlen(text));
    free(text);
}
