/* What the workloads share. Each prints "ready" once it may be attached to, and runs until killed.
 */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

/* Two lines, since some CPUs fetch them in pairs. */
#define OWN_LINE alignas(128)
enum { PAGE = 4096, MILLISECOND = 1000000, LIFETIME_SECONDS = 600 };

static inline void must(int succeeded, const char *what)
{
    if (!succeeded) {
        perror(what);
        exit(1);
    }
}

static inline long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

/* To the first or the second CPU allowed, lest the scheduler decide. Call it once per thread. */
static inline void pin(int which)
{
    cpu_set_t allowed, own;
    CPU_ZERO(&own);
    must(sched_getaffinity(0, sizeof(allowed), &allowed) == 0, "sched_getaffinity");
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && which-- == 0)
            CPU_SET(cpu, &own);
    must(sched_setaffinity(0, sizeof(own), &own) == 0, "sched_setaffinity");
}

static inline void announce_ready(void)
{
    alarm(LIFETIME_SECONDS);
    puts("ready");
    fflush(stdout);
}

/* The test sends a byte once linescope is attached; an input at its end does not hold us up. */
static inline void wait_for_attach(void)
{
    announce_ready();
    getchar();
}

static inline pthread_t start(void *(*run)(void *), const char *name, void *argument)
{
    pthread_t thread;
    must(pthread_create(&thread, NULL, run, argument) == 0, "pthread_create");
    pthread_setname_np(thread, name);
    return thread;
}

/* Runs the two functions on a thread each, for good. side_of() tells a thread which it is. */
static inline int run_pair(void *(*left)(void *), void *(*right)(void *))
{
    start(left, "left", NULL);
    pthread_t last = start(right, "right", "");
    announce_ready();
    return pthread_join(last, NULL);
}

static inline void *doze(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static inline int side_of(const void *argument)
{
    return argument != NULL;
}

static inline pid_t fork_attached(void)
{
    pid_t child = fork();
    must(child >= 0, "fork");
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return child;
}

static inline _Noreturn void add_forever(int cpu, atomic_long *counter)
{
    pin(cpu);
    for (;;)
        atomic_fetch_add(counter, 1);
}

static inline void add_for(long duration, atomic_long *counter)
{
    for (long end = now() + duration; now() < end;)
        for (int round = 0; round < 1000; round++)
            atomic_fetch_add(counter, 1);
}
