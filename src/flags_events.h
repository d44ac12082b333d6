/* What the commands about events are told, and what they share with the others. */
#pragma once

#include "engine/events.h"

#include <jansson.h>

/* Part of the options; it starts zeroed and owns no memory. */
struct inspector_options {
    int verbosity;
    bool lists_memory_events;
    bool chooses_events; /* some flag does */
    const char *tables;
};

struct options;

/* Loads the user's tables and checks the spec and the metrics. A failure is one of usage. */
bool settle_events(struct options *options, struct error *error);
/* For -e list. */
void print_memory_events(struct catalog *catalog);

/* To standard error: the events for -v, and their attrs and each attempt too for -vv. */
void tell_events(const struct event_results *results, int verbosity);
void tell_attempts(const struct attempts *attempts);
void print_metrics(FILE *out, const struct metric_reports *metrics);
json_t *metrics_value(const struct metric_reports *metrics);
json_t *events_value(const struct event_reports *reports);
