/* Units and scopes from DWARF. libdw is not thread-safe: one thread owns each of these. */
#pragma once

#include "engine/base/map.h"
#include "engine/dwarf/split_units.h"
#include "engine/elf/unpacked_dwarf.h"

#include <elfutils/libdw.h>

/* Of units or functions, by start. */
struct code_ranges {
    struct code_range {
        uint64_t start, end;
        Dwarf_Die entry;
    } * items;
    size_t count, capacity;
};

struct debug_info {
    Dwarf *dwarf;                   /* NULL without DWARF */
    Dwarf *shared;                  /* what dwz took out of it, if libdw cannot find that itself */
    Dwarf *scratch;                 /* a second reader of large sections, or NULL */
    Dwarf_CFI *call_frames;         /* may be NULL */
    struct unpacked_dwarf unpacked; /* what `dwarf` reads, if the sections are large */
    unsigned lookups;
    struct code_ranges units;
    struct map known_units; /* those that have been looked into */
    struct split_units split_units;
};

/* The unit, the function, and so on down to the innermost block that holds an address. */
struct scopes {
    Dwarf_Die *items;
    size_t count, capacity;
};

/* Any of the files may be closed. */
void debug_info_init(struct debug_info *debug_info, const struct binary *binary,
                     const struct binary *debug, const struct binary *shared,
                     const struct source_origin *origin);
void debug_info_deinit(struct debug_info *debug_info);
/* The unit that has the entries, which for split DWARF is another. */
Dwarf_Die debug_info_whole_unit(struct debug_info *debug_info, Dwarf_Die *unit);
/*
 * libdw never frees an expression that it has parsed. So those of a large program are parsed in
 * this stand-in for the entry's unit, which lasts until the scratch is dropped.
 */
Dwarf_CU *debug_info_scratch_unit(struct debug_info *debug_info, Dwarf_Die *entry);
void debug_info_drop_scratch(struct debug_info *debug_info);
bool debug_info_function(struct debug_info *debug_info, uint64_t address, Dwarf_Die *function);
bool debug_info_scopes(struct debug_info *debug_info, uint64_t address, struct scopes *scopes);
bool holds_strings(const char *section);
bool is_system_source(const char *path);
/* The first child and the next, in a walk that meets no entry twice. `reached` starts at 0. */
bool walk_enter(Dwarf_Die *parent, int depth, Dwarf_Off *reached, Dwarf_Die *child);
bool walk_on(Dwarf_Die *child, Dwarf_Off *reached);
/* A file of the unit, from the root if its build folder is known. NULL stays NULL. */
const char *whole_source_path(Dwarf_Die *unit, const char *path, struct interner *texts);
/* Interns the text and frees it. */
const char *keep_text(struct interner *texts, char *text);
