/* True sharing of two fields, between pairs of threads that live for half a millisecond. */
#include "workload.h"

static OWN_LINE struct {
    atomic_long requests, bytes;
} stats;

static void *serve(void *side)
{
    pin(side_of(side));
    for (long end = now() + MILLISECOND / 2; now() < end;) {
        for (int round = 0; round < 100; round++) {
            atomic_fetch_add(&stats.requests, 1);
            atomic_fetch_add(&stats.bytes, 1);
        }
    }
    return NULL;
}

int main(void)
{
    announce_ready();
    for (;;) {
        pthread_t left = start(serve, "left", NULL), right = start(serve, "right", "");
        pthread_join(left, NULL);
        pthread_join(right, NULL);
    }
}
