/* False sharing between threads that start after the attach, beside N idle ones. */
#include "workload.h"

static OWN_LINE atomic_long counters[2];

static void *count(void *side)
{
    add_forever(side_of(side), &counters[side_of(side)]);
}

int main(int argument_count, char **arguments)
{
    for (long idle = argument_count > 1 ? strtol(arguments[1], NULL, 10) : 0; idle > 0; idle--)
        start(doze, "idle", NULL);
    wait_for_attach();
    return run_pair(count, count);
}
