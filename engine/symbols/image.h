/* Everything that names the bytes of one object. */
#pragma once

#include "engine/symbols/debug_info.h"
#include "engine/symbols/globals.h"
#include "engine/symbols/symbol_table.h"

struct image {
    struct binary binary, debug;
    struct symbol_table symbols;
    struct debug_info debug_info;
    bool debug_info_loaded;
    struct globals globals;
    bool is_kernel;
    uint64_t kernel_shift; /* from recorded addresses to those of the symbols */
};

/* After a failure the image is empty, and still needs its deinit. */
bool image_init(struct image *image, const struct object *object,
                const struct naming_options *options, struct error *error);
void image_deinit(struct image *image);
/* The address that the symbols and DWARF give to a place's offset. */
bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address);
/* Loads it on first use, which can take seconds. */
const struct debug_info *image_debug_info(struct image *image);
