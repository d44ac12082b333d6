#include "engine/names/symbol_files.h"

#include "engine/names/download.h"

#include <errno.h>

#define MAX_PERF_MAP_MEMORY (512 * MIB) /* of all together */
enum { MAX_DOWNLOADS_AT_ONCE = 16, MAX_NAMED_FILES = 2048 };

struct image_entry {
    const struct object *key;
    struct object object;
    struct image *image;
    char *problem;
    bool awaits_files;
    struct download *download;
    int download_failure;
};

struct perf_map_entry {
    uint64_t key; /* the pid */
    struct perf_map map;
};

void symbol_files_init(struct symbol_files *files, const struct naming_options *options)
{
    *files = (struct symbol_files){.options = options};
    map_init_for(&files->images, struct image_entry);
    map_init_for(&files->perf_maps, struct perf_map_entry);
}

void symbol_files_deinit(struct symbol_files *files)
{
    map_each (struct image_entry, entry, &files->images) {
        download_abandon(entry->download);
        free(entry->problem);
        *array_push(&files->replaced) = entry->image;
    }
    array_each (image, &files->replaced) {
        image_deinit(*image);
        free(*image);
    }
    map_each (struct perf_map_entry, entry, &files->perf_maps)
        perf_map_deinit(&entry->map);
    array_free(&files->replaced);
    map_deinit(&files->images);
    map_deinit(&files->perf_maps);
}

static void load(struct symbol_files *files, struct image_entry *entry,
                 const struct fetched_files *fetched)
{
    struct error error;
    free(entry->problem);
    entry->problem = image_init(entry->image, &entry->object, files->options, fetched, &error)
                         ? NULL
                         : copy_text(error.message);
    files->notes_version++;
}

static const struct build_id *build_of(const struct image_entry *entry)
{
    return entry->image->binary.elf ? &entry->image->binary.build_id : &entry->object.build_id;
}

static size_t named_files(const struct symbol_files *files)
{
    return files->loaded_images + files->perf_maps.count;
}

static bool has_room(struct symbol_files *files)
{
    if (named_files(files) < MAX_NAMED_FILES)
        return true;
    files->notes_version += !files->has_refused;
    files->has_refused = true;
    return false;
}

struct image *symbol_files_image(struct symbol_files *files, const struct object_copy *object)
{
    struct image_entry *entry = map_intern(&files->images, &object->original, NULL);
    if (entry->image && entry->image->was_overwritten && !entry->problem) {
        entry->problem = format_text("%s was overwritten before its debug info had been read",
                                     entry->object.path);
        files->notes_version++;
    }
    if (entry->image)
        return entry->image;
    entry->object = object->copy;
    entry->image = allocate(1, sizeof(*entry->image));
    /* A mapped data file has no names to miss. */
    if (!entry->object.mapped_end && entry->object.kind != OBJECT_KERNEL)
        return entry->image;
    if (!has_room(files))
        return entry->image;
    files->loaded_images++;
    load(files, entry, &(struct fetched_files){0});
    entry->awaits_files = files->options->uses_debuginfod && entry->object.kind == OBJECT_FILE &&
                          !entry->image->has_dwarf && build_of(entry)->size;
    files->awaited += entry->awaits_files;
    return entry->image;
}

const struct image *symbol_files_known_image(const struct symbol_files *files,
                                             const struct object_copy *object)
{
    const struct image_entry *entry = map_find(&files->images, &object->original);
    return entry ? entry->image : NULL;
}

static bool take_download(struct symbol_files *files, struct image_entry *entry)
{
    const struct fetched_files *fetched = download_files(entry->download, &entry->download_failure);
    bool has_news = fetched->binary || fetched->debug;
    if (has_news) {
        /* The target may have ended meanwhile, and then only the build id identifies its file. */
        entry->object.build_id = *build_of(entry);
        *array_push(&files->replaced) = entry->image;
        entry->image = allocate(1, sizeof(*entry->image));
        load(files, entry, fetched);
    }
    download_abandon(entry->download);
    entry->download = NULL;
    entry->awaits_files = false;
    files->awaited--;
    files->running--;
    files->notes_version++;
    return has_news;
}

