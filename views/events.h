/* The actions and state of the Events view. */
#pragma once

#include "engine/support.h"

/* As in views/action.h. */
#define EVENTS_ACTIONS(X)                                                       \
    X(BROWSE_EVENTS, "browse-events", "browse", "Browse this machine's events") \
    X(TYPE_SPEC, "type-spec", "spec", "Type an event and see its attr")         \
    X(TRY_EVENT, "try-event", "try", "Try to open the event")                   \
    X(USE_EVENT, "use-event", "use", "Switch the live recording to the event")  \
    X(SET_RATE, "set-rate", "rate", "Change the rate of the live recording")

/* Part of the scene; it starts zeroed and owns no memory. */
struct events_pane {
    uint64_t selected;
};
