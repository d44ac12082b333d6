/* What the files of a pass share. */
#pragma once

#include "engine/count/pass.h"

static inline void widen(struct time_span *span, uint64_t time)
{
    if (!span->first || time < span->first)
        span->first = time;
    span->last = MAX(span->last, time);
}

static inline void widen_pass(struct pass *pass, struct time_span span)
{
    const uint64_t extremes[] = {span.first, span.last};
    slice_each (time, extremes, COUNT_OF(extremes)) {
        widen(&pass->workspace->span, *time);
        widen(&pass->span, *time);
    }
}

static inline bool admits_time(const struct pass *pass, uint64_t time)
{
    return time >= pass->admitted.first && time <= pass->admitted.last;
}

static inline void resolve_data(struct pass *pass, struct observation *seen)
{
    seen->data_mapping = process_mapping(seen->process, seen->address, FOR_DATA);
    /* Where kernel addresses are not the upper half, they are those that no process maps. */
    seen->in_kernel_memory =
        !seen->data_mapping && (seen->address >> 63 || record_is_from_kernel_mode(seen->record));
    if (seen->in_kernel_memory)
        seen->data_mapping = process_mapping(&pass->machine.kernel, seen->address, FOR_DATA);
}

static inline void observe(struct pass *pass, const struct observation *seen)
{
    tally_observe(&pass->tally, seen);
    if (pass->query.address_keys.count && !pass->is_seeded && seen->class->counts[COUNT_SAMPLES] &&
        is_exact(seen->class->kind))
        address_tally_add(&pass->addresses, &pass->query.address_keys, seen,
                          MIN(pass->tally.max_sites, (size_t)MAX_ADDRESS_ROWS));
}

static inline void note_evidence(struct pass *pass, enum evidence evidence,
                                 const struct sample *sample)
{
    if (pass->evidence < evidence) {
        pass->evidence = evidence;
        pass->sampled_event = sample->event;
        pass->tally.max_sites =
            evidence == EVIDENCE_HARDWARE ? MAX_HARDWARE_SITES : MAX_TIMER_SITES;
    }
}

static inline struct event_counts *counts_of(struct pass *pass, const struct event *event)
{
    if (!event)
        return &pass->of_unknown_events;
    while (pass->event_counts.count <= event->index)
        array_push(&pass->event_counts);
    return &pass->event_counts.items[event->index];
}

static inline struct observation observation_of_sample(struct pass *pass,
                                                       const struct record *record)
{
    struct process *process = machine_process(&pass->machine, record->pid);
    return (struct observation){
        .machine = &pass->machine,
        .record = record,
        .process = process,
        .code_mapping =
            process_mapping(record_is_from_kernel_mode(record) ? &pass->machine.kernel : process,
                            record->sample.ip, FOR_CODE),
        .wants_chain = !pass->query.without_chains,
        .bounce_window = record->sample.cpu != UNKNOWN_ID && record->time ? BOUNCE_WINDOW : 0,
    };
}

#define SAMPLE_STEP __attribute__((always_inline)) static inline

SAMPLE_STEP struct sample_class *count_hardware_class(struct tally *tally,
                                                      uint64_t *latency_histogram,
                                                      const struct sample *sample, bool is_mapped)
{
    struct sample_class *class = tally_count_class(tally,
                                                   (sample->data_source & DATA_SOURCE_FIELDS) |
                                                       (sample->address ? 0 : CLASS_NO_ADDRESS) |
                                                       (is_mapped ? 0 : CLASS_NO_MAPPING),
                                                   sample->weight);
    latency_histogram[MIN(63 - __builtin_clzll(sample->weight | 1), LATENCY_BUCKETS - 1)] +=
        (class->counts[COUNT_LOADS] != 0) & (sample->weight != 0);
    return class;
}

/* Pid 0 is a CPU that idles, and so is thread 0. */
SAMPLE_STEP void cover_sample(struct pass *pass, const struct record *record)
{
    if (!record->pid || (record->pid == UNKNOWN_ID && !record->tid))
        return;
    workers_add(&pass->workers, record);
    if (record->tid != UNKNOWN_ID)
        overlap_add(&pass->event_overlap, record, 1);
}

void add_hardware_sample(struct pass *pass, struct observation *seen);
/* A sample_consumer, for a pass that narrows by nothing but time. */
size_t add_plain_samples(void *context, const uint8_t *records, size_t size);
