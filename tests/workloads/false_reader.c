/* False sharing: a reader beside a frequent writer. */
#include "workload.h"

static OWN_LINE struct {
    volatile long written, setting;
} state;

static void *write_often(void *unused)
{
    pin(0);
    for (long value = 0;; value++)
        state.written = value;
    return unused;
}

static void *read_setting(void *unused)
{
    pin(1);
    while (state.setting == 0) {
    }
    return unused;
}

int main(void)
{
    return run_pair(write_often, read_setting);
}
