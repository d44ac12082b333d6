#include "engine/record/census.h"

#include "engine/record/procfs.h"

struct cpu_times {
    uint64_t key; /* the pid */
    uint64_t user, system;
};

struct switch_count {
    uint64_t key; /* the tid */
    uint64_t count;
};

void census_init(struct census *census)
{
    *census = (struct census){.busy_cpus = -1, .user_cpus = -1};
    map_init_for(&census->cpu_times, struct cpu_times);
    map_init_for(&census->switch_counts, struct switch_count);
}

void census_deinit(struct census *census)
{
    map_deinit(&census->cpu_times);
    map_deinit(&census->switch_counts);
}

/* A total falls when its id is used again. */
static uint64_t growth(uint64_t before, uint64_t now)
{
    return now - MIN(before, now);
}

void census_add_process(struct census *census, const struct census *before,
                        const struct process_summary *process)
{
    const struct cpu_times now = {process->pid, process->user_time, process->system_time};
    const struct cpu_times *old = map_find(&before->cpu_times, &now.key);
    *(struct cpu_times *)map_intern(&census->cpu_times, &now.key, NULL) = now;
    census->user_time += growth(old ? old->user : 0, now.user);
    census->system_time += growth(old ? old->system : 0, now.system);
    census->is_stopped |= process->state == 'T' || process->state == 't';
}

bool census_add_thread(struct census *census, const struct census *before, uint32_t pid,
                       uint32_t tid)
{
    struct switch_count now = {.key = tid};
    if (!procfs_context_switches(pid, tid, &now.count))
        return false;
    const struct switch_count *old = map_find(&before->switch_counts, &now.key);
    *(struct switch_count *)map_intern(&census->switch_counts, &now.key, NULL) = now;
    uint64_t switches = growth(old ? old->count : 0, now.count);
    census->switches += switches;
    census->most_switches = MAX(census->most_switches, switches);
    return true;
}

void census_finish(struct census *census, const struct census *before)
{
    census->time = monotonic_now();
    if (!before->time) {
        census->user_time = census->system_time = 0;
        return;
    }
    double elapsed = (double)(census->time - before->time);
    census->user_cpus = (double)census->user_time / elapsed;
    census->busy_cpus = (double)(census->user_time + census->system_time) / elapsed;
    /* Two threads that hand work to each other feel both their switches, whatever others do. */
    double spread = (double)census->switches / MAX(census->busy_cpus, 1.0);
    double pair = (double)MIN(2 * census->most_switches, census->switches);
    census->switch_rate = MAX(spread, pair) * SECOND / elapsed;
}
