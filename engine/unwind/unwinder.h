/* Turns the copy of a stack that a sample carries into its call chain. */
#pragma once

#include "engine/naming.h"
#include "engine/symbols/machine.h"

enum { MAX_UNWOUND_FRAMES = 127 };

/* Belongs to one thread, and must not outlive the objects that it has seen. */
struct unwinder {
    const struct naming_options *options;
    struct map tables, sites;
    struct unwind_rules *rules;
    uint64_t chain[MAX_UNWOUND_FRAMES + 3]; /* with marks for the kernel, the user and a cut */
};

void unwinder_init(struct unwinder *unwinder, const struct naming_options *options);
void unwinder_deinit(struct unwinder *unwinder);
/*
 * Replaces the sample's chain: its kernel part stays, the user's frames follow, and CHAIN_CUT
 * unless the outermost was reached. Its words last until the next call.
 */
void unwinder_unwind(struct unwinder *unwinder, struct process *process, struct sample *sample);
