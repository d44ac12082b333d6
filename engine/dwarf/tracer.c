#include "engine/dwarf/tracer.h"

#include "engine/dwarf/call_target.h"
#include "engine/dwarf/declared_values.h"
#include "engine/dwarf/thread_locals.h"
#include "engine/dwarf/types.h"
#include "engine/isa/access.h"

enum { MAX_NODES_VISITED = 20000, POINTER_SIZE = 8 };

static struct traced_value trace_holder(struct tracer *tracer, struct holder holder, size_t node,
                                        uint64_t reach);

static struct traced_value link_address(uint64_t address)
{
    return (struct traced_value){.is_link_address = true, .offset = address};
}

static struct traced_value sum_of(struct traced_value left, struct traced_value right)
{
    struct traced_value sum = value_sum(left, right);
    sum.is_link_address = left.is_link_address != right.is_link_address && !value_has_address(&sum);
    return sum;
}

/* Only the whole sum tells the variable, since compilers reach several from one anchor. */
static struct traced_value as_global(const struct tracer *tracer, struct traced_value value)
{
    return value_sum(global_value(tracer, value.offset),
                     (struct traced_value){.stride = value.stride, .choice = value.choice});
}

static struct traced_value resolved(const struct tracer *tracer, struct traced_value value)
{
    return value.is_link_address ? as_global(tracer, value) : value;
}

static struct traced_value trace_formula(struct tracer *tracer, const struct formula *formula,
                                         size_t node, uint64_t reach)
{
    struct traced_value value = {.offset = (uint64_t)formula->displacement};
    if (formula->base == PROGRAM_COUNTER)
        return global_value(tracer, tracer->graph.items[node].address + value.offset);
    if (formula->base == PROGRAM_PAGE)
        return link_address((tracer->graph.items[node].address & ~UINT64_C(0xfff)) + value.offset);
    if (formula->base == THREAD_POINTER)
        return link_address(thread_pointer_address(&tracer->image->binary));
    bool is_multiple = formula->index == formula->base;
    if (formula->index != NO_REGISTER) {
        struct traced_value index = trace_holder(tracer, (struct holder){.base = formula->index},
                                                 node, reach + value.offset);
        value = sum_of(value, formula->scale + is_multiple == 1
                                  ? index
                                  : value_times(index, formula->scale + is_multiple));
    }
    if (formula->base != NO_REGISTER && !is_multiple)
        value = sum_of(value, trace_holder(tracer, (struct holder){.base = formula->base}, node,
                                           reach + value.offset));
    return formula->narrow && value_has_address(&value) ? UNKNOWN_VALUE : value;
}

static bool is_frame_register(struct tracer *tracer, uint8_t number, size_t node)
{
    struct register_offset base;
    return number == tracer->isa->stack_pointer ||
           (locals_frame_base(tracer->locals, tracer->graph.items[node].address, &base) &&
            base.base == number);
}

static bool is_pointer_store(const struct instruction *instruction)
{
    return instruction->moved != NO_REGISTER && instruction->operand_count &&
           instruction->operands->kind == ACCESS_WRITE &&
           instruction->operands->size == POINTER_SIZE;
}

/* Unoptimised constructors, such as a lock_guard's, read back the member that they just set. */
static struct traced_value trace_read_back(struct tracer *tracer, struct traced_value *address,
                                           size_t node, uint64_t reach)
{
    const struct flow_node *nodes = tracer->graph.items;
    while (address->is_argument && !address->stride && nodes[node].follows_previous &&
           !nodes[node].first_jump && !nodes[node - 1].instruction->calls) {
        const struct instruction *earlier = nodes[--node].instruction;
        if (!earlier->operand_count ||
            (earlier->operand_count == 1 && earlier->operands->kind == ACCESS_READ))
            continue;
        if (!is_pointer_store(earlier) || earlier->operands->unreachable)
            break;
        struct traced_value written = trace_formula(tracer, &earlier->operands->address, node, 0);
        if (!values_agree(&written, address))
            break;
        return trace_holder(tracer, (struct holder){.base = earlier->moved}, node, reach);
    }
    return UNKNOWN_VALUE;
}

