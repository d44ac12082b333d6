#include "engine/record/sampler.h"

#include "engine/base/system.h"
#include "engine/decode/instruction.h"
#include "engine/record/host.h"
#include "engine/record/permission.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum role { ROLE_CLOCK = 1, ROLE_TRACKER = 2 };

void sampler_init(struct sampler *sampler)
{
    *sampler = (struct sampler){.enabled = true};
    info_init(&sampler->layout);
    host_online_cpus(&sampler->cpus);
}

static void source_close(struct source *source)
{
    close_if_open(&source->clock);
    close_if_open(&source->tracker);
    ring_deinit(&source->ring);
}

static void close_sources(struct sampler *sampler)
{
    array_each (source, &sampler->sources)
        source_close(source);
    sampler->sources.count = 0;
}

void sampler_deinit(struct sampler *sampler)
{
    close_sources(sampler);
    array_free(&sampler->sources);
    array_free(&sampler->cpus);
    array_free(&sampler->attached_tids);
    info_deinit(&sampler->layout);
    notes_deinit(&sampler->notes);
}

static struct perf_event_attr attr_for(const struct sampler *sampler, unsigned roles)
{
    bool is_clock = roles & ROLE_CLOCK, tracks = roles & ROLE_TRACKER;
    uint64_t registers = native_register_mask();
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = WRITTEN_ATTR_SIZE,
        .config = is_clock ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY,
        .sample_period = SECOND / sampler->plan.rate,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
                       (registers ? PERF_SAMPLE_REGS_USER : 0) |
                       (sampler->call_graph == CALL_GRAPH_DWARF ? PERF_SAMPLE_STACK_USER : 0) |
                       (sampler->call_graph == CALL_GRAPH_FP ? PERF_SAMPLE_CALLCHAIN : 0),
        .sample_regs_user = registers,
        .sample_stack_user = sampler->call_graph == CALL_GRAPH_DWARF ? sampler->plan.stack_size : 0,
        .exclude_callchain_kernel = sampler->call_graph == CALL_GRAPH_FP,
        .disabled = is_clock && !sampler->enabled,
        .inherit = roles && sampler->plan.layout == LAYOUT_PER_THREAD_AND_CPU,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .mmap = tracks,
        .mmap2 = tracks,
        .mmap_data = tracks,
        .comm = tracks,
        .comm_exec = tracks,
        .task = tracks,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

static int open_role(const struct sampler *sampler, unsigned roles, int tid, int cpu)
{
    struct perf_event_attr attr = attr_for(sampler, roles);
    return event_open(&attr, tid, cpu);
}

static size_t raise_descriptor_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    getrlimit(RLIMIT_NOFILE, &limit);
    return (size_t)MIN(limit.rlim_cur, SIZE_MAX);
}

static size_t lockable_pages(size_t cpus)
{
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t allowance =
        (size_t)read_number_file("/proc/sys/kernel/perf_event_mlock_kb", 0) * KIB / page;
    return allowance * cpus + (size_t)MIN(limit.rlim_cur / page, UINT32_MAX);
}

/* The rings shrink alike, lest the first take what the last one needs. */
static bool map_rings(struct sampler *sampler, struct source *sources, size_t count,
                      struct error *error)
{
    for (size_t pages = sampler->plan.ring_pages; pages; pages /= 2) {
        size_t mapped = 0;
        while (mapped < count && ring_init(&sources[mapped].ring, sources[mapped].tracker, pages))
            mapped++;
        if (mapped == count)
            return true;
        error_set(error,
                  "Sampling is refused: no memory can be locked for its buffers (%s). End other "
                  "profilers, or raise `ulimit -l`",
                  strerror(errno));
        slice_each (source, sources, mapped)
            ring_deinit(&source->ring);
        if (pages > 1)
            notes_add(&sampler->notes, "The sample buffers were shrunk to fit the locked-memory "
                                       "limit; raise `ulimit -l` if samples get lost.");
    }
    return false;
}

static bool join_ring(int fd, int ring_fd, struct error *error)
{
    return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd) == 0 ||
           fail_errno(error, "Sampling is refused: events cannot share a buffer");
}

/* Rings that threads share belong to an idle event of our own, which outlives any of them. */
static bool open_cpus(struct sampler *sampler, struct error *error)
{
    bool samples_cpus = sampler->plan.layout == LAYOUT_PER_CPU;
    array_each (cpu, &sampler->cpus) {
        struct source *source = array_push(&sampler->sources);
        *source = (struct source){.clock = -1,
                                  .tracker = open_role(sampler,
                                                       samples_cpus ? ROLE_CLOCK | ROLE_TRACKER : 0,
                                                       samples_cpus ? -1 : 0, (int)*cpu)};
        if (source->tracker < 0)
            return fail_errno(error, "Sampling is refused on CPU %u", *cpu);
    }
    return map_rings(sampler, sampler->sources.items, sampler->sources.count, error);
}

