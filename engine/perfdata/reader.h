/* Yields the records of a recording, parsed and in order of time. */
#pragma once

#include "engine/perfdata/framer.h"
#include "engine/perfdata/order.h"

/* A round larger than its limit is ended early, to bound memory. */
#define SMALL_ROUND_LIMIT (1 * MIB)
#define LARGE_ROUND_LIMIT (256 * MIB)

struct reader_part {
    struct framer framer;
    uint64_t last_time;
};

struct reader {
    struct recording *recording;
    ARRAY(struct reader_part) parts;
    struct reader_part *current;
    struct order order;
    size_t round_limit;
    bool ended;
    bool round_was_cut;
    uint64_t delivered_time;
    uint64_t misordered; /* records that came too late because a round was cut */
    uint64_t unreadable, unreadable_samples;
};

/* A live run is read from its last mark before `from_time`, anything else from its start. */
void reader_init(struct reader *reader, struct recording *recording, size_t round_limit,
                 uint64_t from_time);
void reader_deinit(struct reader *reader);
/* The record is valid until the next call. */
enum read_result reader_next(struct reader *reader, struct record *record);
/* A guess at the data address of a sample that is soon to come, for prefetching; or 0. */
uint64_t reader_coming_address(const struct reader *reader, const struct event *event);
/* From 0 to 1. */
double reader_progress(const struct reader *reader);
