#include "engine/findings/findings.h"

#include "engine/api/helper.h"
#include "engine/findings/callers.h"
#include "engine/findings/line_names.h"

#include <inttypes.h>

/* doc/limits.md states these. */
enum { MAX_LISTED_LINES = 1 << 16, FEWER_LINES = 1 << 14, ROWS_PER_LINE = 4 };
enum { SITES_WORTH_A_THREAD = 1 << 13 };

static struct event_counts gaps_of_all_events(const struct pass *pass)
{
    struct event_counts all = pass->of_unknown_events;
    array_each (counts, &pass->event_counts) {
        all.throttled += counts->throttled;
        all.lost_in_rings += counts->lost_in_rings;
        all.lost_by_event += counts->lost_by_event;
    }
    return all;
}

static void build_totals(const struct pass *pass, const struct ranking *ranking,
                         struct totals *totals)
{
    struct event_counts events = gaps_of_all_events(pass);
    *totals = (struct totals){
        .all = ranking->all,
        .shared = ranking->shared,
        .shared_lines = ranking->shared_lines,
        .bouncing_lines = ranking->count,
        .handed_over_lines = ranking->handed_over_lines,
        .lost = event_counts_lost(&events),
        .throttled = events.throttled,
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

/* A live run holds up to three snapshots at once, and a long list of addresses needs room too. */
static size_t room_for_lines(const struct pass *pass, size_t max_addresses)
{
    bool lists_many_addresses = MIN(pass->addresses.uses.count, max_addresses) > MAX_TIMER_SITES;
    return pass->workspace->recording.is_live || lists_many_addresses ? FEWER_LINES
                                                                      : MAX_LISTED_LINES;
}

struct lines_to_judge {
    const struct tally *tally;
    ARRAY(const struct ranked_line *) lines;
    struct judgement *judgements;
};

static void judge_lines(void *argument)
{
    struct lines_to_judge *listing = argument;
    struct judgement *next = listing->judgements;
    array_each (line, &listing->lines)
        *next++ = (*line)->detail->pool ? (*line)->judgement
                                        : judge_line(listing->tally, (*line)->detail);
}

static void add_line(struct builder *builder, const struct ranked_line *ranked,
                     struct line_names *names)
{
    struct snapshot *snapshot = builder->snapshot;
    struct line *line = array_push(&snapshot->lines);
    build_line(builder, ranked, line, names);
    add_to_timeline(&line->timeline, &builder->pass->tally, ranked->detail);
    if (!line->pool || line->pooled_lines)
        add_to_timeline(&snapshot->timeline, &builder->pass->tally, ranked->detail);
    *array_push(&builder->details) = ranked->detail;
}

/* Verdicts need no names, so in a large file a second thread makes them meanwhile. */
static void add_lines(struct builder *builder, struct lines_to_judge *listing)
{
    struct helper helper = {0};
    struct line_names *names = allocate(listing->lines.count + 1, sizeof(*names));
    bool is_large = listing->tally->sites.count >= SITES_WORTH_A_THREAD &&
                    !builder->pass->workspace->recording.is_live;
    if (is_large)
        helper_start(&helper, "judge", judge_lines, listing);
    else
        judge_lines(listing);
    for (size_t index = 0; index < listing->lines.count; index++)
        add_line(builder, listing->lines.items[index], &names[index]);
    helper_wait(&helper);
    helper_deinit(&helper);

    double so_far[2] = {0}; /* apart for each basis */
    for (size_t index = 0; index < listing->lines.count; index++) {
        struct line *line = &builder->snapshot->lines.items[index];
        build_verdict(&names[index], &listing->judgements[index], line);
        line_names_deinit(&names[index]);
        bool by_concurrency = line->basis == BASIS_CONCURRENCY;
        so_far[by_concurrency] += line->share;
        line->cumulative_share = MIN(so_far[by_concurrency], 1.0);
    }
    free(names);
}

static void build_lines(struct builder *builder, const struct ranking *ranking, size_t max_lines)
{
    struct snapshot *snapshot = builder->snapshot;
    struct lines_to_judge listing = {.tally = &builder->pass->tally};
    builder->rows_left = max_lines * ROWS_PER_LINE;
    add_to_timeline(&snapshot->timeline, listing.tally, NULL);
    size_t listed = 0;
    array_each (ranked, ranking)
        if (ranked->is_listed && listed++ < max_lines)
            *array_push(&listing.lines) = ranked;
    listing.judgements = builder->judgements =
        allocate(listing.lines.count + 1, sizeof(*builder->judgements));
    add_lines(builder, &listing);
    array_free(&listing.lines);
    build_findings(snapshot);
    if (listed > max_lines)
        notes_add(&snapshot->notes, "To bound memory, only the worst %zu of %zu lines are listed.",
                  max_lines, listed);
    if (builder->omitted_rows)
        notes_add(&snapshot->notes,
                  "To bound memory, lines leave out %" PRIu64
                  " of their lightest rows, past %d of a line or %zu in all. They still count for "
                  "their lines.",
                  builder->omitted_rows, MAX_ROWS_OF_A_LINE, max_lines * ROWS_PER_LINE);
}

static uint32_t timer_rate(const struct event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    return (uint32_t)(attr->freq || !attr->sample_period
                          ? attr->sample_freq
                          : (SECOND + attr->sample_period / 2) / attr->sample_period);
}

void add_findings(struct snapshot *snapshot, const struct pass *pass, struct namer *namer,
                  size_t max_addresses)
{
    struct builder builder = {.snapshot = snapshot, .pass = pass, .namer = namer};
    map_init_for(&builder.named_chains, struct named_chain);
    map_init_for(&builder.call_paths, struct call_path);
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
    build_lines(&builder, &ranking, room_for_lines(pass, max_addresses));
    layout_plan_init(&builder.plan, snapshot->line_size);
    build_remedies(&builder);
    if (ranking.has_contention)
        snapshot->outcome = OUTCOME_CONTENTION;
    build_coverage(&builder);
    if (!pass->query.without_functions)
        build_functions(&builder);
    build_sources(&builder);
    build_addresses(&builder, max_addresses);
    build_machine_facts(&builder);
    build_event_results(&builder);
    build_annotation(&builder);
    array_free(&ranking);
    array_free(&builder.details);
    free(builder.judgements);
    layout_plan_deinit(&builder.plan);
    map_deinit(&builder.named_chains);
    map_deinit(&builder.call_paths);
}
