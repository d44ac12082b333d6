/* Owning the terminal, lending it, and giving it back. */
#pragma once

#include "engine/support.h"

#include <stdio.h>

struct terminal {
    FILE *keys; /* the terminal itself when standard input carries a recording */
    struct screen *screen;
    bool reports_mouse;
};

bool terminal_is_available(void);
bool terminal_init(struct terminal *terminal, struct error *error);
void terminal_deinit(struct terminal *terminal);
/* Between these two the terminal is as it was before, for a shell or an editor. */
void terminal_lend(struct terminal *terminal);
void terminal_take_back(struct terminal *terminal);
bool terminal_is_in_background(const struct terminal *terminal);
void terminal_set_mouse(struct terminal *terminal, bool is_wanted);
/* Also has the next drawing repaint everything. */
void terminal_resize(void);
