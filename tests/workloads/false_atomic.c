/* False sharing: atomic adds to neighbouring words. */
#include "workload.h"

static OWN_LINE struct {
    atomic_long produced, consumed;
} counters;

static void *produce(void *unused)
{
    pin(0);
    for (;;)
        atomic_fetch_add(&counters.produced, 1);
    return unused;
}

static void *consume(void *unused)
{
    pin(1);
    for (;;)
        atomic_fetch_add(&counters.consumed, 1);
    return unused;
}

int main(void)
{
    return run_pair(produce, consume);
}