/* A shared library asks __tls_get_addr, right after it has taken the address of a slot. */
static struct traced_value trace_thread_local(struct tracer *tracer, size_t node)
{
    const struct flow_node *before = &tracer->graph.items[node - (node > 0)];
    const struct formula *slot = &before->instruction->value;
    uint64_t address;
    return before->instruction->assigned == tracer->isa->convention->first_argument &&
                   slot->base == PROGRAM_COUNTER &&
                   thread_local_of_slot(&tracer->image->binary,
                                        before->address + (uint64_t)slot->displacement, &address)
               ? (struct traced_value){.offset = address}
               : UNKNOWN_VALUE;
}

/* What a function of this binary returns, as `operator[]` does in unoptimised code. */
static struct traced_value trace_result(struct tracer *tracer, size_t node)
{
    const struct flow_node *call = &tracer->graph.items[node];
    struct traced_value result = {.is_typed = true};
    Dwarf_Die function, returned;
    if (tracer->goal != TO_TYPES || !call->instruction->branch_distance ||
        !debug_info_function(image_debug_info(tracer->image),
                             call->address + (uint64_t)call->instruction->branch_distance,
                             &function) ||
        !type_of(&function, &returned) || !type_pointed_to(&returned, &result.type))
        return trace_thread_local(tracer, node);
    char *name = copy_text(dwarf_diename(&function) ? dwarf_diename(&function) : "");
    name[strcspn(name, "<")] = '\0';
    if (is_one_of(name, languages[language_of(&function)].subscripts) &&
        !is_declared_by_user(&function)) {
        result.is_in_sequence = true;
        result.name = value_name(
            resolved(tracer,
                     trace_holder(tracer,
                                  (struct holder){.base = tracer->isa->convention->first_argument},
                                  node, 0)),
            tracer->texts);
    }
    free(name);
    return result;
}

/* What the dynamic linker has put in a slot of the GOT. */
static struct traced_value trace_table_entry(struct tracer *tracer, uint64_t slot)
{
    uint64_t distance;
    GElf_Rela relocation;
    if (thread_local_distance(&tracer->image->binary, slot, &distance))
        return (struct traced_value){.offset = distance};
    return find_relocation(&tracer->image->binary, slot, &relocation) &&
                   GELF_R_TYPE(relocation.r_info) == tracer->isa->linking->relative
               ? link_address((uint64_t)relocation.r_addend)
               : UNKNOWN_VALUE;
}

/* The offset of an address in the function's argument, if the function is an OpenMP region. */
static bool lies_in_shared_block(struct tracer *tracer, const struct formula *formula, size_t node,
                                 uint64_t *offset)
{
    if (!tracer->locals->shared.count || tracer->goal != TO_TYPES)
        return false;
    tracer->goal = TO_ARGUMENTS;
    struct traced_value passed = trace_formula(tracer, formula, node, 0);
    tracer->goal = TO_TYPES;
    *offset = passed.offset;
    return passed.is_argument && passed.argument == tracer->isa->convention->first_argument &&
           !passed.stride && !passed.choice;
}

/* Of the instruction's operand, the half that a register of a pair takes. */
static struct memory_operand part_for(const struct instruction *instruction, uint8_t number)
{
    struct memory_operand part = instruction->operands[0];
    if (instruction->moved_too != NO_REGISTER) {
        part.size /= 2;
        part.address.displacement += number == instruction->moved ? 0 : part.size;
    }
    return part;
}

static struct traced_value trace_load(struct tracer *tracer, uint8_t target, size_t node,
                                      uint64_t reach)
{
    const struct flow_node *load = &tracer->graph.items[node];
    const struct memory_operand part = part_for(load->instruction, target), *operand = &part;
    const struct formula *from = &operand->address;
    const struct binary *binary = &tracer->image->binary;
    uint64_t offset;
    if (operand->unreachable || operand->size != POINTER_SIZE)
        return UNKNOWN_VALUE;
    if (from->index == NO_REGISTER && is_frame_register(tracer, from->base, node))
        return trace_holder(tracer, (struct holder){from->base, true, from->displacement}, node,
                            reach);
    if (lies_in_shared_block(tracer, from, node, &offset)) {
        struct traced_value shared = shared_value(tracer, offset, true);
        return shared.is_typed
                   ? shared
                   : value_loaded_from(shared_value(tracer, offset, false), tracer->texts);
    }
    struct traced_value address = trace_formula(tracer, from, node, 0);
    if (tracer->goal == TO_ARGUMENTS)
        return operand->is_thread_local ? UNKNOWN_VALUE
                                        : trace_read_back(tracer, &address, node, reach);
    if (!address.is_typed && from->base == PROGRAM_COUNTER)
        return trace_table_entry(tracer, load->address + (uint64_t)from->displacement);
    if (address.is_link_address && !address.stride && !as_global(tracer, address).is_typed)
        return trace_table_entry(tracer, address.offset);
    if (operand->is_thread_local) {
        address.offset += thread_pointer_address(binary);
        /* The thread pointer points to itself. */
        if (!address.stride && address.offset == thread_pointer_address(binary))
            return address;
    }
    /* Thread-locals, and globals in code that is not position-independent, are plain numbers. */
    if (!address.is_typed &&
        (from->base == NO_REGISTER || !address.stride || address.is_link_address))
        address = as_global(tracer, address);
    return value_loaded_from(address, tracer->texts);
}

