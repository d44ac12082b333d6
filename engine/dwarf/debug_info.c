#include "engine/dwarf/debug_info.h"

#include <dwarf.h>

enum { MAX_SCOPE_DEPTH = 128, LOOKUPS_BETWEEN_RELEASES = 256, COST_OF_A_NEW_UNIT = 128 };

struct known_unit {
    const void *key;
    Dwarf_Die whole;
    bool has_functions;
    struct code_ranges functions;
};

static int by_start(const void *left, const void *right)
{
    const struct code_range *a = left, *b = right;
    /* Of aliases, the first to be described is the one that a lookup finds. */
    return a->start != b->start
               ? compare_numbers(a->start, b->start)
               : compare_numbers((uintptr_t)b->entry.addr, (uintptr_t)a->entry.addr);
}

static void add_ranges(struct code_ranges *ranges, Dwarf_Die *entry)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;)
        if (start > 1 && start < end) /* the linker moves discarded code to 0 or 1 */
            *array_push(ranges) = (struct code_range){start, end, *entry};
}

static bool find_holder(const struct code_ranges *ranges, uint64_t address, Dwarf_Die *entry)
{
    size_t before = count_leading(ranges->count, at, ranges->items[at].start <= address);
    if (!before || address >= ranges->items[before - 1].end)
        return false;
    *entry = ranges->items[before - 1].entry;
    return true;
}

bool holds_strings(const char *section)
{
    return strstr(section, "debug_line_str") ||
           (strstr(section, "debug_str") && !strstr(section, "debug_str_offsets"));
}

/*
 * Changes our copy of the sections that libdw trusts too much. All that match are changed, since it
 * takes a section under several names, and either of two with one name.
 */
static void make_sections_safe(const struct binary *binary, struct split_units *split_units)
{
    Elf_Scn *section = NULL;
    for (const char *name; (name = binary_next_section(binary, &section));) {
        bool is_link = strstr(name, "gnu_debugaltlink");
        Elf_Data *data = is_link || holds_strings(name) ? elf_getdata(section, NULL) : NULL;
        if (!data || !data->d_buf || !data->d_size)
            continue;
        if (is_link) { /* libdw would open its path with our rights, and wait if that is a FIFO */
            data->d_size = 0;
            continue;
        }
        ((char *)data->d_buf)[data->d_size - 1] = '\0'; /* libdw trusts the last string to end */
        if (split_units)
            split_units_take_strings(split_units, data);
    }
}

static Dwarf *open_dwarf(const struct binary *binary, struct split_units *split_units)
{
    if (!binary_has_dwarf(binary))
        return NULL;
    Dwarf *dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
    make_sections_safe(binary, split_units);
    return dwarf;
}

static void count_lookups(struct debug_info *debug_info, unsigned count)
{
    debug_info->lookups += count;
    if (debug_info->lookups < LOOKUPS_BETWEEN_RELEASES)
        return;
    debug_info->lookups = 0;
    unpacked_dwarf_release(&debug_info->unpacked);
}

void debug_info_init(struct debug_info *debug_info, const struct binary *binary,
                     const struct binary *debug, const struct binary *shared,
                     const struct source_origin *origin)
{
    *debug_info =
        (struct debug_info){.shared = open_dwarf(shared, NULL),
                            .split_units = {.origin = origin, .binary_path = binary->path}};
    map_init_for(&debug_info->known_units, struct known_unit);
    /* Every skeleton needs that section, and few other programs have it. */
    const struct binary *const holders[] = {binary, debug};
    slice_each (holder, holders, COUNT_OF(holders)) {
        bool may_be_split = origin && binary->path && binary_section(*holder, ".debug_addr");
        if (debug_info->dwarf || debug_info->unpacked.bytes || !binary_has_dwarf(*holder))
            continue;
        const struct binary source = {.elf = unpacked_dwarf_init(&debug_info->unpacked, *holder)
                                                 ? debug_info->unpacked.elf
                                                 : (*holder)->elf};
        debug_info->dwarf = open_dwarf(&source, may_be_split ? &debug_info->split_units : NULL);
    }
    if (!debug_info->dwarf)
        return;
    if (debug_info->shared)
        dwarf_setalt(debug_info->dwarf, debug_info->shared);
    if (binary->elf)
        debug_info->call_frames = dwarf_getcfi_elf(binary->elf);

    /* libdw's own lookup needs .debug_aranges, which clang leaves out. */
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL;
         dwarf_get_units(debug_info->dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        if (unit.addr) /* libdw clears it for a unit of an unknown kind */
            add_ranges(&debug_info->units, &unit);
        count_lookups(debug_info, COST_OF_A_NEW_UNIT / 8);
    }
    array_sort(&debug_info->units, by_start);
}

void debug_info_deinit(struct debug_info *debug_info)
{
    if (debug_info->call_frames)
        dwarf_cfi_end(debug_info->call_frames);
    debug_info_drop_scratch(debug_info);
    dwarf_end(debug_info->dwarf);
    dwarf_end(debug_info->shared);
    unpacked_dwarf_deinit(&debug_info->unpacked);
    array_free(&debug_info->units);
    map_each (struct known_unit, unit, &debug_info->known_units)
        array_free(&unit->functions);
    map_deinit(&debug_info->known_units);
    split_units_deinit(&debug_info->split_units);
    *debug_info = (struct debug_info){0};
}

