/*
 * Counts accesses by line. Only lines that may be listed get details, so memory follows those and
 * not the samples. A line that gets them late has missed its first samples. A second pass mends
 * that: it is "seeded" with the ids of such lines, and details them from the start.
 */
#pragma once

#include "engine/count/data_source.h"
#include "engine/count/frames.h"
#include "engine/count/line_table.h"
#include "engine/count/memory_identity.h"
#include "engine/count/sieve.h"
#include "engine/count/spread.h"

/* doc/limits.md states these. Hardware samples come in far greater numbers. */
enum {
    MAX_TIMER_SITES = 1 << 16,
    MAX_HARDWARE_SITES = 1 << 20,
    SITES_PER_LINE = 4,
    MAX_CHAIN_BYTES = 32 << 20
};
_Static_assert(MAX_HARDWARE_SITES / SITES_PER_LINE <= MAX_LINES_WATCHED / 3,
               "evicting the lines without details must free most of the table");
/* The thread and process of a site that stands for many. */
#define FOLDED_TID (UNKNOWN_ID - 1)

/* The samples of one class from one instruction and thread on the same bytes. */
struct access_site {
    struct site_key {
        uint64_t ip;
        const struct call_chain *chain; /* interned, or NULL */
        uint32_t detail, class, tid;
        uint16_t offset, size;
        uint32_t node, cpu_group;
    } key;
    uint64_t cpu_bits;        /* of the 64 CPUs in its group */
    uint64_t samples, amount; /* the amount is their latency or, for timer samples, their time */
    uint64_t first_time, last_time;
    struct place code, data;
    const struct object *region;
    const char *thread_name;
    uint32_t pid;
    uint32_t page_moves;      /* its line's, at its last sample that had a physical address */
    uint32_t physical_offset; /* of that address, within the line */
    uint32_t next;            /* the line's next site: an index plus one, or 0 */
};

struct physical_use {
    uint64_t address, changes;
    struct id_list nodes;
};

struct line_detail {
    uint64_t id, address;
    uint64_t number; /* as in struct line_state */
    uint64_t bounces, sibling_bounces;
    uint32_t first_site, site_count, first_pid;
    uint32_t memory;
    uint32_t samples_beside_unknown; /* another thread had just been sampled at no known address */
    uint32_t pool;                   /* for a line of POOLED_MEMORY, as in struct stream */
    struct meetings *meetings;       /* NULL until it has had two threads */
    bool shows_sharing;              /* by a HITM or a peer load */
    bool is_incomplete;              /* it lacks samples from before it got its details */
    bool has_insiders;               /* samples that narrowing has kept */
    bool is_crowded;                 /* its folded sites lose their instruction too */
    uint32_t page_moves;             /* how often the line has been at another physical address */
    struct physical_use physical;
    uint32_t trend[TIMELINE_BUCKETS];
};

/* What tells a pareto row from the others of its line. */
struct row_key {
    uint64_t ip;
    const char *object;
    uint32_t detail, offset, pid, tid;
};

/* Only for lines that have moved. On any other, each row has been where its line is. */
struct row_physical_use {
    struct row_key key;
    struct physical_use use;
};

/* Of a thread that has sites. */
struct lifetime {
    uint64_t key; /* the tid */
    uint64_t born, exited;
};

/* An access on its way to the details of its line. */
struct queued_access {
    struct site_key key;
    uint64_t hash; /* of the key, good only for prefetching */
    uint64_t time, amount, physical_address;
    struct machine *machine;
    struct place code, data;
    const struct object *region;
    uint32_t pid, cpu;
    uint16_t cpu_before; /* of the line */
    bool bounces, is_new_here, is_outsider;
};

/*
 * Details and sites are too many for the caches. So a hardware sample waits in a queue while they
 * are fetched, in two steps.
 */
enum { ARRIVALS = 8 };
enum { RECENT_CLASSES_LOG = 10 };

struct tally {
    const struct recording_info *info;
    unsigned coalesce;
    uint32_t line_size;
    struct map seeds;             /* ids of the lines to detail from their first sample */
    const struct map *hitm_lines; /* likewise, but their addresses, in lines; or NULL */
    struct sieve *sieve;          /* or NULL */
    struct memories memories;
    struct line_table lines;
    uint32_t recent_memory;
    uint64_t recent_shift; /* from an address to its offset in that memory */
    ARRAY(struct line_detail) details;
    struct map classes, sites, physical_uses, lifetimes;
    struct call_chains chains;
    struct spread spread;
    struct visit last_unattributed;
    struct {
        struct visit visit;
        struct memory_address line;
        struct meetings *meetings;
    } newest; /* of the accesses that show where a thread is at some moment */
    struct queued_access arrivals[ARRIVALS];
    uint64_t arrived, counted;
    size_t max_sites;
    uint64_t folded_samples;    /* lost their thread and chain */
    uint64_t unplaced_samples;  /* of those, the ones that lost their instruction too */
    uint64_t unchained_samples; /* lost only their chain */

    uint64_t trend_start;
    unsigned trend_shift; /* a bucket is 2^shift nanoseconds */
    uint64_t trend_totals[TIMELINE_BUCKETS];
    unsigned trend_bucket;
    uint64_t bucket_start, bucket_length;
    uint32_t recent_classes[1 << RECENT_CLASSES_LOG]; /* indices, by a hash of their keys */
};

/* One access of a sample, with all that is known about it. */
struct observation {
    struct machine *machine;
    const struct record *record;
    struct process *process;
    struct mapping *code_mapping, *data_mapping;
    struct sample_class *class;
    uint64_t address, ip;
    uint64_t amount;
    uint32_t rate; /* as in struct access */
    uint32_t bounce_window;
    uint16_t size;
    bool in_kernel_memory;
    bool wants_chain;
    bool is_outsider; /* narrowed away, but kept as the other side of sharing with what is left */
};

