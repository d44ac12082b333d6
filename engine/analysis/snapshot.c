#include "engine/analysis/builder.h"

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"unknown", "false", "true", "mixed"};
    return names[verdict];
}

const char *evidence_name(enum evidence evidence)
{
    static const char *const names[] = {"none", "timer", "hardware"};
    return names[evidence];
}

const char *basis_name(enum basis basis)
{
    static const char *const names[] = {"concurrency", "hitm", "peer"};
    return names[basis];
}

const char *snapshot_own(struct snapshot *snapshot, char *text)
{
    *array_push(&snapshot->owned_texts) = text;
    return text;
}

static int most_sampled_first(const void *left, const void *right)
{
    const struct address_use *a = *(const struct address_use *const *)left,
                             *b = *(const struct address_use *const *)right;
    int order = compare_numbers(b->samples, a->samples);
    for (size_t key = 0; !order && key < ADDRESS_KEY_COUNT; key++)
        order = compare_numbers(a->key.values[key], b->key.values[key]);
    return order;
}

static void build_addresses(struct builder *builder, size_t limit)
{
    struct snapshot *snapshot = builder->snapshot;
    ARRAY(const struct address_use *) uses = {0};
    uint64_t samples = builder->pass->samples_of_evicted_addresses;
    map_each (struct address_use, use, &builder->pass->addresses) {
        *array_push(&uses) = use;
        samples += use->samples;
    }
    array_sort(&uses, most_sampled_first);
    snapshot->address_count = uses.count;
    slice_each (entry, uses.items, MIN(uses.count, limit)) {
        const struct address_use *use = *entry;
        struct address_row *row = array_push(&snapshot->addresses);
        *row = (struct address_row){
            .id = hash_bytes(&use->key, sizeof(use->key)),
            .file_is_known = use->file_is_known,
            .thread_name = use->thread_name,
            .samples = use->samples,
            .loads = use->loads,
            .stores = use->stores,
            .share = (double)use->samples / (double)samples,
        };
        memcpy(row->keys, use->key.values, sizeof(row->keys));
        if (row->keys[KEY_IADDR])
            row->code = name_code(builder, row->keys[KEY_IADDR], use->code);
        if (row->keys[KEY_DADDR]) {
            row->data = name_data(builder, use->data, use->region, row->keys[KEY_DADDR]);
            name_global_field(builder, use->data, 0, &row->data);
        }
    }
    array_free(&uses);
}

static void build_totals(const struct pass *pass, const struct ranking *ranking,
                         struct totals *totals)
{
    *totals = (struct totals){
        .all = ranking->all,
        .shared = ranking->shared,
        .shared_lines = ranking->shared_lines,
        /* Newer recorders repeat the rings' losses, by event, when they finish. */
        .lost = MAX(pass->lost_in_rings, pass->lost_by_event),
        .throttled = pass->throttled,
        .unattributed = pass->attributions[ADDRESS_LOST] + pass->attributions[PATH_UNKNOWN] +
                        pass->attributions[CODE_UNKNOWN],
        .inferred = pass->inferred,
        .evicted_lines = pass->tally.lines.evicted,
        .duration = pass->span.last - pass->span.first,
    };
    totals->all.counts[COUNT_SAMPLES] =
        pass->samples + pass->watch_hits + pass->reader.unreadable_samples;
    totals->all.counts[COUNT_WATCH_HITS] = pass->watch_hits;
    memcpy(totals->latency_histogram, pass->latency_histogram, sizeof(totals->latency_histogram));
}

static void add_to_timeline(struct timeline *timeline, const struct tally *tally,
                            const struct line_detail *detail)
{
    timeline->start = tally->trend_start;
    timeline->step = UINT64_C(1) << tally->trend_shift;
    for (uint32_t bucket = 0; bucket < TIMELINE_BUCKETS; bucket++) {
        uint64_t all = tally->trend_totals[bucket];
        if (!all) {
            timeline->shares[bucket] = -1;
            continue;
        }
        timeline->shares[bucket] += detail ? (float)detail->trend[bucket] / (float)all : 0;
        timeline->length = bucket + 1;
    }
}

static void build_lines(struct builder *builder, const struct ranking *ranking)
{
    struct snapshot *snapshot = builder->snapshot;
    double so_far[2] = {0}, false_shares[2] = {0}; /* apart for each basis */
    add_to_timeline(&snapshot->timeline, &builder->pass->tally, NULL);
    array_each (ranked, ranking) {
        if (!ranked->is_listed)
            continue;
        struct line *line = array_push(&snapshot->lines);
        build_line(builder, ranked, line);
        add_to_timeline(&line->timeline, &builder->pass->tally, ranked->detail);
        add_to_timeline(&snapshot->timeline, &builder->pass->tally, ranked->detail);
        *array_push(&builder->details) = ranked->detail;
        bool by_concurrency = line->basis == BASIS_CONCURRENCY;
        so_far[by_concurrency] += line->share;
        line->cumulative_share = MIN(so_far[by_concurrency], 1.0);
        if (line->verdict == VERDICT_FALSE || line->verdict == VERDICT_MIXED)
            false_shares[by_concurrency] += line->share;
    }
    snapshot->totals.false_sharing_share = MIN(MAX(false_shares[0], false_shares[1]), 1.0);
}

static uint32_t timer_rate(const struct event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    return (uint32_t)(attr->freq || !attr->sample_period
                          ? attr->sample_freq
                          : (SECOND + attr->sample_period / 2) / attr->sample_period);
}

struct snapshot *snapshot_build(const struct pass *pass, struct namer *namer, size_t max_addresses)
{
    struct snapshot *snapshot = allocate(1, sizeof(*snapshot));
    struct builder builder = {.snapshot = snapshot, .pass = pass, .namer = namer};
    struct ranking ranking;
    rank_lines(pass, &ranking);

    query_init_copy(&snapshot->query, &pass->query);
    snapshot->query.display = ranking.display;
    snapshot->evidence = pass->evidence;
    snapshot->line_size = pass_line_size(pass);
    if (pass->evidence == EVIDENCE_TIMER)
        snapshot->rate = timer_rate(pass->sampled_event);
    slice_each (loads, pass->latency_histogram, LATENCY_BUCKETS)
        snapshot->has_latencies |= *loads > 0;
    build_totals(pass, &ranking, &snapshot->totals);
    build_lines(&builder, &ranking);
    build_functions(&builder);
    build_addresses(&builder, max_addresses);
    build_machine_facts(&builder);

    build_event_results(&builder);
    build_annotation(&builder);
    array_free(&ranking);
    array_free(&builder.details);
    return snapshot;
}

void snapshot_destroy(struct snapshot *snapshot)
{
    if (!snapshot)
        return;
    array_each (line, &snapshot->lines)
        line_deinit(line);
    array_free(&snapshot->lines);
    array_free(&snapshot->functions);
    array_free(&snapshot->addresses);
    array_free(&snapshot->machine);
    chain_results_deinit(&snapshot->chains);
    event_results_deinit(&snapshot->events);
    annotation_deinit(&snapshot->annotation);
    array_each (text, &snapshot->owned_texts)
        free(*text);
    array_free(&snapshot->owned_texts);
    notes_deinit(&snapshot->notes);
    query_deinit(&snapshot->query);
    free(snapshot);
}