/* Damaged sibling links can lead a walk over the same entries again and again. */
static bool walk_advances(Dwarf_Die *entry, Dwarf_Off *reached)
{
    if (dwarf_dieoffset(entry) <= *reached)
        return false;
    *reached = dwarf_dieoffset(entry);
    return true;
}

bool walk_enter(Dwarf_Die *parent, int depth, Dwarf_Off *reached, Dwarf_Die *child)
{
    return depth <= MAX_SCOPE_DEPTH && dwarf_child(parent, child) == 0 &&
           walk_advances(child, reached);
}

bool walk_on(Dwarf_Die *child, Dwarf_Off *reached)
{
    return dwarf_siblingof(child, child) == 0 && walk_advances(child, reached);
}

static void add_functions_within(struct code_ranges *functions, Dwarf_Die *parent, int depth,
                                 Dwarf_Off *reached)
{
    Dwarf_Die child;
    for (bool more = walk_enter(parent, depth, reached, &child); more;
         more = walk_on(&child, reached)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram)
            add_ranges(functions, &child);
        /* Functions are also defined in namespaces, in types, and (lambdas) in other functions. */
        if (tag == DW_TAG_namespace || tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
            tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type ||
            tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block)
            add_functions_within(functions, &child, depth + 1, reached);
    }
}

static struct known_unit *look_into(struct debug_info *debug_info, Dwarf_Die *unit)
{
    bool is_new;
    struct known_unit *known = map_intern(&debug_info->known_units, &unit->addr, &is_new);
    count_lookups(debug_info, is_new ? COST_OF_A_NEW_UNIT : 1);
    if (is_new)
        known->whole = debug_info->split_units.strings.count
                           ? split_unit_of(&debug_info->split_units, unit)
                           : *unit;
    return known;
}

Dwarf_Die debug_info_whole_unit(struct debug_info *debug_info, Dwarf_Die *unit)
{
    return look_into(debug_info, unit)->whole;
}

Dwarf_CU *debug_info_scratch_unit(struct debug_info *debug_info, Dwarf_Die *entry)
{
    if (!debug_info->unpacked.elf || dwarf_cu_getdwarf(entry->cu) != debug_info->dwarf)
        return entry->cu;
    if (!debug_info->scratch)
        debug_info->scratch = dwarf_begin_elf(debug_info->unpacked.elf, DWARF_C_READ, NULL);
    Dwarf_Die same;
    return dwarf_offdie(debug_info->scratch, dwarf_dieoffset(entry), &same) ? same.cu : entry->cu;
}

void debug_info_drop_scratch(struct debug_info *debug_info)
{
    dwarf_end(debug_info->scratch);
    debug_info->scratch = NULL;
}

static const struct code_ranges *functions_of(struct debug_info *debug_info, Dwarf_Die *unit)
{
    struct known_unit *known = look_into(debug_info, unit);
    if (!known->has_functions) {
        known->has_functions = true;
        add_functions_within(&known->functions, &known->whole, 0, &(Dwarf_Off){0});
        array_sort(&known->functions, by_start);
    }
    return &known->functions;
}

static bool find_block_within(Dwarf_Die *parent, uint64_t address, int depth, Dwarf_Off *reached,
                              Dwarf_Die *found)
{
    Dwarf_Die child;
    for (bool more = walk_enter(parent, depth, reached, &child); more;
         more = walk_on(&child, reached)) {
        int tag = dwarf_tag(&child);
        if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block)
            continue;
        if (dwarf_haspc(&child, address) > 0) {
            *found = child;
            return true;
        }
        /* A lexical block may have no addresses of its own. */
        if (tag == DW_TAG_lexical_block &&
            find_block_within(&child, address, depth + 1, reached, found))
            return true;
    }
    return false;
}

bool debug_info_function(struct debug_info *debug_info, uint64_t address, Dwarf_Die *function)
{
    Dwarf_Die unit;
    return find_holder(&debug_info->units, address, &unit) &&
           find_holder(functions_of(debug_info, &unit), address, function);
}

bool debug_info_scopes(struct debug_info *debug_info, uint64_t address, struct scopes *scopes)
{
    *scopes = (struct scopes){0};
    Dwarf_Die scope;
    if (!find_holder(&debug_info->units, address, &scope))
        return false;
    *array_push(scopes) = debug_info_whole_unit(debug_info, &scope);
    for (bool found = debug_info_function(debug_info, address, &scope);
         found && scopes->count < MAX_SCOPE_DEPTH;
         found = find_block_within(&scopes->items[scopes->count - 1], address, 0, &(Dwarf_Off){0},
                                   &scope))
        *array_push(scopes) = scope;
    return true;
}

bool is_system_source(const char *path)
{
    /* clang reaches its headers by a path relative to /usr/bin. */
    static const char *const roots[] = {"/usr/include/", "/usr/lib/", "/usr/bin/../", "/rustc/",
                                        "/usr/src/rustc"};
    slice_each (root, roots, COUNT_OF(roots))
        if (starts_with(path, *root))
            return true;
    return strstr(path, "/include/c++/") || strstr(path, "/sysdeps/") ||
           strstr(path, "/lib/rustlib/src/") || strstr(path, "/.cargo/registry/") ||
           strstr(path, "/pkg/mod/") || strstr(path, "<autogenerated>");
}

const char *whole_source_path(Dwarf_Die *unit, const char *path, struct interner *texts)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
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
