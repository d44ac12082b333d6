#include "engine/probe/catches.h"

#include "engine/probe/hits.h"

#define LONGEST_STEADY_SERIES (30 * MICROSECOND)

static struct process *process_of(const struct prober *prober, const struct record *hit)
{
    return machine_process(prober->watcher.machine, hit->pid);
}

static void add_visits(struct prober *prober, struct hits *hits)
{
    array_each (hit, hits) {
        struct accesses before, next;
        decoder_decode(prober->decoder, process_of(prober, hit), hit, &before);
        decoder_next_accesses(prober->decoder, process_of(prober, hit), hit, &next);
        placer_add_hit(&prober->placer, hit, next.count ? next.items[0].address : 0,
                       &before.candidate);
    }
}

static struct executions sum_up(struct prober *prober, const struct hits *hits,
                                const struct hit_series *series, const struct accesses *accesses)
{
    const struct accesses *last = &accesses[series->last - hits->items];
    struct executions executions = {
        .tid = series->last->tid,
        .ip = series->last->sample.address,
        .count = series->count,
        .first_time = series->first->time,
        .last_time = series->last->time,
        .access = last->count ? last->items[0] : (struct access){0},
        .first_address = accesses[series->first - hits->items].items[0].address,
        .is_on_one_address = true,
        .callee =
            decoder_next_callee(prober->decoder, process_of(prober, series->last), series->last)};
    size_t moves = 0;
    uint64_t before = executions.first_address;
    array_each (hit, hits) {
        if (hit->tid != executions.tid || hit->sample.address != executions.ip)
            continue;
        uint64_t address = accesses[hit - hits->items].items[0].address;
        executions.is_on_one_address &= address == executions.access.address;
        moves += address != before;
        before = address;
    }
    executions.roams = moves > 1 && moves * 2 > series->count;
    return executions;
}

/* Whether the thread's first write to the line came only after all of the series. */
static bool outruns_writes(const struct prober *prober, const struct hits *hits,
                           const struct hit_series *series, const struct accesses *accesses)
{
    uint32_t line_size = prober->lines.line_size;
    uint64_t line = accesses[series->first - hits->items].items[0].address / line_size;
    for (const struct record *hit = series->first; hit < hits->items + hits->count; hit++) {
        const struct access *access = accesses[hit - hits->items].items;
        if (hit->tid == series->first->tid && (access->kind & ACCESS_WRITE) &&
            access->address / line_size == line)
            return hit > series->last && series->count == HITS_PER_BREAKPOINT;
    }
    return false;
}

static const struct probes *add_survey(struct prober *prober, struct hits *hits,
                                       enum planner planner)
{
    struct accesses *accesses = allocate(hits->count, sizeof(*accesses));
    ARRAY(struct executions) caught = {0};
    array_each (hit, hits)
        decoder_next_accesses(prober->decoder, process_of(prober, hit), hit,
                              &accesses[hit - hits->items]);
    array_each (hit, hits) {
        struct hit_series series = series_of(hits, hit);
        struct executions executions = sum_up(prober, hits, &series, accesses);
        struct accesses *own = &accesses[hit - hits->items];
        bool is_steady = executions.is_on_one_address && series.count == HITS_PER_BREAKPOINT &&
                         series.running_time < LONGEST_STEADY_SERIES && !own->is_exclusive;
        uint16_t kind =
            ACCESS_WATCHED | ACCESS_SURVEYED | (is_steady ? ACCESS_STEADY : 0) |
            (series.count > 1 ? ACCESS_HABITUAL : 0) |
            (!own->is_exclusive && outruns_writes(prober, hits, &series, accesses) ? ACCESS_REPEATED
                                                                                   : 0);
        if (hit == series.first)
            *array_push(&caught) = executions;
        own->count = executions.callee ? 0 : own->count;
        slice_each (access, own->items, own->count) {
            access->kind |= kind;
            recent_lines_add(&prober->lines, hit, access);
            surveyor_add_hit(&prober->surveyor, hit, access);
            store_finder_add_hit(&prober->store_finder, hit, access);
        }
    }
    array_each (executions, &caught)
        surveyor_add_executions(&prober->surveyor, executions);
    if (planner == SURVEYOR)
        surveyor_add_round(&prober->surveyor, caught.items, caught.count);
    if (planner == STORE_FINDER)
        store_finder_add_round(&prober->store_finder, caught.items, caught.count);
    array_each (hit, hits)
        if (accesses[hit - hits->items].count)
            prober->on_hit(prober->context, hit, &accesses[hit - hits->items]);
    const struct probes *next =
        planner == SURVEYOR ? surveyor_plan_ambush(&prober->surveyor, caught.items, caught.count)
                            : NULL;
    array_free(&caught);
    free(accesses);
    return next;
}

