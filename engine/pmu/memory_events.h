/* The events that sample loads and stores, or branches, on each kind of machine. */
#pragma once

#include "engine/pmu/pmu.h"

enum memory_kind { MEMORY_LOADS, MEMORY_STORES, MEMORY_KINDS };
extern const char *const memory_event_names[MEMORY_KINDS];

/* A spec to free; or NULL, with what the machine lacks. `load_latency` is as for spec_parse. */
char *memory_spec(struct catalog *catalog, enum memory_kind kind, long load_latency,
                  struct error *lack);
/* The event that carries branch records unless the user names one. */
const char *branch_spec(struct catalog *catalog);
