/* Turns the copy of a stack that a sample carries into its call chain. */
#pragma once

#include "engine/naming.h"
#include "engine/symbols/machine.h"

struct unwinder {
    const struct naming_options *options;
};

void unwinder_init(struct unwinder *unwinder, const struct naming_options *options);
void unwinder_deinit(struct unwinder *unwinder);
/* Replaces the sample's chain. Its words last until the next call. */
void unwinder_unwind(struct unwinder *unwinder, struct process *process, struct sample *sample);
