#include "engine/symbols/object.h"

#include <sys/mman.h>

#define KERNEL_PATH "[kernel.kallsyms]"

struct identity_entry {
    struct {
        const char *path;
        uint32_t major, minor;
        uint64_t inode, generation, build_id_hash, maker;
    } key;
    struct object *object;
};

struct path_entry {
    const char *key;
    struct object *last_mapped;
    struct build_id build_id;
};

void objects_init(struct objects *objects)
{
    *objects = (struct objects){0};
    map_init_for(&objects->by_identity, struct identity_entry);
    map_init_for(&objects->by_path, struct path_entry);
    interner_init(&objects->names);
}

void objects_deinit(struct objects *objects)
{
    map_each (struct identity_entry, entry, &objects->by_identity)
        free(entry->object);
    map_deinit(&objects->by_identity);
    map_deinit(&objects->by_path);
    interner_deinit(&objects->names);
}

static enum object_kind kind_of(const char *path, bool in_kernel)
{
    static const char *const anonymous[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV"};
    if (in_kernel)
        return starts_with(path, KERNEL_PATH) ? OBJECT_KERNEL : OBJECT_MODULE;
    slice_each (prefix, anonymous, COUNT_OF(anonymous))
        if (starts_with(path, *prefix))
            return OBJECT_ANONYMOUS;
    return path[0] == '[' || !path[0] ? OBJECT_ANONYMOUS : OBJECT_FILE;
}

static struct path_entry *entry_for_path(struct objects *objects, const char *path)
{
    path = intern_text(&objects->names, path);
    return map_intern(&objects->by_path, &path, NULL);
}

/* `maker` is the process that generates the code, or 0. */
static struct object *intern(struct objects *objects, const struct mmap_record *map,
                             enum object_kind kind, uint32_t maker)
{
    struct path_entry *named =
        entry_for_path(objects, kind == OBJECT_KERNEL ? KERNEL_PATH : map->path);
    const struct identity_entry wanted = {
        .key = {named->key, map->major, map->minor, map->inode, map->generation,
                hash_bytes(&map->build_id, sizeof(map->build_id)), maker}};
    struct identity_entry *entry = map_intern(&objects->by_identity, &wanted.key, NULL);
    if (!entry->object) {
        entry->object = allocate(1, sizeof(*entry->object));
        *entry->object = (struct object){
            .path = named->key,
            .identity = hash_mix(
                hash_bytes(map->path, strlen(map->path)),
                hash_bytes(&wanted.key.major, sizeof(wanted.key) - sizeof(wanted.key.path))),
            .kind = kind,
            .is_generated = maker,
            .major = map->major,
            .minor = map->minor,
            .inode = map->inode,
            .generation = map->generation,
            .build_id = map->build_id.size ? map->build_id : named->build_id,
        };
        if (kind == OBJECT_KERNEL) {
            entry->object->anchor_symbol =
                intern_text(&objects->names, map->path + strlen(KERNEL_PATH));
            entry->object->anchor_address = map->offset;
            objects->kernel = entry->object;
        }
    }
    named->last_mapped = entry->object;
    return entry->object;
}

struct object *objects_intern(struct objects *objects, const struct mmap_record *map,
                              bool in_kernel)
{
    return intern(objects, map, kind_of(map->path, in_kernel), 0);
}

struct object *objects_intern_for(struct objects *objects, const struct mmap_record *map,
                                  uint32_t pid)
{
    enum object_kind kind = kind_of(map->path, false);
    bool is_generated = kind == OBJECT_ANONYMOUS && (map->protection & PROT_EXEC) &&
                        (map->path[0] != '[' || starts_with(map->path, "[anon"));
    return intern(objects, map, kind, is_generated ? pid : 0);
}

void objects_set_build_id(struct objects *objects, const char *path, const struct build_id *id)
{
    struct path_entry *named = entry_for_path(objects, path);
    if (!named->last_mapped)
        named->build_id = *id;
    else if (!named->last_mapped->build_id.size)
        named->last_mapped->build_id = *id;
}

const char *object_label(const struct object *object)
{
    if (strcmp(object->path, "//anon") == 0 || !*object->path)
        return "[anon]";
    return starts_with(object->path, "/dev/zero") ? "[shared anon]"
           : object->path[0] == '['               ? object->path
                                                  : base_name(object->path);
}

uint64_t object_id(const struct object *object)
{
    return hash_mix(object->identity, hash_bytes(&object->build_id, sizeof(object->build_id))) | 1;
}

bool object_is_runtime(const struct object *object)
{
    static const char *const libraries[] = {"libc.so",   "libc-2.", "libpthread", "libm.so",
                                            "libstdc++", "libc++",  "libgcc_s",   "libatomic.",
                                            "libgomp",   "libomp.", "ld-linux",   "ld-musl"};
    slice_each (prefix, libraries, object ? COUNT_OF(libraries) : 0)
        if (starts_with(base_name(object->path), *prefix))
            return true;
    return false;
}

const struct object *objects_find(const struct objects *objects, uint64_t id)
{
    map_each (struct identity_entry, entry, &objects->by_identity)
        if (object_id(entry->object) == id)
            return entry->object;
    return NULL;
}
