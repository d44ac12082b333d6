#include "engine/count/tally.h"

enum { FIRST_TREND_SHIFT = 20, MAX_CLASSES = 65536 };

struct seed {
    uint64_t key;
};

void tally_init_site_facts(struct tally *tally)
{
    map_init_for(&tally->physical_uses, struct row_physical_use);
    map_init_for(&tally->lifetimes, struct lifetime);
    interner_init(&tally->chains.copies);
    memset(tally->chains.recent, 0, sizeof(tally->chains.recent));
}

void tally_deinit_site_facts(struct tally *tally)
{
    map_each (struct row_physical_use, row, &tally->physical_uses)
        array_free(&row->use.nodes);
    map_deinit(&tally->physical_uses);
    map_deinit(&tally->lifetimes);
    interner_deinit(&tally->chains.copies);
}

void tally_init(struct tally *tally, const struct recording_info *info, unsigned coalesce)
{
    *tally = (struct tally){.info = info,
                            .coalesce = coalesce,
                            .max_sites = MAX_TIMER_SITES,
                            .trend_shift = FIRST_TREND_SHIFT};
    map_init_for(&tally->seeds, struct seed);
    map_init_for(&tally->classes, struct sample_class);
    memories_init(&tally->memories);
    line_table_init(&tally->lines);
    spread_init(&tally->spread);
    map_init_for(&tally->sites, struct access_site);
    tally_init_site_facts(tally);
}

void line_detail_deinit(struct line_detail *detail)
{
    array_free(&detail->physical.nodes);
    free(detail->meetings);
}

void tally_deinit(struct tally *tally)
{
    tally_deinit_site_facts(tally);
    map_deinit(&tally->sites);
    array_each (detail, &tally->details)
        line_detail_deinit(detail);
    array_free(&tally->details);
    spread_deinit(&tally->spread);
    free(tally->sieve);
    map_deinit(&tally->seeds);
    map_deinit(&tally->classes);
    memories_deinit(&tally->memories);
    line_table_deinit(&tally->lines);
}

void tally_finish(struct tally *tally)
{
    uint32_t *places = allocate(tally->sites.count, sizeof(*places)), *place = places,
             *ends = allocate(tally->details.count, sizeof(*ends)), end = 0;
    array_each (detail, &tally->details) {
        detail->first_site = detail->site_count ? end + 1 : 0;
        ends[detail - tally->details.items] = end += detail->site_count;
    }
    /* The newest site of a line stays its first. */
    map_each (struct access_site, site, &tally->sites) {
        *place = --ends[site->key.detail];
        site->next = site->next ? *place + 2 : 0;
        place++;
    }
    map_reorder(&tally->sites, places);
    free(places);
    free(ends);
}

bool tally_expects_to_list(const struct tally *tally, const struct line_detail *detail)
{
    const struct hitm_line *line =
        tally->sieve ? map_find(tally->hitm_lines, &(uint64_t){detail->address / tally->line_size})
                     : NULL;
    return line && (double)line->hitms >= tally->sieve->hitms * SMALLEST_LISTED_SHARE;
}

void tally_seed(struct tally *tally, uint64_t line_id)
{
    map_intern(&tally->seeds, &line_id, NULL);
}

#define FOLD_BUCKETS(buckets)                                    \
    for (size_t bucket = 0; bucket < TIMELINE_BUCKETS; bucket++) \
    (buckets)[bucket] =                                          \
        bucket < TIMELINE_BUCKETS / 2 ? (buckets)[2 * bucket] + (buckets)[2 * bucket + 1] : 0

void tally_start_bucket(struct tally *tally, uint64_t time)
{
    if (!tally->trend_start)
        tally->trend_start = time;
    uint64_t elapsed = time > tally->trend_start ? time - tally->trend_start : 0;
    if (elapsed >> tally->trend_shift != tally->trend_bucket)
        tally_flush(tally);
    for (; elapsed >> tally->trend_shift >= TIMELINE_BUCKETS; tally->trend_shift++) {
        FOLD_BUCKETS(tally->trend_totals);
        array_each (detail, &tally->details)
            FOLD_BUCKETS(detail->trend);
    }
    tally->trend_bucket = (unsigned)(elapsed >> tally->trend_shift);
    tally->bucket_start =
        tally->trend_start + ((uint64_t)tally->trend_bucket << tally->trend_shift);
    tally->bucket_length = tally->trend_start ? UINT64_C(1) << tally->trend_shift : 0;
}

