/* What the workbench is told. */
#pragma once

/* Part of the options; it starts zeroed and owns no memory. */
struct screen_options {
    const char *keymap, *theme;
};
