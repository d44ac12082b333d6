#include "engine/dwarf/image.h"

#include "engine/api/system.h"
#include "engine/dwarf/flow_graph.h"
#include "engine/elf/build_id_cache.h"
#include "engine/elf/debug_files.h"
#include "engine/elf/vdso.h"
#include "engine/kernel/guarded_file.h"

#include <sys/stat.h>

bool running_kernel_build_id(struct build_id *id)
{
    uint8_t bytes[4 * KIB];
    int fd = open_regular_file("/sys/kernel/notes");
    ssize_t size = read_at(fd, bytes, sizeof(bytes), 0);
    close_if_open(&fd);
    for (struct cursor notes = cursor_over(bytes, (size_t)MAX(size, 0), false);
         cursor_left(&notes);) {
        uint32_t name_size = take_u32(&notes), body_size = take_u32(&notes),
                 type = take_u32(&notes);
        const uint8_t *name = take_bytes(&notes, round_up(name_size, 4));
        const uint8_t *body = take_bytes(&notes, round_up(body_size, 4));
        if (name && body && type == NT_GNU_BUILD_ID && name_size == 4 &&
            memcmp(name, "GNU", 4) == 0) {
            build_id_set(id, body, body_size);
            return true;
        }
    }
    return false;
}

static bool is_running_kernel(const struct object *kernel)
{
    struct build_id running;
    return running_kernel_build_id(&running) && build_ids_match(&running, &kernel->build_id);
}

static bool load_vmlinux(struct image *image, const char *path, const struct object *kernel,
                         struct error *error)
{
    struct error cause;
    if (!binary_adopt(&image->binary, open_regular_file(path), path, &kernel->build_id, &cause))
        return fail(error, "%s was not used: %s", path, cause.message);
    symbol_table_init(&image->symbols, &image->binary, &image->debug);
    return true;
}

