#include "engine/analysis/builder.h"

#include <inttypes.h>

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

static struct name ask(const struct builder *builder, struct place place, enum name_kind kind)
{
    return namer_ask(builder->namer, place, kind, builder->pass->workspace->objects.kernel);
}

static const char *object_label(const struct object *object)
{
    if (strcmp(object->path, "//anon") == 0 || !*object->path)
        return "[anon]";
    return starts_with(object->path, "/dev/zero") ? "[shared anon]"
           : object->path[0] == '['               ? object->path
                                                  : base_name(object->path);
}

struct code_name name_code(struct builder *builder, uint64_t address, struct place place)
{
    struct name symbol = ask(builder, place, NAME_CODE), source = ask(builder, place, NAME_SOURCE);
    return (struct code_name){
        .address = address,
        .object = place.object ? object_label(place.object) : NULL,
        .object_offset = place.offset,
        .symbol = symbol.symbol,
        .function = source.function ? source.function : symbol.symbol,
        .source = source.source,
        .source_path = source.source_path,
        .source_line = source.source_line,
    };
}

struct data_name name_data(struct builder *builder, struct place place, const struct object *region,
                           uint64_t address)
{
    struct name name = ask(builder, place, NAME_DATA);
    if (name.symbol)
        region = place.object;
    struct data_name data = {.region = region          ? object_label(region)
                                       : address >> 63 ? "[kernel]"
                                                       : NULL,
                             .object_offset = place.offset,
                             .variable = name.symbol,
                             .field = name.symbol,
                             .owner = name.symbol};
    if (name.symbol && name.symbol_offset)
        data.field = snapshot_own(builder->snapshot,
                                  format_text("%s+%" PRIu64, name.symbol, name.symbol_offset));
    return data;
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
    uint64_t samples = 0;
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
        .evicted_lines = pass->tally.lines.evicted,
        .duration = pass->span.last - pass->span.first,
    };
    totals->all.counts[COUNT_SAMPLES] = pass->samples + pass->reader.unreadable_samples;
    memcpy(totals->latency_histogram, pass->latency_histogram, sizeof(totals->latency_histogram));
}

static void build_lines(struct builder *builder, const struct ranking *ranking)
{
    struct snapshot *snapshot = builder->snapshot;
    double so_far[2] = {0}, false_shares[2] = {0}; /* apart for each basis */
    array_each (ranked, ranking) {
        if (!ranked->is_listed)
            continue;
        struct line *line = array_push(&snapshot->lines);
        build_line(builder, ranked, line);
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
    array_free(&ranking);
    array_free(&builder.details);
    return snapshot;
}

static void usage_deinit(struct usage *usage)
{
    array_free(&usage->pids);
    array_free(&usage->tids);
    array_free(&usage->cpus);
    array_free(&usage->memory_nodes);
}

static void line_deinit(struct line *line)
{
    array_each (access, &line->accesses) {
        usage_deinit(&access->usage);
        array_each (node, &access->nodes)
            array_free(&node->cpus);
        array_free(&access->nodes);
        array_each (chain, &access->chains)
            array_free(&chain->frames);
        array_free(&access->chains);
    }
    array_free(&line->accesses);
    array_each (thread, &line->threads)
        free(thread->bytes);
    array_free(&line->threads);
    usage_deinit(&line->usage);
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
    array_each (text, &snapshot->owned_texts)
        free(*text);
    array_free(&snapshot->owned_texts);
    notes_deinit(&snapshot->notes);
    query_deinit(&snapshot->query);
    free(snapshot);
}
