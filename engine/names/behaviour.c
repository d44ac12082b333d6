#include "engine/names/behaviour.h"

#include "engine/dwarf/tracer.h"
#include "engine/isa/access.h"

/* In instructions. */
enum { LONGEST_SPIN = 12, REACH_OF_A_SUM = 4, REACH_OF_AN_INDEX = 12, REACH_OF_A_TEST = 4 };

static bool has_operand(const struct instruction *instruction, unsigned kind)
{
    return instruction->operand_count && (instruction->operands->kind & kind);
}

static uint64_t registers_of(const struct formula *address)
{
    return (address->base < MAX_REGISTERS ? UINT64_C(1) << address->base : 0) |
           (address->index < MAX_REGISTERS ? UINT64_C(1) << address->index : 0);
}

static bool comes_back(const struct flow_graph *graph, size_t start, size_t node, int steps_left)
{
    const struct instruction *instruction = graph->items[node].instruction;
    if (steps_left < LONGEST_SPIN && node == start)
        return true;
    if (!steps_left || instruction->flow == FLOW_AWAY ||
        (node != start && has_operand(instruction, ACCESS_WRITE) &&
         instruction->operation != OPERATION_EXCHANGE) ||
        (instruction->written & registers_of(&graph->items[start].instruction->operands->address)))
        return false;
    size_t target;
    return (instruction->flow != FLOW_NEXT &&
            flow_graph_find(graph,
                            graph->items[node].address + (uint64_t)instruction->branch_distance,
                            &target) &&
            comes_back(graph, start, target, steps_left - 1)) ||
           (instruction->flow != FLOW_JUMP && node + 1 < graph->count &&
            comes_back(graph, start, node + 1, steps_left - 1));
}

/*
 * An addition to memory leaves its result in the flags, and the others in a register. An exchange
 * may be no more than a store, but a compiler fetches and adds only if the result is used.
 */
static bool decides_a_branch(const struct flow_graph *graph, size_t node)
{
    const struct instruction *own = graph->items[node].instruction;
    size_t reach = own->written ? REACH_OF_A_TEST : 1;
    for (size_t next = node + 1; next < MIN(graph->count, node + 1 + reach); next++) {
        const struct instruction *later = graph->items[next].instruction;
        bool turns_to_other_work = (later->operand_count || (later->written & ~own->written)) &&
                                   own->operation != OPERATION_FETCH_AND_ADD;
        if (later->flow != FLOW_NEXT || turns_to_other_work)
            return later->flow == FLOW_CONDITIONAL;
    }
    return false;
}

static void look_back(const struct flow_graph *graph, size_t node, struct behaviour *behaviour)
{
    for (size_t back = 1; back <= MIN(node, (size_t)REACH_OF_AN_INDEX); back++) {
        const struct instruction *earlier = graph->items[node - back].instruction;
        if (!graph->items[node - back + 1].follows_previous)
            return;
        behaviour->stores_a_sum |= back <= REACH_OF_A_SUM && earlier->operation == OPERATION_ADD &&
                                   behaviour->operation == OPERATION_COPY;
        behaviour->follows_indexing |=
            earlier->operand_count && earlier->operands->address.index != NO_REGISTER;
    }
}

static void find_constant(struct tracer *tracer, size_t node, struct behaviour *behaviour)
{
    const struct instruction *instruction = tracer->graph.items[node].instruction;
    behaviour->has_constant = instruction->takes_constant;
    behaviour->constant = instruction->constant;
    if (instruction->source != NO_REGISTER && has_operand(instruction, ACCESS_WRITE)) {
        struct traced_value value = tracer_follow(
            tracer, &(struct formula){.base = instruction->source, .index = NO_REGISTER}, node,
            TO_ARGUMENTS);
        behaviour->has_constant = !value_has_address(&value) && !value.stride && !value.choice;
        behaviour->constant = (int32_t)value.offset;
    }
    bool adds =
        behaviour->operation == OPERATION_ADD || behaviour->operation == OPERATION_FETCH_AND_ADD;
    if (adds)
        behaviour->operation =
            behaviour->has_constant && behaviour->constant < 0 ? OPERATION_SUBTRACT : OPERATION_ADD;
}

struct behaviour behaviour_at(struct code_spot spot, struct interner *texts)
{
    struct behaviour behaviour = {0};
    struct tracer tracer;
    size_t node;
    const struct flow_graph *graph = &tracer.graph;
    if (tracer_init(&tracer, spot.image, spot.address, texts) &&
        flow_graph_find(graph, spot.address, &node) &&
        graph->items[node].instruction->operand_count) {
        behaviour.is_known = true;
        behaviour.operation = graph->items[node].instruction->operation;
        behaviour.decides_a_branch = decides_a_branch(graph, node);
        behaviour.spins = comes_back(graph, node, node, LONGEST_SPIN);
        find_constant(&tracer, node, &behaviour);
        look_back(graph, node, &behaviour);
    }
    tracer_deinit(&tracer);
    return behaviour;
}
