/* Clean: hot counters on lines of their own. */
#include "workload.h"

static struct {
    OWN_LINE atomic_long count;
} counters[2];

static void *count(void *side)
{
    add_forever(side_of(side), &counters[side_of(side)].count);
}

int main(void)
{
    return run_pair(count, count);
}
