#include "engine/chains/chain_tally.h"

void chain_tally_init(struct chain_tally *tally)
{
    *tally = (struct chain_tally){0};
}

void chain_tally_deinit(struct chain_tally *tally)
{
    (void)tally;
}

void chain_tally_add(struct chain_tally *tally, struct machine *machine, struct process *process,
                     const struct record *record)
{
    (void)machine, (void)process, (void)record;
    tally->samples++;
}
