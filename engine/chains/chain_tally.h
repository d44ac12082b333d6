/* Counts the samples of a pass by chain. */
#pragma once

#include "engine/chains/frames.h"

struct chain_tally {
    uint64_t samples;
};

void chain_tally_init(struct chain_tally *tally);
void chain_tally_deinit(struct chain_tally *tally);
/* For every sample that the query admits, but for the hits of our breakpoints. */
void chain_tally_add(struct chain_tally *tally, struct machine *machine, struct process *process,
                     const struct record *record);
