#include "engine/symbols/debug_info.h"

#include <dwarf.h>

static int by_start(const void *left, const void *right)
{
    return compare_numbers(((const struct unit_range *)left)->start,
                           ((const struct unit_range *)right)->start);
}

void debug_info_init(struct debug_info *debug_info, const struct binary *binary,
                     const struct binary *debug)
{
    *debug_info = (struct debug_info){
        .dwarf = binary->elf ? dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL) : NULL};
    if (!debug_info->dwarf && debug->elf)
        debug_info->dwarf = dwarf_begin_elf(debug->elf, DWARF_C_READ, NULL);
    if (debug_info->dwarf && binary->elf)
        debug_info->call_frames = dwarf_getcfi_elf(binary->elf);

    /* libdw's own lookup needs .debug_aranges, which clang leaves out. */
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL; debug_info->dwarf && dwarf_get_units(debug_info->dwarf, at, &at, NULL,
                                                                   NULL, &unit, NULL) == 0;) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;)
            if (start > 1 && start < end) /* the linker moves discarded code to 0 or 1 */
                *array_push(&debug_info->ranges) = (struct unit_range){start, end, unit};
    }
    array_sort(&debug_info->ranges, by_start);
}

void debug_info_deinit(struct debug_info *debug_info)
{
    if (debug_info->call_frames)
        dwarf_cfi_end(debug_info->call_frames);
    debug_info->call_frames = NULL;
    dwarf_end(debug_info->dwarf);
    debug_info->dwarf = NULL;
    array_free(&debug_info->ranges);
}

static const struct unit_range *unit_holding(const struct debug_info *debug_info, uint64_t address)
{
    size_t before =
        count_leading(debug_info->ranges.count, at, debug_info->ranges.items[at].start <= address);
    return before && address < debug_info->ranges.items[before - 1].end
               ? &debug_info->ranges.items[before - 1]
               : NULL;
}

bool walk_advances(Dwarf_Die *entry, Dwarf_Off *reached)
{
    if (dwarf_dieoffset(entry) <= *reached)
        return false;
    *reached = dwarf_dieoffset(entry);
    return true;
}

static bool find_scope_within(Dwarf_Die *parent, uint64_t address, int depth, Dwarf_Off *reached,
                              Dwarf_Die *found)
{
    Dwarf_Die child;
    for (int at_end = depth > MAX_SCOPE_DEPTH || dwarf_child(parent, &child);
         !at_end && walk_advances(&child, reached); at_end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        bool holds_code = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
                          tag == DW_TAG_lexical_block;
        if (holds_code && dwarf_haspc(&child, address) > 0) {
            *found = child;
            return true;
        }
        /* Functions are also defined in namespaces, in types, and (lambdas) in other functions. */
        bool may_nest = tag == DW_TAG_namespace || tag == DW_TAG_structure_type ||
                        tag == DW_TAG_class_type || tag == DW_TAG_subprogram ||
                        tag == DW_TAG_lexical_block;
        if (may_nest && find_scope_within(&child, address, depth + 1, reached, found))
            return true;
    }
    return false;
}

bool debug_info_scopes(const struct debug_info *debug_info, uint64_t address, struct scopes *scopes)
{
    *scopes = (struct scopes){0};
    const struct unit_range *range = unit_holding(debug_info, address);
    if (!range)
        return false;
    Dwarf_Die scope = range->unit;
    do
        *array_push(scopes) = scope;
    while (
        scopes->count < MAX_SCOPE_DEPTH &&
        find_scope_within(&scopes->items[scopes->count - 1], address, 0, &(Dwarf_Off){0}, &scope));
    return true;
}

bool is_system_source(const char *path)
{
    return starts_with(path, "/usr/include/") || starts_with(path, "/usr/lib/") ||
           starts_with(path, "/rustc/") || starts_with(path, "/usr/src/rustc") ||
           strstr(path, "/include/c++/");
}

const char *whole_source_path(Dwarf_Die *unit, const char *path, struct interner *texts)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (!path)
        return NULL;
    return *path == '/' || !folder || *folder != '/'
               ? intern_text(texts, path)
               : keep_text(texts, format_text("%s/%s", folder, path));
}

const char *keep_text(struct interner *texts, char *text)
{
    const char *kept = intern_text(texts, text);
    free(text);
    return kept;
}
