#include "engine/pmu/tables.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MAX_MATCH_STEPS = 10000 };
#define MIDR_VARIANT UINT64_C(0xf00000)
#define MIDR_REVISION UINT64_C(0xf)

static bool parse_midr(const char *text, uint64_t *midr)
{
    char *end;
    *midr = strtoull(text, &end, 16);
    return starts_with(text, "0x") && !*end && strlen(text) == strlen("0x00000000410fd0c0");
}

static bool matches_whole(const pcre2_code *pattern, const char *id, size_t length)
{
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    pcre2_match_context *limits = pcre2_match_context_create(NULL);
    pcre2_set_match_limit(limits, MAX_MATCH_STEPS);
    bool matches = pcre2_match(pattern, (PCRE2_SPTR)id, length, 0, 0, data, limits) >= 0;
    pcre2_match_context_free(limits);
    pcre2_match_data_free(data);
    return matches;
}

bool cpu_id_matches(const char *pattern, const char *cpu_id)
{
    uint64_t row, cpu;
    if (parse_midr(pattern, &row) && parse_midr(cpu_id, &cpu)) {
        uint64_t version = MIDR_VARIANT | MIDR_REVISION;
        return (row & ~version) == (cpu & ~version) && (row & version) <= (cpu & version);
    }
    int cause;
    size_t offset;
    pcre2_code *compiled =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                      PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_CASELESS, &cause, &offset, NULL);
    /* An x86 row may leave the stepping out. */
    const char *stepping = strrchr(cpu_id, '-');
    bool fits =
        compiled && (matches_whole(compiled, cpu_id, strlen(cpu_id)) ||
                     (stepping && matches_whole(compiled, cpu_id, (size_t)(stepping - cpu_id))));
    pcre2_code_free(compiled);
    return fits;
}

static char *trimmed(char *text)
{
    for (size_t end = strlen(text); end && strchr(" \t\"", text[end - 1]); end--)
        text[end - 1] = '\0';
    return text + strspn(text, " \t\"");
}

/* Columns are taken from the right, since s390's patterns hold commas. */
static char *cut_last_column(char *row)
{
    char *comma = strrchr(row, ',');
    if (!comma)
        return NULL;
    *comma = '\0';
    return trimmed(comma + 1);
}

char *mapfile_lookup(const char *mapfile, const char *cpu_id)
{
    char *copy = copy_text(mapfile), *rest = copy, *model = NULL;
    for (char *row; !model && (row = strsep(&rest, "\r\n"));) {
        cut_last_column(row);
        const char *folder = cut_last_column(row);
        if (*row != '#' && cut_last_column(row) && cpu_id_matches(trimmed(row), cpu_id))
            model = copy_text(folder);
    }
    free(copy);
    return model;
}
