/* The grammar of perf's -e: lists, groups, breakpoints and modifiers. Groups do not nest. */
#include "engine/pmu/spec.h"

#include "engine/pmu/generic.h"

#include <ctype.h>
#include <linux/hw_breakpoint.h>
#include <stdarg.h>
#include <stdio.h>

#define BLANKS " \t\r\n"
#define MODIFIERS "ukhIGHpPSDWeb"

void spec_set_error(struct spec_parser *parser, const char *where, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(parser->error->error.message, sizeof(parser->error->error.message), format,
              arguments);
    va_end(arguments);
    parser->error->offset = (size_t)(where - parser->text);
}

static bool take(struct spec_parser *parser, char letter)
{
    bool is_next = *parser->at == letter;
    parser->at += is_next;
    return is_next;
}

static bool take_after_blanks(struct spec_parser *parser, char letter)
{
    parser->at += strspn(parser->at, BLANKS);
    return take(parser, letter);
}

static unsigned best_precision(struct spec_parser *parser, const struct event_request *request)
{
    const struct pmu *pmu = catalog_pmu(parser->catalog, request->pmu);
    long best = pmu ? pmu_capability(pmu, "max_precise", 3) : 3;
    return (unsigned)MIN(MAX(best, 0), 3);
}

static bool apply_modifiers(struct spec_parser *parser, const char *letters, size_t count,
                            struct event_request *request)
{
    struct perf_event_attr *attr = &request->attr;
    /* Naming any level or side leaves out those that are not named. */
    if (strcspn(letters, "ukh") < count && !request->has_own_levels) {
        attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
        request->has_own_levels = true;
    }
    if (strcspn(letters, "GH") < count && !attr->exclude_host && !attr->exclude_guest)
        attr->exclude_host = attr->exclude_guest = 1;
    if (strcspn(letters, "p") < count && request->may_lose_precision) {
        attr->precise_ip = 0;
        request->may_lose_precision = false;
    }
    slice_each (letter, letters, count) {
        if (*letter == 'p' && attr->precise_ip == 3)
            return spec_fail(parser, letter, "ppp is the highest precision");
        attr->exclude_user &= *letter != 'u';
        attr->exclude_kernel &= *letter != 'k';
        attr->exclude_hv &= *letter != 'h';
        attr->exclude_guest &= *letter != 'G';
        attr->exclude_host &= *letter != 'H';
        attr->exclude_idle |= *letter == 'I';
        attr->precise_ip += *letter == 'p';
        attr->pinned |= *letter == 'D';
        attr->exclusive |= *letter == 'e';
        attr->sample_type |= *letter == 'S' ? PERF_SAMPLE_READ : 0;
        request->is_weak |= *letter == 'W';
        if (*letter == 'P') {
            attr->precise_ip = best_precision(parser, request);
            request->may_lose_precision = true;
        }
    }
    return true;
}

/* For the events from `first` on. */
static bool take_modifiers(struct spec_parser *parser, size_t first, bool are_required)
{
    const char *letters = parser->at;
    size_t count = strspn(letters, MODIFIERS);
    parser->at += count;
    if (isalnum((unsigned char)*parser->at) || (are_required && !count))
        return spec_fail(parser, parser->at,
                         "a modifier belongs here: u, k, h, I, G, H, p, P, S, D, W or e");
    for (size_t index = first; index < parser->requests.count; index++)
        if (!apply_modifiers(parser, letters, count, &parser->requests.items[index]))
            return false;
    return true;
}

static bool take_slashed_terms(struct spec_parser *parser, struct terms *terms)
{
    return take_terms(parser, terms) &&
           (take(parser, '/') ||
            spec_fail(parser, parser->at, "a ',' or the closing '/' is missing"));
}

