#include "engine/record/plan.h"

/* What a sample and a context switch cost in a VM, where timers are dearest; doc/evidence.md. */
#define SECONDS_PER_SAMPLE 27e-6
#define SECONDS_PER_SWITCH 14e-6
#define SECONDS_PER_IDLE_SWITCH 1.2e-6 /* with events that are open but take no samples */
#define SWITCH_BUDGET 0.01
#define DUTY_TO_DETACH 0.25
#define BURST_LENGTH (30 * MILLISECOND)

enum {
    DESCRIPTORS_FOR_UNWINDING = 128,
    MAX_THREADS_TO_REOPEN = 128,
    MAX_RING_PAGES = 128,
    MAX_THREAD_RING_PAGES = 16,
    RING_GROWTH_FOR_STACKS = 8,
    MAX_PAGES_OF_ALL_RINGS = 16384,
    RING_PAGE_SIZE = 4096, /* at least */
    FILLS_PER_SECOND = 3,  /* a ring lasts through several drains that come late */
    SAMPLE_SIZE = 256,
    SMALLEST_STACK = 256,
};

static uint32_t stack_size_for(const struct plan *plan, size_t cpus, size_t streams)
{
    size_t rate = plan->rate * streams;
    size_t by_cap = MAX_STACK_BYTES_PER_SECOND / (rate * cpus);
    size_t by_ring = plan->ring_pages * RING_PAGE_SIZE * FILLS_PER_SECOND / rate;
    size_t size =
        MIN(MIN(by_cap, by_ring - MIN(by_ring, (size_t)SAMPLE_SIZE)), (size_t)LARGEST_STACK);
    return size < SMALLEST_STACK ? 0 : (uint32_t)size & ~7U;
}

static uint32_t prime_at_most(uint32_t limit)
{
    for (uint32_t divisor = 2; divisor * divisor <= limit; divisor++) {
        if (limit % divisor == 0) {
            limit--;
            divisor = 1;
        }
    }
    return MAX(limit, 1);
}

struct plan plan_capture(const struct plan_input *input)
{
    size_t cpus = MAX(input->cpus, 1), threads = MAX(input->threads, 1);
    size_t events = MAX(input->events, 1), streams = MAX(input->streams, 1);
    /* One more follows a thread's mappings, between bursts too. */
    size_t per_thread = events + 1;
    size_t for_files = MIN(input->descriptor_limit / 64 + 32, input->descriptor_limit);
    size_t budget = MIN(input->descriptor_limit - for_files, (size_t)MAX_EVENT_DESCRIPTORS);
    /* Where descriptors are short, sampling each thread comes before its call chains. */
    size_t for_unwinding = input->copies_stacks ? DESCRIPTORS_FOR_UNWINDING : 0;
    size_t easy_budget = MIN(budget, input->descriptor_limit -
                                         MIN(for_files + for_unwinding, input->descriptor_limit));
    uint32_t wanted = input->wanted_rate ? input->wanted_rate : DEFAULT_RATE,
             allowed = (uint32_t)(MAX_SAMPLES_PER_SECOND / cpus / streams);

