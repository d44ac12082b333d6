/* What the commands about events are told. */
#pragma once

/* Part of the options; it starts zeroed and owns no memory. */
struct inspector_options {
    int verbosity;
};
