/* For the commands that print one result. */
#include "src/commands/commands.h"

#ifndef CHECKS_FOR_LEAKS
#define CHECKS_FOR_LEAKS false
#endif

/* The first signal ends the recording or the load and leaves a report; NULL after a second. */
static struct snapshot *wait_for_results(struct session *session, int signal_fd,
                                         const struct target *target)
{
    const struct waiting waiting = {session_fd(session), signal_fd, session_capture(session)};
    for (int signals = 0; signals < 2;) {
        if (!(signals ? wait_unless_interrupted(&waiting, -1) : wait_for_end(&waiting, target))) {
            session_stop(session);
            signals++;
        }
        struct snapshot *snapshot = session_take_snapshot(session);
        if (snapshot && snapshot->is_final)
            return snapshot;
        snapshot_destroy(snapshot);
    }
    return NULL;
}

int run_to_the_end(struct options *options,
                   int (*print)(const struct snapshot *snapshot, const struct options *options))
{
    struct capture_options *capture = &options->session.capture;
    capture->target.output = OUTPUT_TO_STDERR;
    options->session.final_only = true;

    struct error error;
    int signal_fd = open_signal_fd(), status = EXIT_FAILED;
    struct session *session = session_create(&options->session, &options->query, &error);
    if (!session)
        tell("%s", error.message);
    else if (target_is_given(&capture->target) && !capture->target.command && !capture->duration)
        tell("sampling until the target exits; Ctrl-C stops and prints the report.");

    struct snapshot *snapshot =
        session ? wait_for_results(session, signal_fd, &capture->target) : NULL;
    close_signal_fd(signal_fd);
    if (snapshot)
        status = print(snapshot, options);
    /* Freeing a large file's results piece by piece takes a 20th of the time, and exit is next. */
    if (snapshot && !snapshot->is_live && !CHECKS_FOR_LEAKS)
        return status;
    snapshot_destroy(snapshot);
    session_destroy(session);
    return status;
}
