#include "engine/symbols/process.h"

#include <sys/mman.h>

enum { SPARE_MAPPINGS = 4 };

static size_t first_ending_after(const struct process *process, uint64_t address)
{
    return count_leading(process->mappings.count, at, process->mappings.items[at].end <= address);
}

struct mapping *process_search(struct process *process, uint64_t address, enum mapping_use use)
{
    size_t at = first_ending_after(process, address);
    if (at == process->mappings.count || process->mappings.items[at].start > address)
        return NULL;
    process->recent[use] = at;
    return &process->mappings.items[at];
}

/* The limits count mappings, so no process may keep the room of many that it no longer has. */
static void give_back_room(struct process *process)
{
    size_t enough = 2 * process->mappings.count + SPARE_MAPPINGS;
    if (process->mappings.capacity <= 2 * enough)
        return;
    process->mappings.items =
        reallocate(process->mappings.items, enough, ITEM_SIZE(&process->mappings));
    process->mappings.capacity = enough;
}

void process_insert(struct process *process, const struct mapping *added)
{
    array_reserve(&process->mappings, process->mappings.count + 2);
    struct mapping *all = process->mappings.items, pieces[3];
    size_t first = first_ending_after(process, added->start), last = first, count = 0;
    while (last < process->mappings.count && all[last].start < added->end)
        last++;

    if (first < last && all[first].start < added->start) {
        pieces[count] = all[first];
        pieces[count++].end = added->start;
    }
    pieces[count++] = *added;
    if (first < last && all[last - 1].end > added->end) {
        pieces[count] = all[last - 1];
        pieces[count].offset += added->end - pieces[count].start;
        pieces[count++].start = added->end;
    }
    memmove(all + first + count, all + last, (process->mappings.count - last) * sizeof(*all));
    memcpy(all + first, pieces, count * sizeof(*all));
    process->mappings.count = process->mappings.count - (last - first) + count;
    give_back_room(process);
}

struct place mapping_place(const struct mapping *mapping, uint64_t address)
{
    if (!mapping)
        return (struct place){NULL, address};
    bool in_file = mapping->object->kind == OBJECT_FILE;
    return (struct place){mapping->object,
                          in_file ? address - mapping->start + mapping->offset : address};
}

struct place process_data_place(const struct process *process, const struct mapping *mapping,
                                uint64_t address)
{
    if (mapping && mapping->object->kind == OBJECT_ANONYMOUS && mapping > process->mappings.items) {
        const struct mapping *before = mapping - 1;
        if (before->end == mapping->start && before->object->kind == OBJECT_FILE &&
            !((before->flags | mapping->flags) & MAP_SHARED))
            return mapping_place(before, address);
    }
    return mapping_place(mapping, address);
}
