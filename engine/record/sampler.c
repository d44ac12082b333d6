#include "engine/record/sampler.h"

#include "engine/record/permission.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>

void sampler_init(struct sampler *sampler)
{
    *sampler = (struct sampler){.enabled = true};
    info_init(&sampler->layout.info);
    read_online_cpus(&sampler->cpus);
}

static void close_sources(struct sampler *sampler)
{
    array_each (source, &sampler->sources)
        source_close(source, &sampler->layout);
    sampler->sources.count = 0;
}

void sampler_deinit(struct sampler *sampler)
{
    close_sources(sampler);
    array_free(&sampler->sources);
    array_free(&sampler->cpus);
    array_free(&sampler->attached_tids);
    ring_layout_deinit(&sampler->layout);
    lineup_deinit(&sampler->lineup);
    notes_deinit(&sampler->notes);
}

/* The rings shrink alike, lest the first take what the last one needs. */
static bool map_rings(struct sampler *sampler, struct source *sources, size_t count,
                      struct error *error)
{
    if (sampler->is_rehearsal)
        return true;
    for (size_t pages = sampler->plan.ring_pages; pages; pages /= 2) {
        size_t mapped = 0;
        while (mapped < count &&
               ring_init(&sources[mapped].tracker.ring, sources[mapped].tracker.fd, pages))
            mapped++;
        if (mapped == count)
            return true;
        error_set(error,
                  "Sampling is refused: no memory can be locked for its buffers (%s). End other "
                  "profilers, or raise `ulimit -l`",
                  strerror(errno));
        slice_each (source, sources, mapped)
            ring_deinit(&source->tracker.ring);
        if (pages > 1)
            notes_add(&sampler->notes, "The sample buffers were shrunk to fit the locked-memory "
                                       "limit; raise `ulimit -l` if samples get lost.");
    }
    return false;
}

/* Older kernels keep a thread's hardware and software events apart, and so their rings. */
static bool join_ring(const struct sampler *sampler, struct descriptor *descriptor,
                      const struct source *owner, struct error *error)
{
    return sampler->is_rehearsal ||
           ioctl(descriptor->fd, PERF_EVENT_IOC_SET_OUTPUT, owner->tracker.fd) == 0 ||
           (owner->cpu < 0 &&
            ring_init(&descriptor->ring, descriptor->fd, sampler->plan.ring_pages)) ||
           fail_errno(error, "Sampling is refused: events cannot share a buffer");
}

static bool start_sampling(const struct sampler *sampler, struct source *source,
                           const struct source *ring_owner, struct error *error)
{
    array_each (descriptor, &source->sampled)
        if (!join_ring(sampler, descriptor, ring_owner, error))
            return false;
    if (sampler->enabled)
        source_enable(source, true);
    return true;
}

static bool serves_cpu(const struct id_list *cpus, int cpu)
{
    return cpu < 0 || !cpus || !cpus->count || id_list_has(cpus, (uint32_t)cpu);
}

/* Keeps errno. */
static bool log_refusal(struct sampler *sampler, const char *event, const struct source *source)
{
    int cause = errno;
    struct attempt *attempt = log_attempt(&sampler->lineup.negotiation.attempts, event, cause,
                                          source->tid > 0 ? "on thread %d" : "on CPU %d",
                                          source->tid > 0 ? source->tid : source->cpu);
    if (cause == ESRCH)
        strcpy(attempt->change, "it has exited, and is passed over");
    errno = cause;
    return false;
}

static bool open_one(struct sampler *sampler, struct source *source, struct event_request request,
                     size_t event)
{
    request.attr.inherit = sampler->plan.layout == LAYOUT_PER_THREAD_AND_CPU;
    request.attr.sample_stack_user = MIN(request.attr.sample_stack_user, sampler->plan.stack_size);
    set_tracking(&request.attr, false);
    if (!serves_cpu(request.cpus, source->cpu) || !serves_cpu(sampler->sampled_cpus, source->cpu) ||
        source_open_sampled(source, &sampler->layout, &request, event))
        return true;
    int cause = errno;
    struct refusal refusal;
    explain_refusal(&sampler->lineup.negotiation, &request, cause, &refusal);
    describe_refusal(&refusal, &sampler->refusal);
    sampler->refusal_is_of_default =
        event && event <= sampler->lineup.optional_count && cause != ESRCH;
    errno = cause;
    return log_refusal(sampler, request.name, source);
}

