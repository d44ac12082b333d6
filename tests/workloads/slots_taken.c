/* False sharing in threads whose debug registers are all in use, as under a debugger. */
#include "workload.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

static OWN_LINE atomic_long counters[2];
static OWN_LINE long watched[4];

static void *add(void *side)
{
    add_forever(side_of(side), &counters[side_of(side)]);
}

int main(void)
{
    for (int slot = 0; slot < 4; slot++) {
        struct perf_event_attr attr = {.type = PERF_TYPE_BREAKPOINT,
                                       .size = sizeof(attr),
                                       .bp_type = HW_BREAKPOINT_W,
                                       .bp_addr = (unsigned long)&watched[slot],
                                       .bp_len = sizeof(long),
                                       .inherit = 1,
                                       .exclude_kernel = 1};
        must(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) >= 0, "perf_event_open");
    }
    return run_pair(add, add);
}
