#include "tests/unit/unit.h"

#include "engine/record/plan.h"

/* The kernel's default hard limit on descriptors, and its default allowance for rings. */
static struct plan_input ordinary_limits(size_t cpus, size_t threads)
{
    return (struct plan_input){.cpus = cpus,
                               .threads = threads,
                               .descriptor_limit = 4096,
                               .lockable_pages = 129 * cpus + 16};
}

static void assert_within_limits(const struct plan_input *input, const struct plan *plan)
{
    assert_in_range(plan->descriptors, 1, input->descriptor_limit - 32);
    assert_in_range(plan->rate * input->cpus, 1, MAX_SAMPLES_PER_SECOND);
    assert_in_range(plan->ring_count * (plan->ring_pages + 1), 1, input->lockable_pages);
}

TEST(two_thousand_threads_on_192_cpus_as_a_user)
{
    struct plan_input input = ordinary_limits(192, 2000);
    struct plan plan = plan_capture(&input);
    assert_within_limits(&input, &plan);
    assert_int_equal(plan.layout, LAYOUT_PER_THREAD);
    assert_int_equal(plan.max_threads, 2000);
    assert_int_equal(plan.rate, 257);
    assert_int_equal(plan.ring_pages, 8);
}

TEST(two_thousand_threads_on_192_cpus_as_root)
{
    struct plan_input input = ordinary_limits(192, 2000);
    input.may_sample_cpus = true;
    struct plan plan = plan_capture(&input);
    assert_within_limits(&input, &plan);
    assert_int_equal(plan.layout, LAYOUT_PER_CPU);
    assert_int_equal(plan.descriptors, 192);
}

TEST(small_targets_pass_their_events_on)
{
    struct plan_input input = ordinary_limits(2, 500);
    struct plan plan = plan_capture(&input);
    assert_within_limits(&input, &plan);
    assert_int_equal(plan.layout, LAYOUT_PER_THREAD_AND_CPU);
    assert_int_equal(plan.rate, DEFAULT_RATE);
}

TEST(descriptors_are_capped_under_any_limit)
{
    struct plan_input input = ordinary_limits(64, 100000);
    input.descriptor_limit = 1 << 20;
    assert_int_equal(plan_capture(&input).descriptors, MAX_EVENT_DESCRIPTORS);
}

TEST(stack_copies_keep_within_their_cap)
{
    struct plan_input input = ordinary_limits(2, 4);
    input.copies_stacks = input.may_sample_cpus = true;
    input.lockable_pages = 1 << 20;
    assert_int_equal(plan_capture(&input).stack_size, LARGEST_STACK);
    input.cpus = 192;
    struct plan plan = plan_capture(&input);
    assert_in_range((size_t)plan.stack_size * plan.rate * input.cpus,
                    MAX_STACK_BYTES_PER_SECOND / 2, MAX_STACK_BYTES_PER_SECOND);
}

TEST(several_events_share_the_caps)
{
    struct plan_input input = ordinary_limits(192, 2000);
    input.events = 5;
    input.streams = 2;
    struct plan plan = plan_capture(&input);
    assert_within_limits(&input, &plan);
    assert_int_equal(plan.rate, 127);
    assert_int_equal(plan.descriptors, plan.max_threads * 6);
}

TEST(bursts_keep_a_fixed_period_within_the_cap)
{
    struct pacer pacer;
    pacer_init(&pacer, DEFAULT_RATE, 0);
    pacer_measure(&pacer, MAX_SAMPLES_PER_SECOND / 2, 2, SECOND);
    assert_true(pacer_duty(&pacer) == 1);
    pacer_measure(&pacer, MAX_SAMPLES_PER_SECOND / 2 + 5 * MAX_SAMPLES_PER_SECOND, 2, 2 * SECOND);
    assert_float_equal(pacer_duty(&pacer), 0.2, 0.001);
    assert_false(pacer_detaches(&pacer));

    /* A pause does not make the events look any rarer. */
    pacer_change(&pacer, 2 * SECOND);
    pacer_change(&pacer, 6 * SECOND);
    pacer_measure(&pacer, MAX_SAMPLES_PER_SECOND / 2 + 10 * MAX_SAMPLES_PER_SECOND, 2, 7 * SECOND);
    assert_float_equal(pacer_duty(&pacer), 0.2, 0.001);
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
    assert_true(pacer_detaches(&pacer) && pacer_cost(&pacer) < 0.011);
    pacer_set_target(&pacer, 20000, 2000);
    assert_true(!pacer_detaches(&pacer) && pacer_cost(&pacer) > 0.03);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_thousand_threads_on_192_cpus_as_a_user),
        cmocka_unit_test(two_thousand_threads_on_192_cpus_as_root),
        cmocka_unit_test(small_targets_pass_their_events_on),
        cmocka_unit_test(descriptors_are_capped_under_any_limit),
        cmocka_unit_test(stack_copies_keep_within_their_cap),
        cmocka_unit_test(several_events_share_the_caps),
        cmocka_unit_test(bursts_keep_a_fixed_period_within_the_cap),
        cmocka_unit_test(a_computing_target_is_sampled_throughout),
        cmocka_unit_test(bursts_keep_a_switching_target_within_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
