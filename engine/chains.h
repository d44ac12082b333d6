/* Hot chains, and how they differ from those of a baseline. */
#pragma once

#include "engine/support.h"

/* Part of the query: plain data without padding, compared and copied as bytes. */
struct chain_cut {
    uint64_t top;
};

/* Part of a snapshot. */
struct chain_results {
    uint64_t samples;
};
