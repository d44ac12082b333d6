#include "engine/dwarf/trace.h"

#include "engine/dwarf/call_target.h"
#include "engine/dwarf/tracer.h"
#include "engine/dwarf/types.h"

enum { MAX_TAIL_CALLS = 2, MAX_FUNCTIONS_SEARCHED = 32 };

/* The state of a search from a call to the function that the call chain shows next. */
struct call_search {
    const struct passed_address *wanted;
    struct interner *texts;
    int functions_left;
};

static struct trace trace_address(struct tracer *tracer, const struct formula *address,
                                  uint64_t stride, size_t node)
{
    struct trace trace = {0};
    const struct traced_value index = {.stride = stride};
    struct traced_value typed = value_sum(tracer_follow(tracer, address, node, TO_TYPES), index),
                        passed = value_without_choice(
                            value_sum(tracer_follow(tracer, address, node, TO_ARGUMENTS), index));
    trace.is_typed = value_object(typed, tracer->texts, &trace.access);
    trace.access.origin = &tracer->image->origin;
    /* memmove reaches its source as its destination plus their distance. */
    if (passed.is_argument && passed.stride != 1)
        trace.passed = (struct passed_address){{tracer->image, tracer->graph.items->address},
                                               passed.argument,
                                               passed.offset,
                                               passed.stride};
    return trace;
}

struct trace trace_access(struct code_spot spot, struct interner *texts)
{
    struct tracer tracer;
    struct trace trace = {0};
    size_t node;
    if (tracer_init(&tracer, spot.image, spot.address, texts) &&
        flow_graph_find(&tracer.graph, spot.address, &node)) {
        const struct instruction *instruction = tracer.graph.items[node].instruction;
        const struct memory_operand *operand = instruction->operands;
        if (instruction->operand_count == 1 && !operand->unreachable && !operand->is_thread_local)
            trace = trace_address(&tracer, &operand->address, 0, node);
        trace.access.size = operand->size;
        trace.access.kind = operand->kind;
    }
    tracer_deinit(&tracer);
    return trace;
}

static bool trace_branch(struct call_search *search, struct tracer *tracer, size_t node,
                         int tail_calls, struct trace *trace);

static bool leaves_function(const struct flow_graph *graph, const struct flow_node *node)
{
    const struct instruction *branch = node->instruction;
    size_t target;
    if (branch->flow == FLOW_AWAY)
        return !branch->calls && branch->operand_count;
    return branch->flow != FLOW_NEXT &&
           !flow_graph_find(graph, node->address + (uint64_t)branch->branch_distance, &target);
}

/* A function that ends in a jump is missing from the chain, and may have changed the argument. */
static bool trace_tail_calls(struct call_search *search, struct code_spot function, int tail_calls,
                             struct trace *trace)
{
    if (tail_calls > MAX_TAIL_CALLS || search->functions_left-- <= 0)
        return false;
    struct tracer tracer;
    size_t ways = 0;
    bool is_entry = tracer_init(&tracer, function.image, function.address, search->texts) &&
                    tracer.graph.items->address == function.address;
    slice_each (node, tracer.graph.items, is_entry ? tracer.graph.count : 0) {
        struct trace way;
        if (!leaves_function(&tracer.graph, node) ||
            !trace_branch(search, &tracer, (size_t)(node - tracer.graph.items), tail_calls, &way))
            continue;
        if (!ways++) {
            *trace = way;
            continue;
        }
        trace->is_typed &= way.is_typed && way.access.type.addr == trace->access.type.addr &&
                           way.access.offset == trace->access.offset;
        if (memcmp(&way.passed, &trace->passed, sizeof(way.passed)) != 0)
            trace->passed = (struct passed_address){0};
    }
    tracer_deinit(&tracer);
    return ways;
}

/* False if the call or jump does not lead to the wanted function. */
static bool trace_branch(struct call_search *search, struct tracer *tracer, size_t node,
                         int tail_calls, struct trace *trace)
{
    struct code_spot callee = search->wanted->function,
                     target = find_call_target(tracer->image, &tracer->graph.items[node], callee);
    struct trace inner = {.passed = *search->wanted};
    if (!target.image || (memcmp(&target, &callee, sizeof(callee)) != 0 &&
                          !trace_tail_calls(search, target, tail_calls + 1, &inner)))
        return false;
    *trace = inner;
    if (!inner.passed.function.image)
        return true;
    const struct formula address = {.displacement = (int64_t)inner.passed.offset,
                                    .base = (uint8_t)inner.passed.argument,
                                    .index = NO_REGISTER};
    *trace = trace_address(tracer, &address, inner.passed.stride, node);
    if (inner.is_typed && type_is_users_record(&inner.access.type)) {
        trace->is_typed = true;
        trace->access = inner.access;
    }
    return true;
}

struct trace trace_call(struct code_spot call, const struct passed_address *passed,
                        struct interner *texts)
{
    struct call_search search = {passed, texts, MAX_FUNCTIONS_SEARCHED};
    struct tracer tracer;
    struct trace trace = {0};
    if (tracer_init(&tracer, call.image, call.address, texts)) {
        const struct flow_node *nodes = tracer.graph.items;
        size_t node = count_leading(tracer.graph.count, at, nodes[at].address <= call.address) - 1;
        if (nodes[node].instruction->calls)
            trace_branch(&search, &tracer, node, 0, &trace);
    }
    tracer_deinit(&tracer);
    return trace;
}
