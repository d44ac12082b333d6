#include "engine/analysis/builder.h"

void build_event_results(struct builder *builder)
{
    (void)builder;
}

void event_results_deinit(struct event_results *results)
{
    (void)results;
}