static bool is_slot_address(const struct formula *formula, struct holder slot)
{
    return formula->base == slot.base && formula->index == NO_REGISTER &&
           formula->displacement == slot.offset;
}

/* NO_REGISTER unless the instruction stores a whole pointer there, and leaves the slot's base. */
static uint8_t register_stored_in(const struct instruction *instruction, struct holder slot)
{
    const uint8_t moved[] = {instruction->moved, instruction->moved_too};
    slice_each (number, moved,
                instruction->operand_count && !instruction->written ? COUNT_OF(moved) : 0) {
        struct memory_operand part = part_for(instruction, *number);
        if (*number != NO_REGISTER && part.kind == ACCESS_WRITE && part.size == POINTER_SIZE &&
            is_slot_address(&part.address, slot))
            return *number;
    }
    return NO_REGISTER;
}

static bool slot_escapes(const struct tracer *tracer, struct holder slot)
{
    array_each (node, &tracer->graph)
        if (node->instruction->assigned != NO_REGISTER &&
            is_slot_address(&node->instruction->value, slot))
            return true;
    return false;
}

static bool changes(const struct isa *isa, const struct instruction *instruction,
                    struct holder holder)
{
    if (instruction->calls)
        return !(isa->convention->kept_by_calls >> holder.base & 1);
    slice_each (operand, instruction->operands, holder.is_slot ? instruction->operand_count : 0) {
        int64_t distance = holder.offset - operand->address.displacement;
        if ((operand->kind & ACCESS_WRITE) && operand->address.base == holder.base &&
            distance > -POINTER_SIZE && distance < operand->size)
            return true;
    }
    return instruction->written >> holder.base & 1;
}

/* The zero register is none. */
static struct traced_value trace_source(struct tracer *tracer, uint8_t number, size_t node,
                                        uint64_t reach)
{
    return number == NO_REGISTER
               ? (struct traced_value){0}
               : trace_holder(tracer, (struct holder){.base = number}, node, reach);
}

/* An index times the size of an element, which is in a register too, plus the array. */
static struct traced_value trace_product(struct tracer *tracer, size_t node, uint64_t reach)
{
    const struct instruction *instruction = tracer->graph.items[node].instruction;
    struct traced_value left = trace_source(tracer, instruction->source, node, 0),
                        right = trace_source(tracer, instruction->other_source, node, 0);
    bool left_is_constant = !value_has_address(&left) && !left.stride && !left.choice && !left.loop,
         right_is_constant =
             !value_has_address(&right) && !right.stride && !right.choice && !right.loop;
    return sum_of(right_is_constant  ? value_times(left, right.offset)
                  : left_is_constant ? value_times(right, left.offset)
                                     : UNKNOWN_VALUE,
                  trace_source(tracer, instruction->value.base, node, reach));
}

