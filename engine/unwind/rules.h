/*
 * libunwind, a frame at a time: it works out where one instruction's frame keeps the caller's
 * registers, and applies that rule to any stack. A rule holds no address of a process, so all
 * processes share it and no change of mappings outdates it. unw_step is not used, since it makes
 * system calls for each frame, and guesses where there is no rule.
 */
#pragma once

#include "engine/unwind/stack_frame.h"
#include "engine/unwind/unwind_table.h"

struct unwind_rules {
    struct unw_addr_space *space;
    struct interner kept;
    struct buffer scratch;
};

/* Lasts until rules_forget. */
struct rule {
    const void *state;    /* libunwind's */
    const uint8_t *table; /* holds the expressions that the state refers to */
    uint32_t table_size;
    bool is_signal_frame;
};

enum step { STEP_FAILED, STEP_TAKEN, STEP_OUTERMOST };

void rules_init(struct unwind_rules *rules);
void rules_deinit(struct unwind_rules *rules);
void rules_forget(struct unwind_rules *rules);
bool rules_derive(struct unwind_rules *rules, const struct description *description,
                  struct rule *rule);
enum step rules_apply(const struct unwind_rules *rules, const struct rule *rule,
                      const struct stack_frame *frame, const struct memory_copy *stack,
                      struct stack_frame *caller);
