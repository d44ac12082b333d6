/* Turns the kernel's records into those that we save: decoded, in order, and under one id. */
#pragma once

#include "engine/decode/decoder.h"

struct refiner {
    const struct event *saved_event;
    struct naming_options naming;
    struct objects objects;
    struct machine machine;
    struct decoder decoder;
    struct map sample_sources;
    struct buffer out, payload;
    uint64_t time;
    uint64_t samples, lost;
};

/* Declares the saved event in `info`. */
void refiner_init(struct refiner *refiner, struct recording_info *info, uint32_t rate,
                  uint64_t start_time);
void refiner_deinit(struct refiner *refiner);
/* These append to `out`. */
void refiner_add(struct refiner *refiner, struct record *record);
void refiner_describe_process(struct refiner *refiner, uint32_t pid);
/* After a time without events: each process is looked up again at its next sample. */
void refiner_expect_changes(struct refiner *refiner);
void refiner_end_round(struct refiner *refiner);
/* Repeats all that later records rest on, so that the earlier ones can be dropped. */
void refiner_restate(struct refiner *refiner);
