#include "tests/unit/unit.h"

#include "engine/unwind/cfi_check.h"

#include <dwarf.h>

#define BYTES(...) \
    cursor_over((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}), false)
#define USUAL_START BYTES(DW_CFA_def_cfa, 7, 8, DW_CFA_offset | 16, 1, DW_CFA_nop)

TEST(what_compilers_write_passes)
{
    assert_true(cfi_is_sound(USUAL_START, BYTES(DW_CFA_advance_loc | 1, DW_CFA_def_cfa_offset, 0x90,
                                                0x01, DW_CFA_register, 6, 3)));
    /* A signal frame leaves the CFA to its FDE. */
    assert_true(cfi_is_sound(BYTES(DW_CFA_nop), BYTES(DW_CFA_def_cfa_expression, 4, DW_OP_breg7,
                                                      0xa0, 0x01, DW_OP_deref)));
}

TEST(no_instruction_may_come_before_the_cfa)
{
    assert_false(cfi_is_sound(BYTES(DW_CFA_nop), BYTES(DW_CFA_nop)));
    assert_false(
        cfi_is_sound(BYTES(DW_CFA_nop), BYTES(DW_CFA_advance_loc | 1, DW_CFA_def_cfa, 7, 8)));
}

TEST(loops_divisions_and_unknown_registers_are_refused)
{
    assert_false(
        cfi_is_sound(USUAL_START, BYTES(DW_CFA_def_cfa_expression, 3, DW_OP_skip, 0xfd, 0xff)));
    assert_false(cfi_is_sound(
        USUAL_START, BYTES(DW_CFA_def_cfa_expression, 3, DW_OP_lit1, DW_OP_lit0, DW_OP_div)));
    assert_false(cfi_is_sound(USUAL_START, BYTES(DW_CFA_register, 6, 0xff, 0x7f)));
}

TEST(an_instruction_must_be_known_and_whole)
{
    assert_false(cfi_is_sound(USUAL_START, BYTES(DW_CFA_high_user)));
    assert_false(cfi_is_sound(USUAL_START, BYTES(DW_CFA_def_cfa_offset, 0x90)));
    assert_false(cfi_is_sound(USUAL_START, BYTES(DW_CFA_def_cfa_expression, 9, DW_OP_lit0)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_compilers_write_passes),
        cmocka_unit_test(no_instruction_may_come_before_the_cfa),
        cmocka_unit_test(loops_divisions_and_unknown_registers_are_refused),
        cmocka_unit_test(an_instruction_must_be_known_and_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
