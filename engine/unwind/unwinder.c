#include "engine/unwind/unwinder.h"

void unwinder_init(struct unwinder *unwinder, const struct naming_options *options)
{
    *unwinder = (struct unwinder){options};
}

void unwinder_deinit(struct unwinder *unwinder)
{
    (void)unwinder;
}

void unwinder_unwind(struct unwinder *unwinder, struct process *process, struct sample *sample)
{
    (void)unwinder, (void)process, (void)sample;
}
