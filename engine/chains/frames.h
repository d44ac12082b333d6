/* A sample's call chain, resolved to places. */
#pragma once

#include "engine/symbols/machine.h"

struct frame {
    uint64_t address;
    struct place place;
};

struct call_chain {
    uint32_t count;
    uint32_t is_cut; /* its outer frames are missing */
    struct frame frames[];
};

/* NULL for a sample without one. Equal chains have equal addresses. */
const struct call_chain *intern_chain(struct interner *chains, struct machine *machine,
                                      struct process *process, const struct record *record);
