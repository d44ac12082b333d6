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

static bool find_call_site(Dwarf_Die *unit, Dwarf_Die *inlined, struct source_line *site)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    size_t file_count;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(unit, &files, &file_count) != 0)
        return false;
    *site = (struct source_line){dwarf_filesrc(files, file, NULL, NULL), (int)line, NULL};
    return site->path;
}

bool debug_info_line(const struct debug_info *debug_info, uint64_t address,
                     struct source_line *found)
{
    struct scopes scopes;
    if (!debug_info_scopes(debug_info, address, &scopes))
        return false;
    Dwarf_Line *row = dwarf_getsrc_die(&scopes.items[0], address);
    *found = (struct source_line){.path = row ? dwarf_linesrc(row, NULL, NULL) : NULL};
    if (row)
        dwarf_lineno(row, &found->line);

    for (size_t depth = scopes.count - 1; depth > 0 && found->path; depth--) {
        Dwarf_Die *scope = &scopes.items[depth];
        if (dwarf_tag(scope) == DW_TAG_lexical_block)
            continue;
        struct source_line caller;
        if (dwarf_tag(scope) == DW_TAG_inlined_subroutine &&
            (is_system_source(found->path) || !found->line) &&
            find_call_site(&scopes.items[0], scope, &caller)) {
            *found = caller;
            continue;
        }
        found->function = dwarf_diename(scope);
        break;
    }
    array_free(&scopes);
    return found->path && found->line > 0;
}
