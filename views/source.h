/* The actions and state of the source and layout views. */
#pragma once

#include "engine/support.h"

/* As in views/action.h. */
#define SOURCE_ACTIONS(X)                                                          \
    X(SOURCE, "source", "source", "Source and disassembly at the selected access") \
    X(DISASSEMBLY, "disassembly", "disassembly", "Show or hide the disassembly")   \
    X(EDIT, "edit", "edit", "Open the source line in $EDITOR")                     \
    X(LAYOUT, "layout", "layout", "The layout of the struct on the line")

/* Part of the scene; it starts zeroed and owns no memory. */
struct source_pane {
    uint64_t selected;
};
