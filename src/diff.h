/* What `diff` and a baseline are told. */
#pragma once

#include "engine/support.h"

struct options;

/* Like settle_source, but takes the first of two recordings for the baseline. */
bool settle_viewer(struct options *options, struct error *error);

/* Part of the options; it starts zeroed and owns no memory. */
struct diff_options {
    bool as_folded;
};
