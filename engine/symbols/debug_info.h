/* Units and scopes from DWARF. libdw is not thread-safe: one thread owns each of these. */
#pragma once

#include "engine/symbols/binary.h"

#include <elfutils/libdw.h>

enum { MAX_SCOPE_DEPTH = 128 };

struct unit_range {
    uint64_t start, end;
    Dwarf_Die unit;
};

struct debug_info {
    Dwarf *dwarf;           /* NULL without DWARF */
    Dwarf_CFI *call_frames; /* may be NULL */
    ARRAY(struct unit_range) ranges;
};

/* From the unit down to the innermost block that holds an address. */
struct scopes {
    Dwarf_Die *items;
    size_t count, capacity;
};

void debug_info_init(struct debug_info *debug_info, const struct binary *binary,
                     const struct binary *debug);
void debug_info_deinit(struct debug_info *debug_info);
bool debug_info_scopes(const struct debug_info *debug_info, uint64_t address,
                       struct scopes *scopes);
bool is_system_source(const char *path);
/* Damaged sibling links can lead a walk over the same entries again and again. */
bool walk_advances(Dwarf_Die *entry, Dwarf_Off *reached);
/* A file of the unit, from the root if its build folder is known. NULL stays NULL. */
const char *whole_source_path(Dwarf_Die *unit, const char *path, struct interner *texts);
/* Interns the text and frees it. */
const char *keep_text(struct interner *texts, char *text);
