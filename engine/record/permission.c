#include "engine/record/permission.h"

#include "engine/base/system.h"
#include "engine/record/procfs.h"

#include <errno.h>
#include <unistd.h>

static bool try_clock(int tid, int cpu)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof(attr),
                                   .config = PERF_COUNT_SW_CPU_CLOCK,
                                   .disabled = 1,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1};
    int fd = event_open(&attr, tid, cpu);
    bool opened = fd >= 0;
    close_if_open(&fd);
    return opened;
}

bool may_sample_at_all(struct error *error)
{
    if (try_clock(0, -1))
        return true;
    int cause = errno;
    long level = paranoid_level();
    if (cause == EACCES && level > 2)
        return fail(error,
                    "Sampling is refused: kernel.perf_event_paranoid is %ld. Allow it with `sudo "
                    "sysctl kernel.perf_event_paranoid=2`, or run linescope with sudo",
                    level);
    if (cause != EMFILE && procfs_status_number((uint32_t)getpid(), "Seccomp:") > 0)
        return fail(error,
                    "Sampling is refused: a seccomp filter blocks perf_event_open, as Docker's "
                    "does. Start the container with `docker run --cap-add PERFMON`, or with "
                    "SYS_ADMIN on a Debian or Ubuntu host; outside a container, leave the sandbox");
    if (cause == EACCES || cause == EPERM)
        return fail(error, "Sampling is refused by a security module such as SELinux. Run "
                           "linescope with sudo, or allow it perf_event in the policy");
    return fail(error,
                "Sampling is refused: perf_event_open failed (%s). It needs a kernel with "
                "CONFIG_PERF_EVENTS",
                strerror(cause));
}

bool may_sample_cpu(uint32_t cpu, struct error *error)
{
    return try_clock(-1, (int)cpu) ||
           fail(error,
                "Sampling all processes is refused: kernel.perf_event_paranoid is %ld. Run "
                "linescope with sudo, allow it with `sudo sysctl kernel.perf_event_paranoid=0`, or "
                "attach to your own process with -p",
                paranoid_level());
}

void explain_process_refusal(uint32_t pid, struct error *error)
{
    int cause = errno;
    long owner = procfs_status_number(pid, "Uid");
    if (cause == EMFILE)
        error_set(error, "Sampling is refused: there are no file descriptors left. Raise the hard "
                         "limit of `ulimit -n`");
    else if (cause != EACCES && cause != EPERM)
        error_set(error, "Sampling of process %u is refused: %s", pid, strerror(cause));
    else if (owner != (long)getuid())
        error_set(error,
                  "Sampling is refused: process %u belongs to another user (uid %ld). Run `sudo "
                  "linescope -p %u`",
                  pid, owner, pid);
    else
        error_set(error,
                  "Sampling is refused: process %u has raised its privileges or is not dumpable. "
                  "Run `sudo linescope -p %u`",
                  pid, pid);
}