static uint32_t index_of_class(const struct tally *tally, const struct sample_class *class)
{
    return (uint32_t)(class - (const struct sample_class *)tally->classes.entries);
}

struct sample_class *tally_find_class(struct tally *tally, uint64_t key)
{
    bool added;
    /* Real hardware has a few hundred. */
    if (tally->classes.count >= MAX_CLASSES && !(key & CLASS_TIMER) &&
        !map_find(&tally->classes, &key))
        key = 0;
    struct sample_class *class = map_intern_sized(&tally->classes, &key, sizeof(key), &added);
    if (added)
        classify(class);
    tally->recent_classes[recent_class_slot(key)] = index_of_class(tally, class);
    return class;
}

void tally_add_totals(struct tally *tally, struct tally *other, uint64_t last_time)
{
    map_each (struct sample_class, more, &other->classes) {
        struct sample_class *class = tally_find_class(tally, more->key);
        class->samples += more->samples;
        class->amount += more->amount;
    }
    tally_start_bucket(tally, last_time);
    tally_start_bucket(other, last_time);
    for (size_t bucket = 0; bucket < TIMELINE_BUCKETS; bucket++)
        tally->trend_totals[bucket] += other->trend_totals[bucket];
}

struct row_key row_key_of(const struct tally *tally, const struct access_site *site)
{
    unsigned by = tally->coalesce;
    return (struct row_key){
        .detail = site->key.detail,
        .offset = site->key.offset,
        .ip = by & BY_CODE ? site->key.ip : 0,
        .object = (by & BY_OBJECT) && site->code.object ? site->code.object->path : NULL,
        .pid = by & BY_PID ? site->pid : 0,
        .tid = by & BY_TID ? site->key.tid : 0,
    };
}

static void move_to(struct physical_use *use, uint64_t address)
{
    use->changes += use->address != address;
    use->address = address;
}

static void move_row(struct tally *tally, const struct access_site *site, uint64_t address,
                     uint32_t node)
{
    struct row_key key = row_key_of(tally, site);
    struct row_physical_use *row = map_intern(&tally->physical_uses, &key, NULL);
    move_to(&row->use, address);
    id_list_add(&row->use.nodes, node);
}

/* Before a line's first move. */
static void note_where_rows_were(struct tally *tally, const struct line_detail *detail)
{
    uint64_t start = detail->physical.address & ~(uint64_t)(tally->line_size - 1);
    line_sites_each (site, tally, detail)
        if (site->page_moves)
            move_row(tally, site, start + site->physical_offset, detail->physical.nodes.items[0]);
}

/* A row has one offset, so its address can change only when the line itself moves. */
static void track_physical_address(struct tally *tally, struct line_detail *detail,
                                   struct access_site *site, uint64_t address)
{
    bool line_moved =
        !detail->page_moves || (detail->physical.address ^ address) >= tally->line_size;
    if (line_moved || (detail->page_moves > 1 && site->page_moves != detail->page_moves)) {
        uint32_t node = info_node_of_physical_address(tally->info, address);
        if (node == UNKNOWN_ID)
            return;
        if (detail->page_moves == 1)
            note_where_rows_were(tally, detail);
        if (detail->page_moves)
            move_row(tally, site, address, node);
        id_list_add(&detail->physical.nodes, node);
        detail->page_moves += line_moved;
    }
    site->page_moves = detail->page_moves;
    site->physical_offset = address & (tally->line_size - 1);
    move_to(&detail->physical, address);
}

struct place observed_data_place(const struct observation *seen)
{
    return process_data_place(seen->in_kernel_memory ? &seen->machine->kernel : seen->process,
                              seen->data_mapping, seen->address);
}

