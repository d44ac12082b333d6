/* The vendors' names for events that no table has, through libpfm4. */
#pragma once

#include "engine/pmu/pmu.h"

/* Sets the type and the configs. `cause` stays empty if libpfm4 does not know the name at all. */
bool pfm_encode(const char *name, struct perf_event_attr *attr, struct error *cause);
/* Calls `add` with each name, such as "RETIRED_BRANCHES" or "L2_RQSTS:MISS". */
void pfm_list(void (*add)(void *context, const char *name, const char *description), void *context);
