#include "engine/analysis/builder.h"

void build_annotation(struct builder *builder)
{
    (void)builder;
}

void annotation_deinit(struct annotation *annotation)
{
    (void)annotation;
}
