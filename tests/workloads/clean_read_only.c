/* Clean: both threads read one line all the time, and nobody writes it. */
#include "workload.h"

static OWN_LINE volatile long table[8];

static void *look_up(void *side)
{
    pin(side_of(side));
    for (unsigned index = 0; table[index % 8] == 0;)
        index++;
    return NULL;
}

int main(void)
{
    return run_pair(look_up, look_up);
}
