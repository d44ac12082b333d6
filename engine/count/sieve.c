#include "engine/count/sieve.h"

#include "engine/api/thresholds.h"

/* The search does not tell kinds of sample apart as a ranking does, so it leaves a margin. */
#define FOLLOWED_SHARE (SMALLEST_LISTED_SHARE * 0.8)
enum { FEWEST_SAMPLES_TO_FOLLOW = 4 };

void bucket_counts_merge(struct bucket_counts *sum, const struct bucket_counts *more)
{
    for (size_t at = 0; at < SIEVE_BUCKETS; at++)
        sum->buckets[at] = (uint16_t)MIN(sum->buckets[at] + more->buckets[at], UINT16_MAX);
    sum->samples += more->samples;
}

/* Never less than it gets already. */
static void treat(struct sieve *sieve, size_t bucket, enum treatment treatment)
{
    sieve->treatments[bucket / BUCKETS_IN_A_WORD] |= (uint64_t)treatment
                                                     << bucket % BUCKETS_IN_A_WORD * 2;
}

static void treat_hitm_lines(struct sieve *sieve, const struct map *lines)
{
    map_each (struct hitm_line, line, lines)
        sieve->hitms += (double)line->hitms;
    map_each (struct hitm_line, line, lines) {
        treat(sieve, sieve_bucket(line->key), SUM_UP);
        if ((double)line->hitms < sieve->hitms * FOLLOWED_SHARE)
            continue;
        for (int step = -LINES_NEXT_DOOR; step <= LINES_NEXT_DOOR; step++)
            treat(sieve, sieve_bucket(line->key + (uint64_t)step), FOLLOW);
    }
}

struct sieve *sieve_create(const struct bucket_counts *counts, const struct map *hitm_lines)
{
    uint16_t heavy = (uint16_t)MIN((double)counts->samples * FOLLOWED_SHARE, (double)UINT16_MAX);
    if (heavy < FEWEST_SAMPLES_TO_FOLLOW || !hitm_lines->count)
        return NULL;
    struct sieve *sieve = allocate(1, sizeof(*sieve));
    treat_hitm_lines(sieve, hitm_lines);
    for (size_t bucket = 0; bucket < SIEVE_BUCKETS; bucket++)
        for (int step = -LINES_NEXT_DOOR;
             counts->buckets[bucket] >= heavy && step <= LINES_NEXT_DOOR; step++)
            treat(sieve, (bucket + (size_t)step) % SIEVE_BUCKETS, FOLLOW);
    for (size_t bucket = 0; bucket < SIEVE_BUCKETS; bucket++) {
        uint64_t held_back =
            sieve_treatment(sieve, bucket) == HOLD_BACK ? counts->buckets[bucket] : 0;
        sieve->check.unexplained += held_back * bucket_checksum(bucket);
        sieve->passing += counts->buckets[bucket] - held_back;
        sieve->most_held_back = MAX(sieve->most_held_back, held_back);
    }
    return sieve;
}

bool sieve_may_hide_a_line(const struct sieve *sieve, uint64_t memory_samples)
{
    return sieve->check.has_missed_sharing || sieve->check.unexplained ||
           (double)sieve->most_held_back >= (double)memory_samples * SMALLEST_LISTED_SHARE;
}

bool sieve_shows_all_of(const struct sieve *sieve, uint64_t line_number)
{
    for (int step = -LINES_NEXT_DOOR; step <= LINES_NEXT_DOOR; step++)
        if (sieve_treatment(sieve, sieve_bucket(line_number + (uint64_t)step)) != FOLLOW)
            return false;
    return true;
}
