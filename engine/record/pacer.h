/*
 * When to sample, free of system calls. Bursts keep two costs within their budgets: that of
 * per-thread events at context switches, and that of events whose rate nobody knows in advance.
 */
#pragma once

#include "engine/support.h"

/* What such events have done to the target since it was last taken. */
struct toll {
    uint64_t samples, breakpoint_hits;
};

struct pacer {
    double sample_load, switch_load; /* parts of the target's time, while sampling */
    size_t threads;
    bool sampling;
    uint64_t started, since, bursts;
    uint64_t sampling_time; /* before `since` */

    uint64_t charged;  /* of the target's time, in all */
    uint64_t paid_at;  /* when the budget will have made up for that */
    bool is_overdrawn; /* so that sampling rests until then */
    uint64_t charged_at, sampling_time_at_system_charge;
    uint64_t rested_at, sampling_time_at_rest; /* when the last such rest ended */
    double paid_duty;                          /* from then to the end of the next */
};

void pacer_init(struct pacer *pacer, uint32_t rate, uint64_t now);
/* Samples a second on one CPU, of all events together. 0 where they are charged instead. */
void pacer_set_rate(struct pacer *pacer, uint32_t rate);
void pacer_set_target(struct pacer *pacer, double switches_per_second, size_t threads);
void pacer_charge(struct pacer *pacer, struct toll toll, double busy_cpus, uint64_t now);
/* For hits that nothing counts. `system_time` is the target's since the last call. */
void pacer_charge_system_time(struct pacer *pacer, uint64_t system_time, uint64_t now);
/* Whether to close the events between bursts, since even idle ones cost at each switch. */
bool pacer_detaches(const struct pacer *pacer);
double pacer_duty(const struct pacer *pacer);
double pacer_cost(const struct pacer *pacer, uint64_t now);
/* When sampling is next to be switched on or off; UINT64_MAX for never. */
uint64_t pacer_next_change(const struct pacer *pacer);
void pacer_change(struct pacer *pacer, uint64_t now);
