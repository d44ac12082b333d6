#include "engine/symbols/image.h"

#include "engine/base/system.h"
#include "engine/symbols/build_id_cache.h"

#include <fcntl.h>
#include <unistd.h>

static bool is_running_kernel(const struct object *kernel)
{
    uint8_t notes[4 * KIB];
    struct build_id running;
    int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
    ssize_t size = read_at(fd, notes, sizeof(notes), 0);
    close_if_open(&fd);
    return size > 0 && build_id_from_notes(notes, (size_t)size, &running) &&
           build_ids_match(&running, &kernel->build_id);
}

static bool load_vmlinux(struct image *image, const char *path, const struct object *kernel,
                         struct error *error)
{
    struct error cause;
    if (!binary_open_path(&image->binary, path, &kernel->build_id, &cause))
        return fail(error, "%s was not used: %s", path, cause.message);
    symbol_table_init(&image->symbols, &image->binary, &image->debug);
    return true;
}

static bool load_cached_kernel(struct image *image, const struct object *kernel)
{
    struct error ignored;
    char *vmlinux = build_id_cache_path(&kernel->build_id, "elf"),
         *kallsyms = build_id_cache_path(&kernel->build_id, "kallsyms");
    bool loaded = vmlinux && (load_vmlinux(image, vmlinux, kernel, &ignored) ||
                              symbol_table_init_kallsyms(&image->symbols, kallsyms, &ignored));
    free(vmlinux);
    free(kallsyms);
    return loaded;
}

static bool load_kernel_symbols(struct image *image, const struct object *kernel,
                                const struct naming_options *options, struct error *error)
{
    if (options->vmlinux)
        return load_vmlinux(image, options->vmlinux, kernel, error);
    if (options->kallsyms)
        return symbol_table_init_kallsyms(&image->symbols, options->kallsyms, error);
    if (load_cached_kernel(image, kernel))
        return true;
    if (is_running_kernel(kernel))
        return symbol_table_init_kallsyms(&image->symbols, "/proc/kallsyms", error);
    return fail(error,
                "The recorded kernel is not at hand (-k VMLINUX or --kallsyms FILE supplies it)");
}

static bool find_anchor(const struct image *image, const char *name, uint64_t *address)
{
    const struct symbol *symbol = symbol_named(&image->symbols, name);
    if (symbol)
        *address = symbol->address;
    /* In vmlinux the anchors are labels, which the table leaves out. */
    return symbol || binary_find_label(&image->binary, name, address);
}

bool image_init(struct image *image, const struct object *object,
                const struct naming_options *options, struct error *error)
{
    *image = (struct image){.is_kernel = object->kind == OBJECT_KERNEL};
    if (image->is_kernel) {
        uint64_t anchor;
        if (!load_kernel_symbols(image, object, options, error))
            return false;
        if (object->anchor_address && find_anchor(image, object->anchor_symbol, &anchor))
            image->kernel_shift = anchor - object->anchor_address;
        return true;
    }
    if (!binary_open(&image->binary, object, options, error))
        return false;
    binary_open_debug_file(&image->debug, &image->binary, object, options);
    symbol_table_init(&image->symbols, &image->binary, &image->debug);
    return true;
}

void image_deinit(struct image *image)
{
    globals_deinit(&image->globals);
    debug_info_deinit(&image->debug_info);
    symbol_table_deinit(&image->symbols);
    binary_close(&image->binary);
    binary_close(&image->debug);
}

bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address)
{
    *address = offset + image->kernel_shift;
    return image->is_kernel || binary_address_of(&image->binary, offset, address);
}

const struct debug_info *image_debug_info(struct image *image)
{
    if (!image->debug_info_loaded)
        debug_info_init(&image->debug_info, &image->binary, &image->debug);
    image->debug_info_loaded = true;
    return &image->debug_info;
}
