#include "engine/dwarf/image.h"

/* For each binary. doc/limits.md states it. */
#define MAX_STUDIED_SIZE (32 * MIB)

struct kept_function {
    struct extent {
        uint64_t start, end;
        const void *entry;
    } key;
    struct studied_function *function;
};

void studied_functions_deinit(struct studied_functions *functions)
{
    map_each (struct kept_function, kept, &functions->by_extent) {
        locals_deinit(&kept->function->locals);
        array_free(&kept->function->graph);
        free(kept->function);
    }
    map_deinit(&functions->by_extent);
    instruction_pool_deinit(&functions->instructions);
    functions->size = 0;
}

static bool find_extent(struct image *image, Dwarf_Die *entry, uint64_t address,
                        struct extent *extent)
{
    Dwarf_Addr base;
    *extent = (struct extent){.entry = entry ? entry->addr : NULL};
    for (ptrdiff_t next = 0;
         entry && (next = dwarf_ranges(entry, next, &base, &extent->start, &extent->end)) > 0;)
        if (address >= extent->start && address < extent->end)
            return true;
    uint64_t size;
    if (!image_function_at(image, address, &extent->start, &size))
        return false;
    extent->end = extent->start + size;
    return true;
}

struct studied_function *study_function(struct image *image, const struct isa *isa,
                                        uint64_t address)
{
    struct studied_functions *all = &image->studied;
    struct debug_info *debug_info = image_debug_info(image);
    Dwarf_Die found, *entry = debug_info_function(debug_info, address, &found) ? &found : NULL;
    struct extent extent;
    if (!find_extent(image, entry, address, &extent))
        return NULL;
    if (all->size + instruction_pool_size(&all->instructions) > MAX_STUDIED_SIZE && !all->users) {
        studied_functions_deinit(all);
        debug_info_drop_scratch(debug_info);
    }
    if (!all->size)
        map_init_for(&all->by_extent, struct kept_function);
    struct kept_function *kept = map_intern(&all->by_extent, &extent, NULL);
    if (!kept->function) {
        kept->function = allocate(1, sizeof(*kept->function));
        locals_init(&kept->function->locals, isa->convention, entry, debug_info->call_frames);
        all->size += sizeof(*kept->function);
    }
    /* An empty one is tried again: the file may have been overwritten, and be whole now. */
    struct flow_graph *graph = &kept->function->graph;
    if (!graph->count) {
        flow_graph_init(graph, &all->instructions, isa, &image->binary, extent.start, extent.end);
        all->size += graph->count * ITEM_SIZE(graph);
    }
    all->users++;
    return kept->function;
}

void study_locals(struct image *image, struct locals *locals)
{
    if (locals->is_read)
        return;
    locals_read(locals, &image->debug_info);
    image->studied.size += locals->all.count * ITEM_SIZE(&locals->all) +
                           locals->variables.count * ITEM_SIZE(&locals->variables);
}

void release_studied_function(struct image *image)
{
    image->studied.users--;
}
