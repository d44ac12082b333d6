#include "engine/dwarf/mentions.h"

#include <dwarf.h>

#define LARGEST_READ_WHOLE (1 * MIB)
#define SEARCHED_BETWEEN_RELEASES (16 * MIB)
enum { OPERATION_SIZE = 9 };

static int likeliest_first(const void *left, const void *right)
{
    const struct mention *a = left, *b = right;
    if (a->address != b->address)
        return compare_numbers(a->address, b->address);
    return a->is_whole_expression != b->is_whole_expression
               ? b->is_whole_expression - a->is_whole_expression
               : compare_numbers(a->unit, b->unit);
}

static const uint8_t *find_byte(const uint8_t *from, const uint8_t *end, uint8_t byte)
{
    return from < end ? memchr(from, byte, (size_t)(end - from)) : NULL;
}

/* An expression comes after its length. */
static void search_unit(struct mentions *mentions, uint32_t unit, const uint8_t *start,
                        const uint8_t *end)
{
    const struct symbol_table *table = mentions->symbols;
    uint64_t lowest = MAX(table->symbols.items[0].address, 4 * KIB),
             highest = table->symbols.items[table->symbols.count - 1].address;
    for (const uint8_t *at = start; (at = find_byte(at + 1, end - OPERATION_SIZE, DW_OP_addr));) {
        uint64_t address = load_u64(at + 1, false);
        bool is_whole = at[-1] == OPERATION_SIZE;
        if (address < lowest || address > highest ||
            !(is_whole || at[OPERATION_SIZE] == DW_OP_piece))
            continue;
        const struct symbol *symbol = symbol_containing(table, address);
        if (symbol && symbol->address == address && !symbol->is_function)
            *array_push(&mentions->by_address) = (struct mention){address, unit, is_whole};
    }
    for (const uint8_t *at = start; (at = find_byte(at + 1, end - OPERATION_SIZE, DW_OP_const8u));)
        if (at[-1] == OPERATION_SIZE + 1 && (at[OPERATION_SIZE] == DW_OP_form_tls_address ||
                                             at[OPERATION_SIZE] == DW_OP_GNU_push_tls_address))
            *array_push(&mentions->by_address) =
                (struct mention){THREAD_BLOCK + load_u64(at + 1, false), unit, true};
}

static bool has_native_addresses(Elf *elf)
{
    const char *identity = elf_getident(elf, NULL);
    return identity && identity[EI_CLASS] == ELFCLASS64 &&
           (identity[EI_DATA] == ELFDATA2LSB) == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
}

bool mentions_init(struct mentions *mentions, struct debug_info *debug_info,
                   const struct symbol_table *symbols)
{
    *mentions = (struct mentions){.symbols = symbols};
    const struct binary sections = {.elf = dwarf_getelf(debug_info->dwarf)};
    const Elf_Data *entries = elf_getdata(binary_section(&sections, ".debug_info"), NULL);
    if (!entries || !entries->d_buf || entries->d_size <= LARGEST_READ_WHOLE ||
        !symbols->has_locals || !has_native_addresses(sections.elf) ||
        binary_section(&sections, ".debug_addr") || binary_section(&sections, ".debug_types"))
        return false;
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL;
         dwarf_get_units(debug_info->dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
        if (unit.addr) /* libdw clears it for a unit of an unknown kind */
            *array_push(&mentions->units) = unit;

    const uint8_t *released = entries->d_buf, *last = released + entries->d_size;
    for (uint32_t index = 0; index < mentions->units.count; index++) {
        const uint8_t *end =
            index + 1 < mentions->units.count ? mentions->units.items[index + 1].addr : last;
        search_unit(mentions, index, mentions->units.items[index].addr, end);
        if ((size_t)(end - released) >= SEARCHED_BETWEEN_RELEASES) {
            unpacked_dwarf_release(&debug_info->unpacked);
            released = end;
        }
    }
    array_sort(&mentions->by_address, likeliest_first);
    return true;
}

void mentions_deinit(struct mentions *mentions)
{
    array_free(&mentions->by_address);
    array_free(&mentions->units);
}

const struct mention *mentions_of(const struct mentions *mentions, uint64_t address, size_t *count)
{
    const struct mention *all = mentions->by_address.items;
    const struct symbol *symbol = symbol_containing(mentions->symbols, address);
    size_t end = count_leading(mentions->by_address.count, at, all[at].address <= address);
    uint64_t start = address >= THREAD_BLOCK && end ? MAX(all[end - 1].address, THREAD_BLOCK)
                     : symbol                       ? symbol->address
                                                    : UINT64_MAX;
    size_t first = count_leading(end, at, all[at].address < start);
    *count = end - first;
    return *count ? all + first : NULL;
}
