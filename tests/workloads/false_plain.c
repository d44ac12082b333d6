/* False sharing: plain increments of neighbouring words on the heap. */
#include "workload.h"

static volatile int *slots;

static void *count(void *side)
{
    volatile int *own = &slots[side_of(side)];
    pin(side_of(side));
    for (;;)
        (*own)++;
    return NULL;
}

int main(void)
{
    slots = aligned_alloc(128, 128);
    must(slots != NULL, "aligned_alloc");
    return run_pair(count, count);
}
