/* Clean: a parent and its child write their own copies of .data, .bss and the heap. */
#include "workload.h"

static OWN_LINE atomic_long in_data[2] = {1, 1}, in_bss[2];

int main(void)
{
    atomic_long *on_heap = calloc(2, sizeof(*on_heap));
    must(on_heap != NULL, "calloc");
    wait_for_attach();
    int side = fork_attached() == 0;
    pin(side);
    for (;;) {
        atomic_fetch_add(&in_data[side], 1);
        atomic_fetch_add(&in_bss[side], 1);
        atomic_fetch_add(&on_heap[side], 1);
    }
}
