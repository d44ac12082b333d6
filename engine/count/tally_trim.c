/*
 * Keeps a tally within its bounds. Cold lines go. On the others, cold sites are folded: they lose
 * their thread and call chain, and so merge into one. On a line that would still crowd others out,
 * as a pool of thousands of instructions does, they lose their instruction too.
 */
#include "engine/count/tally.h"

/* The part of the table that one line may take. All pools together get half of it. */
enum { PART_FOR_A_LINE = 32, PART_FOR_A_POOL = 2 * MAX_POOLS };

struct line_heat {
    uint32_t index, sites;
    bool is_shared;
    uint64_t samples;
};

static int hottest_first(const void *left, const void *right)
{
    const struct line_heat *a = left, *b = right;
    if (a->is_shared != b->is_shared)
        return b->is_shared - a->is_shared;
    return a->samples != b->samples ? compare_numbers(b->samples, a->samples)
                                    : compare_numbers(b->index, a->index);
}

/* After their sites have been folded. True if it found new ones. */
static bool mark_crowded_lines(struct tally *tally)
{
    bool found = false;
    array_each (detail, &tally->details) {
        size_t most = tally->max_sites / (detail->pool ? PART_FOR_A_POOL : PART_FOR_A_LINE);
        if (!detail->is_crowded && detail->site_count > most)
            found = detail->is_crowded = true;
    }
    return found;
}

/* The hottest whose sites have room. Gives each line's new index plus one, or 0. To free. */
static uint32_t *choose_lines(const struct tally *tally, size_t room)
{
    size_t count = tally->details.count, wanted = tally->max_sites / SITES_PER_LINE / 2;
    struct line_heat *heats = allocate(count, sizeof(*heats));
    for (uint32_t index = 0; index < count; index++) {
        const struct line_detail *detail = &tally->details.items[index];
        heats[index] = (struct line_heat){index, detail->site_count, line_is_shared(detail), 0};
    }
    map_each (struct access_site, site, &tally->sites)
        heats[site->key.detail].samples += site->samples;
    sort_items(heats, count, sizeof(*heats), hottest_first);

    uint32_t *links = allocate(count, sizeof(*links)), kept = 0;
    slice_each (heat, heats, MIN(count, wanted)) {
        links[heat->index] = heat->sites <= room;
        room -= links[heat->index] ? heat->sites : 0;
    }
    slice_each (link, links, count)
        *link = *link ? ++kept : 0;
    free(heats);
    return links;
}

static void evict_lines(struct tally *tally, const uint32_t *links)
{
    size_t kept = 0;
    tally->newest.meetings = NULL;
    array_each (detail, &tally->details) {
        detail->first_site = detail->site_count = 0;
        if (links[detail - tally->details.items])
            tally->details.items[kept++] = *detail;
        else
            line_detail_deinit(detail);
    }
    tally->lines.evicted += tally->details.count - kept;
    tally->details.count = kept;
    array_each (line, &tally->lines) {
        if (line->detail && !links[line->detail - 1])
            *line = (struct line_state){.number = line->number, .memory = line->memory};
        else if (line->detail)
            line->detail = links[line->detail - 1];
    }
}

/* No more than `wanted` sites have more samples than this. */
static uint64_t samples_of_a_hot_site(const struct map *sites, size_t wanted)
{
    size_t by_size[65] = {0}, size = 64;
    map_each (struct access_site, site, sites)
        by_size[64 - __builtin_clzll(site->samples)]++;
    for (size_t hotter = 0; size > 0 && (hotter += by_size[size]) <= wanted;)
        size--;
    return size < 64 ? (UINT64_C(1) << size) - 1 : UINT64_MAX;
}

/* The hottest sites stay as they are, and the newest, which verdicts on short threads rest on. */
struct unfolded_sites {
    uint64_t hot_samples;
    const struct access_site *first_new;
};

static bool stays_unfolded(const struct access_site *site, struct unfolded_sites kept)
{
    return site->samples > kept.hot_samples || site >= kept.first_new;
}

