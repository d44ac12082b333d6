#include "engine/symbols/perf_map.h"

#include "engine/symbols/guarded_file.h"
#include "engine/system.h"

#include <ctype.h>

#define MAX_MAP_SIZE (256 * MIB)
enum { TAIL_SIZE = 256, LONGEST_NAME = 1024, MAX_FUNCTIONS = 1 << 21 };

void perf_map_init(struct perf_map *map, uint32_t pid, const char *symfs)
{
    *map = (struct perf_map){.pid = pid, .symfs = symfs, .fd = -1};
    interner_init(&map->names);
}

void perf_map_deinit(struct perf_map *map)
{
    close_if_open(&map->fd);
    array_free(&map->functions);
    interner_deinit(&map->names);
}

static int open_map_under(const char *folder, uint32_t number, uint32_t root_of, uint32_t user)
{
    char *path = format_text("%s/tmp/perf-%u.map", folder, number);
    int fd = open_guarded(path, root_of, &(struct file_rights){{user}});
    free(path);
    return fd;
}

/* The process writes it in its own /tmp, under the pid that it knows itself by. */
static int open_map(const struct perf_map *map)
{
    struct process_identity writer = identify_process(map->pid);
    int fd = map->symfs ? open_map_under(map->symfs, map->pid, 0, 0) : -1;
    if (fd < 0)
        fd = open_map_under("", writer.own_pid, map->pid, writer.user);
    /* A file that is open outlives a container, and is not to be swapped for the host's. */
    return fd >= 0 || map->fd >= 0 ? fd : open_map_under("", map->pid, 0, writer.user);
}

static bool take_hex(char **text, uint64_t *number)
{
    *text += strspn(*text, " \t");
    if (!isxdigit((unsigned char)**text))
        return false;
    *number = strtoull(*text, text, 16);
    return **text == ' ' || **text == '\t';
}

static void add_line(struct perf_map *map, char *line)
{
    struct symbol symbol = {.is_function = true};
    if (!take_hex(&line, &symbol.address) || !take_hex(&line, &symbol.size) || !symbol.size ||
        symbol.address + symbol.size < symbol.address)
        return;
    line += strspn(line, " \t");
    size_t length = strnlen(line, LONGEST_NAME);
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    map->is_cut |= length && map->functions.count == MAX_FUNCTIONS;
    if (!length || map->functions.count == MAX_FUNCTIONS)
        return;
    line[length] = '\0';
    symbol.name = intern_text(&map->names, line);
    uint64_t number = map->functions.count;
    *array_push(&map->functions) = (struct generated_function){symbol, number, 0};
}

static uint64_t hash_of_tail(const struct perf_map *map)
{
    char tail[TAIL_SIZE];
    size_t size = (size_t)MIN(map->read_size, sizeof(tail));
    return read_at(map->fd, tail, size, map->read_size - size) == (ssize_t)size
               ? hash_bytes(tail, size)
               : 0;
}

/* A last line without its end may be half written, so it is read again with the next. */
static void read_lines(struct perf_map *map, size_t size)
{
    char *text = allocate(size + 1, 1), *line = text;
    ssize_t got = read_at(map->fd, text, size, map->read_size);
    const char *limit = text + MAX(got, 0);
    if (!map->read_size && starts_with(text, "\xef\xbb\xbf"))
        line += 3;
    for (char *end; (end = memchr(line, '\n', (size_t)(limit - line))); line = end + 1) {
        *end = '\0';
        add_line(map, line);
    }
    map->read_size += (uint64_t)(line - text);
    map->tail_hash = hash_of_tail(map);
    add_line(map, line);
    free(text);
}

bool perf_map_refresh(struct perf_map *map)
{
    int fd = open_map(map);
    if (fd >= 0) {
        close_if_open(&map->fd);
        map->fd = fd;
    }
    struct stat now;
    if (map->fd < 0 || fstat(map->fd, &now) != 0 ||
        (now.st_ino == map->seen.st_ino && now.st_size == map->seen.st_size &&
         memcmp(&now.st_mtim, &map->seen.st_mtim, sizeof(now.st_mtim)) == 0))
        return false;
    /* Java writes the whole file anew each time. */
    if (now.st_ino != map->seen.st_ino || now.st_size <= map->seen.st_size ||
        hash_of_tail(map) != map->tail_hash)
        map->read_size = map->functions.count = map->is_cut = 0;
    map->is_cut |= (uint64_t)now.st_size > MAX_MAP_SIZE;
    map->seen = now;
    map->is_sorted = false;
    read_lines(map, (size_t)(MIN((uint64_t)now.st_size, MAX_MAP_SIZE) - map->read_size));
    return true;
}

static int by_address(const void *left, const void *right)
{
    return compare_numbers(((const struct generated_function *)left)->symbol.address,
                           ((const struct generated_function *)right)->symbol.address);
}

static void sort_functions(struct perf_map *map)
{
    array_sort(&map->functions, by_address);
    uint64_t furthest = 0;
    array_each (function, &map->functions) {
        furthest = MAX(furthest, function->symbol.address + function->symbol.size);
        function->furthest_end = furthest;
    }
    map->is_sorted = true;
}

const struct symbol *perf_map_find(struct perf_map *map, uint64_t address)
{
    if (!map->is_sorted)
        sort_functions(map);
    const struct generated_function *all = map->functions.items, *latest = NULL;
    size_t before = count_leading(map->functions.count, at, all[at].symbol.address <= address);
    while (before-- && all[before].furthest_end > address)
        if (address - all[before].symbol.address < all[before].symbol.size &&
            (!latest || all[before].number > latest->number))
            latest = &all[before];
    return latest ? &latest->symbol : NULL;
}
