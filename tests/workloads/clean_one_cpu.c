/* Clean: neighbouring counters, but both threads on one CPU. */
#include "workload.h"

static OWN_LINE atomic_long counters[2];

static void *count(void *side)
{
    add_forever(0, &counters[side_of(side)]);
}

int main(void)
{
    return run_pair(count, count);
}
