/* False sharing between processes, which map one file at different addresses: one before the
 * attach, one after. */
#include "workload.h"

static atomic_long *map_counters(int fd)
{
    void *memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, PAGE);
    must(memory != MAP_FAILED, "mmap");
    return memory;
}

int main(void)
{
    int fd = memfd_create("counters", 0);
    must(fd >= 0 && ftruncate(fd, 2L * PAGE) == 0, "memfd");
    atomic_long *early = map_counters(fd);
    wait_for_attach();
    if (fork_attached() == 0)
        add_forever(1, map_counters(fd) + 1);
    add_forever(0, early);
}
