/* The identity of memory: which virtual addresses, in which processes, are the same bytes. */
#pragma once

#include "engine/symbols/machine.h"

struct memory_address {
    uint32_t memory; /* never 0 */
    uint64_t offset;
};

struct memories {
    struct map by_identity;
    ARRAY(uint64_t) tags;
};

void memories_init(struct memories *memories);
void memories_deinit(struct memories *memories);
struct memory_address memories_kernel_address(struct memories *memories, uint64_t address);
/* `mapping` may be NULL. */
struct memory_address memories_address(struct memories *memories, struct process *process,
                                       struct mapping *mapping, uint64_t address);

/* Unlike the number, this does not depend on where in the recording one started to read. */
static inline uint64_t memories_tag(const struct memories *memories, uint32_t memory)
{
    return memories->tags.items[memory - 1];
}
