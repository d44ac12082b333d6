/* The signals that ask linescope to end. */
#pragma once

#include "engine/capture.h"

/* Blocks them, and SIGWINCH, and gives a descriptor that reports them. */
int open_signal_fd(void);
/* The same, and Ctrl-Z too. */
int open_screen_signal_fd(void);
/* 0 when there is none. */
int read_signal(int signal_fd);
/* Waits for `fd`; false if a signal to end or the time (or -1) came first. */
bool wait_unless_interrupted(int fd, int signal_fd, int timeout_ms);
/* The same without a time, but a Ctrl-C that reaches the target's command too lets it clean up. */
bool wait_for_end(int fd, int signal_fd, const struct target *target);
