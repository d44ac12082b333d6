/* Owning the terminal: curses, keys, and giving it back. */
#pragma once

#include "engine/support.h"

#include <stdio.h>

struct terminal {
    FILE *keys; /* the terminal itself when standard input carries a recording */
    struct screen *screen;
};

bool terminal_is_available(void);
bool terminal_init(struct terminal *terminal, struct error *error);
void terminal_deinit(struct terminal *terminal);
/* A key as keymap.h has it, or 0 when none is waiting. */
int terminal_read_key(void);
void terminal_resize(void);