/* Sets errno. */
static bool open_sampled(struct sampler *sampler, struct source *source)
{
    const struct lineup *lineup = &sampler->lineup;
    bool opened = !lineup->uses_timer || open_one(sampler, source, lineup->timer, 0);
    for (size_t index = lineup->abandoned_count; opened && index < lineup->sampled.count; index++)
        opened = open_one(sampler, source, lineup->sampled.items[index], index + 1);
    return opened;
}

/* On whole CPUs there are no bursts for the timer alone, so it can be its own tracker. */
static bool timer_tracks(const struct sampler *sampler)
{
    return sampler->plan.layout == LAYOUT_PER_CPU && !sampler->lineup.sampled.count &&
           !sampler->sampled_cpus->count;
}

static bool open_tracker(struct sampler *sampler, struct source *source)
{
    struct event_request tracker =
        timer_tracks(sampler) ? sampler->lineup.timer : tracker_request(&sampler->lineup.timer);
    /* A source of our own thread only holds a ring. */
    set_tracking(&tracker.attr, source->tid != 0);
    tracker.attr.inherit = source->tid != 0 && sampler->plan.layout == LAYOUT_PER_THREAD_AND_CPU;
    return source_open_tracker(source, &sampler->layout, tracker.attr) ||
           log_refusal(sampler, tracker.name, source);
}

static bool sample_cpus(struct sampler *sampler, struct error *error)
{
    bool has_own_events = sampler->plan.layout == LAYOUT_PER_CPU && !timer_tracks(sampler);
    slice_each (source, sampler->sources.items, has_own_events ? sampler->sources.count : 0) {
        source_close_sampled(source, &sampler->layout);
        if (!open_sampled(sampler, source))
            return fail(error, "Sampling is refused on CPU %d: %s", source->cpu,
                        sampler->refusal.message);
        if (!start_sampling(sampler, source, source, error))
            return false;
    }
    return true;
}

/* Rings that threads share belong to an idle event of our own, which outlives any of them. */
static bool open_cpus(struct sampler *sampler, struct error *error)
{
    array_each (cpu, &sampler->cpus) {
        struct source *source = array_push(&sampler->sources);
        *source = source_for(sampler->plan.layout == LAYOUT_PER_CPU ? -1 : 0, (int)*cpu);
        if (!open_tracker(sampler, source))
            return fail_errno(error, "Sampling is refused on CPU %u", *cpu);
    }
    return map_rings(sampler, sampler->sources.items, sampler->sources.count, error) &&
           sample_cpus(sampler, error);
}

bool sampler_open(struct sampler *sampler, struct error *error)
{
    return sampler->plan.layout == LAYOUT_PER_THREAD || open_cpus(sampler, error);
}

static bool open_thread(struct sampler *sampler, uint32_t pid, uint32_t tid, size_t cpu_index,
                        struct error *error)
{
    bool has_own_ring = sampler->plan.layout == LAYOUT_PER_THREAD;
    struct source source =
        source_for((int)tid, has_own_ring ? -1 : (int)sampler->cpus.items[cpu_index]);
    bool is_tracked = open_tracker(sampler, &source);
    if (!is_tracked || !open_sampled(sampler, &source)) {
        bool has_gone = errno == ESRCH;
        if (is_tracked)
            error_set(error, "Sampling is refused on thread %u: %s", tid, sampler->refusal.message);
        else
            explain_process_refusal(pid, error);
        source_close(&source, &sampler->layout);
        return has_gone;
    }

    const struct source *ring_owner = has_own_ring ? &source : &sampler->sources.items[cpu_index];
    bool joined = has_own_ring ? map_rings(sampler, &source, 1, error)
                               : join_ring(sampler, &source.tracker, ring_owner, error);
    if (!joined || !start_sampling(sampler, &source, ring_owner, error)) {
        source_close(&source, &sampler->layout);
        return false;
    }
    if (sampler->is_rehearsal)
        source_close(&source, &sampler->layout);
    else
        *array_push(&sampler->sources) = source;
    id_list_add(&sampler->attached_tids, tid);
    return true;
}

bool sampler_attach(struct sampler *sampler, uint32_t pid, uint32_t tid, struct error *error)
{
    if (sampler->plan.layout == LAYOUT_PER_CPU || sampler->is_detached ||
        id_list_has(&sampler->attached_tids, tid))
        return true;
    if (sampler->attached_tids.count >= sampler->plan.max_threads) {
        notes_add(&sampler->notes,
                  "Only %zu threads are sampled, to stay within the limit on descriptors; with "
                  "%s, all are.",
                  sampler->plan.max_threads, sampler->limits.may_sample_cpus ? "-a" : "sudo");
        return true;
    }
    size_t source_count = sampler->plan.layout == LAYOUT_PER_THREAD ? 1 : sampler->cpus.count;
    for (size_t index = 0; index < source_count; index++)
        if (!open_thread(sampler, pid, tid, index, error))
            return false;
    return true;
}