bool symbol_files_collect_downloads(struct symbol_files *files)
{
    bool has_news = false;
    map_each (struct image_entry, entry, &files->images) {
        if (entry->download && download_has_ended(entry->download)) {
            has_news |= take_download(files, entry);
        } else if (entry->awaits_files && !entry->download &&
                   files->running < MAX_DOWNLOADS_AT_ONCE) {
            entry->download = download_start(build_of(entry), !entry->image->binary.elf);
            files->running++;
        }
    }
    return has_news;
}

static size_t perf_map_memory(const struct symbol_files *files)
{
    size_t memory = 0;
    map_each (struct perf_map_entry, entry, &files->perf_maps)
        memory += entry->map.memory;
    return memory;
}

/* `memory` is that of all maps, and is kept up to date. */
static bool refresh_within_limit(struct perf_map *map, size_t *memory)
{
    size_t others = *memory - map->memory;
    bool has_news = perf_map_refresh(map, MAX_PERF_MAP_MEMORY - MIN(others, MAX_PERF_MAP_MEMORY));
    *memory = others + map->memory;
    return has_news;
}

struct perf_map *symbol_files_perf_map(struct symbol_files *files, const struct object_copy *object)
{
    uint64_t pid = object->copy.mapped_by;
    struct perf_map_entry *entry = map_find(&files->perf_maps, &pid);
    if (entry)
        return &entry->map;
    if (!has_room(files))
        return NULL;
    entry = map_intern(&files->perf_maps, &pid, NULL);
    perf_map_init(&entry->map, object->copy.mapped_by, files->options->symfs);
    refresh_within_limit(&entry->map, &(size_t){perf_map_memory(files)});
    files->notes_version += entry->map.is_cut;
    return &entry->map;
}

/* Frees the maps of processes that have ended. One that is asked for later is read again. */
static void drop_ended_perf_maps(struct symbol_files *files)
{
    for (size_t index = files->perf_maps.count; index-- > 0;) {
        struct perf_map_entry *entry = map_at(&files->perf_maps, index);
        if (entry->map.has_ended) {
            perf_map_deinit(&entry->map);
            map_remove(&files->perf_maps, &(uint64_t){entry->key});
        }
    }
}

bool symbol_files_refresh_perf_maps(struct symbol_files *files)
{
    bool has_news = false;
    size_t memory = perf_map_memory(files);
    map_each (struct perf_map_entry, entry, &files->perf_maps)
        has_news |= refresh_within_limit(&entry->map, &memory);
    if (files->options->target_is_live &&
        (memory > MAX_PERF_MAP_MEMORY / 2 || named_files(files) > MAX_NAMED_FILES / 2))
        drop_ended_perf_maps(files);
    files->notes_version += has_news;
    return has_news;
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void symbol_files_list_notes(const struct symbol_files *files, struct notes *notes)
{
    notes_deinit(notes);
    if (files->has_refused)
        notes_add(notes, "Names are read from the first %d binaries and perf maps only.",
                  MAX_NAMED_FILES);
    map_each (struct image_entry, entry, &files->images) {
        const char *name = object_label(&entry->object);
        if (entry->awaits_files)
            notes_add(notes, "Asking debuginfod for the debug info of %s.", name);
        else if (entry->problem)
            notes_add(notes, "%s. Its names are missing; no count depends on them.",
                      entry->problem);
        if (entry->download_failure)
            notes_add(notes, "debuginfod gave no debug info for %s: %s.", name,
                      entry->download_failure == ENOENT ? "no server has it"
                                                        : strerror(entry->download_failure));
    }
    map_each (struct perf_map_entry, entry, &files->perf_maps)
        if (entry->map.is_cut)
            notes_add(notes, "Only the start of the perf map of process %u was read.",
                      entry->map.pid);
    /* The order in which files are opened depends on timing. */
    array_sort(notes, by_text);
}
