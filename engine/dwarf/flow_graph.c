#include "engine/dwarf/flow_graph.h"

#include "engine/decode/code_reading.h"

bool flow_graph_find(const struct flow_graph *graph, uint64_t address, size_t *index)
{
    size_t before = count_leading(graph->count, at, graph->items[at].address < address);
    *index = before;
    return before < graph->count && graph->items[before].address == address;
}

static void link_jumps(struct flow_graph *graph)
{
    array_each (node, graph) {
        const struct instruction *jump = node->instruction;
        size_t target;
        if ((jump->flow == FLOW_JUMP || jump->flow == FLOW_CONDITIONAL) &&
            flow_graph_find(graph, node->address + (uint64_t)jump->branch_distance, &target)) {
            node->next_jump = graph->items[target].first_jump;
            graph->items[target].first_jump = (uint32_t)(node - graph->items) + 1;
        }
    }
}

static bool does_nothing(const struct instruction *instruction)
{
    return instruction->flow == FLOW_NEXT && !instruction->written && !instruction->operand_count &&
           !instruction->fuses;
}

static void link_neighbours(struct flow_graph *graph)
{
    bool falls_through = false;
    array_each (node, graph) {
        const struct instruction *instruction = node->instruction;
        node->follows_previous = falls_through;
        bool is_padding = node != graph->items && !falls_through && !node->first_jump &&
                          does_nothing(instruction);
        falls_through =
            !is_padding && (instruction->flow == FLOW_NEXT ||
                            instruction->flow == FLOW_CONDITIONAL || instruction->calls);
    }
}

void flow_graph_init(struct flow_graph *graph, struct instruction_pool *pool, const struct isa *isa,
                     const struct binary *binary, uint64_t start, uint64_t end)
{
    *graph = (struct flow_graph){0};
    if (end - start > MAX_DECODED_FUNCTION_SIZE)
        return;
    uint8_t *bytes = allocate(end - start, 1);
    size_t size = read_code(isa, binary, start, bytes, end - start);
    const struct instruction *instruction;
    for (size_t at = 0;
         at < size && (instruction = instruction_pool_decode(pool, isa, bytes + at, size - at));
         at += instruction->size)
        *array_push(graph) = (struct flow_node){.address = start + at, .instruction = instruction};
    free(bytes);
    link_jumps(graph);
    link_neighbours(graph);
}
