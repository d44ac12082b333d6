/* Sleeps with 6,000 mappings. */
#include "workload.h"

int main(void)
{
    for (int count = 0; count < 6000; count++)
        must(mmap(NULL, PAGE, count % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                  0) != MAP_FAILED,
             "mmap");
    announce_ready();
    return pause();
}
