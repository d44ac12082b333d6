#include "engine/count/pass_steps.h"

#include "engine/perfdata/plain_sample.h"

struct pass *pass_create(struct workspace *workspace, const struct query *query)
{
    struct pass *pass = allocate_aligned(_Alignof(struct pass), sizeof(*pass));
    *pass = (struct pass){.workspace = workspace};
    query_init_copy(&pass->query, query);
    pass->admitted = admitted_times(query, workspace->span);
    reader_init(&pass->reader, &workspace->recording, workspace->round_limit, pass->admitted.first);
    if (!query->pids.count && !query->tids.count && !query->cpus.count && !*query->object)
        pass->reader.shortcut = add_plain_samples;
    const struct recording_info *info = &workspace->recording.info;
    pass->covers_ahead = info->is_complete && !query_narrows(query) &&
                         may_have_plain_samples(info) && !info_has_timer_events(info);
    pass->reader.preview = pass->covers_ahead ? preview_hardware_samples : NULL;
    pass->reader.previewer = pass;
    machine_init(&pass->machine, &workspace->objects);
    tally_init(&pass->tally, &workspace->recording.info, query->coalesce);
    chain_tally_init(&pass->chains);
    address_tally_init(&pass->addresses);
    return pass;
}

void pass_destroy(struct pass *pass)
{
    if (!pass)
        return;
    address_tally_deinit(&pass->addresses);
    array_free(&pass->event_counts);
    chain_tally_deinit(&pass->chains);
    tally_deinit(&pass->tally);
    machine_deinit(&pass->machine);
    reader_deinit(&pass->reader);
    sifter_destroy(pass->sifter);
    query_deinit(&pass->query);
    free(pass);
}

uint32_t pass_line_size(const struct pass *pass)
{
    return pass->tally.line_size
               ? pass->tally.line_size
               : info_line_size(&pass->workspace->recording.info) << pass->query.double_lines;
}

static inline bool list_admits(const struct id_list *list, uint32_t id)
{
    return !list->count || id_list_has(list, id);
}

static struct observation observation_of(struct pass *pass, const struct observation *sample,
                                         const struct access *access)
{
    struct observation seen = *sample;
    seen.ip = access->ip;
    seen.address = access->address;
    seen.rate = access->rate;
    /* A store that ran before the sampled call was made, or in one that has returned. */
    if ((access->kind & ACCESS_PENDING) && !is_exact(access->kind)) {
        seen.code_mapping = process_mapping(seen.process, access->ip, FOR_CODE);
        seen.wants_chain = false;
    }
    resolve_data(pass, &seen);
    return seen;
}

/* Moves the sample's time to a pending access, if that is more contended than the stalled one. */
static void credit_wait(struct pass *pass, const struct observation *sample,
                        struct accesses *accesses)
{
    bool has_pending = false;
    slice_each (access, accesses->items, accesses->count)
        has_pending |= access->kind & ACCESS_PENDING;
    struct access *chosen = NULL;
    enum contention most = UNCONTENDED;
    slice_each (access, accesses->items, has_pending ? accesses->count : 0) {
        if (!(access->kind & (ACCESS_STALLED | ACCESS_PENDING)))
            continue;
        struct observation seen = observation_of(pass, sample, access);
        enum contention contention = tally_contention(&pass->tally, &seen);
        chosen = contention > most ? access : chosen;
        most = MAX(most, contention);
    }
    if (!chosen)
        return;
    accesses->items[0].kind &= ~ACCESS_STALLED;
    chosen->kind |= ACCESS_STALLED;
    accesses->attribution = ATTRIBUTED;
}

static void observe_accesses(struct pass *pass, const struct observation *sample,
                             const struct accesses *accesses, uint64_t time)
{
    uint32_t line_size = pass->tally.line_size = pass_line_size(pass);
    uint64_t flags = CLASS_TIMER | (sample->is_outsider ? CLASS_OUTSIDER : 0);
    slice_each (access, accesses->items, accesses->count) {
        uint16_t kind = sample->is_outsider ? access->kind & ~ACCESS_STALLED : access->kind;
        struct observation own = observation_of(pass, sample, access), *seen = &own;
        seen->amount = kind & ACCESS_STALLED ? time : 0;
        seen->class = tally_count_class(&pass->tally, flags | kind, seen->amount);
        seen->size = (uint16_t)MIN(access->size, line_size - access->address % line_size);
        observe(pass, seen);
        if (seen->size == access->size)
            continue;
        /* The rest lies on the next line, but the time counts once. */
        seen->address += seen->size;
        seen->size = (uint16_t)MIN((uint32_t)(access->size - seen->size), line_size);
        seen->amount = 0;
        seen->class = tally_count_class(&pass->tally, flags | (kind & ~ACCESS_STALLED), 0);
        resolve_data(pass, seen);
        observe(pass, seen);
    }
}