uint32_t sampler_known_rate(const struct sampler *sampler)
{
    return sampler->lineup.has_unknown_rate
               ? 0
               : sampler->plan.rate * (uint32_t)sampler->limits.streams;
}

void sampler_enable(struct sampler *sampler, bool enabled)
{
    sampler->enabled = enabled;
    array_each (source, &sampler->sources)
        source_enable(source, enabled);
}

void sampler_drain(struct sampler *sampler, struct order *order)
{
    array_each (source, &sampler->sources)
        source_drain(source, &sampler->layout, order, &sampler->toll);
}

bool sampler_parse(const struct sampler *sampler, const struct raw_record *raw,
                   struct record *record)
{
    if (!record_parse(&sampler->layout.info, raw, record))
        return false;
    struct sample *sample = &record->sample;
    if (record->type != PERF_RECORD_SAMPLE)
        return true;
    if (!serves_cpu(sampler->sampled_cpus, (int)sample->cpu))
        return false;
    if (!sample->event->index)
        return true;

    /* Parsing keeps the first of a weight's three latencies, but all are to be saved. */
    uint64_t fields = sample->event->attr.sample_type;
    size_t words_after =
        (size_t)__builtin_popcountll(fields & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR));
    if (fields & PERF_SAMPLE_WEIGHT_STRUCT)
        sample->weight = load_u64(raw->bytes + raw->size - 8 * (words_after + 1), false);
    const struct event_request *request = &sampler->lineup.sampled.items[sample->event->index - 1];
    /* An interrupt may come only once the thread has entered the kernel. */
    return record_is_from_kernel_mode(record)
               ? !request->drops_kernel && !request->attr.exclude_kernel
               : !request->drops_user;
}

void sampler_release_exited(struct sampler *sampler, struct order *order)
{
    struct pollfd *states = allocate(sampler->sources.count, sizeof(*states));
    size_t count = sampler->sources.count, kept = 0;
    for (size_t index = 0; index < count; index++) {
        const struct source *source = &sampler->sources.items[index];
        states[index].fd = source->tid > 0 ? source->tracker.fd : -1;
    }
    poll(states, count, 0);
    for (size_t index = 0; index < count; index++) {
        struct source *source = &sampler->sources.items[index];
        if (states[index].revents & POLLHUP) {
            source_drain(source, &sampler->layout, order, &sampler->toll);
            id_list_remove(&sampler->attached_tids, (uint32_t)source->tid);
            source_close(source, &sampler->layout);
        } else {
            sampler->sources.items[kept++] = *source;
        }
    }
    sampler->sources.count = kept;
    free(states);
}

void sampler_detach(struct sampler *sampler, struct order *order)
{
    sampler_enable(sampler, false);
    sampler_drain(sampler, order);
    while (sampler->sources.count && sampler->sources.items[sampler->sources.count - 1].tid > 0)
        source_close(&sampler->sources.items[--sampler->sources.count], &sampler->layout);
    sampler->attached_tids.count = 0;
    sampler->is_detached = true;
}

void sampler_resume(struct sampler *sampler, size_t threads)
{
    sampler->is_detached = false;
    sampler->limits.threads = threads;
    /* Threads that inherited their events each need their own now. */
    struct plan plan = plan_capture(&sampler->limits);
    if (plan.layout == LAYOUT_PER_THREAD) {
        close_sources(sampler);
        plan.stack_size = MAX(plan.stack_size, sizeof(uint64_t)); /* the layout of samples stays */
        sampler->plan = plan;
    }
}

static void switch_to_timer(struct sampler *sampler, const char *reason)
{
    lineup_fall_back(&sampler->lineup, reason);
    lineup_describe(&sampler->lineup, &sampler->cpus, &sampler->limits);
}

bool sampler_fall_back(struct sampler *sampler, const char *reason, struct error *error)
{
    switch_to_timer(sampler, reason);
    return sample_cpus(sampler, error);
}

bool sampler_give_way(struct sampler *sampler)
{
    if (!sampler->refusal_is_of_default || !sampler->lineup.optional_count)
        return false;
    close_sources(sampler);
    sampler->attached_tids.count = 0;
    switch_to_timer(sampler, sampler->refusal.message);
    return true;
}

void sampler_close(struct sampler *sampler, struct order *order)
{
    sampler_detach(sampler, order);
    close_sources(sampler);
}