static void note_lifetime(struct tally *tally, const struct machine *machine, uint64_t tid)
{
    bool added;
    struct lifetime *life = map_intern_sized(&tally->lifetimes, &tid, sizeof(tid), &added);
    if (added)
        life->born = machine_thread_birth(machine, (uint32_t)tid);
    life->exited = UINT64_MAX;
}

void tally_thread_exits(struct tally *tally, uint32_t tid, uint64_t time)
{
    struct lifetime *life = map_find(&tally->lifetimes, &(uint64_t){tid});
    if (life)
        life->exited = time;
}

static bool is_full(const struct tally *tally)
{
    return tally->sites.count >= tally->max_sites ||
           tally->details.count >= tally->max_sites / SITES_PER_LINE ||
           tally->chains.copies.size >= MAX_CHAIN_BYTES;
}

void tally_prepare_site(struct tally *tally, uint32_t detail_index, const struct observation *seen,
                        uint16_t offset, struct queued_access *arrival)
{
    const struct record *record = seen->record;
    uint32_t cpu = record->sample.cpu;
    arrival->code = mapping_place(seen->code_mapping, seen->ip);
    const struct site_key key = {
        .ip = seen->ip,
        .chain =
            seen->wants_chain && (record->sample.chain.count || record->sample.branches.count)
                ? intern_chain(&tally->chains, seen->machine, seen->process, record, arrival->code)
                : NULL,
        .detail = detail_index,
        .class = index_of_class(tally, seen->class),
        .tid = record->tid,
        .offset = offset,
        /* A file can claim a mapping that shifts an access over the end of its line. */
        .size = (uint16_t)MIN(seen->size, tally->line_size - offset),
        .node = info_cpu_place(tally->info, cpu).node,
        .cpu_group = cpu / 64,
    };
    arrival->key = key;
    arrival->time = record->time;
    arrival->amount = seen->amount;
    arrival->physical_address = record->sample.physical_address;
    arrival->machine = seen->machine;
    arrival->data = observed_data_place(seen);
    arrival->region = seen->data_mapping ? seen->data_mapping->object : NULL;
    arrival->pid = record->pid;
    arrival->cpu = cpu;
    arrival->is_outsider = seen->is_outsider;
}

void tally_prepare_sum(struct tally *tally, uint32_t detail_index, const struct observation *seen,
                       struct queued_access *arrival)
{
    *arrival = (struct queued_access){.key = {.detail = detail_index,
                                              .class = index_of_class(tally, seen->class),
                                              .tid = FOLDED_TID},
                                      .time = seen->record->time,
                                      .amount = seen->amount,
                                      .machine = seen->machine,
                                      .pid = FOLDED_TID,
                                      .cpu = UNKNOWN_ID};
}

bool tally_count_site(struct tally *tally, const struct queued_access *arrival)
{
    const struct site_key *key = &arrival->key;
    bool added;
    struct access_site *site = map_intern_sized(&tally->sites, key, sizeof(*key), &added);
    struct line_detail *detail = &tally->details.items[key->detail];
    const struct sample_class *class = tally_class(tally, site);
    if (added) {
        note_lifetime(tally, arrival->machine, key->tid);
        site->pid = arrival->pid;
        site->first_time = arrival->time;
        site->code = arrival->code;
        site->data = arrival->data;
        site->region = arrival->region;
        link_newest_site(tally, detail, site);
    }
    /* Threads are mostly named just after they start, so look at samples 1, 2, 4, 8 and so on. */
    if ((site->samples & (site->samples - 1)) == 0)
        site->thread_name = machine_thread_name(arrival->machine, arrival->pid, key->tid);
    site->samples++;
    site->amount += arrival->amount;
    site->last_time = arrival->time;
    site->cpu_bits |= (uint64_t)(arrival->cpu < MAX_CPUS) << arrival->cpu % 64;
    detail->shows_sharing |= class->shows_sharing;
    detail->has_insiders |= !arrival->is_outsider;
    detail->trend[tally->trend_bucket] += class->counts[COUNT_SAMPLES];

    if (arrival->physical_address)
        track_physical_address(tally, detail, site, arrival->physical_address);
    return added && is_full(tally);
}
