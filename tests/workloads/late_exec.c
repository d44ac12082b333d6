/* Starts its arguments as a child after the attach. */
#include "workload.h"

int main(int count, char **arguments)
{
    must(count > 1, "usage: late_exec PROGRAM");
    wait_for_attach();
    if (fork_attached() == 0)
        must(execv(arguments[1], arguments + 1) == 0, arguments[1]);
    return pause();
}
