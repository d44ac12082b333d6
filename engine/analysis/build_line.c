#include "engine/analysis/callers.h"
#include "engine/analysis/line_names.h"
#include "engine/analysis/verdict.h"

enum { MAX_CHAINS_PER_ROW = 8 };

struct chain_use {
    const struct call_chain *chain;
    uint64_t samples;
};

struct row {
    struct row_key key;
    struct line_access access;
    const struct site *busiest;
    uint64_t weight;
    ARRAY(struct chain_use) chains;
};

struct thread_entry {
    uint64_t key;
    struct line_thread thread;
};

static void add_cpus(struct id_list *cpus, const struct site *site)
{
    for (uint64_t bits = site->cpu_bits; bits; bits &= bits - 1)
        id_list_add(cpus, site->key.cpu_group * 64 + (uint32_t)__builtin_ctzll(bits));
}

static void add_users(struct usage *usage, const struct site *site)
{
    add_cpus(&usage->cpus, site);
    if (site->key.tid == FOLDED_TID)
        return;
    usage->thread_name =
        !usage->tids.count || usage->thread_name == site->thread_name ? site->thread_name : NULL;
    id_list_add(&usage->pids, site->pid);
    id_list_add(&usage->tids, site->key.tid);
}

static void add_physical_use(const struct physical_use *use, struct usage *usage)
{
    id_list_copy(&usage->memory_nodes, &use->nodes);
    usage->physical_changes = use->changes;
}

static void add_to_node(struct line_access *access, const struct site *site,
                        const struct sums *sums, enum display display)
{
    size_t at = 0;
    while (at < access->nodes.count && access->nodes.items[at].node < site->key.node)
        at++;
    if (at == access->nodes.count || access->nodes.items[at].node != site->key.node) {
        array_push(&access->nodes);
        memmove(access->nodes.items + at + 1, access->nodes.items + at,
                (access->nodes.count - 1 - at) * ITEM_SIZE(&access->nodes));
        access->nodes.items[at] = (struct node_usage){.node = site->key.node};
    }
    struct node_usage *node = &access->nodes.items[at];
    add_cpus(&node->cpus, site);
    node->displayed += displayed_count(sums, display);
    node->stores += sums->counts[COUNT_STORES];
}

static void add_to_row(struct builder *builder, struct row *row, const struct site *site)
{
    struct sums sums = {0};
    sums_add_class(&sums, tally_class(&builder->pass->tally, site), site->samples, site->amount);
    sums_add(&row->access.usage.sums, &sums);
    add_users(&row->access.usage, site);
    row->access.size = MAX(row->access.size, site->key.size);
    if (!row->busiest || site->samples >= row->busiest->samples)
        row->busiest = site;
    if (site->key.node != UNKNOWN_ID)
        add_to_node(&row->access, site, &sums, builder->snapshot->query.display);
    if (site->key.chain && sums.counts[COUNT_SAMPLES])
        *array_push(&row->chains) = (struct chain_use){site->key.chain, site->samples};
}

static int by_frames(const void *left, const void *right)
{
    const struct call_chain *a = ((const struct chain_use *)left)->chain,
                            *b = ((const struct chain_use *)right)->chain;
    for (size_t depth = 0; depth < MIN(a->count, b->count); depth++)
        if (a->frames[depth].address != b->frames[depth].address)
            return compare_numbers(a->frames[depth].address, b->frames[depth].address);
    return compare_numbers(a->count, b->count);
}

static int commonest_first(const void *left, const void *right)
{
    int order = compare_numbers(((const struct chain_use *)right)->samples,
                                ((const struct chain_use *)left)->samples);
    return order ? order : by_frames(left, right);
}

static void build_chains(struct builder *builder, struct row *row)
{
    array_sort(&row->chains, by_frames);
    size_t distinct = 0;
    array_each (use, &row->chains) {
        if (distinct && by_frames(&row->chains.items[distinct - 1], use) == 0)
            row->chains.items[distinct - 1].samples += use->samples;
        else
            row->chains.items[distinct++] = *use;
    }
    row->chains.count = distinct;
    array_sort(&row->chains, commonest_first);

    slice_each (use, row->chains.items, MIN(distinct, (size_t)MAX_CHAINS_PER_ROW)) {
        struct chain *chain = array_push(&row->access.chains);
        chain->samples = use->samples;
        chain->is_cut = use->chain->is_cut;
        chain->share = (double)use->samples / (double)row->access.usage.sums.counts[COUNT_SAMPLES];
        slice_each (frame, use->chain->frames, use->chain->count)
            name_frames(builder, frame->address, frame->place, &chain->frames);
    }
    array_free(&row->chains);
}