    struct plan plan = {.rate = wanted <= allowed ? wanted : prime_at_most(allowed),
                        .ring_count = cpus,
                        .ring_pages = MAX_RING_PAGES};
    if (input->may_sample_cpus) {
        plan.layout = LAYOUT_PER_CPU;
        plan.descriptors = cpus * (events > 1 ? per_thread : 1);
    } else if (cpus * (1 + per_thread * threads) <= easy_budget) {
        plan.layout = LAYOUT_PER_THREAD_AND_CPU;
        plan.max_threads = (easy_budget - cpus) / cpus / per_thread;
        plan.descriptors = cpus * (1 + per_thread * threads);
    } else {
        plan.layout = LAYOUT_PER_THREAD;
        plan.max_threads = MAX(budget / per_thread, 1);
        plan.ring_count = MIN(threads, plan.max_threads);
        plan.ring_pages = MAX_THREAD_RING_PAGES;
        plan.descriptors = plan.ring_count * per_thread;
    }
    if (input->copies_stacks)
        plan.ring_pages *= RING_GROWTH_FOR_STACKS;
    /* Some is left for the breakpoints, and for threads that start later. */
    size_t room =
        MIN(input->lockable_pages - input->lockable_pages / 16,
            MAX((size_t)MAX_PAGES_OF_ALL_RINGS, plan.ring_count * (MAX_THREAD_RING_PAGES + 1)));
    while (plan.ring_pages > 1 && plan.ring_count * (plan.ring_pages + 1) > room)
        plan.ring_pages /= 2;
    plan.stack_size = input->copies_stacks ? stack_size_for(&plan, cpus, streams) : 0;
    return plan;
}

void pacer_init(struct pacer *pacer, uint32_t rate, uint64_t now)
{
    *pacer = (struct pacer){.sampling = true, .since = now};
    pacer_set_rate(pacer, rate);
}

void pacer_set_rate(struct pacer *pacer, size_t rate)
{
    pacer->sample_load = (double)rate * SECONDS_PER_SAMPLE;
}

void pacer_set_target(struct pacer *pacer, double switches_per_second, size_t threads)
{
    pacer->threads = threads;
    pacer->switch_load = MIN(switches_per_second * SECONDS_PER_SWITCH, 1.0);
}

void pacer_measure(struct pacer *pacer, uint64_t samples, double busy_cpus, uint64_t now)
{
    uint64_t time = pacer->sampling_time + (pacer->sampling ? now - pacer->since : 0);
    if (time < pacer->measured_time + 3 * BURST_LENGTH)
        return;
    double rate = (double)(samples - pacer->measured_samples) * SECOND /
                  (double)(time - pacer->measured_time);
    pacer->flood = rate / MAX_SAMPLES_PER_SECOND;
    pacer->sample_load = MIN(rate * SECONDS_PER_SAMPLE / MAX(busy_cpus, 1.0), 1.0);
    pacer->measured_time = time;
    pacer->measured_samples = samples;
}

static double duty_for_switches(const struct pacer *pacer)
{
    return pacer->switch_load > SWITCH_BUDGET ? SWITCH_BUDGET / pacer->switch_load : 1;
}

double pacer_duty(const struct pacer *pacer)
{
    return MIN(duty_for_switches(pacer), 1 / MAX(pacer->flood, 1.0));
}

bool pacer_detaches(const struct pacer *pacer)
{
    return duty_for_switches(pacer) < DUTY_TO_DETACH && pacer->threads <= MAX_THREADS_TO_REOPEN;
}

double pacer_cost(const struct pacer *pacer)
{
    double duty = pacer_duty(pacer);
    double idle_load = pacer_detaches(pacer)
                           ? 0
                           : pacer->switch_load * (SECONDS_PER_IDLE_SWITCH / SECONDS_PER_SWITCH);
    return duty * (pacer->sample_load + pacer->switch_load) + (1 - duty) * idle_load;
}

uint64_t pacer_next_change(const struct pacer *pacer)
{
    double duty = pacer_duty(pacer);
    /* Bursts of uneven length do not keep step with a periodic target. */
    uint64_t burst = BURST_LENGTH + pacer->bursts * 7 % 11 * MILLISECOND;
    if (pacer->sampling)
        return duty < 1 ? pacer->since + burst : UINT64_MAX;
    return pacer->since + (uint64_t)((double)burst * (1 / duty - 1));
}

void pacer_change(struct pacer *pacer, uint64_t now)
{
    pacer->sampling_time += pacer->sampling ? now - pacer->since : 0;
    pacer->sampling = !pacer->sampling;
    pacer->bursts += pacer->sampling;
    pacer->since = now;
}
