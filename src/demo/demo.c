#include "src/commands.h"
#include "src/demo/workload.h"
#include "src/embedded.h"

#include <sched.h>

#define REPORT_DURATION (2 * SECOND)

static bool can_run_live(struct error *why_not)
{
    cpu_set_t cpus;
    if (!may_sample_at_all(why_not))
        return false;
    if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0 && CPU_COUNT(&cpus) < 2)
        return fail(why_not,
                    "Threads need two CPUs to fight over a line, and only one is available");
    return true;
}

static int run_replay(struct options *options, const struct error *cause)
{
    char *note =
        format_text("This is a replay of a recording, not a live run. %s.", cause->message);
    options->session.title = shows_workbench(options) ? "demo" : "demo (replay)";
    options->session.note = note;
    options->session.bytes = demo_recording;
    options->session.byte_count = (uintptr_t)demo_recording_end - (uintptr_t)demo_recording;
    options->session.naming.known_names = demo_names;
    if (shows_workbench(options))
        tell("%s", note); /* it stays on the terminal afterwards */
    int status = run_viewer(options);
    free(note);
    return status;
}

int run_demo(struct options *options)
{
    struct error cause;
    if (options->runs_workload) {
        run_demo_workload();
        tell("cannot start the workload's second thread");
        return EXIT_FAILED;
    }
    if (!can_run_live(&cause))
        return run_replay(options, &cause);

    static char *const command[] = {"/proc/self/exe", "demo", "--workload", NULL};
    struct capture_options *capture = &options->session.capture;
    options->session.title = "demo";
    capture->target.command = command;
    capture->target.is_own_workload = true;
    if (!capture->duration && !shows_workbench(options))
        capture->duration = REPORT_DURATION;
    return run_viewer(options);
}
