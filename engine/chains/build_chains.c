#include "engine/analysis/builder.h"

void build_chain_results(struct builder *builder)
{
    (void)builder;
}

void chain_results_deinit(struct chain_results *results)
{
    (void)results;
}