/* What an instruction that is no plain assignment leaves in its register. */
static struct traced_value trace_operation(struct tracer *tracer, struct holder holder, size_t node,
                                           uint64_t reach)
{
    const struct instruction *instruction = tracer->graph.items[node].instruction;
    if (instruction->written != UINT64_C(1) << holder.base)
        return UNKNOWN_VALUE;
    if (instruction->operation == OPERATION_CLEAR)
        return (struct traced_value){0};
    if (instruction->operation == OPERATION_ZERO_OR_ONE)
        return (struct traced_value){.choice = 1};
    if (instruction->operation == OPERATION_SCALE)
        return (struct traced_value){.stride = (uint64_t)instruction->constant};
    if (instruction->operation == OPERATION_MULTIPLY_ADD)
        return trace_product(tracer, node, reach);
    if (instruction->operation == OPERATION_ADD && instruction->operand_count)
        return value_sum(trace_load(tracer, holder.base, node, reach),
                         trace_holder(tracer, holder, node, reach));
    if (instruction->operand_count ||
        (instruction->operation != OPERATION_CHOOSE &&
         (instruction->operation != OPERATION_COPY || instruction->source == NO_REGISTER)))
        return UNKNOWN_VALUE;
    struct traced_value value = trace_source(tracer, instruction->source, node, reach);
    if (instruction->operation == OPERATION_COPY)
        return value_has_address(&value) ? UNKNOWN_VALUE : value;
    return value_widen(&value, trace_source(tracer, instruction->other_source, node, reach))
               ? value
               : UNKNOWN_VALUE;
}

/* The value that an instruction leaves in a holder that it changes. */
static struct traced_value trace_definition(struct tracer *tracer, struct holder holder,
                                            size_t node, uint64_t reach)
{
    const struct instruction *instruction = tracer->graph.items[node].instruction;
    for (size_t depth = 0; depth < tracer->depth; depth++)
        if (tracer->open_definitions[depth] == node)
            return (struct traced_value){.loop = depth + 1, .is_loop_alone = true};
    if (tracer->depth == MAX_TRACE_DEPTH)
        return UNKNOWN_VALUE;

    tracer->open_definitions[tracer->depth++] = node;
    struct traced_value value = UNKNOWN_VALUE;
    bool moves = instruction->operand_count &&
                 (instruction->moved == holder.base || instruction->moved_too == holder.base);
    if (holder.is_slot) {
        uint8_t stored = register_stored_in(instruction, holder);
        if (stored != NO_REGISTER)
            value = trace_holder(tracer, (struct holder){.base = stored}, node, reach);
    } else if (instruction->assigned == holder.base) {
        value = trace_formula(tracer, &instruction->value, node, reach);
    } else if (moves) {
        value = trace_load(tracer, holder.base, node, reach);
    } else if (instruction->calls) {
        value = holder.base == tracer->isa->convention->result ? trace_result(tracer, node) : value;
    } else {
        value = trace_operation(tracer, holder, node, reach);
    }
    if (value.loop == tracer->depth--) {
        value = value.is_loop_alone ? UNKNOWN_VALUE : value;
        value.loop = 0;
    }
    if (!value_has_address(&value) && value.stride == 1 && !value.origin && !value.loop)
        value.origin = node + 1;
    return value;
}

/* A walk backwards along every way into an instruction. */
struct backward_walk {
    ARRAY(size_t) pending;
    bool *seen;
    bool has_value, has_failed;
    struct traced_value value;
};

static void offer(struct backward_walk *walk, struct traced_value value)
{
    if (walk->has_value)
        walk->has_failed |= !value_widen(&walk->value, value);
    else
        walk->value = value;
    walk->has_value = true;
}

static void add_way(struct backward_walk *walk, size_t node)
{
    if (!walk->seen[node])
        *array_push(&walk->pending) = node;
    walk->seen[node] = true;
}

static bool add_computed_jumps(struct backward_walk *walk, const struct tracer *tracer)
{
    bool found = false;
    array_each (node, &tracer->graph) {
        if (node->instruction->flow == FLOW_AWAY && !node->instruction->written &&
            !node->instruction->returns) {
            add_way(walk, (size_t)(node - tracer->graph.items));
            found = true;
        }
    }
    return found;
}

static void add_ways_into(struct backward_walk *walk, const struct tracer *tracer,
                          struct holder holder, size_t index)
{
    const struct flow_graph *graph = &tracer->graph;
    const struct flow_node *node = &graph->items[index];
    /*
     * Callers and exceptions bring values that cannot be seen from here. Unoptimised atomics switch
     * on their memory order, so a slot is followed through jump tables.
     */
    if (!index && !holder.is_slot && tracer->goal == TO_ARGUMENTS)
        offer(walk, (struct traced_value){.is_argument = true, .argument = holder.base});
    else if (!index || (!node->follows_previous && !node->first_jump))
        walk->has_failed |= !index || !holder.is_slot || !add_computed_jumps(walk, tracer);
    if (node->follows_previous)
        add_way(walk, index - 1);
    for (uint32_t jump = node->first_jump; jump; jump = graph->items[jump - 1].next_jump)
        add_way(walk, jump - 1);
}

