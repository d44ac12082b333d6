#include "engine/probe/doubts.h"

#define VISITS_LAST (20 * SECOND)
enum {
    SAMPLES_PER_HALVING = 2048,
    SAMPLES_TO_PROBE = 2,
    SMALLEST_PART = 400, /* of all samples */
    VISITS_KEPT = 48,
    VISITS_TO_TRUST = 3 * HITS_PER_BREAKPOINT,
    LOWEST_POINTER = 65536,
};

/* One arrival at the sampled instruction. */
struct visit {
    uint64_t address; /* of the access on the way; 0 if the thread came another way */
    uint64_t trace;   /* as in struct doubt */
};

struct site {
    struct site_key {
        uint64_t ip;
        uint32_t pid, tid;
    } key;
    uint64_t access_ip;
    uint32_t samples;
    uint64_t due;
    uint64_t pending_address; /* between the two breakpoints */
    bool is_in_step;          /* the round has seen the thread where it cannot be between them */
    uint64_t visit_count, last_visit;
    struct visit visits[VISITS_KEPT];
};

void doubts_init(struct doubts *doubts)
{
    *doubts = (struct doubts){0};
    map_init_for(&doubts->sites, struct site);
}

void doubts_deinit(struct doubts *doubts)
{
    map_deinit(&doubts->sites);
}

static void forget_half(struct doubts *doubts)
{
    doubts->samples /= 2;
    for (size_t index = doubts->sites.count; index-- > 0;) {
        struct site *site = map_at(&doubts->sites, index);
        struct site_key key = site->key;
        site->samples /= 2;
        if (!site->samples)
            map_remove(&doubts->sites, &key);
    }
}

/* 0 unless the visits leave only one answer. */
static uint64_t settled_address(const struct site *site, const struct doubt *doubt)
{
    size_t count = MIN(site->visit_count, (uint64_t)VISITS_KEPT), matches = 0;
    bool always_this_way = true, always_same = true, value_varies = false, matches_agree = true;
    uint64_t matched = 0;
    slice_each (visit, site->visits, count) {
        always_this_way &= visit->address != 0;
        always_same &= visit->address == site->visits[0].address;
        value_varies |= visit->trace != site->visits[0].trace;
        if (visit->trace == doubt->trace) {
            matches_agree &= !matches++ || visit->address == matched;
            matched = visit->address;
        }
    }
    if (count < VISITS_TO_TRUST)
        return 0;
    if (doubt->access.address)
        return always_this_way || (matches_agree && matched == doubt->access.address)
                   ? doubt->access.address
                   : 0;
    if (always_same)
        return matches || value_varies ? site->visits[0].address : 0;
    /* A pointer that was loaded tells where from; a small number may lie anywhere. */
    return matches > 1 && matches_agree && doubt->trace >= LOWEST_POINTER ? matched : 0;
}

void doubts_add_sample(struct doubts *doubts, const struct record *record,
                       struct accesses *accesses)
{
    if (++doubts->samples >= SAMPLES_PER_HALVING)
        forget_half(doubts);
    struct access access = accesses->doubt.access;
    if (!access.ip)
        return;
    struct site *site = map_intern(
        &doubts->sites, &(struct site_key){record->sample.ip, record->pid, record->tid}, NULL);
    if (site->access_ip != access.ip || site->last_visit + VISITS_LAST < record->time)
        site->visit_count = 0;
    site->access_ip = access.ip;
    site->samples++;
    access.address = settled_address(site, &accesses->doubt);
    access.kind |= ACCESS_STALLED | ACCESS_INFERRED;
    if (access.address)
        accesses_add(accesses, access);
}

static struct probe *probe_with_room(struct probes *round, const struct site *site)
{
    slice_each (probe, round->items, round->count) {
        if (probe->tid != site->key.tid)
            continue;
        slice_each (address, probe->addresses, probe->count)
            if (*address == site->key.ip || *address == site->access_ip)
                return NULL;
        return probe->count < BREAKPOINT_SLOTS ? probe : NULL;
    }
    if (round->count == MAX_PROBED_THREADS)
        return NULL;
    round->items[round->count] = (struct probe){.pid = site->key.pid, .tid = site->key.tid};
    return &round->items[round->count++];
}

static int most_due_first(const void *left, const void *right)
{
    return compare_numbers((*(struct site *const *)right)->due, (*(struct site *const *)left)->due);
}

const struct probes *doubts_plan(struct doubts *doubts)
{
    ARRAY(struct site *) worthy = {0};
    map_each (struct site, site, &doubts->sites) {
        if (site->samples < MAX(SAMPLES_TO_PROBE, doubts->samples / SMALLEST_PART))
            continue;
        site->due +=
            (uint64_t)site->samples * (site->visit_count < VISITS_TO_TRUST ? VISITS_TO_TRUST : 1);
        *array_push(&worthy) = site;
    }
    array_sort(&worthy, most_due_first);
    doubts->round = (struct probes){.trigger = ON_EXECUTE};
    array_each (entry, &worthy) {
        struct site *site = *entry;
        struct probe *probe = probe_with_room(&doubts->round, site);
        if (!probe)
            continue;
        /* The access first: if the slots run out, no visit is made up from half a pair. */
        probe->addresses[probe->count++] = site->access_ip;
        probe->addresses[probe->count++] = site->key.ip;
        site->due = site->pending_address = 0;
        site->is_in_step = false;
    }
    array_free(&worthy);
    return doubts->round.count ? &doubts->round : NULL;
}

static void add_to_site(struct site *site, struct decoder *decoder, struct process *process,
                        const struct record *hit)
{
    if (hit->sample.address == site->access_ip) {
        site->pending_address = decoder_next_address(decoder, process, &hit->sample);
    } else {
        struct accesses accesses;
        decoder_decode(decoder, process, &hit->sample, &accesses);
        if (site->is_in_step && accesses.doubt.access.ip == site->access_ip) {
            site->visits[site->visit_count++ % VISITS_KEPT] =
                (struct visit){site->pending_address, accesses.doubt.trace};
            site->last_visit = hit->time;
        }
        site->pending_address = 0;
    }
    site->is_in_step = true;
}

void doubts_add_hit(struct doubts *doubts, struct decoder *decoder, struct process *process,
                    const struct record *hit)
{
    slice_each (probe, doubts->round.items, doubts->round.count) {
        for (size_t slot = 0; slot < probe->count; slot++) {
            if (probe->tid != hit->tid || probe->addresses[slot] != hit->sample.address)
                continue;
            const struct site_key key = {probe->addresses[slot | 1], probe->pid, probe->tid};
            add_to_site(map_find(&doubts->sites, &key), decoder, process, hit);
        }
    }
}
