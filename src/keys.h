/* From the terminal's bytes to keys and mouse events. */
#pragma once

#include "views/keymap.h"

enum mouse_kind { MOUSE_PRESS, MOUSE_DRAG, MOUSE_RELEASE, MOUSE_WHEEL_UP, MOUSE_WHEEL_DOWN };

struct input {
    enum { INPUT_NONE, INPUT_IGNORED, INPUT_KEY, INPUT_MOUSE } kind;
    int key; /* as keymap.h has it */
    enum mouse_kind mouse;
    int row, column;
};

/* Once curses runs. */
void keys_prepare(void);
/* INPUT_NONE when nothing is waiting. */
struct input read_input(void);
