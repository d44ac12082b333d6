/* Opening events, and finding out why the kernel will not. */
#pragma once

#include "engine/capture.h"

#include <linux/perf_event.h>

/* perf_event_open. A `tid` of -1 means every process, and a `cpu` of -1 every CPU. */
int event_open(struct perf_event_attr *attr, int tid, int cpu);

/* Like may_sample_at_all. */
bool may_sample_cpu(uint32_t cpu, struct error *error);
/* For an open on that process that has just failed. */
void explain_process_refusal(uint32_t pid, struct error *error);
