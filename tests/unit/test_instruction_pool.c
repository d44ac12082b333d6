#include "tests/unit/unit.h"

#include "engine/dwarf/instruction_pool.h"

#include <elf.h>

enum { CODE_SIZE = 1 << 17 };

/* Of few byte values, so that encodings repeat, and many start alike but differ in size. */
static void check_against_decoder(unsigned machine, size_t step)
{
    static const uint8_t values[] = {0x00, 0x04, 0x0f, 0x44, 0x48, 0x66, 0x84, 0x89, 0x8b, 0xf9};
    const struct isa *isa = isa_for_elf_machine(machine);
    uint8_t *code = allocate(CODE_SIZE, 1);
    for (size_t at = 0; at < CODE_SIZE; at++)
        code[at] = values[hash_mix(hash_mix(1, at), 0) % COUNT_OF(values)];
    struct instruction_pool pool = {0};
    size_t decoded = 0;
    for (size_t at = 0; at < CODE_SIZE; at += step) {
        struct instruction expected;
        const struct instruction *found =
            instruction_pool_decode(&pool, isa, code + at, CODE_SIZE - at);
        assert_int_equal(found != NULL, isa->decode(code + at, CODE_SIZE - at, &expected));
        if (!found)
            continue;
        decoded++;
        assert_int_equal(found->size, expected.size);
        assert_int_equal(found->written, expected.written);
        assert_int_equal(found->branch_distance, expected.branch_distance);
        assert_int_equal(found->operands->address.displacement,
                         expected.operands->address.displacement);
    }
    assert_in_range(pool.count, 1, decoded * 3 / 4);
    instruction_pool_deinit(&pool);
    free(code);
}

TEST(it_gives_what_the_decoder_would_with_less_decoding)
{
    check_against_decoder(EM_X86_64, 1);
    check_against_decoder(EM_AARCH64, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_gives_what_the_decoder_would_with_less_decoding)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
