#include "engine/analysis/verdict.h"

enum {
    MAX_USES_COMPARED = 512,
    /* Common bytes are seen; separate ones are only not seen to be common, which takes more. */
    EVENTS_FOR_TRUE = 4,
    EVENTS_FOR_VERDICT = 8, /* bounces and HITMs; also accesses beside the busiest thread's */
    ACCESSES_TO_OWN_BYTES = 6,
    WEIGHT_FOR_MIXED = 12,
    MINOR_PART = 10,      /* less than one part in this many is noise */
    INCIDENTAL_READS = 4, /* constant bytes read this much more than shared ones are a cost */
};

struct thread_span {
    uint64_t key; /* the tid */
    uint64_t first, last;
    uint64_t accesses, true_weight;
};

/* One thread's reads, or its writes, of the same bytes. */
struct use {
    struct {
        uint32_t tid;
        uint16_t offset;
        uint16_t size : 15, writes : 1;
    } key;
    uint64_t count;
    const struct site *site; /* the busiest */
    struct thread_span *thread;
    /* Conflicting accesses by other threads, on these bytes and on others. */
    uint64_t overlapping, beside;
    const struct use *rival_on_bytes, *rival_beside;
    uint64_t accesses_to_bytes;
    bool bytes_are_written;
};

struct weighing {
    uint64_t true_weight, false_weight, undecided;
    struct judgement judgement;
};

static void collect_uses(const struct tally *tally, const struct line_detail *detail,
                         struct map *uses, struct map *threads, uint64_t *hitms)
{
    line_sites_each (site, tally, detail) {
        const struct sample_class *class = tally_class(tally, site);
        if (!class->kind)
            continue;
        *hitms += class->shows_sharing ? site->samples : 0;
        const struct use wanted = {.key = {site->key.tid, site->key.offset, MAX(site->key.size, 1),
                                           !!(class->kind & ACCESS_WRITE)}};
        struct use *use = map_intern(uses, &wanted.key, NULL);
        use->count += site->samples;
        if (!use->site || site->samples > use->site->samples)
            use->site = site;

        struct thread_span *thread = map_intern(threads, &(uint64_t){site->key.tid}, NULL);
        thread->first = thread->accesses ? MIN(thread->first, site->first_time) : site->first_time;
        thread->last = MAX(thread->last, site->last_time);
        thread->accesses += site->samples;
    }
}

static int busiest_first(const void *left, const void *right)
{
    const struct use *a = left, *b = right;
    return a->count != b->count ? compare_numbers(b->count, a->count)
                                : memcmp(&a->key, &b->key, sizeof(a->key));
}

static bool were_there_together(const struct thread_span *a, const struct thread_span *b,
                                uint64_t slack)
{
    return MAX(a->first, b->first) - MIN(MAX(a->first, b->first), MIN(a->last, b->last)) <= slack;
}

/* A thread that takes over the bytes of one that has finished does not share them. */
static bool find_conflicts(struct use *uses, size_t count, bool ignores_time)
{
    bool found = false;
    slice_each (use, uses, count) {
        use->accesses_to_bytes = 0;
        slice_each (other, uses, count) {
            bool overlaps = use->key.offset < other->key.offset + other->key.size &&
                            other->key.offset < use->key.offset + use->key.size;
            use->accesses_to_bytes += overlaps ? other->count : 0;
            use->bytes_are_written |= overlaps && other->key.writes;
            if (use->thread == other->thread || !(use->key.writes || other->key.writes) ||
                !(ignores_time ||
                  were_there_together(use->thread, other->thread, overlaps ? 0 : BOUNCE_WINDOW)))
                continue;
            found = true;
            *(overlaps ? &use->overlapping : &use->beside) += other->count;
            const struct use **rival = overlaps ? &use->rival_on_bytes : &use->rival_beside;
            if (!*rival)
                *rival = other;
        }
    }
    return found;
}

/* A rare look at the bytes, such as a statistics thread takes, does not make them shared. */
static bool is_truly_shared(const struct use *use)
{
    return use->overlapping &&
           use->overlapping * MINOR_PART >= MIN(use->count, use->overlapping + use->beside);
}

static void offer_pair(struct site_pair *pair, const struct use *use, const struct use *rival)
{
    bool use_leads =
        use->key.writes && (!rival->key.writes || use->key.offset <= rival->key.offset);
    if (!pair->writer)
        *pair = use_leads ? (struct site_pair){use->site, rival->site}
                          : (struct site_pair){rival->site, use->site};
}

static struct weighing weigh(const struct use *uses, size_t count)
{
    struct weighing weighing = {0};
    slice_each (use, uses, count) {
        if (is_truly_shared(use)) {
            weighing.true_weight += use->count;
            use->thread->true_weight += use->count;
            offer_pair(&weighing.judgement.true_sharing, use, use->rival_on_bytes);
        }
    }
    slice_each (use, uses, count) {
        /* A thread that needs the line anyway loses nothing by reading, say, a mutex's type. */
        bool is_incidental =
            !use->bytes_are_written && use->count <= use->thread->true_weight * INCIDENTAL_READS;
        if (is_truly_shared(use) || !use->rival_beside || is_incidental)
            continue;
        if (use->accesses_to_bytes < ACCESSES_TO_OWN_BYTES) {
            weighing.undecided += use->count;
        } else {
            weighing.false_weight += use->count;
            offer_pair(&weighing.judgement.false_sharing, use, use->rival_beside);
        }
    }
    return weighing;
}

static enum verdict verdict_of(const struct weighing *weighing)
{
    uint64_t decided = weighing->true_weight + weighing->false_weight;
    uint64_t lesser = MIN(weighing->true_weight, weighing->false_weight);
    if (decided < EVENTS_FOR_VERDICT || weighing->undecided > decided)
        return VERDICT_UNKNOWN;
    if (lesser * MINOR_PART >= decided)
        return lesser >= WEIGHT_FOR_MIXED ? VERDICT_MIXED : VERDICT_UNKNOWN;
    return weighing->true_weight > weighing->false_weight ? VERDICT_TRUE : VERDICT_FALSE;
}

struct judgement judge_line(const struct tally *tally, const struct line_detail *detail)
{
    struct map by_bytes, threads;
    map_init_for(&by_bytes, struct use);
    map_init_for(&threads, struct thread_span);
    uint64_t hitms = 0, accesses = 0, busiest = 0;
    collect_uses(tally, detail, &by_bytes, &threads, &hitms);
    map_each (struct thread_span, thread, &threads) {
        accesses += thread->accesses;
        busiest = MAX(busiest, thread->accesses);
    }

    struct use *uses = (struct use *)by_bytes.entries;
    sort_items(uses, by_bytes.count, sizeof(*uses), busiest_first);
    size_t count = MIN(by_bytes.count, (size_t)MAX_USES_COMPARED);
    slice_each (use, uses, count)
        use->thread = map_find(&threads, &(uint64_t){use->key.tid});
    /* A HITM proves that threads met, whenever they were sampled. */
    if (!find_conflicts(uses, count, false) && hitms)
        find_conflicts(uses, count, true);

    struct weighing weighing = weigh(uses, count);
    enum verdict verdict = verdict_of(&weighing);
    uint64_t needed = verdict == VERDICT_TRUE ? EVENTS_FOR_TRUE : EVENTS_FOR_VERDICT;
    if (detail->bounces + hitms >= needed && accesses - busiest >= needed)
        weighing.judgement.verdict = verdict;
    map_deinit(&by_bytes);
    map_deinit(&threads);
    return weighing.judgement;
}
