/* The source and instructions around one place in the code. */
#pragma once

#include "engine/support.h"

/* Part of the query: plain data without padding, compared and copied as bytes. */
struct code_focus {
    uint64_t place;
};

struct annotation {
    bool is_ready;
};
