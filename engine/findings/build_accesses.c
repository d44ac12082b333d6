/* Groups the sites of a line into the rows of its pareto. */
#include "engine/base/id_list.h"
#include "engine/findings/callers.h"
#include "engine/findings/line_names.h"

enum { MAX_CHAINS_PER_ROW = 8, ROWS_OF_ANY_LINE = 4, SHORT_LIST = 256 };

struct chain_use {
    const struct call_chain *chain;
    uint64_t samples;
};

struct access_row {
    struct row_key key;
    struct line_access access;
    const struct access_site *busiest;
    uint64_t weight;
    bool has_physical_address;
    ARRAY(struct chain_use) chains;
};

/* Enough to choose among rows, at a fraction of their size. */
struct weighed_row {
    struct row_key key;
    uint64_t weight, samples;
};

static void add_cpus(struct id_list *cpus, const struct access_site *site)
{
    for (uint64_t bits = site->cpu_bits; bits; bits &= bits - 1)
        id_list_add(cpus, site->key.cpu_group * 64 + (uint32_t)__builtin_ctzll(bits));
}

/* A list stays in order and without repeats while it is short. A long one is tidied at the end. */
static void add_user(struct id_list *ids, uint32_t id)
{
    if (ids->count < SHORT_LIST)
        id_list_add(ids, id);
    else
        *array_push(ids) = id;
}

static void add_users(struct usage *usage, const struct access_site *site)
{
    add_cpus(&usage->cpus, site);
    if (site->key.tid == FOLDED_TID)
        return;
    usage->thread_name =
        !usage->tids.count || usage->thread_name == site->thread_name ? site->thread_name : NULL;
    add_user(&usage->pids, site->pid);
    add_user(&usage->tids, site->key.tid);
}

static void add_all_users(struct usage *usage, const struct usage *more)
{
    array_each (cpu, &more->cpus)
        id_list_add(&usage->cpus, *cpu);
    if (more->tids.count)
        usage->thread_name = !usage->tids.count || usage->thread_name == more->thread_name
                                 ? more->thread_name
                                 : NULL;
    array_each (pid, &more->pids)
        add_user(&usage->pids, *pid);
    array_each (tid, &more->tids)
        add_user(&usage->tids, *tid);
}

static void tidy_users(struct usage *usage)
{
    if (usage->pids.count > SHORT_LIST)
        id_list_tidy(&usage->pids);
    if (usage->tids.count > SHORT_LIST)
        id_list_tidy(&usage->tids);
}

static void add_physical_use(const struct physical_use *use, struct usage *usage)
{
    id_list_copy(&usage->memory_nodes, &use->nodes);
    usage->physical_changes = use->changes;
}

static struct node_usage *usage_of_node(struct line_access *access, uint32_t node)
{
    size_t at = 0;
    while (at < access->nodes.count && access->nodes.items[at].node < node)
        at++;
    if (at == access->nodes.count || access->nodes.items[at].node != node) {
        array_push(&access->nodes);
        memmove(access->nodes.items + at + 1, access->nodes.items + at,
                (access->nodes.count - 1 - at) * ITEM_SIZE(&access->nodes));
        access->nodes.items[at] = (struct node_usage){.node = node};
    }
    return &access->nodes.items[at];
}

/* Most rows have few chains, and many sites for each. Other repeats are merged later. */
static void add_chain_use(struct access_row *row, const struct access_site *site)
{
    slice_each (use, row->chains.items, MIN(row->chains.count, (size_t)MAX_CHAINS_PER_ROW)) {
        if (use->chain == site->key.chain) {
            use->samples += site->samples;
            return;
        }
    }
    *array_push(&row->chains) = (struct chain_use){site->key.chain, site->samples};
}

static void add_to_row(struct builder *builder, struct access_row *row,
                       const struct access_site *site)
{
    const struct sample_class *class = tally_class(&builder->pass->tally, site);
    struct sums *sums = &row->access.usage.sums;
    enum display display = builder->snapshot->query.display;
    uint64_t displayed_before = displayed_count(sums, display);
    sums_add_class(sums, class, site->samples, site->amount);
    add_users(&row->access.usage, site);
    row->has_physical_address |= site->page_moves > 0;
    row->access.size = MAX(row->access.size, site->key.size);
    if (!row->busiest || site->samples >= row->busiest->samples)
        row->busiest = site;
    if (site->key.node != UNKNOWN_ID) {
        struct node_usage *node = usage_of_node(&row->access, site->key.node);
        add_cpus(&node->cpus, site);
        node->displayed += displayed_count(sums, display) - displayed_before;
        node->stores += class->counts[COUNT_STORES] * site->samples;
    }
    if (site->key.chain && class->counts[COUNT_SAMPLES])
        add_chain_use(row, site);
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

static void build_chains(struct builder *builder, const struct line *line, struct access_row *row)
{
    array_sort(&row->chains, by_frames);
    size_t distinct = 0;
    /* Only the first samples of a pool keep their chains. */
    uint64_t samples = line->pooled_lines ? 0 : row->access.usage.sums.counts[COUNT_SAMPLES];
    array_each (use, &row->chains) {
        samples += line->pooled_lines ? use->samples : 0;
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
        chain->share = (double)use->samples / (double)samples;
        chain->frames = name_chain(builder, use->chain);
    }
    array_free(&row->chains);
}

static void finish_row(const struct line_names *names, const struct line *line,
                       struct access_row *row)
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
        access->code = name_code(builder->namer, row->key.ip, row->busiest->code);
        access->caller = name_caller(builder, row->busiest, name.field_caller);
    } else if (row->key.object) {
        access->code.object = base_name(row->key.object);
    }
    const struct row_physical_use *moved = map_find(&tally->physical_uses, &row->key);
    if (moved)
        add_physical_use(&moved->use, &access->usage);
    else if (row->has_physical_address && names->detail->page_moves == 1)
        add_physical_use(
            &(struct physical_use){.changes = 1, .nodes = names->detail->physical.nodes},
            &access->usage);
    tidy_users(&access->usage);
    build_chains(builder, line, row);
    row->weight = line_weight(builder->snapshot, line, &access->usage.sums);
    access->is_minor = line->basis != BASIS_CONCURRENCY && !row->weight &&
                       !access->usage.sums.counts[COUNT_STORES];
}