/* Whether it comes after the access, and just before another of the program's own instructions. */
static bool follows_own_access(const struct record *hit)
{
    return !record_is_from_kernel_mode(hit) && !native_isa()->debug_registers.trap_before;
}

static void show_to_placer(struct prober *prober, const struct record *hit)
{
    if (!follows_own_access(hit))
        return;
    struct accesses accesses;
    decoder_decode(prober->decoder, process_of(prober, hit), hit, &accesses);
    placer_add_watch_hit(&prober->placer, hit, &accesses.candidate);
}

static bool is_echo(const struct probes *probes, const struct record *hit)
{
    slice_each (probe, probes->items, probes->count)
        if (probe->tid == hit->tid && probe->echo == hit->sample.address)
            return true;
    return false;
}

static struct rate_reading read_rate(const struct hits *hits, const struct record *hit,
                                     bool is_exclusive)
{
    struct hit_series series = series_of(hits, hit);
    if (is_exclusive)
        return (struct rate_reading){rate_by_first_hit(hits, &series), RATE_IS_PLAIN};
    struct rate_reading reading = series_rate(hits, &series);
    /* Only such a hit can have an echo. */
    if (reading.quality == RATE_IS_BLURRED && !follows_own_access(hit))
        reading.quality = RATE_IS_PLAIN;
    return reading;
}

static void add_watch_hit(struct prober *prober, const struct probes *probes,
                          const struct hits *hits, struct record hit)
{
    struct sample *sample = &hit.sample;
    struct accesses found = {0};
    show_to_placer(prober, &hit);
    if (record_is_from_kernel_mode(&hit))
        sample->ip = decoder_user_ip(sample); /* it shows as the system call */
    else
        decoder_watched_access(prober->decoder, process_of(prober, &hit), &hit, &found);

    struct access access = found.items[0];
    bool is_write = probes->trigger == ON_WRITE;
    bool covers_word = access.address && access.address < sample->address + WATCHED_WORD &&
                       sample->address < access.address + access.size &&
                       (!is_write || (access.kind & ACCESS_WRITE));
    if (!covers_word && !is_write && access.size != WATCHED_WORD)
        return; /* neither its bytes nor its kind are known */
    if (!covers_word)
        access = (struct access){sample->address, access.ip ? access.ip : sample->ip,
                                 access.size == WATCHED_WORD ? WATCHED_WORD : 0,
                                 is_write ? ACCESS_WRITE : access.kind, 0};
    struct rate_reading reading = {0};
    access.kind |= ACCESS_WATCHED;
    if (probes->is_passed_once) {
        access.kind |= ACCESS_PASSING;
    } else {
        reading = read_rate(hits, &hit, found.is_exclusive);
        access.kind |= watcher_add_hit(&prober->watcher, &hit, &reading) ? ACCESS_HABITUAL : 0;
    }
    access.rate = reading.per_second;
    prober->on_hit(
        prober->context, &hit,
        &(struct accesses){
            .attribution = NOT_MEMORY, .count = 1, .items = {access}, .call_ip = found.call_ip});
}

const struct probes *add_catches(struct prober *prober, enum planner planner,
                                 const struct probes *probes, struct hits *hits)
{
    if (planner == PLACER)
        add_visits(prober, hits);
    if (probes->trigger == ON_EXECUTE)
        return add_survey(prober, hits, planner);
    array_each (hit, hits)
        if (!is_echo(probes, hit))
            add_watch_hit(prober, probes, hits, *hit);
    return NULL;
}
