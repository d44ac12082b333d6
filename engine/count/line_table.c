#include "engine/count/line_table.h"

enum { FIRST_SLOT_COUNT = 1 << 12 };

static inline void add_slot(struct line_table *table, const struct line_state *line)
{
    uint64_t hash = line_table_hash(table, line->memory, line->number);
    size_t at = hash & table->mask;
    while (table->slots[at])
        at = (at + 1) & table->mask;
    table->slots[at] = line_table_tag(hash) | (uint32_t)(line - table->items + 1);
}

static void rebuild_slots(struct line_table *table, size_t count)
{
    free(table->slots);
    table->slots = allocate_written(count, sizeof(*table->slots));
    table->mask = count - 1;
    array_each (line, table)
        add_slot(table, line);
}

void line_table_init(struct line_table *table)
{
    *table = (struct line_table){
        .items = allocate_on_huge_pages(MAX_LINES_WATCHED * sizeof(struct line_state))};
    table->seed = hash_seed(table->items);
    rebuild_slots(table, FIRST_SLOT_COUNT);
}

void line_table_deinit(struct line_table *table)
{
    free(table->slots);
    free(table->items);
    *table = (struct line_table){0};
}

static void evict_lines_without_detail(struct line_table *table)
{
    size_t kept = 0;
    array_each (line, table)
        if (line->detail)
            table->items[kept++] = *line;
    table->evicted += table->count - kept;
    table->count = kept;
    rebuild_slots(table, table->mask + 1);
}

struct line_state *line_table_add(struct line_table *table, uint32_t memory, uint64_t number)
{
    if (table->count == MAX_LINES_WATCHED)
        evict_lines_without_detail(table);
    else if (table->count * 2 > table->mask)
        rebuild_slots(table, (table->mask + 1) * 2);
    struct line_state *line = &table->items[table->count++];
    *line = (struct line_state){.number = number, .memory = memory};
    add_slot(table, line);
    return line;
}

bool line_was_touched_since(const struct line_state *line, uint64_t time)
{
    return (int32_t)(line->last_tick - (uint32_t)(time >> TICK_SHIFT)) >= 0;
}

bool line_is_bouncing(const struct line_state *line, uint64_t time)
{
    return line && line->bounces >= BOUNCES_TO_LIST &&
           (uint32_t)(time >> TICK_SHIFT) - line->tick_before_run < STREAM_PAUSE >> TICK_SHIFT;
}