static int by_offset_then_worst(const void *left, const void *right)
{
    const struct access_row *a = left, *b = right;
    const uint64_t first[] = {a->key.offset, b->weight, a->key.ip, a->key.pid, a->key.tid};
    const uint64_t second[] = {b->key.offset, a->weight, b->key.ip, b->key.pid, b->key.tid};
    for (size_t index = 0; index < COUNT_OF(first); index++)
        if (first[index] != second[index])
            return compare_numbers(first[index], second[index]);
    return a->key.object && b->key.object ? strcmp(a->key.object, b->key.object)
                                          : !a->key.object - !b->key.object;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct weighed_row *a = left, *b = right;
    if (a->weight != b->weight)
        return compare_numbers(b->weight, a->weight);
    return a->samples != b->samples ? compare_numbers(b->samples, a->samples)
                                    : memcmp(&a->key, &b->key, sizeof(a->key));
}

/* Adds the line's heaviest rows, still empty. */
static void choose_rows(struct builder *builder, const struct line_detail *detail,
                        const struct line *line, size_t room, struct map *rows)
{
    const struct tally *tally = &builder->pass->tally;
    struct map candidates;
    map_init_for(&candidates, struct weighed_row);
    line_sites_each (site, tally, detail) {
        struct row_key key = row_key_of(tally, site);
        struct weighed_row *candidate = map_intern_sized(&candidates, &key, sizeof(key), NULL);
        struct sums sums = site_sums(tally, site);
        candidate->weight += line_weight(builder->snapshot, line, &sums);
        candidate->samples += site->samples;
    }
    sort_items(candidates.entries, candidates.count, sizeof(struct weighed_row), heaviest_first);
    slice_each (candidate, (const struct weighed_row *)candidates.entries, room)
        map_intern(rows, &candidate->key, NULL);
    builder->omitted_rows += candidates.count - room;
    map_deinit(&candidates);
}

/* False, with no rows left, if the line has more than there is room for. */
static bool fill_all_rows(struct builder *builder, const struct line_detail *detail, size_t room,
                          struct map *rows)
{
    const struct tally *tally = &builder->pass->tally;
    line_sites_each (site, tally, detail) {
        struct row_key key = row_key_of(tally, site);
        add_to_row(builder, map_intern_sized(rows, &key, sizeof(key), NULL), site);
        if (rows->count <= room)
            continue;
        map_each (struct access_row, row, rows) {
            line_access_deinit(&row->access);
            array_free(&row->chains);
        }
        map_clear(rows);
        return false;
    }
    return true;
}

static void fill_heaviest_rows(struct builder *builder, const struct line_detail *detail,
                               struct line *line, size_t room, struct map *rows)
{
    const struct tally *tally = &builder->pass->tally;
    choose_rows(builder, detail, line, room, rows);
    line_sites_each (site, tally, detail) {
        struct row_key key = row_key_of(tally, site);
        struct access_row *row = map_find_sized(rows, &key, sizeof(key));
        if (row)
            add_to_row(builder, row, site);
        else
            add_users(&line->usage, site);
    }
}

void build_accesses(const struct line_names *names, const struct line_detail *detail,
                    struct line *line)
{
    struct builder *builder = names->builder;
    struct map rows;
    map_init_for(&rows, struct access_row);
    size_t room = MIN(MAX(builder->rows_left, ROWS_OF_ANY_LINE), MAX_ROWS_OF_A_LINE);
    if (!fill_all_rows(builder, detail, room, &rows))
        fill_heaviest_rows(builder, detail, line, room, &rows);
    builder->rows_left -= MIN(builder->rows_left, rows.count);
    map_each (struct access_row, row, &rows)
        add_all_users(&line->usage, &row->access.usage);
    tidy_users(&line->usage);
    add_physical_use(&detail->physical, &line->usage);
    map_each (struct access_row, row, &rows)
        finish_row(names, line, row);
    sort_items(rows.entries, rows.count, sizeof(struct access_row), by_offset_then_worst);

    uint64_t whole = line_weight(builder->snapshot, line, &line->usage.sums), so_far = 0;
    array_reserve(&line->accesses, rows.count);
    map_each (struct access_row, row, &rows) {
        so_far += row->weight;
        row->access.share = whole ? (double)row->weight / (double)whole : -1;
        row->access.cumulative_share = whole ? (double)so_far / (double)whole : -1;
        *array_push(&line->accesses) = row->access;
    }
    map_deinit(&rows);
}
