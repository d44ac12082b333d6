/*
 * Spares a report the work on lines that it will not list. The search counts samples in buckets, by
 * their line's address. A pass then follows in full only the lines that may be listed and their
 * neighbours, sums up the others that have a HITM, and holds the rest back. A checksum shows in the
 * end whether it has held back just what the search had counted there.
 */
#pragma once

#include "engine/base/map.h"

enum { SIEVE_BUCKETS_LOG = 16, SIEVE_BUCKETS = 1 << SIEVE_BUCKETS_LOG, BUCKETS_IN_A_WORD = 32 };

/* Neighbours get neighbouring buckets. */
static inline size_t sieve_bucket(uint64_t line_number)
{
    return (line_number + hash_mix(0, line_number >> SIEVE_BUCKETS_LOG)) % SIEVE_BUCKETS;
}

struct bucket_counts {
    uint16_t buckets[SIEVE_BUCKETS]; /* UINT16_MAX for that or more */
    uint64_t samples;
};

static inline void bucket_counts_add(struct bucket_counts *counts, uint64_t line_number)
{
    uint16_t *bucket = &counts->buckets[sieve_bucket(line_number)];
    *bucket += *bucket != UINT16_MAX;
    counts->samples++;
}

void bucket_counts_merge(struct bucket_counts *sum, const struct bucket_counts *more);

struct hitm_line {
    uint64_t key; /* its address, in lines */
    uint64_t hitms;
};

enum treatment { HOLD_BACK = 0, SUM_UP = 1, FOLLOW = 3 };

struct sieve_check {
    uint64_t unexplained; /* the checksum of what the search counted, less that of the pass */
    bool has_missed_sharing;
};

struct sieve {
    uint64_t treatments[SIEVE_BUCKETS / BUCKETS_IN_A_WORD];
    uint64_t most_held_back; /* in one bucket */
    uint64_t passing;        /* about so many samples are not held back */
    double hitms;            /* that the search has found */
    struct sieve_check check;
};

/* To free; or NULL if it would hold back too little. */
struct sieve *sieve_create(const struct bucket_counts *counts, const struct map *hitm_lines);

static inline enum treatment sieve_treatment(const struct sieve *sieve, size_t bucket)
{
    return sieve->treatments[bucket / BUCKETS_IN_A_WORD] >> bucket % BUCKETS_IN_A_WORD * 2 & FOLLOW;
}

static inline uint64_t bucket_checksum(size_t bucket)
{
    return hash_mix(SIEVE_BUCKETS, bucket);
}

static inline void sieve_check_add(struct sieve_check *check, size_t bucket, bool shows_sharing)
{
    check->has_missed_sharing |= shows_sharing;
    check->unexplained -= bucket_checksum(bucket);
}

/* This, or the step above, once for each sample with an address. */
static inline enum treatment sieve_sort(struct sieve *sieve, uint64_t line_number,
                                        bool shows_sharing)
{
    size_t bucket = sieve_bucket(line_number);
    enum treatment treatment = sieve_treatment(sieve, bucket);
    if (treatment == HOLD_BACK)
        sieve_check_add(&sieve->check, bucket, shows_sharing);
    return treatment;
}

/* Whether a line that it held back could have had a share of these samples that is listed. */
bool sieve_may_hide_a_line(const struct sieve *sieve, uint64_t memory_samples);
/* Whether the line and its neighbours were followed. */
bool sieve_shows_all_of(const struct sieve *sieve, uint64_t line_number);
