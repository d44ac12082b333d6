#include "engine/dwarf/declared_values.h"

#include "engine/dwarf/types.h"

static struct traced_value address_of(const struct declared_variable *variable, uint64_t offset)
{
    return (struct traced_value){.is_typed = true,
                                 .type = variable->type,
                                 .name = variable->name,
                                 .is_variable = variable->name,
                                 .variable = variable->entry,
                                 .offset = offset};
}

/* What the search for the best of a holder's values knows. */
struct value_search {
    struct tracer *tracer;
    struct holder holder;
    uint64_t address, reach;
    struct register_offset frame_base;
    bool has_sought_frame_base;
    struct traced_value best;
    uint64_t best_rank;
};

static struct register_offset locate(struct value_search *search, const struct local *local)
{
    if (local->at.base != FRAME_BASE)
        return local->at;
    if (!search->has_sought_frame_base &&
        !locals_frame_base(search->tracer->locals, search->address, &search->frame_base))
        search->frame_base.base = NO_REGISTER;
    search->has_sought_frame_base = true;
    return (struct register_offset){
        search->frame_base.base,
        (int64_t)((uint64_t)search->frame_base.offset + (uint64_t)local->at.offset)};
}

static struct traced_value value_from_local(const struct value_search *search, struct local *local,
                                            uint64_t distance)
{
    struct locals *locals = search->tracer->locals;
    struct interner *texts = search->tracer->texts;
    if (local->is_in_memory) {
        uint64_t size = type_size(&locals->variables.items[local->variable].type);
        if (distance + (search->holder.is_slot ? 0 : search->reach) >= size)
            return UNKNOWN_VALUE;
        struct traced_value address =
            address_of(locals_variable(locals, local->variable), distance);
        return search->holder.is_slot ? value_loaded_from(address, texts) : address;
    }
    if (!local->held) {
        local->held = allocate(1, sizeof(*local->held));
        *local->held = value_loaded_from(
            address_of(locals_variable(locals, local->variable), local->piece), texts);
    }
    struct traced_value held = *local->held;
    held.offset = distance;
    return held.is_typed ? held : UNKNOWN_VALUE;
}

bool names_members(struct traced_value *value)
{
    /* Where types have no declarations, a library's private ones pass for the user's. */
    return value->is_typed && type_is_users_record(&value->type) &&
           !(value->is_of_library && languages[language_of(&value->type)].library_types);
}

/* Of several pointers with one value, that to the outermost object says most. */
static void weigh_local(struct value_search *search, struct local *local)
{
    if (search->holder.is_slot && !local->is_in_memory)
        return;
    struct register_offset at = locate(search, local);
    if (at.base != search->holder.base)
        return;
    struct traced_value value =
        value_from_local(search, local, (uint64_t)search->holder.offset - (uint64_t)at.offset);
    if (!value.is_typed)
        return;
    value.is_of_library = !locals_variable(search->tracer->locals, local->variable)->name;
    uint64_t size = MIN(type_size(&value.type), UINT32_MAX);
    bool holds_access = value.offset + search->reach < size;
    /* A pointer to a neighbouring object tells nothing of the accessed one. */
    if (value.offset && !holds_access)
        return;
    uint64_t rank = (uint64_t)holds_access << 35 | (uint64_t)names_members(&value) << 34 |
                    size << 2 | (uint64_t)value.is_in_sequence << 1 | (value.name != NULL);
    if (rank > search->best_rank) {
        search->best = value;
        search->best_rank = rank;
    }
}

static inline void weigh_if_live(struct value_search *search, struct local *local)
{
    if (search->address >= local->start && search->address < local->end)
        weigh_local(search, local);
}

struct traced_value declared_value(struct tracer *tracer, struct holder holder, size_t node,
                                   uint64_t reach)
{
    if (tracer->goal != TO_TYPES)
        return UNKNOWN_VALUE;
    const struct locals *locals = tracer->locals;
    struct value_search search = {tracer, holder, tracer->graph.items[node].address, reach,
                                  .best = UNKNOWN_VALUE};
    bool may_be_frame_base = holder.is_slot || holder.base >= MAX_REGISTERS ||
                             holder.base == tracer->isa->stack_pointer ||
                             holder.base == tracer->isa->frame_pointer;
    if (may_be_frame_base)
        array_each (local, &locals->all)
            weigh_if_live(&search, local);
    else
        for (uint32_t link = locals->first_with_base[holder.base]; link;
             link = locals->all.items[link - 1].next_with_base)
            weigh_if_live(&search, &locals->all.items[link - 1]);
    return search.best;
}

struct traced_value global_value(const struct tracer *tracer, uint64_t address)
{
    const struct global *global = global_containing(&tracer->image->globals, address);
    if (!global || tracer->goal != TO_TYPES)
        return UNKNOWN_VALUE;
    struct declared_variable variable = {.type = global->type, .entry = global->variable};
    variable.name = dwarf_diename(&variable.entry);
    return address_of(&variable, address - global->address + global->offset);
}

struct traced_value shared_value(const struct tracer *tracer, uint64_t offset, bool is_pointed_to)
{
    array_each (shared, &tracer->locals->shared) {
        struct declared_variable variable = *locals_variable(tracer->locals, shared->variable);
        uint64_t size = is_pointed_to ? 1 : type_size(&variable.type);
        if (shared->is_pointed_to == is_pointed_to && offset - shared->offset < size)
            return address_of(&variable, offset - shared->offset);
    }
    return UNKNOWN_VALUE;
}
