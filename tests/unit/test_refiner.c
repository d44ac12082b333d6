#include "tests/unit/unit.h"

#include "engine/pmu/sampling.h"
#include "engine/record/refiner.h"

#include <unistd.h>

enum { BEYOND_ANY_TID = 1 << 23, VANISHED_THREADS = 40000 };

static void add_thread(struct refiner *refiner, uint32_t tid)
{
    uint32_t pid = (uint32_t)getpid();
    refiner_add(
        refiner,
        &(struct record){.type = PERF_RECORD_FORK, .pid = pid, .tid = tid, .parent = {pid, pid}});
}

static size_t saved_exits(const struct buffer *out)
{
    size_t exits = 0;
    for (size_t at = 0; at < out->count; at += raw_record_at(out->items + at, false).size)
        exits += raw_record_at(out->items + at, false).type == PERF_RECORD_EXIT;
    return exits;
}

TEST(threads_whose_exit_went_unseen_are_swept)
{
    struct capture_options options = {.without_breakpoints = true};
    struct lineup lineup = {.timer = timer_request(&options), .uses_timer = true};
    struct recording_info info;
    struct refiner refiner;
    info_init(&info);
    refiner_init(&refiner, &info, &options, &lineup, false, 0);

    add_thread(&refiner, (uint32_t)gettid());
    for (uint32_t index = 0; index < VANISHED_THREADS; index++)
        add_thread(&refiner, BEYOND_ANY_TID + index);

    const struct thread *own = map_find(&refiner.machine.threads, &(uint64_t){(uint64_t)gettid()});
    assert_true(own && !own->exited);
    assert_in_range(refiner.machine.threads.count, 1, VANISHED_THREADS / 4);
    /* A replay has to forget them too. */
    assert_in_range(saved_exits(&refiner.out), VANISHED_THREADS * 3 / 4, VANISHED_THREADS);
    refiner_deinit(&refiner);
    info_deinit(&info);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_whose_exit_went_unseen_are_swept)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