static void count_attribution(struct pass *pass, const struct observation *sample,
                              const struct accesses *accesses)
{
    enum attribution attribution = accesses->attribution;
    pass->lost_addresses += attribution == ADDRESS_LOST;
    slice_each (access, accesses->items, accesses->count) {
        if (!(access->kind & ACCESS_STALLED) ||
            !(access->kind & (ACCESS_INFERRED | ACCESS_PENDING)))
            continue;
        struct observation seen = observation_of(pass, sample, access);
        if ((access->kind & ACCESS_EXAMPLE) && tally_may_hide_sharing(&pass->tally, &seen))
            attribution = ADDRESS_LOST;
        pass->inferred += attribution == ATTRIBUTED;
    }
    pass->attributions[attribution]++;
    if (attribution != ATTRIBUTED && attribution != NOT_MEMORY)
        pass->tally.last_unattributed =
            (struct visit){.time = sample->record->time, .tid = sample->record->tid};
}

static void add_timer_sample(struct pass *pass, struct observation *seen, struct accesses *accesses)
{
    const struct sample *sample = &seen->record->sample;
    if (accesses->attribution != CODE_UNKNOWN)
        note_evidence(pass, EVIDENCE_TIMER, sample);
    credit_wait(pass, seen, accesses);
    count_attribution(pass, seen, accesses);
    pass->known_ahead += accesses->attribution == PATH_UNKNOWN && accesses->count;
    uint64_t time = MAX(sample->period, 1);
    pass->timer_time += time;
    /*
     * Without CPUs in the samples: a thread that is sampled again within one period never left its
     * CPU, so any thread that was sampled in between ran on another.
     */
    if (sample->cpu == UNKNOWN_ID && seen->record->time)
        seen->bounce_window = MIN(time + time / 8, BOUNCE_WINDOW);

    observe_accesses(pass, seen, accesses, time);
}

/* False for a clock sample that is no timer evidence. */
static bool find_accesses(struct pass *pass, const struct observation *seen,
                          struct accesses *accesses)
{
    const struct sample *sample = &seen->record->sample;
    *accesses = (struct accesses){.attribution = CODE_UNKNOWN};
    enum payload_kind payload = accesses_read(sample, accesses);
    pass->too_new += payload == PAYLOAD_TOO_NEW;
    if (payload != PAYLOAD_FOREIGN)
        return true;
    if (!(sample->event->attr.sample_type & PERF_SAMPLE_REGS_USER))
        return false;
    if (!record_is_from_kernel_mode(seen->record))
        decoder_decode(&pass->workspace->decoder, seen->process, seen->record, accesses);
    accesses_assume_candidate(accesses);
    return true;
}

static bool admits_sample(const struct query *query, const struct observation *seen)
{
    const struct record *record = seen->record;
    return list_admits(&query->pids, record->pid) && list_admits(&query->tids, record->tid) &&
           list_admits(&query->cpus, record->sample.cpu) &&
           (!*query->object ||
            (seen->code_mapping &&
             strcmp(object_label(seen->code_mapping->object), query->object) == 0));
}

/* Pid 0 is a CPU that idles. */
static inline void add_to_coverage(struct pass *pass, const struct record *record, bool is_outsider)
{
    const struct sample *sample = &record->sample;
    if (!record->pid || pass->covers_ahead)
        return;
    if (!is_outsider)
        workers_add(&pass->workers, record);
    if (!event_is_clock(sample->event)) {
        /* A few samples that lack their thread must not make the overlap of all unknown. */
        if (record->tid != UNKNOWN_ID)
            overlap_add(&pass->event_overlap, record, !is_outsider);
        return;
    }
    overlap_add(&pass->clock_overlap, record, is_outsider ? 0 : MAX(sample->period, 1));
    if (is_outsider)
        return;
    pass->clock_time += (double)sample->period;
    if (record_is_from_kernel_mode(record))
        pass->kernel_clock_time += (double)sample->period;
    else
        pass->least_user_time += (double)MIN(sample->period, sampling_interval(sample->event));
    pass->clock_sees_kernel |=
        !sample->event->attr.exclude_kernel && !sample->event->attr.exclude_user;
}

/* Samples that are narrowed away still touch lines, or the thread that is left would share none. */
static void add_outsider(struct pass *pass, struct observation *seen)
{
    const struct record *record = seen->record;
    const struct event *event = record->sample.event;
    struct accesses accesses;
    bool is_ours = accesses_read(&record->sample, &accesses) == PAYLOAD_OURS;
    pass->has_outsiders = true;
    if (is_ours)
        observe_accesses(pass, seen, &accesses, 0);
    /*
     * It counts as running in parallel only if sharing with it could be seen: by the accesses
     * above, or by a HITM, which needs no sample from the other side.
     */
    if (list_admits(&pass->query.pids, record->pid) && is_ours == event_is_clock(event))
        add_to_coverage(pass, record, true);
}

