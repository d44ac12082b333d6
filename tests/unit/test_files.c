#include "tests/unit/unit.h"

#include "engine/api/helper.h"
#include "engine/api/system.h"

#include <unistd.h>

enum { WORDS = 20000 };

struct half {
    int fd;
    uint64_t first;
};

static void write_half(void *argument)
{
    const struct half *half = argument;
    for (uint64_t word = half->first; word < WORDS; word += 2)
        write_all_at(half->fd, &word, sizeof(word), word * sizeof(word));
}

/* As the sections of large debug info are unpacked. */
TEST(two_threads_write_parts_of_one_file)
{
    int fd = open_temporary_file(&(struct error){0});
    struct helper helper = {0};
    helper_start(&helper, "odd", write_half, &(struct half){fd, 1});
    write_half(&(struct half){fd, 0});
    helper_wait(&helper);
    helper_deinit(&helper);

    uint64_t *words = allocate(WORDS, sizeof(*words));
    assert_int_equal(read_at(fd, words, WORDS * sizeof(*words), 0), WORDS * sizeof(*words));
    for (size_t index = 0; index < WORDS; index++)
        assert_int_equal(words[index], index);
    assert_int_equal(lseek(fd, 0, SEEK_CUR), 0);
    free(words);
    close_if_open(&fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(two_threads_write_parts_of_one_file)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
