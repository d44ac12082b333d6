/* The actions and state of the Chains view. */
#pragma once

#include "engine/support.h"

/* As in views/action.h. */
#define CHAINS_ACTIONS(X)                                                                    \
    X(BASELINE, "baseline", "baseline", "Take a baseline, and compare what follows with it") \
    X(FOLD, "fold", "fold", "Fold or unfold the selected chain")                             \
    X(FOLD_ALL, "fold-all", "fold all", "Fold all chains")                                   \
    X(UNFOLD_ALL, "unfold-all", "unfold all", "Unfold all chains")

/* Part of the scene; it starts zeroed and owns no memory. */
struct chains_pane {
    uint64_t selected;
};
