#include "engine/pmu/tables.h"

#include <regex.h>

enum { MAX_PATTERN_LENGTH = 256 };
#define MIDR_VARIANT UINT64_C(0xf00000)
#define MIDR_REVISION UINT64_C(0xf)

static bool parse_midr(const char *text, uint64_t *midr)
{
    char *end;
    *midr = strtoull(text, &end, 16);
    return starts_with(text, "0x") && !*end && strlen(text) == strlen("0x00000000410fd0c0");
}

static bool matches_whole(const regex_t *pattern, const char *id)
{
    regmatch_t match;
    return regexec(pattern, id, 1, &match, 0) == 0 && match.rm_so == 0 && !id[match.rm_eo];
}

bool cpu_id_matches(const char *pattern, const char *cpu_id)
{
    uint64_t row, cpu;
    if (parse_midr(pattern, &row) && parse_midr(cpu_id, &cpu)) {
        uint64_t version = MIDR_VARIANT | MIDR_REVISION;
        return (row & ~version) == (cpu & ~version) && (row & version) <= (cpu & version);
    }
    regex_t compiled;
    if (strlen(pattern) > MAX_PATTERN_LENGTH ||
        regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE))
        return false;
    /* An x86 row may leave the stepping out. */
    char *without_stepping = copy_text(cpu_id), *stepping = strrchr(without_stepping, '-');
    if (stepping)
        *stepping = '\0';
    bool fits = matches_whole(&compiled, cpu_id) || matches_whole(&compiled, without_stepping);
    free(without_stepping);
    regfree(&compiled);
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
