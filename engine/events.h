/* The events behind the numbers: what to ask the kernel for, and what it granted. */
#pragma once

#include "engine/support.h"

/* Part of the capture's options. */
struct event_options {
    const char *spec;
};

/* Part of a snapshot. */
struct event_results {
    size_t count;
};
