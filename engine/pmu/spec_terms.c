/* What stands between the slashes of a spec. */
#include "engine/pmu/generic.h"
#include "engine/pmu/sampling.h"
#include "engine/pmu/spec.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

const char *take_spec_number(const char *text, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return isdigit((unsigned char)*text) && !errno ? end : NULL;
}

bool is_raw_event(const char *name, uint64_t *config)
{
    if (*name != 'r')
        return false;
    const char *digits = name + (starts_with(name, "r0x") ? 3 : 1);
    size_t count = strspn(digits, "0123456789abcdefABCDEF");
    *config = strtoull(digits, NULL, 16);
    return count > 0 && count <= 16 && !digits[count];
}

static bool take_part(struct spec_parser *parser, char *part, const char **where)
{
    const char *start = *where = parser->at + strspn(parser->at, " \t");
    bool is_quoted = *start == '\'';
    size_t length = is_quoted ? strcspn(++start, "'") : strcspn(start, "=,/ \t");
    if (is_quoted && !start[length])
        return spec_fail(parser, *where, "this quote is never closed");
    if (!length)
        return spec_fail(parser, start, "a name or a value is missing here");
    if (length >= EVENT_NAME_SIZE)
        return spec_fail(parser, start, "this is longer than %d bytes", EVENT_NAME_SIZE - 1);
    memcpy(part, start, length);
    parser->at = start + length + is_quoted;
    parser->at += strspn(parser->at, " \t");
    return true;
}

bool take_terms(struct spec_parser *parser, struct terms *terms)
{
    for (bool more = *parser->at && *parser->at != '/'; more; parser->at += more) {
        if (terms->count == MAX_TERMS)
            return spec_fail(parser, parser->at, "an event takes at most %d terms", MAX_TERMS);
        struct term *term = array_push(terms);
        if (!take_part(parser, term->name, &term->name_at))
            return false;
        term->has_value = *parser->at == '=';
        parser->at += term->has_value;
        term->value_at = term->name_at;
        if (term->has_value && !take_part(parser, term->value, &term->value_at))
            return false;
        more = *parser->at == ',';
    }
    return true;
}

static bool is_number(const struct term *term, uint64_t *number)
{
    *number = 1;
    const char *end = term->has_value ? take_spec_number(term->value, number) : "";
    return end && !*end;
}

static bool take_value(struct spec_parser *parser, const struct term *term, uint64_t most,
                       uint64_t *number)
{
    if (!is_number(term, number))
        return spec_fail(parser, term->value_at, "%s takes a number of up to 64 bits, not '%s'",
                         term->name, term->value);
    return *number <= most ||
           spec_fail(parser, term->value_at, "%s is at most %" PRIu64 " (0x%" PRIx64 ")",
                     term->name, most, most);
}

enum common_term {
    TERM_PERIOD = CONFIG_WORDS,
    TERM_FREQ,
    TERM_NAME,
    TERM_BRANCH_TYPE,
    TERM_CALL_GRAPH,
    TERM_MAX_STACK,
    FIRST_IGNORED_TERM,
};

/* clang-format off */
static const char *const common_terms[] = {
    "config", "config1", "config2", "config3", "config4",
    "period", "freq", "name", "branch_type", "call-graph", "max-stack",
    /* These choose what a recording of ours settles by itself. */
    "time", "stack-size", "inherit", "no-inherit", "no-overwrite", "percore", "metric-id",
};
/* clang-format on */

static bool set_call_graph(struct spec_parser *parser, const struct term *term,
                           struct event_request *request)
{
    if (strcmp(term->value, "fp") == 0)
        request->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
    else if (strcmp(term->value, "lbr") == 0)
        ask_for_branch_call_stacks(request);
    else if (strcmp(term->value, "no") != 0 && strcmp(term->value, "dwarf") != 0)
        return spec_fail(parser, term->value_at, "call-graph is fp, lbr, dwarf or no");
    request->has_own_chains = strcmp(term->value, "dwarf") != 0;
    return true;
}

static bool set_branch_type(struct spec_parser *parser, const struct term *term,
                            struct event_request *request)
{
    struct error cause;
    uint64_t filter = 0;
    if (strcmp(term->value, "no") != 0 && !parse_branch_filter(term->value, &filter, &cause))
        return spec_fail(parser, term->value_at, "%s", cause.message);
    if (filter)
        ask_for_branches(request, filter);
    return true;
}

static bool apply_common_term(struct spec_parser *parser, int which, const struct term *term,
                              struct event_request *request)
{
    uint64_t number;
    switch (which) {
    case TERM_NAME:
        memcpy(request->name, term->value, sizeof(request->name));
        return term->has_value || spec_fail(parser, term->name_at, "name needs a value");
    case TERM_BRANCH_TYPE:
        return set_branch_type(parser, term, request);
    case TERM_CALL_GRAPH:
        return set_call_graph(parser, term, request);
    case TERM_PERIOD:
    case TERM_FREQ:
        if (!take_value(parser, term, INT64_MAX, &number))
            return false;
        request->attr.freq = which == TERM_FREQ;
        request->attr.sample_period = number;
        return number || spec_fail(parser, term->value_at, "%s is at least 1", term->name);
    case TERM_MAX_STACK:
        if (!take_value(parser, term, UINT16_MAX, &number))
            return false;
        request->attr.sample_max_stack = (uint16_t)number;
        return true;
    default:
        return which >= FIRST_IGNORED_TERM ||
               take_value(parser, term, UINT64_MAX, request_config(request, (unsigned)which));
    }
}

