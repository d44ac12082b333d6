/* Switches often, so that it is sampled in bursts, and later shares a new mapping with a child. */
#include "workload.h"

static _Noreturn void serve(int side, atomic_long *counters)
{
    pin(side);
    for (;;) {
        add_for(MILLISECOND / 16, &counters[side]);
        usleep(10);
    }
}

int main(void)
{
    prctl(PR_SET_TIMERSLACK, 1);
    wait_for_attach();
    for (long end = now() + 300L * MILLISECOND; now() < end;)
        usleep(10);
    atomic_long *counters =
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    must(counters != MAP_FAILED, "mmap");
    serve(fork_attached() == 0, counters);
}
