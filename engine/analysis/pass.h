/* One reading of a recording under one query: order, resolve, aggregate. */
#pragma once

#include "engine/analysis/tally.h"
#include "engine/chains/chain_tally.h"
#include "engine/decode/decoder.h"
#include "engine/perfdata/reader.h"
#include "engine/unwind/unwinder.h"

struct time_span {
    uint64_t first, last;
};

struct address_use {
    struct {
        uint64_t values[ADDRESS_KEY_COUNT]; /* 0 where the query has no such key */
    } key;
    bool file_is_known;
    struct place code, data;
    const struct object *region;
    const char *thread_name;
    uint64_t samples, loads, stores;
};

struct event_counts {
    const struct event *key;
    uint64_t samples, lost, throttled;
    uint64_t lost_in_rings, lost_by_event;
};

/* What all passes over one recording share. */
struct workspace {
    struct recording recording;
    struct objects objects;
    struct decoder decoder;
    struct unwinder unwinder;
    size_t round_limit;
    struct time_span span; /* of all samples so far, narrowed or not */
};

struct pass {
    struct reader reader;
    struct workspace *workspace;
    struct query query;
    struct time_span admitted;
    struct machine machine;
    struct tally tally;
    struct chain_tally chains;
    struct map addresses;
    struct map event_counts;
    struct event_counts *recent_counts;
    bool ended;
    bool is_seeded;

    enum evidence evidence;
    const struct event *sampled_event; /* the first that gave evidence, else the first of all */
    struct time_span span;
    uint64_t records, samples, timer_time;
    uint64_t watch_hits; /* they are not among `samples` */
    uint64_t inferred;
    uint64_t attributions[ATTRIBUTION_COUNT];
    uint64_t lost_in_rings, lost_by_event, throttled;
    uint64_t without_cpu, too_new, samples_of_evicted_addresses;
    uint64_t latency_histogram[LATENCY_BUCKETS];
};

/* A time range that is relative is fixed now, from the workspace's span. */
struct pass *pass_create(struct workspace *workspace, const struct query *query);
void pass_destroy(struct pass *pass);
/* Reads a batch; gives READ_RECORD if there may be more at once. */
enum read_result pass_advance(struct pass *pass);
/* The times that the query admits, given the samples' span. */
struct time_span admitted_times(const struct query *query, struct time_span span);
uint32_t pass_line_size(const struct pass *pass);