static void count_sample(struct pass *pass, struct observation *seen)
{
    const struct record *record = seen->record;
    const struct sample *sample = &record->sample;
    if (!pass->samples++) {
        pass->tally.line_size = pass_line_size(pass); /* a pipe has told its machine by now */
        pass->sampled_event = sample->event;
    }
    widen(&pass->span, record->time);
    if (sample->cpu >= MAX_CPUS)
        ++*(sample->cpu == UNKNOWN_ID ? &pass->without_cpu : &pass->beyond_cpus);
    tally_count_sample(&pass->tally, record->time);
    add_to_coverage(pass, record, false);
    if (!pass->query.chain_cut.is_never_wanted)
        chain_tally_add(&pass->chains, &pass->machine, seen->process, record);
    if (sample->payload.at &&
        event_has_counter_sets(&pass->workspace->recording.info, sample->event))
        counter_sums_add(&pass->counter_sums, sample->payload);

    struct accesses accesses;
    if (event_is_clock(sample->event) && find_accesses(pass, seen, &accesses))
        add_timer_sample(pass, seen, &accesses);
    else if (sample->data_source ||
             (sample->event->attr.sample_type & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_ADDR)))
        add_hardware_sample(pass, seen);
}

static void add_sample(struct pass *pass, const struct record *record)
{
    const struct sample *sample = &record->sample;
    widen(&pass->workspace->span, record->time);
    if (!admits_time(pass, record->time))
        return;
    struct observation seen = observation_of_sample(pass, record);
    seen.is_outsider = !admits_sample(&pass->query, &seen);
    if (seen.is_outsider) {
        add_outsider(pass, &seen);
        return;
    }
    struct accesses accesses;
    struct record unwound;
    if (seen.wants_chain && (sample->event->attr.sample_type & PERF_SAMPLE_STACK_USER)) {
        unwound = *record;
        unwinder_unwind(&pass->workspace->unwinder, seen.process, &unwound.sample);
        seen.record = &unwound;
    }
    counts_of(pass, sample->event)->samples++;
    if (sample->event->attr.type == PERF_TYPE_BREAKPOINT &&
        accesses_read(sample, &accesses) == PAYLOAD_OURS) {
        pass->watch_hits++;
        observe_accesses(pass, &seen, &accesses, 0);
    } else {
        count_sample(pass, &seen);
    }
}

static void count_gap(struct pass *pass, const struct record *record)
{
    if (record->time && !admits_time(pass, record->time))
        return;
    struct event_counts *counts = counts_of(pass, record->lost.event);
    if (record->type == PERF_RECORD_THROTTLE)
        counts->throttled++;
    else if (record->lost.per_event)
        counts->lost_by_event += record->lost.count;
    else
        counts->lost_in_rings += record->lost.count;
}

static void add_record(void *context, const struct record *record)
{
    struct pass *pass = context;
    pass->records++;
    /* Arm SPE may name only the thread. */
    struct record completed;
    if (record->pid == UNKNOWN_ID && record->tid != UNKNOWN_ID &&
        record->type == PERF_RECORD_SAMPLE) {
        completed = *record;
        completed.pid = machine_pid_of(&pass->machine, record->tid);
        record = &completed;
    }
    if (record->type == PERF_RECORD_SAMPLE) {
        add_sample(pass, record);
        return;
    }
    tally_flush(&pass->tally);
    if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_THROTTLE)
        count_gap(pass, record);
    else if (record->type == RECORD_USAGE)
        time_spent_add(&pass->spent, &record->usage, pass->admitted);
    else
        machine_apply(&pass->machine, record);
    if (record->type == PERF_RECORD_EXIT)
        tally_thread_exits(&pass->tally, record->tid, record->time);
}

static void take_hints(struct pass *pass, const struct hitm_search *search)
{
    pass->tally.hitm_lines = &search->slices[0].lines;
    const struct query *query = &pass->query;
    bool lists_by_all_hitms = query->display != DISPLAY_LOCAL && query->display != DISPLAY_REMOTE;
    if (!search->misleads_sieve && lists_by_all_hitms && !query->show_all && !query_narrows(query))
        pass->tally.sieve = sieve_create(search->slices[0].counted, pass->tally.hitm_lines);
    if (pass->tally.sieve)
        map_make_room(&pass->tally.sites, MIN(pass->tally.sieve->passing, MAX_HARDWARE_SITES));
    if (pass->tally.sieve && pass->covers_ahead && query->chain_cut.is_never_wanted &&
        !query->address_keys.count)
        pass->sifter = sifter_create(pass);
}

enum read_result pass_advance(struct pass *pass)
{
    struct hitm_search *search = pass->workspace->hitm_search;
    if (search && hitm_search_advance(search))
        return READ_RECORD;
    if (search && !pass->records && !pass->tally.hitm_lines &&
        search->line_size == pass_line_size(pass))
        take_hints(pass, search);
    enum read_result result = reader_deliver(&pass->reader, add_record, pass);
    tally_flush(&pass->tally);
    if (machine_is_overrun(&pass->machine))
        result = READ_END;
    pass->ended = result == READ_END;
    if (pass->sifter)
        sifter_catch_up(pass->sifter, pass);
    if (pass->sifter && pass->ended)
        sifter_hand_over(pass->sifter, pass);
    if (pass->ended)
        tally_finish(&pass->tally);
    return result;
}
