#include "engine/dwarf/locals.h"

#include "engine/dwarf/types.h"

#include <dwarf.h>

enum { MAX_LOCALS = 1 << 16 };

static uint8_t from_dwarf_number(const struct locals *locals, uint64_t number)
{
    const struct calling_convention *convention = locals->convention;
    if (number >= convention->dwarf_count)
        return NO_REGISTER;
    return convention->by_dwarf_number ? convention->by_dwarf_number[number] : (uint8_t)number;
}

static bool is_register(const Dwarf_Op *operation)
{
    return operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31;
}

static bool read_register_offset(const struct locals *locals, const Dwarf_Op *operation,
                                 struct register_offset *at)
{
    *at = (struct register_offset){NO_REGISTER, (int64_t)operation->number};
    if (is_register(operation))
        *at = (struct register_offset){from_dwarf_number(locals, operation->atom - DW_OP_reg0), 0};
    else if (operation->atom >= DW_OP_breg0 && operation->atom <= DW_OP_breg31)
        at->base = from_dwarf_number(locals, operation->atom - DW_OP_breg0);
    else if (operation->atom == DW_OP_bregx)
        *at = (struct register_offset){from_dwarf_number(locals, operation->number),
                                       (int64_t)operation->number2};
    else if (operation->atom == DW_OP_fbreg)
        at->base = FRAME_BASE;
    return at->base != NO_REGISTER;
}

static bool read_location(const struct locals *locals, const Dwarf_Op *operations, size_t count,
                          struct local *local)
{
    bool is_computed = count == 2 && operations[1].atom == DW_OP_stack_value;
    if ((count != 1 && !is_computed) || !read_register_offset(locals, operations, &local->at))
        return false;
    local->is_in_memory = !is_computed && !is_register(operations);
    return true;
}

static void add_pieces(struct locals *locals, struct local local, const Dwarf_Op *operations,
                       size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        while (end < count && operations[end].atom != DW_OP_piece)
            end++;
        if (read_location(locals, operations + first, end - first, &local) &&
            locals->all.count < MAX_LOCALS) {
            struct local *added = array_push(&locals->all);
            *added = local;
            added->at.offset -= local.is_in_memory ? (int64_t)local.piece : 0;
        }
        local.piece += end < count ? operations[end].number : 0;
    }
}

/* How many of the first operations give the function's argument. They may add to it. */
static size_t read_argument(const struct locals *locals, const Dwarf_Op *operations, size_t count,
                            uint64_t *offset)
{
    struct register_offset at;
    if (operations->atom == DW_OP_entry_value || operations->atom == DW_OP_GNU_entry_value)
        return 1;
    if (!read_register_offset(locals, operations, &at) || is_register(operations))
        return 0;
    if (at.base == locals->convention->first_argument) {
        *offset = (uint64_t)at.offset;
        return 1;
    }
    const struct local *argument = locals->all.items;
    return count > 1 && operations[1].atom == DW_OP_deref && argument && argument->is_in_memory &&
                   argument->at.base == at.base && argument->at.offset == at.offset
               ? 2
               : 0;
}

static void add_if_shared(struct locals *locals, uint32_t variable, const Dwarf_Op *operations,
                          size_t count)
{
    struct shared_local shared = {.variable = variable};
    size_t taken = count && locals->is_outlined_by_gcc && locals_variable(locals, variable)->name
                       ? read_argument(locals, operations, count, &shared.offset)
                       : 0;
    if (taken && taken < count && operations[taken].atom == DW_OP_plus_uconst)
        shared.offset += operations[taken++].number;
    shared.is_pointed_to = taken < count && operations[taken].atom == DW_OP_deref;
    if (taken && taken + shared.is_pointed_to == count && locals->shared.count < MAX_LOCALS)
        *array_push(&locals->shared) = shared;
}

/* Neither Go nor the regions of clang's OpenMP say where a variable is declared. */
static const char *users_name(struct locals *locals, Dwarf_Die *variable, Dwarf_Die *scope)
{
    const char *name = dwarf_diename(variable), *function = dwarf_diename(&locals->function);
    if (!name || *name == '.' || is_declared_by_user(variable))
        return name && *name != '.' ? name : NULL;
    if (language_of(variable) == LANGUAGE_GO)
        return starts_with_any(dwarf_diename(scope), languages[LANGUAGE_GO].library_functions)
                   ? NULL
                   : name;
    return function && strstr(function, ".omp_outlined") && scope->addr == locals->function.addr
               ? name
               : NULL;
}

