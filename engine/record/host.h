/* This machine, as a recording describes it. */
#pragma once

#include "engine/perfdata/info.h"

void host_online_cpus(struct id_list *cpus);
void host_describe(struct recording_info *info);
/* "/sys", or what SYSFS_PATH names. */
const char *sysfs_root(void);
