#include "tests/unit/unit.h"

#include "engine/pmu/counter.h"
#include "engine/pmu/expression.h"

#include <math.h>

static double look_up(void *context, enum operand_kind kind, const char *name)
{
    (void)context;
    if (kind == OPERAND_HAS_EVENT)
        return strcmp(name, "gone") != 0;
    return strcmp(name, "task-clock") == 0          ? 6
           : strcmp(name, "cpu/a.b,cmask=1/u") == 0 ? 7
           : strcmp(name, "iffy") == 0              ? 8
                                                    : NAN;
}

static double value_of(const char *text)
{
    double value;
    struct syntax_error error;
    assert_true(expression_evaluate(text, look_up, NULL, &value, &error));
    return value;
}

static size_t fault_in(const char *text)
{
    double value;
    struct syntax_error error;
    assert_false(expression_evaluate(text, look_up, NULL, &value, &error));
    assert_true(isnan(value));
    return error.offset;
}

TEST(operators_bind_as_in_perf)
{
    assert_true(value_of("1 + 2 * 3 - 8 / 4 / 2") == 6);
    assert_true(value_of("-(1 + 2) * --2e1 % 7") == -4);
    assert_true(value_of("1 < 2 & 3 > 2 + 2 | 0") == 0);
    assert_true(value_of("1 | 1 ^ 1 & 1") == 1);
    assert_true(value_of("1 if 0 else 2 if .5 > 1 else 3") == 3);
    assert_true(value_of("min(4, max(1, 2)) + d_ratio(1, 4)") == 2.25);
}

TEST(names_have_escapes)
{
    assert_true(value_of("task\\-clock-1") == 5);
    assert_true(value_of("cpu@a.b\\,cmask\\=1@u + iffy") == 15);
}

TEST(what_is_missing_or_divided_by_zero_has_no_value)
{
    const char *const texts[] = {"1 / 0",    "1 % 0",        "d_ratio(1, 0)",    "0 * gone",
                                 "gone > 1", "max(gone, 1)", "1 if gone else 2", "1e308 * 10"};
    slice_each (text, texts, COUNT_OF(texts))
        assert_true(isnan(value_of(*text)));
    assert_true(value_of("gone if has_event(gone) else 4") == 4);
}

TEST(a_fault_has_its_place)
{
    assert_int_equal(fault_in(""), 0);
    assert_int_equal(fault_in("1 + * 2"), 4);
    assert_int_equal(fault_in("(1 + 2"), 6);
    assert_int_equal(fault_in("1 2"), 2);
    assert_int_equal(fault_in("min(1)"), 5);
    assert_int_equal(fault_in("1 if 2"), 6);
}

TEST(length_and_nesting_are_limited)
{
    char *text = allocate(MAX_EXPRESSION_LENGTH + 2, 1);
    assert_int_equal(fault_in(memset(text, '(', MAX_EXPRESSION_LENGTH)), MAX_EXPRESSION_DEPTH);
    assert_int_equal(fault_in(memset(text, '1', MAX_EXPRESSION_LENGTH + 1)), 0);
    free(text);
}

TEST(counts_are_scaled_for_the_turns_of_others)
{
    struct counter counter = {.copies = 1};
    assert_true(counter_estimate(&counter, &(struct reading){100, 40, 10}) == 400);
    assert_true(counter_estimate(&counter, &(struct reading){0, 0, 0}) == 0);
    assert_true(isnan(counter_estimate(&counter, &(struct reading){0, 40, 0})));
    counter.copies = 2; /* a thread's time is split between two kinds of core */
    assert_true(counter_estimate(&counter, &(struct reading){100, 80, 40}) == 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_bind_as_in_perf),
        cmocka_unit_test(names_have_escapes),
        cmocka_unit_test(what_is_missing_or_divided_by_zero_has_no_value),
        cmocka_unit_test(a_fault_has_its_place),
        cmocka_unit_test(length_and_nesting_are_limited),
        cmocka_unit_test(counts_are_scaled_for_the_turns_of_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