static void finish_row(const struct line_names *names, const struct line *line, struct row *row)
{
    struct builder *builder = names->builder;
    const struct tally *tally = &builder->pass->tally;
    struct line_access *access = &row->access;
    struct row_key identity = row->key;
    identity.detail = 0;
    access->id = hash_mix(line->id, hash_bytes(&identity, sizeof(identity)));
    access->offset = (uint16_t)row->key.offset;
    struct site_name name = name_site(names, row->busiest);
    access->data = name.data;
    if (tally->coalesce & BY_CODE) {
        access->code = name_code(builder, row->key.ip, row->busiest->code);
        access->caller = name_caller(builder, row->busiest, name.field_caller);
    } else if (row->key.object) {
        access->code.object = base_name(row->key.object);
    }
    const struct row_physical_use *physical = map_find(&tally->physical_uses, &row->key);
    if (physical)
        add_physical_use(&physical->use, &access->usage);
    build_chains(builder, row);
    row->weight = line_weight(builder->snapshot, line, &access->usage.sums);
    access->is_minor = line->basis != BASIS_CONCURRENCY && !row->weight &&
                       !access->usage.sums.counts[COUNT_STORES];
}

static int by_offset_then_worst(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    const uint64_t first[] = {a->key.offset, b->weight, a->key.ip, a->key.pid, a->key.tid};
    const uint64_t second[] = {b->key.offset, a->weight, b->key.ip, b->key.pid, b->key.tid};
    for (size_t index = 0; index < COUNT_OF(first); index++)
        if (first[index] != second[index])
            return compare_numbers(first[index], second[index]);
    return a->key.object && b->key.object ? strcmp(a->key.object, b->key.object)
                                          : !a->key.object - !b->key.object;
}

static void build_accesses(const struct line_names *names, const struct line_detail *detail,
                           struct line *line)
{
    struct builder *builder = names->builder;
    const struct tally *tally = &builder->pass->tally;
    struct map rows;
    map_init_for(&rows, struct row);
    line_sites_each (site, tally, detail) {
        struct row_key key = row_key_of(tally, site);
        add_to_row(builder, map_intern(&rows, &key, NULL), site);
        add_users(&line->usage, site);
    }
    map_each (struct row, row, &rows)
        finish_row(names, line, row);
    sort_items(rows.entries, rows.count, sizeof(struct row), by_offset_then_worst);

    uint64_t whole = line_weight(builder->snapshot, line, &line->usage.sums), so_far = 0;
    map_each (struct row, row, &rows) {
        so_far += row->weight;
        row->access.share = whole ? (double)row->weight / (double)whole : -1;
        row->access.cumulative_share = whole ? (double)so_far / (double)whole : -1;
        *array_push(&line->accesses) = row->access;
    }
    map_deinit(&rows);
}

static int by_tid(const void *left, const void *right)
{
    return compare_numbers(((const struct line_thread *)left)->tid,
                           ((const struct line_thread *)right)->tid);
}

static void build_threads(const struct tally *tally, const struct line_detail *detail,
                          struct line *line)
{
    struct map threads;
    map_init_for(&threads, struct thread_entry);
    line_sites_each (site, tally, detail) {
        if (site->key.tid == FOLDED_TID)
            continue;
        struct line_thread *thread =
            &((struct thread_entry *)map_intern(&threads, &(uint64_t){site->key.tid}, NULL))
                 ->thread;
        if (!thread->bytes)
            *thread = (struct line_thread){site->pid, site->key.tid, site->thread_name, 0,
                                           allocate(tally->line_size, 1)};
        thread->accesses += site->samples;
        uint8_t kind = tally_class(tally, site)->kind;
        slice_each (byte, thread->bytes + site->key.offset, MAX(site->key.size, 1))
            *byte |=
                (kind & ACCESS_READ ? BYTE_READ : 0) | (kind & ACCESS_WRITE ? BYTE_WRITTEN : 0);
    }
    map_each (struct thread_entry, entry, &threads)
        *array_push(&line->threads) = entry->thread;
    array_sort(&line->threads, by_tid);
    map_deinit(&threads);
}