static bool creates_slot(const struct isa *isa, const struct instruction *instruction,
                         struct holder holder)
{
    return holder.is_slot && holder.offset < 0 && holder.base == isa->frame_pointer &&
           instruction->assigned == isa->frame_pointer &&
           instruction->value.base == isa->stack_pointer;
}

static struct traced_value trace_earlier(struct tracer *tracer, struct holder holder, size_t start,
                                         uint64_t reach)
{
    struct backward_walk walk = {.seen = allocate(tracer->graph.count, sizeof(bool))};
    bool calls_may_change_it = holder.is_slot && slot_escapes(tracer, holder);
    add_ways_into(&walk, tracer, holder, start);
    while (walk.pending.count && !walk.has_failed) {
        size_t node = walk.pending.items[--walk.pending.count];
        const struct instruction *instruction = tracer->graph.items[node].instruction;
        /* A path on which the slot is read before it is written is never really taken. */
        if (creates_slot(tracer->isa, instruction, holder))
            continue;
        if (tracer->visits_left-- <= 0 || (instruction->calls && calls_may_change_it)) {
            walk.has_failed = true;
        } else if (changes(tracer->isa, instruction, holder)) {
            offer(&walk, trace_definition(tracer, holder, node, reach));
        } else {
            struct traced_value declared =
                holder.is_slot ? UNKNOWN_VALUE : declared_value(tracer, holder, node, reach);
            /* The walk ends at the function's entry, so there any type will do. */
            if (names_members(&declared) || (declared.is_typed && !node))
                offer(&walk, declared);
            else
                add_ways_into(&walk, tracer, holder, node);
        }
    }
    array_free(&walk.pending);
    free(walk.seen);
    return walk.has_value && !walk.has_failed ? walk.value : UNKNOWN_VALUE;
}

static bool says_more(struct traced_value *earlier, struct traced_value *declared)
{
    if (!earlier->is_typed)
        return false;
    uint64_t size = type_size(&earlier->type), declared_size = type_size(&declared->type);
    bool holds_it = size > declared_size && earlier->offset < size;
    return names_members(earlier) || earlier->is_variable || holds_it ||
           (earlier->name && !declared->name && size >= declared_size) ||
           ((earlier->is_in_sequence || earlier->stride) && !declared->is_in_sequence);
}

/* The holder's value just before an instruction runs. */
static struct traced_value trace_holder(struct tracer *tracer, struct holder holder, size_t node,
                                        uint64_t reach)
{
    struct traced_value declared = declared_value(tracer, holder, node, reach);
    if (names_members(&declared) || (!holder.is_slot && holder.base == tracer->isa->stack_pointer))
        return declared;
    /* A pointer to a counter or a std::atomic may have been taken from the struct that holds it. */
    struct traced_value earlier = trace_earlier(tracer, holder, node, reach);
    struct traced_value named = resolved(tracer, earlier);
    return !declared.is_typed || says_more(&named, &declared) ? earlier : declared;
}

bool tracer_init(struct tracer *tracer, struct image *image, uint64_t address,
                 struct interner *texts)
{
    *tracer = (struct tracer){
        .isa = isa_for_elf_machine(image->binary.header.e_machine), .image = image, .texts = texts};
    struct studied_function *function =
        tracer->isa && tracer->isa->convention ? study_function(image, tracer->isa, address) : NULL;
    if (!function)
        return false;
    tracer->locals = &function->locals;
    tracer->graph = function->graph;
    return tracer->graph.count;
}

void tracer_deinit(struct tracer *tracer)
{
    if (tracer->locals)
        release_studied_function(tracer->image);
}

struct traced_value tracer_follow(struct tracer *tracer, const struct formula *formula, size_t node,
                                  enum trace_goal goal)
{
    if (goal == TO_TYPES)
        study_locals(tracer->image, tracer->locals);
    tracer->goal = goal;
    tracer->visits_left = MAX_NODES_VISITED;
    uint64_t offset;
    struct traced_value shared = lies_in_shared_block(tracer, formula, node, &offset)
                                     ? shared_value(tracer, offset, false)
                                     : UNKNOWN_VALUE;
    return shared.is_typed ? shared : resolved(tracer, trace_formula(tracer, formula, node, 0));
}