static bool take_access(struct spec_parser *parser, struct perf_event_attr *attr)
{
    size_t count = *parser->at == ':' ? strspn(parser->at + 1, "rwx") : 0;
    slice_each (letter, parser->at + 1, count) {
        unsigned access = *letter == 'r'   ? HW_BREAKPOINT_R
                          : *letter == 'w' ? HW_BREAKPOINT_W
                                           : HW_BREAKPOINT_X;
        if (attr->bp_type & access)
            return spec_fail(parser, letter, "'%c' stands twice", *letter);
        attr->bp_type |= access;
    }
    parser->at += count ? count + 1 : 0;
    attr->bp_type = count ? attr->bp_type : HW_BREAKPOINT_RW;
    return true;
}

/* mem:ADDRESS[/LENGTH][:ACCESS][/TERMS/] */
static bool take_breakpoint(struct spec_parser *parser, struct terms *terms)
{
    uint64_t address, length = 0;
    const char *start = parser->at + strlen("mem:");
    parser->at = take_spec_number(start, &address);
    if (!parser->at)
        return spec_fail(parser, start, "an address belongs here, such as 0x601040");
    if (*parser->at == '/' && isdigit((unsigned char)parser->at[1])) {
        start = parser->at + 1;
        parser->at = take_spec_number(start, &length);
        if (!parser->at || !length)
            return spec_fail(parser, start, "a length in bytes belongs here, such as 8");
    }
    struct event_request *request = add_request(parser, NULL);
    request->attr.type = PERF_TYPE_BREAKPOINT;
    request->attr.bp_addr = address;
    strcpy(request->pmu, "breakpoint");
    if (!take_access(parser, &request->attr))
        return false;
    uint64_t usual_length = request->attr.bp_type == HW_BREAKPOINT_X ? sizeof(long) : 4;
    request->attr.bp_len = length ? length : usual_length;
    return !take(parser, '/') ||
           (take_slashed_terms(parser, terms) && apply_terms(parser, NULL, terms, request));
}

/* Colons also join the parts of tracepoints and of libpfm4's names, but not modifiers. */
static size_t name_length(const char *name)
{
    size_t length = strcspn(name, "/,{}" BLANKS);
    const char *colon = memrchr(name, ':', length), *end = name + length;
    if (colon && *end != '/' && colon + 1 + strspn(colon + 1, MODIFIERS) == end)
        return (size_t)(colon - name);

    struct perf_event_attr attr;
    uint64_t raw;
    char head[EVENT_NAME_SIZE];
    snprintf(head, sizeof(head), "%.*s", (int)MIN(strcspn(name, ":"), length), name);
    return generic_event_find(head, &attr) || is_raw_event(head, &raw) ? strlen(head) : length;
}

static bool take_named_event(struct spec_parser *parser, struct terms *terms)
{
    const char *start = parser->at;
    size_t length = name_length(start);
    if (!length)
        return spec_fail(parser, start,
                         *start == '{' ? "groups do not nest" : "an event belongs here");
    if (length >= EVENT_NAME_SIZE)
        return spec_fail(parser, start, "this is longer than %d bytes", EVENT_NAME_SIZE - 1);
    char name[EVENT_NAME_SIZE] = "";
    memcpy(name, start, length);
    parser->at += length;
    if (!take(parser, '/'))
        return add_named_events(parser, name, start, terms);
    return take_slashed_terms(parser, terms) && add_pmu_events(parser, name, start, terms);
}

/* As typed; but where one name gave several events, each says which PMU it is on. */
static void name_events(struct spec_parser *parser, size_t first, const char *start)
{
    int length = (int)(parser->at - start), bare = MIN((int)strcspn(start, ":"), length);
    bool is_alone = parser->requests.count == first + 1;
    for (size_t index = first; index < parser->requests.count; index++) {
        struct event_request *request = &parser->requests.items[index];
        if (*request->name)
            continue;
        if (is_alone)
            append_text(request->name, EVENT_NAME_SIZE, "%.*s", length, start);
        else if (memchr(start, '/', (size_t)length))
            append_text(request->name, EVENT_NAME_SIZE, "%.*s [%s]", length, start, request->pmu);
        else
            append_text(request->name, EVENT_NAME_SIZE, "%s/%.*s/%.*s", request->pmu, bare, start,
                        MAX(length - bare - 1, 0), start + bare + (bare < length));
    }
}

