/* Uses up its user's allowance of memory for perf rings, but for a small ring on each CPU. */
#include "workload.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>

enum { RING_SIZE = 9 * PAGE };

static void *map_ring(void)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof(attr),
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .exclude_kernel = 1};
    int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    must(fd >= 0, "perf_event_open");
    void *ring = mmap(NULL, RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return ring;
}

int main(void)
{
    static void *spared[CPU_SETSIZE];
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    for (long cpu = 0; cpu < cpus; cpu++)
        spared[cpu] = map_ring();
    while (map_ring() != MAP_FAILED) {
    }
    for (long cpu = 0; cpu < cpus; cpu++)
        munmap(spared[cpu], RING_SIZE);
    announce_ready();
    return pause();
}
