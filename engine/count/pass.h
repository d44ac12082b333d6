/* One reading of a recording under one query: order, resolve, aggregate. */
#pragma once

#include "engine/count/addresses.h"
#include "engine/count/chain_tally.h"
#include "engine/count/counter_sets.h"
#include "engine/count/hitm_search.h"
#include "engine/count/overlap.h"
#include "engine/count/sifter.h"
#include "engine/count/time_spent.h"
#include "engine/count/workers.h"
#include "engine/decode/decoder.h"
#include "engine/perfdata/reader.h"
#include "engine/unwind/unwinder.h"

struct event_counts {
    uint64_t samples, throttled;
    uint64_t lost_in_rings, lost_by_event;
};

/* Newer recorders repeat the rings' losses, by event, when they finish. */
static inline uint64_t event_counts_lost(const struct event_counts *counts)
{
    return MAX(counts->lost_in_rings, counts->lost_by_event);
}

/* What all passes over one recording share. */
struct workspace {
    struct recording recording;
    struct objects objects;
    struct binary_cache binaries;
    struct decoder decoder;
    struct unwinder unwinder;
    struct hitm_search
        *hitm_search; /* NULL unless it has gone, or is to go, before the first pass */
    size_t round_limit;
    struct time_span span; /* of all samples so far, narrowed or not */
};

struct pass {
    struct reader reader;
    /* If it covers ahead, the reader's thread adds to these two. */
    struct overlap event_overlap;
    struct workers workers;

    struct workspace *workspace;
    struct query query;
    struct time_span admitted;
    struct machine machine;
    struct tally tally;
    struct sifter *sifter; /* or NULL */
    struct chain_tally chains;
    struct address_tally addresses;
    ARRAY(struct event_counts) event_counts; /* by index, as far as any has had a record */
    struct event_counts of_unknown_events;
    bool covers_ahead, ended;
    bool is_seeded; /* a second pass, as tally.h describes it */

    enum evidence evidence;
    const struct event *sampled_event; /* the first that gave evidence, else the first of all */
    struct time_span span;
    uint64_t records, samples, timer_time;
    uint64_t watch_hits; /* they are not among `samples` */
    uint64_t inferred;
    uint64_t attributions[ATTRIBUTION_COUNT];
    uint64_t lost_addresses; /* samples recorded as ADDRESS_LOST, without even an example */
    uint64_t known_ahead;    /* samples of PATH_UNKNOWN that still show the accesses after them */
    uint64_t without_cpu, beyond_cpus, too_new;
    uint64_t latency_histogram[LATENCY_BUCKETS];

    struct overlap clock_overlap;
    struct time_spent spent;
    double clock_time, kernel_clock_time; /* of all clock samples, also those without registers */
    double least_user_time; /* without the pauses that the samples of a burst stand for */
    bool clock_sees_kernel;
    bool has_outsiders; /* samples that narrowing has left out, other than by their time */
    struct counter_sums counter_sums;
};

/* A time range that is relative is fixed now, from the workspace's span. */
struct pass *pass_create(struct workspace *workspace, const struct query *query);
void pass_destroy(struct pass *pass);
/* Reads a batch; gives READ_RECORD if there may be more at once. */
enum read_result pass_advance(struct pass *pass);
uint32_t pass_line_size(const struct pass *pass);

/* The timer samples that went to the decoder, whatever it made of them. */
static inline uint64_t decoded_samples(const struct pass *pass)
{
    uint64_t samples = 0;
    slice_each (count, pass->attributions, ATTRIBUTION_COUNT)
        samples += *count;
    return samples;
}
