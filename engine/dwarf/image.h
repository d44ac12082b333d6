/* Everything that names the bytes of one object. */
#pragma once

#include "engine/api/annotation.h"
#include "engine/dwarf/debug_info.h"
#include "engine/dwarf/globals.h"
#include "engine/dwarf/studied_functions.h"
#include "engine/elf/function_index.h"

struct image {
    struct binary binary, debug, shared_debug;
    struct function_index functions;
    struct symbol_table symbols;
    struct debug_info debug_info;
    bool debug_info_loaded;
    bool was_overwritten; /* before its debug info had been read */
    struct globals globals;
    struct studied_functions studied;
    struct source_origin origin;
    bool is_kernel, has_dwarf;
    uint64_t kernel_shift; /* from recorded addresses to those of the symbols */
};

/* Files from elsewhere, for what is not found on this machine. Each may be NULL. */
struct fetched_files {
    char *binary, *debug, *shared_debug;
};

/* After a failure the image is empty, and still needs its deinit. It must not be moved. */
bool image_init(struct image *image, const struct object *object,
                const struct naming_options *options, const struct fetched_files *fetched,
                struct error *error);
void image_deinit(struct image *image);
/* The address that the symbols and DWARF give to a place's offset. */
bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address);
/* Loads it on first use, which can take seconds. */
struct debug_info *image_debug_info(struct image *image);
/* The extent of the function that holds an address. */
bool image_function_at(struct image *image, uint64_t address, uint64_t *start, uint64_t *size);

bool running_kernel_build_id(struct build_id *id);
