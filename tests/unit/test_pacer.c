#include "tests/unit/unit.h"

#include "engine/record/pacer.h"
#include "engine/record/plan.h"

#define STEP (5 * MILLISECOND)
#define MINUTE (60 * SECOND)

/* Events that do `toll` in each step of sampling, for a minute. Gives the part that was sampled. */
static double run(struct pacer *pacer, struct toll toll, uint64_t system_time, double busy_cpus)
{
    uint64_t sampled = 0, end = pacer->charged_at + MINUTE;
    for (uint64_t now = pacer->charged_at + STEP; now <= end; now += STEP) {
        sampled += pacer->sampling ? STEP : 0;
        pacer_charge(pacer, pacer->sampling ? toll : (struct toll){0}, busy_cpus, now);
        if (now % (200 * MILLISECOND) == 0)
            pacer_charge_system_time(pacer, system_time, now);
        if (now >= pacer_next_change(pacer))
            pacer_change(pacer, now);
    }
    return (double)sampled / (double)MINUTE;
}

TEST(a_hot_breakpoint_keeps_within_budget_until_it_cools)
{
    struct pacer pacer;
    pacer_init(&pacer, 0, 0);
    assert_float_equal(run(&pacer, (struct toll){.breakpoint_hits = 250}, 0, 64), 0.02, 0.001);
    assert_float_equal(pacer_duty(&pacer), 0.02, 0.001);
    assert_float_equal(pacer_cost(&pacer, MINUTE), 0.02, 0.001);
    assert_true(run(&pacer, (struct toll){.breakpoint_hits = 1}, 0, 1) > 0.98);
    assert_true(pacer_duty(&pacer) == 1);
}

TEST(a_fixed_period_keeps_within_budget_and_cap)
{
    struct pacer pacer;
    pacer_init(&pacer, 0, 0);
    assert_true(run(&pacer, (struct toll){.samples = 200}, 0, 64) == 1);
    pacer_init(&pacer, 0, 0);
    assert_float_equal(run(&pacer, (struct toll){.samples = 200}, 0, 2), 0.037, 0.002);
    pacer_init(&pacer, 0, 0);
    assert_float_equal(run(&pacer, (struct toll){.samples = 1250}, 0, 1000), 0.2, 0.01);
    assert_false(pacer_detaches(&pacer));
}

TEST(system_time_stands_for_hits_that_nothing_counts)
{
    struct pacer pacer;
    pacer_init(&pacer, 0, 0);
    assert_true(run(&pacer, (struct toll){0}, MILLISECOND, 1) == 1);
    pacer_init(&pacer, 0, 0);
    assert_in_range(run(&pacer, (struct toll){0}, SECOND, 1) * 1000, 15, 25);
}

TEST(a_computing_target_is_sampled_throughout)
{
    struct pacer pacer;
    pacer_init(&pacer, DEFAULT_RATE, SECOND);
    pacer_set_target(&pacer, 100, 2);
    assert_true(pacer_duty(&pacer) == 1);
    assert_true(pacer_next_change(&pacer) == UINT64_MAX);
}

TEST(bursts_keep_a_switching_target_within_budget)
{
    struct pacer pacer;
    uint64_t now = 0, sampled = 0;
    pacer_init(&pacer, DEFAULT_RATE, now);
    pacer_set_target(&pacer, 20000, 2);
    for (int change = 0; change < 200; change++) {
        uint64_t next = pacer_next_change(&pacer);
        sampled += pacer.sampling ? next - now : 0;
        now = next;
        pacer_change(&pacer, now);
    }
    assert_float_equal((float)sampled / (float)now, pacer_duty(&pacer), 0.001);
    assert_in_range(pacer_duty(&pacer) * 100, 2, 10);
    assert_true(pacer_detaches(&pacer) && pacer_cost(&pacer, now) < 0.011);
    pacer_set_target(&pacer, 20000, 2000);
    assert_true(!pacer_detaches(&pacer) && pacer_cost(&pacer, now) > 0.03);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hot_breakpoint_keeps_within_budget_until_it_cools),
        cmocka_unit_test(a_fixed_period_keeps_within_budget_and_cap),
        cmocka_unit_test(system_time_stands_for_hits_that_nothing_counts),
        cmocka_unit_test(a_computing_target_is_sampled_throughout),
        cmocka_unit_test(bursts_keep_a_switching_target_within_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