void tally_init(struct tally *tally, const struct recording_info *info, unsigned coalesce);
void tally_deinit(struct tally *tally);
/* Those parts of init and deinit that tally_trim repeats: what belongs to the sites. */
void tally_init_site_facts(struct tally *tally);
void tally_deinit_site_facts(struct tally *tally);
void tally_trim(struct tally *tally);
/* The last steps of tally_observe. */
void tally_prepare_site(struct tally *tally, uint32_t detail_index, const struct observation *seen,
                        uint16_t offset, struct queued_access *arrival);
/* The same for a line that will not be listed: one site stands for all samples of a class. */
void tally_prepare_sum(struct tally *tally, uint32_t detail_index, const struct observation *seen,
                       struct queued_access *arrival);
/* True if the tally must then be trimmed. */
bool tally_count_site(struct tally *tally, const struct queued_access *arrival);
/* Counts what still waits. Before the machine changes, and before anything reads the tally. */
void tally_flush(struct tally *tally);
/* After the last sample: puts the sites of each line side by side, since findings walk them often.
 */
void tally_finish(struct tally *tally);
/* Adds the classes and the trend of a tally that has the same start. Both end at `last_time`. */
void tally_add_totals(struct tally *tally, struct tally *other, uint64_t last_time);
/* By the HITMs that the search has found. False without a sieve. */
bool tally_expects_to_list(const struct tally *tally, const struct line_detail *detail);
void tally_seed(struct tally *tally, uint64_t line_id);

/* The parts of the next two that are seldom needed. */
void tally_start_bucket(struct tally *tally, uint64_t time);
struct sample_class *tally_find_class(struct tally *tally, uint64_t key);

/* Accesses count in the bucket of the trend that the last sample was in. */
static inline bool tally_is_past_bucket(const struct tally *tally, uint64_t time)
{
    return time - tally->bucket_start >= tally->bucket_length;
}

/* Once for every sample, before its accesses. */
static inline void tally_count_sample(struct tally *tally, uint64_t time)
{
    if (tally_is_past_bucket(tally, time))
        tally_start_bucket(tally, time);
    tally->trend_totals[tally->trend_bucket]++;
}

static inline size_t recent_class_slot(uint64_t key)
{
    return hash_mix(0, key) >> (64 - RECENT_CLASSES_LOG);
}

/* The class is valid until the next call. */
static inline struct sample_class *tally_count_class(struct tally *tally, uint64_t key,
                                                     uint64_t amount)
{
    struct sample_class *classes = (struct sample_class *)tally->classes.entries;
    size_t recent = tally->recent_classes[recent_class_slot(key)];
    struct sample_class *class =
        classes && classes[recent].key == key ? &classes[recent] : tally_find_class(tally, key);
    class->samples++;
    class->amount += amount;
    return class;
}

void tally_observe(struct tally *tally, const struct observation *seen);
enum contention { UNCONTENDED, CONTENDED_POOL, CONTENDED_LINE };
/* As far as the samples before this one show. */
enum contention tally_contention(struct tally *tally, const struct observation *seen);
/* Whether threads run this instruction on the same object, and no survey has shown where in it. */
bool tally_may_hide_sharing(struct tally *tally, const struct observation *seen);
void line_detail_deinit(struct line_detail *detail);
void tally_thread_exits(struct tally *tally, uint32_t tid, uint64_t time);

/* Starts to fetch the line of a coming address, guessing that its memory is the last one. */
static inline void tally_expect(struct tally *tally, uint64_t address)
{
    line_table_expect(&tally->lines, tally->recent_memory,
                      (address + tally->recent_shift) >> __builtin_ctz(tally->line_size));
}

struct place observed_data_place(const struct observation *seen);
struct row_key row_key_of(const struct tally *tally, const struct access_site *site);

static inline const struct access_site *tally_site(const struct tally *tally, uint32_t link)
{
    return link ? map_at(&tally->sites, link - 1) : NULL;
}

static inline void link_newest_site(const struct tally *tally, struct line_detail *detail,
                                    struct access_site *site)
{
    site->next = detail->first_site;
    detail->first_site = (uint32_t)tally->sites.count;
    detail->site_count++;
}

static inline const struct sample_class *tally_class(const struct tally *tally,
                                                     const struct access_site *site)
{
    return map_at(&tally->classes, site->key.class);
}

static inline struct sums site_sums(const struct tally *tally, const struct access_site *site)
{
    struct sums sums = {0};
    sums_add_class(&sums, tally_class(tally, site), site->samples, site->amount);
    return sums;
}

/* Of some watchpoint hits, only the word that they touched is known. */
static inline bool site_is_vague(const struct tally *tally, const struct access_site *site)
{
    return !site->key.size && (tally_class(tally, site)->kind & ACCESS_WATCHED);
}

/* How many bytes it may have touched; one, where hardware gives no size. */
static inline uint16_t site_reach(const struct tally *tally, const struct access_site *site)
{
    return site_is_vague(tally, site) ? WATCHED_WORD : MAX(site->key.size, 1);
}

#define line_sites_each(each, tally, detail)                                             \
    for (const struct access_site *each = tally_site(tally, (detail)->first_site); each; \
         (each) = tally_site(tally, (each)->next))

static inline bool line_is_shared(const struct line_detail *detail)
{
    return detail->shows_sharing || (detail->bounces >= BOUNCES_TO_LIST && detail->has_insiders);
}