static bool take_event(struct spec_parser *parser)
{
    const char *start = parser->at += strspn(parser->at, BLANKS);
    size_t first = parser->requests.count;
    struct terms terms = {0};
    bool taken = starts_with(start, "mem:") ? take_breakpoint(parser, &terms)
                                            : take_named_event(parser, &terms);
    array_free(&terms);
    if (!taken || !take_modifiers(parser, first, take(parser, ':')))
        return false;
    name_events(parser, first, start);
    return parser->requests.count <= MAX_SPEC_EVENTS ||
           spec_fail(parser, start, "this makes more than %d events", MAX_SPEC_EVENTS);
}

/* A group cannot span the PMUs of a hybrid CPU, so each gets one. Other events join the first. */
static void form_groups(struct event_requests *requests, size_t first)
{
    const struct id_list *first_cpus = NULL;
    for (size_t index = requests->count; index-- > first;)
        first_cpus = requests->items[index].cpus ? requests->items[index].cpus : first_cpus;
    for (size_t index = first; index < requests->count; index++)
        if (!requests->items[index].cpus)
            requests->items[index].cpus = first_cpus;

    for (size_t placed = first; placed < requests->count;) {
        const struct id_list *cpus = requests->items[placed].cpus;
        requests->items[placed++].is_member = false;
        for (size_t index = placed; index < requests->count; index++) {
            struct event_request member = requests->items[index];
            if (member.cpus != cpus)
                continue;
            member.is_member = true;
            member.attr.pinned = member.attr.exclusive = 0; /* the leader's hold for all */
            memmove(&requests->items[placed + 1], &requests->items[placed],
                    (index - placed) * sizeof(member));
            requests->items[placed++] = member;
        }
    }
}

static bool take_group(struct spec_parser *parser)
{
    size_t first = parser->requests.count;
    do {
        if (!take_event(parser))
            return false;
    } while (take_after_blanks(parser, ','));
    if (!take(parser, '}'))
        return spec_fail(parser, parser->at, "a ',' or the closing '}' is missing");
    if (!take_modifiers(parser, first, take(parser, ':')))
        return false;
    form_groups(&parser->requests, first);
    return true;
}

static bool take_list(struct spec_parser *parser)
{
    do {
        parser->at += strspn(parser->at, BLANKS);
        size_t group_name_length = strcspn(parser->at, "/,{}:" BLANKS);
        bool is_group = parser->at[group_name_length] == '{';
        parser->at += is_group ? group_name_length + 1 : 0;
        if (!(is_group ? take_group(parser) : take_event(parser)))
            return false;
    } while (take_after_blanks(parser, ','));
    return !*parser->at || spec_fail(parser, parser->at, "a ',' or the end belongs here");
}

bool spec_parse(struct catalog *catalog, const char *spec, long load_latency,
                struct event_requests *requests, struct syntax_error *error)
{
    struct spec_parser parser = {catalog, spec, spec, load_latency, .error = error};
    bool parsed = strlen(spec) <= MAX_SPEC_LENGTH
                      ? take_list(&parser)
                      : spec_fail(&parser, spec + MAX_SPEC_LENGTH, "a spec has at most %d bytes",
                                  MAX_SPEC_LENGTH);
    slice_each (request, parser.requests.items, parsed ? parser.requests.count : 0) {
        int late_configs = *request_config(request, 4) ? 2 : *request_config(request, 3) != 0;
        request->attr.size = PERF_ATTR_SIZE_VER7 + late_configs * sizeof(uint64_t);
        *array_push(requests) = *request;
    }
    array_free(&parser.requests);
    return parsed;
}
