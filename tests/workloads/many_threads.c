/* False sharing between the last two of 500 threads. */
#include "workload.h"

enum { THREADS = 500 };

static OWN_LINE atomic_long counters[2];

static void *count(void *side)
{
    add_forever(side_of(side), &counters[side_of(side)]);
}

int main(void)
{
    for (int thread = 3; thread < THREADS; thread++)
        start(doze, "idle", NULL);
    return run_pair(count, count);
}
