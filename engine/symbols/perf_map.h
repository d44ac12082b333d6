/* The names that a JIT compiler gives its code in /tmp/perf-PID.map: "START SIZE NAME" in each
 * line. */
#pragma once

#include "engine/base/map.h"
#include "engine/symbols/symbol_table.h"

#include <sys/stat.h>

struct generated_function {
    struct symbol symbol;
    uint64_t number;       /* of its line */
    uint64_t furthest_end; /* of this one and all that start before it */
};

struct perf_map {
    uint32_t pid;
    const char *symfs;
    int fd;
    struct stat seen;
    uint64_t read_size; /* up to the end of a line */
    uint64_t tail_hash; /* of the bytes before that, to tell a new file from a longer one */
    ARRAY(struct generated_function) functions;
    bool is_sorted;
    bool is_cut; /* the file has more than is kept */
    struct interner names;
};

/* `symfs` may be NULL. */
void perf_map_init(struct perf_map *map, uint32_t pid, const char *symfs);
void perf_map_deinit(struct perf_map *map);
/* Reads what the file has gained. True if that changes anything. */
bool perf_map_refresh(struct perf_map *map);
/* Of entries that overlap, the last in the file holds. Its name lasts as long as the map. */
const struct symbol *perf_map_find(struct perf_map *map, uint64_t address);
