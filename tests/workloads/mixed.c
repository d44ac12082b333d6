/* Both kinds on one line: a common total beside a counter for each thread. */
#include "workload.h"

static OWN_LINE struct {
    atomic_long total, own[2];
} tally;

static void *count(void *side)
{
    int index = side_of(side);
    pin(index);
    for (;;) {
        atomic_fetch_add(&tally.total, 1);
        atomic_fetch_add(&tally.own[index], 1);
    }
    return NULL;
}

int main(void)
{
    return run_pair(count, count);
}
