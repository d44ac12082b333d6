#include "engine/decode/instruction.h"

#include <elf.h>

const struct isa *isa_for_elf_machine(unsigned machine)
{
    switch (machine) {
    case EM_X86_64:
        return &isa_x86_64;
    case EM_386:
        return &isa_x86_32;
    case EM_AARCH64:
        return &isa_aarch64;
    default:
        return NULL;
    }
}

uint64_t native_register_mask(void)
{
#if defined(__x86_64__)
    return 0xff03ff; /* ax to flags, and r8 to r15 */
#elif defined(__aarch64__)
    return 0xffffffff; /* x0 to x30, and sp */
#else
    return 0;
#endif
}
