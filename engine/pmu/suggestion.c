#include "engine/pmu/spec.h"

#include <ctype.h>
#include <stdio.h>

static bool is_alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b) ||
           (strchr("-_", a) && strchr("-_", b));
}

/* Insertions, deletions, replacements and swaps of neighbours, in three rolling rows. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows[3][EVENT_NAME_SIZE] = {{0}};
    size_t a_length = strlen(a), b_length = strnlen(b, EVENT_NAME_SIZE - 1);
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = row[j - 1] + 1;
            if (i > 0)
                row[j] =
                    MIN(MIN(row[j], above[j] + 1), above[j - 1] + !is_alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && is_alike(a[i - 1], b[j - 2]) && is_alike(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
    size_t length = strlen(suggestion->typed), limit = (length + 2) / 3;
    bool may_be_near = strlen(name) <= length + limit && length <= strlen(name) + limit;
    size_t distance = may_be_near ? edit_distance(suggestion->typed, name) : SIZE_MAX;
    if (distance > limit && length >= 4 && strcasestr(name, suggestion->typed))
        distance = limit;
    if (distance <= limit && distance < length &&
        (!*suggestion->nearest || distance < suggestion->distance)) {
        snprintf(suggestion->nearest, sizeof(suggestion->nearest), "%s", name);
        suggestion->distance = distance;
    }
}

void suggestion_append(const struct suggestion *suggestion, struct error *error)
{
    if (*suggestion->nearest)
        append_text(error->message, sizeof(error->message), "; did you mean '%s'?",
                    suggestion->nearest);
}
