#include "engine/session/requests.h"
#include "tests/unit/unit.h"

static void add_query(struct requests *requests, enum request_kind kind, uint32_t tid)
{
    struct query query;
    query_init(&query);
    id_list_add(&query.tids, tid);
    requests_add(requests, kind, &query, NULL);
    query_deinit(&query);
}

static void only_queries_in_a_row_are_merged(void **state)
{
    (void)state;
    struct requests requests;
    requests_init(&requests);
    add_query(&requests, REQUEST_QUERY, 1);
    add_query(&requests, REQUEST_QUERY, 2);
    add_query(&requests, REQUEST_BASELINE, 3);
    add_query(&requests, REQUEST_QUERY, 4);
    requests_add(&requests, REQUEST_SAVE, NULL, "one");
    requests_add(&requests, REQUEST_SAVE, NULL, "two");

    struct request_list taken = requests_take(&requests);
    assert_int_equal(taken.count, 5);
    for (size_t index = 0; index < 3; index++)
        assert_int_equal(taken.items[index].query.tids.items[0], index + 2);
    assert_int_equal(taken.items[1].kind, REQUEST_BASELINE);
    assert_string_equal(taken.items[3].path, "one");
    assert_string_equal(taken.items[4].path, "two");
    assert_int_equal(requests.waiting.count, 0);
    request_list_deinit(&taken);
    requests_deinit(&requests);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_queries_in_a_row_are_merged)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