static bool load_cached_kernel(struct image *image, const struct object *kernel)
{
    struct error ignored;
    char *vmlinux = build_id_cache_path(&kernel->build_id, "elf"),
         *kallsyms = build_id_cache_path(&kernel->build_id, "kallsyms");
    struct stat status;
    /* Only a list that the user names may be a pipe. */
    bool loaded = vmlinux && (load_vmlinux(image, vmlinux, kernel, &ignored) ||
                              (stat(kallsyms, &status) == 0 && S_ISREG(status.st_mode) &&
                               symbol_table_init_kallsyms(&image->symbols, kallsyms, &ignored)));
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

static bool load_kernel(struct image *image, const struct object *kernel,
                        const struct naming_options *options, struct error *error)
{
    uint64_t anchor;
    if (!load_kernel_symbols(image, kernel, options, error))
        return false;
    if (kernel->anchor_address && find_anchor(image, kernel->anchor_symbol, &anchor))
        image->kernel_shift = anchor - kernel->anchor_address;
    return true;
}

static bool is_intact(const struct image *image)
{
    return binary_is_intact(&image->binary) && binary_is_intact(&image->debug) &&
           binary_is_intact(&image->shared_debug);
}

static bool load_file(struct image *image, const struct object *object,
                      const struct naming_options *options, const struct fetched_files *fetched,
                      struct error *error)
{
    if (!binary_open(&image->binary, object, options, error) &&
        !binary_try_path(&image->binary, fetched->binary, &object->build_id))
        return false;
    if (!binary_try_path(&image->debug, fetched->debug, &image->binary.build_id))
        binary_open_debug_file(&image->debug, &image->binary, object, options);
    binary_try_path(&image->shared_debug, fetched->shared_debug, &(struct build_id){0});
    symbol_table_init(&image->symbols, &image->binary, &image->debug);
    if (is_intact(image))
        return true;
    image_deinit(image);
    *image = (struct image){0};
    return fail(error, "%s was overwritten while it was read", object->path);
}

static void find_origin(struct image *image, const struct object *object,
                        const struct naming_options *options)
{
    struct source_origin *origin = &image->origin;
    struct stat status;
    origin->symfs = options->symfs;
    if (image->binary.elf && fstat(image->binary.fd, &status) == 0) {
        origin->rights.users[0] = status.st_uid;
        origin->built = modified_at(&status);
    }
    if (image->debug.elf && fstat(image->debug.fd, &status) == 0)
        origin->rights.users[1] = status.st_uid;
    if (options->target_is_live && !image->is_kernel) {
        origin->pid = object->mapped_by;
        origin->rights.users[2] = identify_process(object->mapped_by).user;
    }
}

/* Some kernels export only a jump to the code that does the work. */
static void load_vdso(struct image *image, const struct object *object,
                      const struct naming_options *options)
{
    if (!vdso_open(&image->binary, object, options))
        return;
    symbol_table_init(&image->symbols, &image->binary, &image->debug);
    const struct isa *isa = isa_for_elf_machine(image->binary.header.e_machine);
    for (size_t index = 0, count = isa ? image->symbols.symbols.count : 0; index < count; index++) {
        struct symbol symbol = image->symbols.symbols.items[index];
        struct flow_graph graph;
        flow_graph_init(&graph, &image->studied.instructions, isa, &image->binary, symbol.address,
                        symbol.address + symbol.size);
        const struct flow_node *last = graph.count ? &graph.items[graph.count - 1] : NULL;
        uint64_t target = last ? last->address + (uint64_t)last->instruction->branch_distance : 0;
        if (last && last->instruction->flow == FLOW_JUMP &&
            target - symbol.address >= symbol.size &&
            image_function_at(image, target, &symbol.address, &symbol.size))
            *array_push(&image->symbols.symbols) = symbol;
        array_free(&graph);
    }
    symbol_table_sort(&image->symbols);
}

bool image_init(struct image *image, const struct object *object,
                const struct naming_options *options, const struct fetched_files *fetched,
                struct error *error)
{
    *image = (struct image){.is_kernel = object->kind == OBJECT_KERNEL};
    if (object_is_vdso(object)) {
        load_vdso(image, object, options);
        return true;
    }
    if (image->is_kernel ? !load_kernel(image, object, options, error)
                         : !load_file(image, object, options, fetched, error))
        return false;
    if (!image->shared_debug.elf)
        binary_open_shared_debug_file(
            &image->shared_debug, binary_has_dwarf(&image->binary) ? &image->binary : &image->debug,
            object, options);
    find_origin(image, object, options);
    image->has_dwarf = binary_section(&image->binary, ".debug_info") ||
                       binary_section(&image->debug, ".debug_info");
    return true;
}

void image_deinit(struct image *image)
{
    studied_functions_deinit(&image->studied);
    globals_deinit(&image->globals);
    debug_info_deinit(&image->debug_info);
    symbol_table_deinit(&image->symbols);
    function_index_deinit(&image->functions);
    binary_close(&image->shared_debug);
    binary_close(&image->binary);
    binary_close(&image->debug);
}

bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address)
{
    *address = offset + image->kernel_shift;
    return image->is_kernel || binary_address_of(&image->binary, offset, address);
}

struct debug_info *image_debug_info(struct image *image)
{
    if (image->debug_info_loaded)
        return &image->debug_info;
    image->debug_info_loaded = true;
    if (is_intact(image))
        debug_info_init(&image->debug_info, &image->binary, &image->debug, &image->shared_debug,
                        &image->origin);
    else
        image->was_overwritten = true;
    if (image->was_overwritten || !is_intact(image)) {
        const struct binary none = {0};
        image->was_overwritten = true;
        debug_info_deinit(&image->debug_info);
        debug_info_init(&image->debug_info, &none, &none, &none, NULL);
    }
    return &image->debug_info;
}

bool image_function_at(struct image *image, uint64_t address, uint64_t *start, uint64_t *size)
{
    if (!image->functions.binary)
        function_index_init(&image->functions, &image->binary);
    return function_index_find(&image->functions, address, start, size);
}