static bool fail_unknown(struct spec_parser *parser, struct pmu *pmu, const char *name,
                         const char *where)
{
    struct suggestion suggestion = {.typed = name};
    slice_each (common, common_terms, COUNT_OF(common_terms))
        suggestion_offer(&suggestion, *common);
    if (pmu) {
        array_each (term, &pmu->terms)
            suggestion_offer(&suggestion, term->name);
        array_each (alias, &pmu->aliases)
            suggestion_offer(&suggestion, alias->name);
    }
    spec_set_error(parser, where, "%s has no term or event '%s'", pmu ? pmu->name : "this event",
                   name);
    suggestion_append(&suggestion, &parser->error->error);
    return false;
}

static bool apply_term(struct spec_parser *parser, struct pmu *pmu, const struct term *term,
                       struct event_request *request)
{
    const struct config_term *known = request_term(request, term->name);
    uint64_t number;
    if (known) {
        uint64_t most = UINT64_MAX >> (64 - __builtin_popcountll(known->mask));
        return take_value(parser, term, most, &number) && term_set(known, request, number);
    }
    for (size_t which = 0; which < COUNT_OF(common_terms); which++)
        if (strcasecmp(term->name, common_terms[which]) == 0)
            return apply_common_term(parser, (int)which, term, request);
    return fail_unknown(parser, pmu, term->name, term->name_at);
}

bool apply_alias(struct spec_parser *parser, struct pmu *pmu, struct alias *alias,
                 const char *where, struct event_request *request)
{
    const char *text = alias_terms(pmu, alias);
    if (!text)
        return spec_fail(parser, where, "sysfs lists %s, but it cannot be read", alias->name);
    struct syntax_error cause;
    struct spec_parser inner = {parser->catalog, text, text, .error = &cause};
    struct terms terms = {0};
    bool applied = take_terms(&inner, &terms);
    array_each (term, &terms) /* a question mark leaves the value to the spec */
        applied =
            applied && (strcmp(term->value, "?") == 0 || apply_term(&inner, pmu, term, request));
    array_free(&terms);
    request->samples_memory |= alias->entry && alias->entry->samples_memory;
    return applied || spec_fail(parser, where, "%s stands for '%s', but %s", alias->name, text,
                                cause.error.message);
}

/* An event is named by itself, or as the value of `event`. NULL for any other term. */
static const char *event_named_by(const struct term *term, const struct event_request *request)
{
    uint64_t number;
    if (strcasecmp(term->name, "event") == 0 && !is_number(term, &number))
        return isdigit((unsigned char)*term->value) ? NULL : term->value;
    slice_each (common, common_terms, COUNT_OF(common_terms))
        if (strcasecmp(term->name, *common) == 0)
            return NULL;
    return term->has_value || request_term(request, term->name) ? NULL : term->name;
}

static bool fills_open_values(struct spec_parser *parser, const char *alias_text,
                              const struct terms *terms, const char *where)
{
    for (const char *mark = alias_text; (mark = strstr(mark, "=?")); mark++) {
        const char *comma = memrchr(alias_text, ',', (size_t)(mark - alias_text));
        const char *name = comma ? comma + 1 : alias_text;
        bool is_given = false;
        array_each (term, terms)
            is_given |= starts_with(name, term->name) && name + strlen(term->name) == mark;
        if (!is_given)
            return spec_fail(parser, where, "this event needs a value for %.*s", (int)(mark - name),
                             name);
    }
    return true;
}

static bool apply_event(struct spec_parser *parser, struct pmu *pmu, const char *name,
                        const struct term *term, const struct terms *terms,
                        struct event_request *request)
{
    struct alias *alias = pmu ? pmu_alias(parser->catalog, pmu, name) : NULL;
    struct perf_event_attr generic;
    uint64_t raw;
    if (alias)
        return apply_alias(parser, pmu, alias, term->value_at, request) &&
               fills_open_values(parser, alias_terms(pmu, alias), terms, term->value_at);
    if (pmu && pmu->is_core && generic_event_find(name, &generic) &&
        type_is_generic_hardware(generic.type)) {
        bool is_hybrid = catalog_core_count(parser->catalog) > 1;
        request->attr.type = generic.type;
        request->attr.config = generic.config | (is_hybrid ? (uint64_t)pmu->type << 32 : 0);
        return true;
    }
    if (!pmu || !is_raw_event(name, &raw))
        return fail_unknown(parser, pmu, name, term->value_at);
    request->attr.config = raw;
    return true;
}

bool apply_terms(struct spec_parser *parser, struct pmu *pmu, const struct terms *terms,
                 struct event_request *request)
{
    const char *chosen = NULL;
    array_each (term, terms) {
        const char *name = event_named_by(term, request);
        if (name && !apply_event(parser, pmu, name, term, terms, request))
            return false;
        if (name && chosen)
            return spec_fail(parser, term->value_at,
                             "%s is a second event beside %s; give each its own slashes", name,
                             chosen);
        chosen = name ? name : chosen;
    }
    array_each (term, terms)
        if (!event_named_by(term, request) && !apply_term(parser, pmu, term, request))
            return false;
    return true;
}
