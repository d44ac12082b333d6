#pragma once

/* Runs until it is killed or its parent ends. Returns only if it cannot start. */
void run_demo_workload(void);
