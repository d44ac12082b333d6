/* Whether two shares differ by more than two runs of one program do. */
#pragma once

#include "engine/chains.h"

struct proportion {
    double hits, samples;
};

/* `drift` is the standard deviation of a log odds from run to run, beside that of sampling. */
enum significance judge_change(struct proportion old, struct proportion new, double drift,
                               size_t comparisons);
