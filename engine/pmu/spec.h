/* What the files of the spec parser share. */
#pragma once

#include "engine/pmu/pmu.h"

enum { MAX_TERMS = 32 };

struct spec_parser {
    struct catalog *catalog;
    const char *text, *at;
    long load_latency;
    struct event_requests requests;
    struct syntax_error *error;
};

/* "name" or "name=value". */
struct term {
    char name[EVENT_NAME_SIZE], value[EVENT_NAME_SIZE];
    bool has_value;
    const char *name_at, *value_at; /* in the spec */
};

struct terms {
    struct term *items;
    size_t count, capacity;
};

void spec_set_error(struct spec_parser *parser, const char *where, const char *format, ...)
    PRINTF_LIKE(3);
#define spec_fail(parser, where, ...) (spec_set_error(parser, where, __VA_ARGS__), false)

/* Decimal, or hexadecimal after 0x. Gives what follows it, or NULL. */
const char *take_spec_number(const char *text, uint64_t *number);
/* Such as r1a8. */
bool is_raw_event(const char *name, uint64_t *config);

/* Reads up to a slash or the end, and leaves that. */
bool take_terms(struct spec_parser *parser, struct terms *terms);
/* `pmu` may be NULL. Aliases go first, so that the other terms override theirs. */
bool apply_terms(struct spec_parser *parser, struct pmu *pmu, const struct terms *terms,
                 struct event_request *request);
bool apply_alias(struct spec_parser *parser, struct pmu *pmu, struct alias *alias,
                 const char *where, struct event_request *request);

/* These append the events that a name stands for. `where` is its place in the spec. */
bool add_named_events(struct spec_parser *parser, const char *name, const char *where,
                      const struct terms *terms);
bool add_pmu_events(struct spec_parser *parser, const char *name, const char *where,
                    const struct terms *terms);
struct event_request *add_request(struct spec_parser *parser, struct pmu *pmu);

/* The nearest of the names that it is offered, if any is near. */
struct suggestion {
    const char *typed;
    char nearest[EVENT_NAME_SIZE];
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *name);
/* Appends "; did you mean 'x'?" */
void suggestion_append(const struct suggestion *suggestion, struct error *error);
