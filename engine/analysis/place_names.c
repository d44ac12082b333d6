#include "engine/analysis/builder.h"

#include <inttypes.h>

static struct name ask(const struct builder *builder, struct place place, enum name_kind kind)
{
    return namer_ask(builder->namer, place, kind, builder->pass->workspace->objects.kernel);
}

struct code_name name_code(struct builder *builder, uint64_t address, struct place place)
{
    struct name symbol = ask(builder, place, NAME_CODE), source = ask(builder, place, NAME_SOURCE);
    return (struct code_name){
        .address = address,
        .object = place.object ? object_label(place.object) : NULL,
        .object_offset = place.offset,
        .symbol = symbol.symbol,
        .function = source.function ? source.function : symbol.symbol,
        .source = source.source,
        .source_path = source.source_path,
        .source_line = source.source_line,
    };
}

struct data_name name_data(struct builder *builder, struct place place, const struct object *region,
                           uint64_t address)
{
    struct name name = ask(builder, place, NAME_DATA);
    if (name.symbol)
        region = place.object;
    struct data_name data = {.region = region          ? object_label(region)
                                       : address >> 63 ? "[kernel]"
                                                       : NULL,
                             .object_offset = place.offset,
                             .variable = name.symbol,
                             .field = name.symbol,
                             .owner = name.symbol};
    if (name.symbol && name.symbol_offset)
        data.field = snapshot_own(builder->snapshot,
                                  format_text("%s+%" PRIu64, name.symbol, name.symbol_offset));
    return data;
}
