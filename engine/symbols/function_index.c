#include "engine/symbols/function_index.h"

#include <dwarf.h>

#define MAX_TABLE_SIZE (64 * MIB)

struct unwind_table_header {
    uint8_t version, frame_pointer_encoding, count_encoding, entry_encoding;
    int32_t frame_pointer;
    uint32_t count;
};

struct frame_description {
    uint32_t length, common_entry;
    int32_t start; /* counted from this field */
    uint32_t size;
};

static void load_unwind_table(struct function_index *index, const GElf_Phdr *segment)
{
    struct unwind_table_header header;
    if (binary_read(index->binary, segment->p_vaddr, &header, sizeof(header)) != sizeof(header) ||
        header.version != 1 ||
        header.frame_pointer_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
        header.count_encoding != DW_EH_PE_udata4 ||
        header.entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return;
    size_t size = MIN(header.count * sizeof(*index->entries), MAX_TABLE_SIZE);
    index->table_address = segment->p_vaddr;
    index->entries = allocate(size, 1);
    index->entry_count =
        binary_read(index->binary, segment->p_vaddr + sizeof(header), index->entries, size) /
        sizeof(*index->entries);
}

void function_index_init(struct function_index *index, const struct binary *binary)
{
    *index = (struct function_index){.binary = binary};
    array_each (segment, &binary->segments)
        if (segment->p_type == PT_GNU_EH_FRAME && !index->entries)
            load_unwind_table(index, segment);
}

void function_index_deinit(struct function_index *index)
{
    free(index->entries);
    symbol_table_deinit(&index->symbols);
}

static bool find_in_unwind_table(const struct function_index *index, uint64_t address,
                                 uint64_t *start, uint64_t *size)
{
    size_t before = count_leading(
        index->entry_count, at, index->table_address + (uint64_t)index->entries[at][0] <= address);
    if (!before)
        return false;
    uint64_t described_at = index->table_address + (uint64_t)index->entries[before - 1][1];
    struct frame_description description;
    if (binary_read(index->binary, described_at, &description, sizeof(description)) !=
        sizeof(description))
        return false;
    *start = index->table_address + (uint64_t)index->entries[before - 1][0];
    *size = description.size;
    /* Agreement on the start shows that the description has the usual encoding. */
    return described_at + offsetof(struct frame_description, start) + (uint64_t)description.start ==
               *start &&
           address - *start < *size;
}

bool function_index_find(struct function_index *index, uint64_t address, uint64_t *start,
                         uint64_t *size)
{
    if (find_in_unwind_table(index, address, start, size))
        return true;
    if (!index->symbols_loaded)
        symbol_table_init(&index->symbols, index->binary, &(struct binary){0});
    index->symbols_loaded = true;
    const struct symbol *symbol = symbol_containing(&index->symbols, address);
    if (!symbol || !symbol->is_function)
        return false;
    *start = symbol->address;
    *size = symbol->size;
    return true;
}
