/* Clean: the threads hand a line to each other every 100 ms, with no pause between. */
#include "workload.h"

#include <semaphore.h>

static OWN_LINE atomic_long counters[2];
static OWN_LINE sem_t turns[2];

static void *take_turns(void *side)
{
    int index = side_of(side);
    pin(index);
    for (;;) {
        sem_wait(&turns[index]);
        add_for(100L * MILLISECOND, &counters[index]);
        sem_post(&turns[!index]);
    }
    return NULL;
}

int main(void)
{
    sem_init(&turns[0], 0, 1);
    sem_init(&turns[1], 0, 0);
    return run_pair(take_turns, take_turns);
}
