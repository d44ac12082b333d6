#include "engine/findings/callers.h"
#include "engine/findings/line_names.h"
#include "engine/findings/verdict.h"

struct thread_entry {
    uint64_t key;
    struct line_thread thread;
};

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
        if (site->key.tid == FOLDED_TID || (tally_class(tally, site)->kind & ACCESS_EXAMPLE))
            continue;
        struct line_thread *thread =
            &((struct thread_entry *)map_intern(&threads, &(uint64_t){site->key.tid}, NULL))
                 ->thread;
        if (!thread->bytes)
            *thread = (struct line_thread){site->pid, site->key.tid, site->thread_name, 0,
                                           allocate(tally->line_size, 1)};
        thread->accesses += site->samples;
        uint16_t kind = tally_class(tally, site)->kind;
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

static bool is_only_watched(const struct tally *tally, const struct access_site *site, bool writes)
{
    line_sites_each (other, tally, &tally->details.items[site->key.detail]) {
        uint16_t kind = tally_class(tally, other)->kind;
        if ((other->key.tid == site->key.tid || other->key.tid == FOLDED_TID) &&
            other->key.offset < site->key.offset + site_reach(tally, site) &&
            site->key.offset < other->key.offset + site_reach(tally, other) &&
            writes == !!(kind & ACCESS_WRITE) && !(kind & ACCESS_WATCHED))
            return false;
    }
    return true;
}

/* The byte map shows a thread that writes as a writer, so its busiest write stands for a read. */
static const struct access_site *write_beside(const struct tally *tally,
                                              const struct access_site *read)
{
    const struct access_site *busiest = NULL;
    line_sites_each (site, tally, &tally->details.items[read->key.detail]) {
        uint16_t kind = tally_class(tally, site)->kind;
        if (site->key.tid == read->key.tid && (kind & ACCESS_WRITE) && !(kind & ACCESS_EXAMPLE) &&
            site->key.offset < read->key.offset + MAX(read->key.size, 1) &&
            read->key.offset < site->key.offset + MAX(site->key.size, 1) &&
            (!busiest || site->samples > busiest->samples))
            busiest = site;
    }
    return busiest;
}

static struct party party_of(const struct line_names *names, const struct access_site *site)
{
    struct builder *builder = names->builder;
    const struct tally *tally = &builder->pass->tally;
    bool writes = tally_class(tally, site)->kind & ACCESS_WRITE;
    const struct access_site *write = writes ? NULL : write_beside(tally, site);
    bool seldom_writes = write && write->samples * MINOR_PART < site->samples &&
                         name_symbol(builder->namer, 0, write->code).symbol !=
                             name_symbol(builder->namer, 0, site->code).symbol;
    if (write && !seldom_writes && !site_is_vague(tally, write))
        site = write;
    struct site_name name = name_site(names, site);
    struct party party = {.tid = site->key.tid,
                          .thread_name = site->thread_name,
                          .offset = site->key.offset,
                          .size = site->key.size,
                          .writes = writes || (write && !seldom_writes),
                          .seldom_writes = seldom_writes,
                          .is_only_watched = is_only_watched(tally, site, writes),
                          .code = name_code(builder->namer, site->key.ip, site->code),
                          .caller = name_caller(builder, site, name.field_caller),
                          .data = name.data};
    party.called_from = next_named_caller(builder, site, own_code(&party.code, &party.caller));
    return party;
}

static struct collision collision_of(const struct line_names *names, struct site_pair pair)
{
    if (!pair.writer)
        return (struct collision){0};
    return (struct collision){true, party_of(names, pair.writer), party_of(names, pair.other)};
}

static const char *array_of(const struct line_names *names, struct site_pair pair)
{
    if (!pair.writer)
        return NULL;
    struct site_name writer = name_site(names, pair.writer), other = name_site(names, pair.other);
    return colliding_array(names->builder, &writer, &other);
}

static double credited_part(const struct tally *tally, const struct ranked_line *ranked)
{
    uint64_t time = 0;
    line_sites_each (site, tally, ranked->detail)
        time += tally_class(tally, site)->kind & ACCESS_PENDING ? site->amount : 0;
    return (double)time / (double)MAX(ranked->sums.time, 1);
}

static void list_pooled_addresses(const struct pool *pool, struct line *line)
{
    slice_each (address, pool->addresses, pool->address_count)
        *array_push(&line->pooled_addresses) = *address;
}

void build_line(struct builder *builder, const struct ranked_line *ranked, struct line *line,
                struct line_names *names)
{
    const struct tally *tally = &builder->pass->tally;
    const struct line_detail *detail = ranked->detail;
    bool is_timer = builder->pass->evidence == EVIDENCE_TIMER;
    *line = (struct line){
        .id = detail->id,
        .address = detail->address,
        .first_pid = detail->first_pid,
        .basis = ranked->basis,
        .bounces = detail->bounces,
        .only_smt_siblings =
            detail->sibling_bounces &&
            detail->sibling_bounces + (detail->is_incomplete ? BOUNCES_TO_LIST - 1 : 0) >=
                detail->bounces,
        .share = ranked->share,
        .time_share = is_timer ? ranked->time_share : -1,
        .credited_share = is_timer ? credited_part(tally, ranked) * ranked->time_share : -1,
        .pooled_lines = ranked->pooled_lines,
        .pool = ranked->pool,
        .usage.sums = ranked->sums,
    };
    line_names_init(names, builder, detail);
    build_accesses(names, detail, line);
    build_threads(tally, detail, line);
    build_trend(tally, detail, line);
    if (detail->pool)
        list_pooled_addresses(&tally->spread.pools.items[detail->pool - 1], line);
}

void build_verdict(const struct line_names *names, const struct judgement *judgement,
                   struct line *line)
{
    line->verdict = judgement->verdict;
    line->passes_between_threads = judgement->passes_between_threads;
    line->may_be_turns = judgement->may_be_turns;
    line->false_sharing = collision_of(names, judgement->false_sharing);
    line->true_sharing = collision_of(names, judgement->true_sharing);
    line->colliding_array = array_of(names, judgement->false_sharing);
    build_label(names->builder, line);
}

static void usage_deinit(struct usage *usage)
{
    array_free(&usage->pids);
    array_free(&usage->tids);
    array_free(&usage->cpus);
    array_free(&usage->memory_nodes);
}

void line_access_deinit(struct line_access *access)
{
    usage_deinit(&access->usage);
    array_each (node, &access->nodes)
        array_free(&node->cpus);
    array_free(&access->nodes);
    array_free(&access->chains);
}

void line_deinit(struct line *line)
{
    array_each (access, &line->accesses)
        line_access_deinit(access);
    array_free(&line->accesses);
    array_each (thread, &line->threads)
        free(thread->bytes);
    array_free(&line->threads);
    array_free(&line->pooled_addresses);
    usage_deinit(&line->usage);
}