static void merge_site(struct tally *tally, const struct access_site *from)
{
    bool added;
    struct access_site *site =
        map_intern_sized(&tally->sites, &from->key, sizeof(from->key), &added);
    struct line_detail *detail = &tally->details.items[from->key.detail];
    if (added) {
        *site = *from;
        link_newest_site(tally, detail, site);
        return;
    }
    site->samples += from->samples;
    site->amount += from->amount;
    site->cpu_bits |= from->cpu_bits;
    site->page_moves = MAX(site->page_moves, from->page_moves);
    site->first_time = MIN(site->first_time, from->first_time);
    site->last_time = MAX(site->last_time, from->last_time);
}

static int most_sampled_then_newest(const void *left, const void *right)
{
    const struct access_site *a = *(struct access_site *const *)left,
                             *b = *(struct access_site *const *)right;
    return a->samples != b->samples ? compare_numbers(b->samples, a->samples) : (b > a) - (b < a);
}

/* Moves the chains of sites that stay unfolded to the tally, until half of their room is taken. */
static void keep_chains(struct tally *tally, const struct map *sites, const uint32_t *links,
                        struct unfolded_sites kept)
{
    ARRAY(struct access_site *) chained = {0};
    map_each (struct access_site, site, sites)
        if (site->key.chain && links[site->key.detail] && stays_unfolded(site, kept))
            *array_push(&chained) = site;
    array_sort(&chained, most_sampled_then_newest);
    array_each (entry, &chained) {
        const struct call_chain *chain = (*entry)->key.chain;
        bool has_room = tally->chains.copies.size < MAX_CHAIN_BYTES / 2;
        size_t size = sizeof(*chain) + chain->count * sizeof(struct chain_frame);
        (*entry)->key.chain = has_room ? intern_bytes(&tally->chains.copies, chain, size) : NULL;
        tally->unchained_samples += has_room ? 0 : (*entry)->samples;
    }
    array_free(&chained);
}

/* What is known of a site's thread and row goes with it. */
static void carry_over(struct tally *tally, struct tally *old, const struct access_site *before,
                       const struct access_site *site)
{
    const struct lifetime *life = map_find(&old->lifetimes, &(uint64_t){site->key.tid});
    if (life)
        *(struct lifetime *)map_intern(&tally->lifetimes, &life->key, NULL) = *life;
    if (!old->physical_uses.count)
        return;
    struct row_key old_key = row_key_of(old, before), key = row_key_of(tally, site);
    struct row_physical_use *row = map_find(&old->physical_uses, &old_key);
    if (row && row->use.nodes.count && !map_find(&tally->physical_uses, &key)) {
        ((struct row_physical_use *)map_intern(&tally->physical_uses, &key, NULL))->use = row->use;
        row->use.nodes = (struct id_list){0};
    }
}

static void rebuild_sites(struct tally *tally, const uint32_t *links)
{
    struct tally old = *tally;
    tally_init_site_facts(tally);
    size_t of_each = tally->max_sites / 8;
    struct unfolded_sites kept = {
        samples_of_a_hot_site(&old.sites, of_each),
        map_at(&old.sites, old.sites.count - MIN(of_each, old.sites.count))};
    keep_chains(tally, &old.sites, links, kept);
    map_reuse(&tally->sites);
    map_each (struct access_site, entry, &old.sites) {
        const struct access_site before = *entry;
        struct access_site site = before;
        if (!links[site.key.detail])
            continue;
        site.key.detail = links[site.key.detail] - 1;
        if (!stays_unfolded(entry, kept)) {
            tally->folded_samples += site.key.tid != FOLDED_TID ? site.samples : 0;
            site.key.chain = NULL;
            site.thread_name = NULL;
            site.pid = site.key.tid = FOLDED_TID;
            if (tally->details.items[site.key.detail].is_crowded && site.key.ip) {
                tally->unplaced_samples += site.samples;
                site.key.ip = 0;
                site.code = (struct place){0};
            }
        }
        merge_site(tally, &site);
        carry_over(tally, &old, &before, &site);
    }
    tally_deinit_site_facts(&old);
}

/* True if half of the table is then free. */
static bool trim_once(struct tally *tally, size_t room_for_sites)
{
    uint32_t *links = choose_lines(tally, room_for_sites);
    evict_lines(tally, links);
    rebuild_sites(tally, links);
    free(links);
    return tally->sites.count <= tally->max_sites / 2;
}

void tally_trim(struct tally *tally)
{
    if (trim_once(tally, SIZE_MAX) || (mark_crowded_lines(tally) && trim_once(tally, SIZE_MAX)))
        return;
    trim_once(tally, tally->max_sites / 2);
}
