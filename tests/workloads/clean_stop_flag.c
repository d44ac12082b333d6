/* Clean: both threads poll a flag that is written once, and go on polling. */
#include "workload.h"

static OWN_LINE atomic_int stop;

static void *poll_flag(void *side)
{
    pin(side_of(side));
    while (atomic_load(&stop) < 2) {
    }
    return NULL;
}

int main(void)
{
    start(poll_flag, "left", NULL);
    start(poll_flag, "right", &stop);
    wait_for_attach();
    usleep(200000);
    atomic_store(&stop, 1);
    return pause();
}
