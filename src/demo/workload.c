/* Two threads with false sharing, true sharing, and a hot line each that is not shared at all. */
#include "src/demo/workload.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/prctl.h>

#define SEPARATE __attribute__((noinline))
enum { LINE_PAIR = 128, PACKETS_PER_ID = 2, CHECKSUM_ROUNDS = 4 };

/* False sharing: each thread has a counter of its own, but the two lie on one line. */
static alignas(LINE_PAIR) struct packet_stats {
    atomic_long received;
    atomic_long sent;
} stats;

/* True sharing: both threads want the very same bytes. */
static alignas(LINE_PAIR) atomic_long next_id;

/* Clean: just as hot, but padded. */
static struct {
    alignas(LINE_PAIR) atomic_long sum;
} checksums[2];

static SEPARATE void count_received(void)
{
    atomic_fetch_add(&stats.received, 1);
}

static SEPARATE void count_sent(void)
{
    atomic_fetch_add(&stats.sent, 1);
}

static SEPARATE void take_id(void)
{
    atomic_fetch_add(&next_id, 1);
}

static SEPARATE void add_to_checksum(int side)
{
    atomic_fetch_add(&checksums[side].sum, 1);
}

/* The first or the second CPU allowed, lest the scheduler put both threads on one. */
static void take_own_cpu(int side)
{
    cpu_set_t allowed, own;
    CPU_ZERO(&own);
    sched_getaffinity(0, sizeof(allowed), &allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && side-- == 0)
            CPU_SET(cpu, &own);
    sched_setaffinity(0, sizeof(own), &own);
}

static void *route_packets(void *is_sender)
{
    int side = is_sender != NULL;
    pthread_setname_np(pthread_self(), side ? "sender" : "receiver");
    take_own_cpu(side);
    for (;;) {
        for (int packet = 0; packet < PACKETS_PER_ID; packet++) {
            (side ? count_sent : count_received)();
            for (int round = 0; round < CHECKSUM_ROUNDS; round++)
                add_to_checksum(side);
        }
        take_id();
    }
    return NULL;
}

void run_demo_workload(void)
{
    pthread_t sender;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (pthread_create(&sender, NULL, route_packets, &stats) == 0)
        route_packets(NULL);
}
