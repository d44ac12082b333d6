#include "engine/record/pacer.h"

#include "engine/record/plan.h"

/* What these cost in a VM, where they are dearest; doc/evidence.md. */
#define SECONDS_PER_SAMPLE 27e-6
#define SECONDS_PER_HIT 20e-6
#define SECONDS_PER_SWITCH 14e-6
#define SECONDS_PER_IDLE_SWITCH 1.2e-6 /* with events that are open but take no samples */
#define SWITCH_BUDGET 0.01
#define TOLL_BUDGET 0.02
#define CREDIT (500 * MILLISECOND) /* of that budget, which one burst may spend ahead */
#define DUTY_TO_DETACH 0.25
#define BURST_LENGTH (30 * MILLISECOND)

enum { MAX_THREADS_TO_REOPEN = 128 };

void pacer_init(struct pacer *pacer, uint32_t rate, uint64_t now)
{
    *pacer = (struct pacer){.sampling = true,
                            .started = now,
                            .since = now,
                            .charged_at = now,
                            .rested_at = now,
                            .paid_duty = 1};
    pacer_set_rate(pacer, rate);
}

void pacer_set_rate(struct pacer *pacer, uint32_t rate)
{
    pacer->sample_load = (double)rate * SECONDS_PER_SAMPLE;
}

void pacer_set_target(struct pacer *pacer, double switches_per_second, size_t threads)
{
    pacer->threads = threads;
    pacer->switch_load = MIN(switches_per_second * SECONDS_PER_SWITCH, 1.0);
}

static uint64_t time_sampled(const struct pacer *pacer, uint64_t now)
{
    return pacer->sampling_time + (pacer->sampling ? now - pacer->since : 0);
}

/* `wait` is the nanoseconds that it takes to earn what was spent. */
static void add_debt(struct pacer *pacer, double wait, uint64_t now)
{
    pacer->paid_at = MAX(pacer->paid_at, pacer->charged_at) + (uint64_t)wait;
    pacer->charged_at = now;
    if (pacer->paid_at <= now && pacer->rested_at + CREDIT < now)
        pacer->paid_duty = 1;
    pacer->is_overdrawn |= pacer->paid_at > now + CREDIT;
    if (pacer->is_overdrawn)
        pacer->paid_duty = (double)MAX(time_sampled(pacer, now) - pacer->sampling_time_at_rest, 1) /
                           (double)(pacer->paid_at - pacer->rested_at);
}

void pacer_charge(struct pacer *pacer, struct toll toll, double busy_cpus, uint64_t now)
{
    /* Samples spread over the busy CPUs, but all hits may be one thread's. */
    double lost = ((double)toll.samples * SECONDS_PER_SAMPLE / MAX(busy_cpus, 1.0) +
                   (double)toll.breakpoint_hits * SECONDS_PER_HIT) *
                  SECOND;
    pacer->charged += (uint64_t)lost;
    add_debt(pacer, MAX(lost / TOLL_BUDGET, (double)toll.samples * SECOND / MAX_SAMPLES_PER_SECOND),
             now);
}

void pacer_charge_system_time(struct pacer *pacer, uint64_t system_time, uint64_t now)
{
    uint64_t sampled = time_sampled(pacer, now);
    uint64_t lost = MIN(system_time, sampled - pacer->sampling_time_at_system_charge);
    pacer->sampling_time_at_system_charge = sampled;
    pacer->charged += lost;
    add_debt(pacer, (double)lost / TOLL_BUDGET, now);
}

static double duty_for_switches(const struct pacer *pacer)
{
    return pacer->switch_load > SWITCH_BUDGET ? SWITCH_BUDGET / pacer->switch_load : 1;
}

double pacer_duty(const struct pacer *pacer)
{
    return MIN(duty_for_switches(pacer), pacer->paid_duty);
}

bool pacer_detaches(const struct pacer *pacer)
{
    return duty_for_switches(pacer) < DUTY_TO_DETACH && pacer->threads <= MAX_THREADS_TO_REOPEN;
}

double pacer_cost(const struct pacer *pacer, uint64_t now)
{
    double duty = pacer_duty(pacer);
    double idle_load = pacer_detaches(pacer)
                           ? 0
                           : pacer->switch_load * (SECONDS_PER_IDLE_SWITCH / SECONDS_PER_SWITCH);
    return duty * (pacer->sample_load + pacer->switch_load) + (1 - duty) * idle_load +
           (double)pacer->charged / (double)MAX(now - pacer->started, SECOND);
}

uint64_t pacer_next_change(const struct pacer *pacer)
{
    double duty = duty_for_switches(pacer);
    /* Bursts of uneven length do not keep step with a periodic target. */
    uint64_t burst = BURST_LENGTH + pacer->bursts * 7 % 11 * MILLISECOND;
    if (pacer->sampling)
        return pacer->is_overdrawn ? pacer->since : duty < 1 ? pacer->since + burst : UINT64_MAX;
    return MAX(pacer->since + (uint64_t)((double)burst * (1 / duty - 1)),
               pacer->is_overdrawn ? pacer->paid_at : 0);
}

void pacer_change(struct pacer *pacer, uint64_t now)
{
    pacer->sampling_time = time_sampled(pacer, now);
    pacer->sampling = !pacer->sampling;
    pacer->bursts += pacer->sampling;
    pacer->since = now;
    if (pacer->sampling && pacer->is_overdrawn) {
        pacer->is_overdrawn = false;
        pacer->rested_at = now;
        pacer->sampling_time_at_rest = pacer->sampling_time;
    }
}