const struct declared_variable *locals_variable(struct locals *locals, uint32_t index)
{
    struct declared_variable *variable = &locals->variables.items[index];
    if (variable->scope.addr)
        variable->name = users_name(locals, &variable->entry, &variable->scope);
    variable->scope.addr = NULL;
    return variable;
}

static void add_variable(struct locals *locals, Dwarf_Die *entry, Dwarf_Die *scope)
{
    Dwarf_Attribute location;
    Dwarf_Die type;
    if (locals->variables.count == MAX_LOCALS || !expression_of(entry, DW_AT_location, &location) ||
        !type_of(entry, &type))
        return;
    struct local local = {.variable = (uint32_t)locals->variables.count};
    *array_push(&locals->variables) = (struct declared_variable){type, *entry, *scope, NULL};
    location.cu = location.cu == locals->function.cu ? locals->unit_for_locations : location.cu;
    Dwarf_Addr base;
    Dwarf_Op *operations;
    size_t count;
    /* A single location holds throughout the scope. */
    bool is_single = dwarf_getlocation(&location, &operations, &count) == 0;
    for (ptrdiff_t next = 0;
         (next = is_single ? dwarf_ranges(scope, next, &base, &local.start, &local.end)
                           : dwarf_getlocations(&location, next, &base, &local.start, &local.end,
                                                &operations, &count)) > 0;) {
        add_pieces(locals, local, operations, count);
        add_if_shared(locals, local.variable, operations, count);
    }
}

static void add_scope(struct locals *locals, Dwarf_Die *scope, int depth, Dwarf_Off *reached)
{
    Dwarf_Die child;
    for (bool more = walk_enter(scope, depth, reached, &child); more;
         more = walk_on(&child, reached)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            add_variable(locals, &child, scope);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
            add_scope(locals, &child, depth + 1, reached);
    }
}

static void link_by_base(struct locals *locals)
{
    for (size_t link = locals->all.count; link; link--) {
        struct local *local = &locals->all.items[link - 1];
        if (local->at.base >= MAX_REGISTERS)
            continue;
        local->next_with_base = locals->first_with_base[local->at.base];
        locals->first_with_base[local->at.base] = (uint32_t)link;
    }
}

void locals_init(struct locals *locals, const struct calling_convention *convention,
                 Dwarf_Die *function, Dwarf_CFI *call_frames)
{
    *locals = (struct locals){.convention = convention, .call_frames = call_frames};
    if (!function)
        return;
    const char *name = dwarf_diename(function);
    locals->function = *function;
    locals->is_outlined_by_gcc = name && strstr(name, "._omp_fn");
}

void locals_read(struct locals *locals, struct debug_info *debug_info)
{
    if (locals->is_read || !locals->function.addr)
        return;
    locals->is_read = true;
    locals->unit_for_locations = debug_info_scratch_unit(debug_info, &locals->function);
    add_scope(locals, &locals->function, 0, &(Dwarf_Off){0});
    link_by_base(locals);
}

void locals_deinit(struct locals *locals)
{
    array_each (local, &locals->all)
        free(local->held);
    array_free(&locals->variables);
    array_free(&locals->all);
    array_free(&locals->shared);
}

static bool call_frame_address(const struct locals *locals, uint64_t address,
                               struct register_offset *base)
{
    Dwarf_Frame *frame;
    Dwarf_Op *operations;
    size_t count;
    if (!locals->call_frames || dwarf_cfi_addrframe(locals->call_frames, address, &frame) != 0)
        return false;
    bool found = dwarf_frame_cfa(frame, &operations, &count) == 0 && count == 1 &&
                 read_register_offset(locals, operations, base);
    free(frame);
    return found;
}

bool locals_frame_base(struct locals *locals, uint64_t address, struct register_offset *base)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    if (!locals->function.addr || !expression_of(&locals->function, DW_AT_frame_base, &attribute) ||
        dwarf_getlocation_addr(&attribute, address, &operations, &count, 1) != 1 || count != 1)
        return false;
    return operations->atom == DW_OP_call_frame_cfa
               ? call_frame_address(locals, address, base)
               : read_register_offset(locals, operations, base);
}
