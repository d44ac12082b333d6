#include "engine/symbols/binary.h"

#include "engine/symbols/build_id_cache.h"
#include "engine/symbols/guarded_file.h"
#include "engine/system.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#define DELETED_SUFFIX " (deleted)"

struct paths {
    char **items;
    size_t count, capacity;
};

static void paths_add(struct paths *paths, char *path)
{
    if (path)
        *array_push(paths) = path;
}

static void paths_deinit(struct paths *paths)
{
    array_each (path, paths)
        free(*path);
    array_free(paths);
}

bool build_id_from_notes(const uint8_t *notes, size_t size, struct build_id *id)
{
    struct cursor cursor = cursor_over(notes, size, false);
    while (cursor_left(&cursor)) {
        uint32_t name_size = take_u32(&cursor), body_size = take_u32(&cursor),
                 type = take_u32(&cursor);
        const uint8_t *name = take_bytes(&cursor, round_up(name_size, 4));
        const uint8_t *body = take_bytes(&cursor, round_up(body_size, 4));
        if (name && body && type == NT_GNU_BUILD_ID && name_size == 4 &&
            memcmp(name, "GNU", 4) == 0) {
            build_id_set(id, body, body_size);
            return true;
        }
    }
    return false;
}

void binary_close(struct binary *binary)
{
    if (binary->path)
        close_if_open(&binary->fd);
    elf_end(binary->elf);
    free(binary->path);
    array_free(&binary->segments);
    memset(binary, 0, sizeof(*binary));
}

static bool load_headers(struct binary *binary)
{
    /* Read, not mapped: a file that is overwritten in place must not raise SIGBUS. */
    elf_version(EV_CURRENT);
    binary->elf = elf_begin(binary->fd, ELF_C_READ, NULL);
    size_t count;
    if (!binary->elf || !gelf_getehdr(binary->elf, &binary->header) ||
        elf_getphdrnum(binary->elf, &count) != 0)
        return false;
    GElf_Phdr segment;
    for (size_t index = 0; index < count && gelf_getphdr(binary->elf, (int)index, &segment);
         index++)
        *array_push(&binary->segments) = segment;

    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(binary->elf, &id);
    if (size > 0)
        build_id_set(&binary->build_id, id, (size_t)size);
    return true;
}

bool binary_adopt(struct binary *binary, int fd, const char *path, const struct build_id *expected,
                  struct error *error)
{
    *binary = (struct binary){.fd = fd, .path = copy_text(path)};
    if (binary->fd < 0) {
        error_set(error, "%s", errno == EINVAL ? "it is not a regular file" : strerror(errno));
    } else if (!load_headers(binary)) {
        error_set(error, "it is not an ELF file");
    } else if (expected->size && !build_ids_match(expected, &binary->build_id)) {
        error_set(error, "its build id differs from the recorded one, so it is another build");
    } else {
        return true;
    }
    binary_close(binary);
    return false;
}

bool binary_open_path(struct binary *binary, const char *path, const struct build_id *expected,
                      struct error *error)
{
    return binary_adopt(binary, open_regular_file(path), path, expected, error);
}

static char *path_as_named(const struct object *object, const struct naming_options *options)
{
    size_t length = strlen(object->path), suffix = strlen(DELETED_SUFFIX);
    if (length > suffix && strcmp(object->path + length - suffix, DELETED_SUFFIX) == 0)
        length -= suffix;
    return format_text("%s%.*s", options->symfs ? options->symfs : "", (int)length, object->path);
}

/* The device is left out: under overlayfs and btrfs, stat and the mapping disagree on it. */
static bool is_the_mapped_file(const struct binary *binary, const struct object *object)
{
    struct stat status;
    return fstat(binary->fd, &status) == 0 && status.st_ino == object->inode;
}

