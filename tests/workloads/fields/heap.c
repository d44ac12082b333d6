/* Sharing in data that only pointers reach. The argument chooses the case. */
#include "pair.h"

struct ring {
    long mask;
    long head;
    FIX long tail; /* fix: heap stack chase borrowed */
};

static void both_ends(void *data, long side)
{
    struct ring *ring = data;
    side ? BUMP(ring->tail) : BUMP(ring->head);
}

struct port {
    long number;
    struct ring *ring;
};

struct router {
    long id;
    struct port *port;
};

static void chase(void *data, long side)
{
    struct router *router = data;
    side ? BUMP(router->port->ring->tail) : BUMP(router->port->ring->head);
}

static void untyped(void *data, long side)
{
    BUMP(*(long *)((char *)data + (side ? __builtin_offsetof(struct ring, tail) : sizeof(long))));
}

static void borrowed(void *data, long side)
{
    (side ? untyped : both_ends)(data, side);
}

struct worker { /* fix: elements */
    FIX long id;
    long done;
    long failed;
};

static void elements(void *data, long side)
{
    struct worker *workers = data;
    BUMP(workers[side].done);
}

struct table {
    long size;
    struct bucket { /* fix: inner_array */
        FIX long hits;
    } buckets[4];
};

static void inner_array(void *data, long side)
{
    struct table *table = data;
    BUMP(table->buckets[side].hits);
}

struct header {
    long length;
};

/* What follows a header is not another header. */
static void payload(void *data, long side)
{
    struct header *header = data;
    side ? BUMP(*(long *)(header + 2)) : BUMP(*(long *)(header + 1));
}

int main(int count, char **arguments)
{
    const char *chosen = arguments[count - 1];
    alignas(LINE) struct ring on_stack = {0};
    void *page = fresh_page();
    struct port port = {1, page};
    alignas(LINE) struct router router = {1, &port};
    run_pair_if(chosen, "heap", both_ends, page);
    run_pair_if(chosen, "stack", both_ends, &on_stack);
    run_pair_if(chosen, "chase", chase, &router);
    run_pair_if(chosen, "untyped", untyped, page);
    run_pair_if(chosen, "borrowed", borrowed, page);
    run_pair_if(chosen, "elements", elements, page);
    run_pair_if(chosen, "inner_array", inner_array, page);
    run_pair_if(chosen, "payload", payload, page);
    free(page);
    return 1;
}
