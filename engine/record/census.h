/* How busy some processes have been since they were last counted. */
#pragma once

#include "engine/base/map.h"
#include "engine/processes.h"

struct census {
    uint64_t time;
    struct map cpu_times, switch_counts; /* the totals so far, by pid and by tid */
    bool is_stopped;

    /* Since the census before. */
    uint64_t user_time, system_time, switches, most_switches;
    double busy_cpus, user_cpus; /* negative without one */
    double switch_rate;          /* per second, as the worst-hit work feels it */
};

void census_init(struct census *census);
void census_deinit(struct census *census);
void census_add_process(struct census *census, const struct census *before,
                        const struct process_summary *process);
/* False if it has gone. */
bool census_add_thread(struct census *census, const struct census *before, uint32_t pid,
                       uint32_t tid);
/* Works out the rates. */
void census_finish(struct census *census, const struct census *before);
