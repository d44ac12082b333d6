/* True sharing: both threads add to one word. */
#include "workload.h"

static OWN_LINE atomic_long total;

static void *count(void *side)
{
    add_forever(side_of(side), &total);
}

int main(void)
{
    return run_pair(count, count);
}
