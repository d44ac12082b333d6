/*
 * progress compute|switch|contend|read FILE: a target that counts its progress in FILE, for the
 * benchmark. Work is time spent running without interruption. Counting instructions instead would
 * measure the neighbours of a shared host, whose effect is ten times the one that we look for.
 */
#include "tests/workloads/workload.h"

#include <fcntl.h>
#include <string.h>

enum { LONGEST_STEP = 500, LONGEST_STEP_OF_WORK = 2000, WORK_UNIT = 45000 };

static struct counter {
    OWN_LINE atomic_long units;
} * counters;
static int pipes[2][2];

static OWN_LINE atomic_long words[8];
static int zeroes;
static void (*step_of_work)(void);

static void add_to_words(void)
{
    for (int word = 0; word < 4; word++)
        words[word]++;
}

static void read_into_words(void)
{
    static long steps;
    atomic_store_explicit(&words[0], -1, memory_order_relaxed);
    must(read(zeroes, words, sizeof(words) / 2) == sizeof(words) / 2 && !words[0] &&
             ++words[4] == ++steps,
         "a wrong result");
}

/* Makes the line worth watching, and counts no progress itself. */
static void *poll_last_word(void *unused)
{
    pin(1);
    while (!words[7]) {
    }
    return unused;
}

static void work_one_unit(int side)
{
    for (long last = now(), worked = 0; worked < WORK_UNIT;) {
        if (step_of_work)
            step_of_work();
        long step = now() - last;
        worked += step < (step_of_work ? LONGEST_STEP_OF_WORK : LONGEST_STEP) ? step : 0;
        last += step;
    }
    counters[side].units++;
}

static void *compute(void *side)
{
    pin(side_of(side));
    for (;;)
        work_one_unit(side_of(side));
    return NULL;
}

/* A request loop: each unit of work ends in a switch to the other thread. */
static void *answer(void *side)
{
    int own = side_of(side);
    char request;
    pin(0);
    while (read(pipes[own][0], &request, 1) == 1) {
        work_one_unit(own);
        must(write(pipes[!own][1], &request, 1) == 1, "write");
    }
    return NULL;
}

int main(int count, char **arguments)
{
    must(count == 3, "usage: progress compute|switch|contend|read FILE");
    int fd = open(arguments[2], O_RDWR | O_CREAT, 0644);
    must(fd >= 0 && ftruncate(fd, PAGE) == 0, arguments[2]);
    counters = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    must(counters != MAP_FAILED && pipe(pipes[0]) == 0 && pipe(pipes[1]) == 0 &&
             write(pipes[0][1], "", 1) == 1,
         "set-up");
    zeroes = open("/dev/zero", O_RDONLY);
    if (strcmp(arguments[1], "switch") == 0)
        return run_pair(answer, answer);
    if (strcmp(arguments[1], "compute") == 0)
        return run_pair(compute, compute);
    step_of_work = strcmp(arguments[1], "read") == 0 ? read_into_words : add_to_words;
    return run_pair(compute, poll_last_word);
}
