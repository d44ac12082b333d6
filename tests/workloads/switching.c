/* False sharing between two threads that each sleep some 10,000 times a second. */
#include "workload.h"

static OWN_LINE atomic_long counters[2];

static void *serve(void *side)
{
    int index = side_of(side);
    pin(index);
    prctl(PR_SET_TIMERSLACK, 1);
    for (;;) {
        add_for(MILLISECOND / 16, &counters[index]);
        usleep(10);
    }
    return NULL;
}

int main(void)
{
    return run_pair(serve, serve);
}
