/* False sharing at one address in three memories in turn: private, a file mapped over it, and
 * private again after an exec. */
#include "workload.h"

enum { PHASE = 400 * MILLISECOND };

static void *add_left(void *counters)
{
    pin(0);
    add_for(PHASE, counters);
    return NULL;
}

static void *add_right(void *counters)
{
    pin(1);
    add_for(PHASE, (atomic_long *)counters + 1);
    return NULL;
}

static void fight_over(int flags, int fd)
{
    void *address = (void *)0x10000000; // NOLINT(performance-no-int-to-ptr)
    must(mmap(address, PAGE, PROT_READ | PROT_WRITE, MAP_FIXED | flags, fd, 0) == address, "mmap");
    pthread_t left = start(add_left, "left", address), right = start(add_right, "right", address);
    pthread_join(left, NULL);
    pthread_join(right, NULL);
}

int main(int count, char **arguments)
{
    if (count > 1) {
        fight_over(MAP_PRIVATE | MAP_ANONYMOUS, -1);
        return 0;
    }
    int fd = memfd_create("second", 0);
    must(fd >= 0 && ftruncate(fd, PAGE) == 0, "memfd");
    wait_for_attach();
    fight_over(MAP_PRIVATE | MAP_ANONYMOUS, -1);
    fight_over(MAP_SHARED, fd);
    return execl("/proc/self/exe", arguments[0], "again", NULL);
}