static void build_trend(const struct tally *tally, const struct line_detail *detail,
                        struct line *line)
{
    size_t used = TIMELINE_BUCKETS;
    while (used && !tally->trend_totals[used - 1])
        used--;
    line->trend_length = (uint8_t)MIN(used, (size_t)TREND_LENGTH);
    for (size_t step = 0; step < line->trend_length; step++) {
        uint64_t own = 0, all = 0;
        for (size_t bucket = step * used / line->trend_length;
             bucket < (step + 1) * used / line->trend_length; bucket++) {
            own += detail->trend[bucket];
            all += tally->trend_totals[bucket];
        }
        line->trend[step] = all ? (float)own / (float)all : -1;
    }
}

static bool is_only_watched(const struct tally *tally, const struct site *site, bool writes)
{
    line_sites_each (other, tally, &tally->details.items[site->key.detail]) {
        uint8_t kind = tally_class(tally, other)->kind;
        if ((other->key.tid == site->key.tid || other->key.tid == FOLDED_TID) &&
            other->key.offset < site->key.offset + site_reach(tally, site) &&
            site->key.offset < other->key.offset + site_reach(tally, other) &&
            writes == !!(kind & ACCESS_WRITE) && !(kind & ACCESS_WATCHED))
            return false;
    }
    return true;
}

static struct party party_of(const struct line_names *names, const struct site *site)
{
    struct builder *builder = names->builder;
    struct site_name name = name_site(names, site);
    bool writes = tally_class(&builder->pass->tally, site)->kind & ACCESS_WRITE;
    return (struct party){.tid = site->key.tid,
                          .thread_name = site->thread_name,
                          .offset = site->key.offset,
                          .size = site->key.size,
                          .writes = writes,
                          .is_only_watched = is_only_watched(&builder->pass->tally, site, writes),
                          .code = name_code(builder, site->key.ip, site->code),
                          .caller = name_caller(builder, site, name.field_caller),
                          .data = name.data};
}

static struct collision collision_of(const struct line_names *names, struct site_pair pair)
{
    if (!pair.writer)
        return (struct collision){0};
    return (struct collision){true, party_of(names, pair.writer), party_of(names, pair.other)};
}

static struct remedy remedy_of(const struct line_names *names, const struct line *line,
                               struct site_pair pair)
{
    if (!pair.writer)
        return (struct remedy){.kind = REMEDY_GENERIC};
    struct site_name writer = name_site(names, pair.writer), other = name_site(names, pair.other);
    return find_remedy(names->builder, line, &writer, &other);
}

void build_line(struct builder *builder, const struct ranked_line *ranked, struct line *line)
{
    const struct tally *tally = &builder->pass->tally;
    const struct line_detail *detail = ranked->detail;
    struct judgement judgement = judge_line(tally, detail);
    *line = (struct line){
        .id = detail->id,
        .address = detail->address,
        .first_pid = detail->first_pid,
        .verdict = judgement.verdict,
        .basis = ranked->basis,
        .bounces = detail->bounces,
        .only_smt_siblings =
            detail->sibling_bounces &&
            detail->sibling_bounces + (detail->is_incomplete ? BOUNCES_TO_LIST - 1 : 0) >=
                detail->bounces,
        .share = ranked->share,
        .usage.sums = ranked->sums,
    };
    add_physical_use(&detail->physical, &line->usage);
    struct line_names names;
    line_names_init(&names, builder, detail);
    build_accesses(&names, detail, line);
    build_threads(tally, detail, line);
    build_trend(tally, detail, line);
    build_label(builder, line);
    line->false_sharing = collision_of(&names, judgement.false_sharing);
    line->true_sharing = collision_of(&names, judgement.true_sharing);
    line->remedy = remedy_of(&names, line, judgement.false_sharing);
    line_names_deinit(&names);
}

static void usage_deinit(struct usage *usage)
{
    array_free(&usage->pids);
    array_free(&usage->tids);
    array_free(&usage->cpus);
    array_free(&usage->memory_nodes);
}

void line_deinit(struct line *line)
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
