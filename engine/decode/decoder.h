/* Turns a timer sample's address and registers into memory accesses. */
#pragma once

#include "engine/decode/access.h"
#include "engine/naming.h"
#include "engine/symbols/machine.h"

struct decoder {
    const struct naming_options *options;
    struct map programs, functions, blocks;
    size_t function_bytes;
    struct notes notes;
};

void decoder_init(struct decoder *decoder, const struct naming_options *options);
void decoder_deinit(struct decoder *decoder);
void decoder_decode(struct decoder *decoder, struct process *process, const struct sample *sample,
                    struct accesses *accesses);
/* Opens the object's file while it can still be reached, and gives its build id or NULL. */
const struct build_id *decoder_open(struct decoder *decoder, const struct object *object);

static inline bool event_is_clock(const struct event *event)
{
    return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config <= PERF_COUNT_SW_TASK_CLOCK;
}