bool sampler_open(struct sampler *sampler, size_t threads, const struct capture_options *options,
                  struct error *error)
{
    uint32_t wanted_rate = options->rate;
    size_t descriptor_limit = raise_descriptor_limit();
    if (!may_sample_at_all(error))
        return false;
    bool may_sample_cpus = may_sample_cpu(sampler->cpus.items[0], error);
    if (options->target.all_processes && !may_sample_cpus)
        return false;

    sampler->limits = (struct plan_input){sampler->cpus.count,
                                          threads,
                                          may_sample_cpus,
                                          options->call_graph == CALL_GRAPH_DWARF && native_isa(),
                                          wanted_rate,
                                          descriptor_limit,
                                          lockable_pages(sampler->cpus.count)};
    sampler->plan = plan_capture(&sampler->limits);
    sampler->call_graph = options->call_graph;
    if (options->call_graph == CALL_GRAPH_DWARF && !sampler->plan.stack_size) {
        sampler->call_graph = CALL_GRAPH_FP;
        notes_add(
            &sampler->notes,
            "There is no room for copies of stacks, so call chains follow frame pointers, and are "
            "wrong in code without them. Lower the rate with -F, or raise `ulimit -l`.");
    }
    if (sampler->plan.rate < wanted_rate)
        notes_add(
            &sampler->notes,
            "The rate is %u Hz rather than %u, to stay within %d samples a second on %zu CPUs.",
            sampler->plan.rate, wanted_rate, MAX_SAMPLES_PER_SECOND, sampler->cpus.count);
    if (!native_register_mask())
        notes_add(&sampler->notes, "Timer samples show no addresses on this architecture.");
    struct perf_event_attr attr = attr_for(sampler, ROLE_CLOCK | ROLE_TRACKER);
    info_add_event(&sampler->layout, &attr);
    return sampler->plan.layout == LAYOUT_PER_THREAD || open_cpus(sampler, error);
}

static bool open_thread(struct sampler *sampler, uint32_t pid, uint32_t tid, size_t cpu_index,
                        struct error *error)
{
    bool has_own_ring = sampler->plan.layout == LAYOUT_PER_THREAD;
    int cpu = has_own_ring ? -1 : (int)sampler->cpus.items[cpu_index];
    struct source source = {
        .tid = tid, .clock = -1, .tracker = open_role(sampler, ROLE_TRACKER, (int)tid, cpu)};
    if (source.tracker >= 0)
        source.clock = open_role(sampler, ROLE_CLOCK, (int)tid, cpu);
    if (source.clock < 0) {
        bool has_gone = errno == ESRCH;
        explain_process_refusal(pid, error);
        source_close(&source);
        return has_gone;
    }

    int ring_fd = has_own_ring ? source.tracker : sampler->sources.items[cpu_index].tracker;
    bool joined = has_own_ring ? map_rings(sampler, &source, 1, error)
                               : join_ring(source.tracker, ring_fd, error);
    if (!joined || !join_ring(source.clock, ring_fd, error)) {
        source_close(&source);
        return false;
    }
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
                  "sudo, all are.",
                  sampler->plan.max_threads);
        return true;
    }
    size_t source_count = sampler->plan.layout == LAYOUT_PER_THREAD ? 1 : sampler->cpus.count;
    for (size_t index = 0; index < source_count; index++)
        if (!open_thread(sampler, pid, tid, index, error))
            return false;
    return true;
}

void sampler_enable(struct sampler *sampler, bool enabled)
{
    sampler->enabled = enabled;
    array_each (source, &sampler->sources)
        if (source->clock >= 0)
            ioctl(source->clock, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void sampler_drain(struct sampler *sampler, struct order *order)
{
    array_each (source, &sampler->sources)
        ring_drain(&source->ring, &sampler->layout, order);
}

void sampler_release_exited(struct sampler *sampler, struct order *order)
{
    struct pollfd *states = allocate(sampler->sources.count, sizeof(*states));
    size_t count = sampler->sources.count, kept = 0;
    for (size_t index = 0; index < count; index++)
        states[index].fd = sampler->sources.items[index].clock;
    poll(states, count, 0);
    for (size_t index = 0; index < count; index++) {
        struct source *source = &sampler->sources.items[index];
        if (states[index].revents & POLLHUP) {
            ring_drain(&source->ring, &sampler->layout, order);
            id_list_remove(&sampler->attached_tids, source->tid);
            source_close(source);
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
    while (sampler->sources.count && sampler->sources.items[sampler->sources.count - 1].tid)
        source_close(&sampler->sources.items[--sampler->sources.count]);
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

void sampler_close(struct sampler *sampler, struct order *order)
{
    sampler_detach(sampler, order);
    close_sources(sampler);
}
