#include "engine/chains/frames.h"

enum { MAX_CHAIN_DEPTH = 127 };

const struct call_chain *intern_chain(struct interner *chains, struct machine *machine,
                                      struct process *process, const struct record *record)
{
    const struct words *addresses = &record->sample.chain;
    union {
        struct call_chain chain;
        uint8_t room[sizeof(struct call_chain) + MAX_CHAIN_DEPTH * sizeof(struct frame)];
    } built;
    struct call_chain *chain = &built.chain;
    struct process *space = record_is_from_kernel_mode(record) ? &machine->kernel : process;
    chain->count = 0;
    chain->is_cut = addresses->count && words_at(addresses, addresses->count - 1) == CHAIN_CUT;
    for (size_t index = 0; index < addresses->count && chain->count < MAX_CHAIN_DEPTH; index++) {
        uint64_t address = words_at(addresses, index);
        if (address == CHAIN_DEFERRED) /* a cookie follows, not an address */
            break;
        if (address >= PERF_CONTEXT_MAX)
            space = address == PERF_CONTEXT_KERNEL ? &machine->kernel : process;
        else
            chain->frames[chain->count++] = (struct frame){
                address, mapping_place(process_mapping(space, address, FOR_CODE), address)};
    }
    return chain->count
               ? intern_bytes(chains, chain, sizeof(*chain) + chain->count * sizeof(struct frame))
               : NULL;
}
