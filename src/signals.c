#include "src/signals.h"

#include "src/commands.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { CLEAN_UP_MS = 2000 };

static int open_for(bool with_stop)
{
    sigset_t signals;
    sigemptyset(&signals);
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGWINCH, SIGTSTP};
    slice_each (number, numbers, COUNT_OF(numbers) - !with_stop)
        sigaddset(&signals, *number);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

int open_signal_fd(void)
{
    return open_for(false);
}

int open_screen_signal_fd(void)
{
    return open_for(true);
}

static struct signalfd_siginfo take_signal(int signal_fd)
{
    struct signalfd_siginfo info;
    return read(signal_fd, &info, sizeof(info)) == sizeof(info) ? info
                                                                : (struct signalfd_siginfo){0};
}

int read_signal(int signal_fd)
{
    return (int)take_signal(signal_fd).ssi_signo;
}

static bool wait_or_take_signal(int fd, int signal_fd, int timeout_ms,
                                struct signalfd_siginfo *info)
{
    for (;;) {
        struct pollfd watched[] = {{.fd = fd, .events = POLLIN},
                                   {.fd = signal_fd, .events = POLLIN}};
        bool timed_out = poll(watched, COUNT_OF(watched), timeout_ms) == 0;
        *info = take_signal(signal_fd);
        if (timed_out || (info->ssi_signo && info->ssi_signo != SIGWINCH))
            return false;
        if (watched[0].revents)
            return true;
    }
}

bool wait_unless_interrupted(int fd, int signal_fd, int timeout_ms)
{
    return wait_or_take_signal(fd, signal_fd, timeout_ms, &(struct signalfd_siginfo){0});
}

bool wait_for_end(int fd, int signal_fd, const struct target *target)
{
    struct signalfd_siginfo first, second;
    if (wait_or_take_signal(fd, signal_fd, -1, &first))
        return true;
    if (first.ssi_signo != SIGINT || !target || !target->command)
        return false;
    if (wait_or_take_signal(fd, signal_fd, CLEAN_UP_MS, &second))
        return true;
    /* Only a signal from the terminal is sure to have reached the command. */
    if (second.ssi_signo || first.ssi_code != SI_KERNEL)
        return false;
    tell("waiting for %s to end; Ctrl-C again terminates it.", target->command[0]);
    return wait_unless_interrupted(fd, signal_fd, -1);
}
