/* Does nothing. */
#include "workload.h"

int main(void)
{
    announce_ready();
    return pause();
}
