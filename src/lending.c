/* Lending the terminal: to the shell after Ctrl-Z, and to an editor. */
#include "src/commands.h"
#include "src/editor.h"
#include "src/workbench.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FOREGROUND_POLL_MICROSECONDS = 100000 };

static sigset_t set_of(const int *numbers, size_t count)
{
    sigset_t signals;
    sigemptyset(&signals);
    slice_each (number, numbers, count)
        sigaddset(&signals, *number);
    return signals;
}

static void announce_command(const struct workbench *workbench)
{
    const struct snapshot *newest = workbench_newest(workbench);
    if (newest && newest->capture.command_pid)
        tell("%s runs on, unsampled, until `fg` or `bg`.", newest->title);
}

/* Returns once the process is continued. */
static void stop_process(struct workbench *workbench)
{
    sigset_t stop = set_of(&(int){SIGTSTP}, 1), previous;
    if (workbench->session)
        session_pause(workbench->session);
    announce_command(workbench);
    raise(SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, &previous);
    sigprocmask(SIG_SETMASK, &previous, NULL);
    if (workbench->session)
        session_resume(workbench->session);
}

static bool is_told_to_end(void)
{
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
           sigismember(&pending, SIGHUP);
}

/* After `bg` or `kill`, touching the terminal would stop us with the watchpoints armed. */
static void take_back(struct workbench *workbench)
{
    while (terminal_is_in_background(&workbench->terminal) && !is_told_to_end())
        usleep(FOREGROUND_POLL_MICROSECONDS); /* no signal need come with `fg` */
    workbench->quits |= is_told_to_end();
    if (!workbench->quits)
        terminal_take_back(&workbench->terminal);
}

void workbench_suspend(struct workbench *workbench)
{
    terminal_lend(&workbench->terminal);
    stop_process(workbench);
    take_back(workbench);
    if (workbench->snapshot && workbench->snapshot->phase == PHASE_LIVE)
        error_set(&workbench->message, "Nothing was sampled while linescope was stopped.");
}

/* Gives its status. The shell sees a job stop only if we stop when the editor does. */
static int wait_for_editor(struct workbench *workbench, pid_t pid)
{
    int status = 0;
    while (waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status)) {
        stop_process(workbench);
        kill(pid, SIGCONT);
    }
    return status;
}

static void run_editor(struct workbench *workbench, const struct editor *editor)
{
    /* What the keyboard sends meanwhile is meant for the editor. */
    static const int from_keyboard[] = {SIGINT, SIGQUIT, SIGTSTP};
    sigset_t keyboard = set_of(from_keyboard, COUNT_OF(from_keyboard)), previous;
    sigprocmask(SIG_BLOCK, &keyboard, &previous);
    terminal_lend(&workbench->terminal);
    pid_t pid;
    int status = editor_start(editor, fileno(workbench->terminal.keys), &pid, &workbench->message)
                     ? wait_for_editor(workbench, pid)
                     : 0;
    if (WIFSIGNALED(status))
        error_set(&workbench->message, "%s ended: %s.", editor->name,
                  strsignal(WTERMSIG(status)));
    else if (status)
        error_set(&workbench->message, "%s exited with %d.", editor->name, WEXITSTATUS(status));
    while (sigtimedwait(&keyboard, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &previous, NULL);
    take_back(workbench);
}

void workbench_edit(struct workbench *workbench, const char *path, int line)
{
    struct editor editor;
    if (editor_init(&editor, path, line, &workbench->message))
        run_editor(workbench, &editor);
    editor_deinit(&editor);
}