static bool open_through_proc(struct binary *binary, const struct object *object)
{
    uint32_t pid = object->mapped_by;
    struct paths paths = {0};
    paths_add(&paths, format_text("/proc/%u/root%s", pid, object->path));
    paths_add(&paths, format_text("/proc/%u/exe", pid));
    paths_add(&paths, format_text("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid,
                                  object->mapped_start, object->mapped_end));
    struct error ignored;
    array_each (path, &paths) {
        /* The target chooses what its own path leads to; the other two are the kernel's word. */
        int fd = path == paths.items ? open_guarded(object->path, pid, &(struct file_rights){0})
                                     : open_regular_file(*path);
        if (!binary_adopt(binary, fd, *path, &object->build_id, &ignored))
            continue;
        if (object->build_id.size || is_the_mapped_file(binary, object))
            break;
        binary_close(binary);
    }
    paths_deinit(&paths);
    return binary->elf;
}

static bool open_first_match(struct binary *binary, const struct paths *paths,
                             const struct build_id *id)
{
    struct error ignored;
    array_each (path, paths)
        if (binary_open_path(binary, *path, id, &ignored))
            return true;
    return false;
}

bool binary_open(struct binary *binary, const struct object *object,
                 const struct naming_options *options, struct error *error)
{
    *binary = (struct binary){.fd = -1};
    if (options->target_is_live && open_through_proc(binary, object))
        return true;

    char *path = path_as_named(object, options);
    struct error cause;
    bool found =
        binary_adopt(binary, options->symfs ? open_regular_file(path) : open_mapped_path(path),
                     path, &object->build_id, &cause);
    if (found && options->target_is_live && !object->build_id.size &&
        !is_the_mapped_file(binary, object)) {
        binary_close(binary);
        found = fail(&cause, "it has been replaced since the target mapped it");
    }
    if (!found) {
        struct paths cached = {0};
        paths_add(&cached, build_id_cache_path(&object->build_id, "elf"));
        paths_add(&cached, build_id_cache_path(&object->build_id, ""));
        if (options->symfs)
            paths_add(&cached, format_text("%s/%s", options->symfs, base_name(path)));
        found = open_first_match(binary, &cached, &object->build_id) ||
                fail(error, "%s was not used: %s", path, cause.message);
        paths_deinit(&cached);
    }
    free(path);
    return found;
}

bool binary_address_of(const struct binary *binary, uint64_t offset, uint64_t *address)
{
    bool found = false;
    /* A segment's zero-filled tail overlaps the next one's offsets, so the last match wins. */
    array_each (segment, &binary->segments) {
        if (segment->p_type == PT_LOAD && offset >= segment->p_offset &&
            offset - segment->p_offset < segment->p_memsz) {
            *address = offset - segment->p_offset + segment->p_vaddr;
            found = true;
        }
    }
    return found;
}

size_t binary_read(const struct binary *binary, uint64_t address, void *bytes, size_t size)
{
    array_each (segment, &binary->segments) {
        uint64_t into = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && address >= segment->p_vaddr && into < segment->p_filesz) {
            ssize_t got = read_at(binary->fd, bytes, (size_t)MIN(size, segment->p_filesz - into),
                                  segment->p_offset + into);
            return got > 0 ? (size_t)got : 0;
        }
    }
    return 0;
}

Elf_Scn *binary_section(const struct binary *binary, const char *name)
{
    size_t names;
    if (!binary->elf || elf_getshdrstrndx(binary->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        GElf_Shdr header;
        const char *found =
            gelf_getshdr(section, &header) ? elf_strptr(binary->elf, names, header.sh_name) : NULL;
        if (found && strcmp(found, name) == 0 && header.sh_type != SHT_NOBITS)
            return section;
    }
    return NULL;
}

bool binary_has_dwarf(const struct binary *binary)
{
    /* What dwz has moved out may be strings alone. */
    return binary_section(binary, ".debug_info") || binary_section(binary, ".zdebug_info") ||
           binary_section(binary, ".debug_str");
}
