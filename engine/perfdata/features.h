/* The feature sections of perf.data, to and from a recording_info. */
#pragma once

#include "engine/perfdata/info.h"

enum feature {
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OS_RELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCH = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_CPU_NAME = 8,
    FEATURE_CPU_ID = 9,
    FEATURE_COMMAND_LINE = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_CPU_TOPOLOGY = 13,
    FEATURE_NUMA_TOPOLOGY = 14,
    FEATURE_BRANCH_STACK = 15,
    FEATURE_PMU_NAMES = 16,
    FEATURE_GROUPS = 17,
    FEATURE_MEMORY_TOPOLOGY = 22,
    FEATURE_DIRECTORY = 24,
    FEATURE_LINE_SIZE = 34,
    FEATURE_LAST_KNOWN = FEATURE_LINE_SIZE,
    FEATURE_BITS = 256,
};

/* False for sections that say nothing about sharing, which need not be loaded. */
bool feature_is_read(uint64_t feature);
/* A damaged section, or an unknown one, leaves a note. */
void feature_read(struct recording_info *info, uint64_t feature, struct cursor body);
/* Appends nothing and returns false if the info has nothing for this section. */
bool feature_write(const struct recording_info *info, unsigned feature, struct buffer *out);
