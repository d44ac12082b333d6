#include "engine/dwarf/call_target.h"

#include "engine/decode/code_reading.h"
#include "engine/decode/registers.h"

#define NOWHERE ((struct code_spot){0})

/* The address of the pointer through which an instruction branches, or 0. */
static uint64_t pointer_of(const struct flow_node *node)
{
    const struct instruction *branch = node->instruction;
    return branch->flow == FLOW_AWAY && branch->operand_count &&
                   branch->operands->address.base == PROGRAM_COUNTER
               ? node->address + (uint64_t)branch->operands->address.displacement
               : 0;
}

/* NULL unless calls can be followed in it. */
static const struct isa *isa_of(const struct binary *binary)
{
    const struct isa *isa = isa_for_elf_machine(binary->header.e_machine);
    return isa && isa->linking ? isa : NULL;
}

static uint64_t pointer_of_stub_at(const struct binary *binary, uint64_t address)
{
    uint8_t bytes[LONGEST_STUB];
    size_t size = binary_read(binary, address, bytes, sizeof(bytes));
    return isa_of(binary) ? pointer_of_stub(isa_of(binary), bytes, size, address) : 0;
}

/* memcpy's symbol is a function that chooses among the real ones, by taking their addresses. */
static struct code_spot chosen_by(struct code_spot chooser, struct code_spot expected)
{
    struct flow_graph graph = {0};
    struct code_spot chosen = NOWHERE;
    uint64_t start, size;
    if (chooser.image && chooser.image == expected.image && isa_of(&chooser.image->binary) &&
        image_function_at(chooser.image, chooser.address, &start, &size))
        flow_graph_init(&graph, &chooser.image->studied.instructions,
                        isa_of(&chooser.image->binary), &chooser.image->binary, start,
                        start + size);
    struct registers registers = {0};
    array_each (node, &graph) {
        uint8_t target = node->instruction->assigned;
        registers_run(&registers, node->instruction, node->address);
        if (register_is_known(&registers, target) && registers.values[target] == expected.address)
            chosen = expected;
    }
    array_free(&graph);
    return chosen;
}

/* A name can have several versions. */
static struct code_spot find_export(struct image *image, const char *name,
                                    struct code_spot expected)
{
    struct code_spot found = NOWHERE;
    struct elf_symbols exports = elf_symbols_in(&image->binary, ".dynsym");
    GElf_Sym entry;
    for (const char *exported; (exported = elf_symbols_next(&exports, &entry));) {
        if (strcmp(exported, name) != 0)
            continue;
        struct code_spot version = {image, entry.st_value};
        if (GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC)
            version = chosen_by(version, expected);
        if (version.image && (!found.image || version.address == expected.address))
            found = version;
    }
    return found;
}

bool find_relocation(const struct binary *binary, uint64_t pointer, GElf_Rela *relocation)
{
    static const char *const tables[] = {".rela.plt", ".rela.dyn"};
    slice_each (table, tables, COUNT_OF(tables)) {
        Elf_Scn *section = binary_section(binary, *table);
        Elf_Data *data = section && binary_is_intact(binary) ? elf_getdata(section, NULL) : NULL;
        for (int index = 0; data && gelf_getrela(data, index, relocation); index++)
            if (relocation->r_offset == pointer)
                return true;
    }
    return false;
}

static const char *imported_name(const struct binary *binary, const GElf_Rela *relocation)
{
    struct elf_symbols imports = elf_symbols_in(binary, ".dynsym");
    GElf_Sym import;
    return gelf_getsym(imports.data, (int)GELF_R_SYM(relocation->r_info), &import)
               ? elf_strptr(imports.elf, imports.names, import.st_name)
               : NULL;
}

const char *name_of_stub(const struct binary *binary, uint64_t address)
{
    GElf_Rela relocation;
    uint64_t pointer = pointer_of_stub_at(binary, address);
    const char *name = pointer && find_relocation(binary, pointer, &relocation)
                           ? imported_name(binary, &relocation)
                           : NULL;
    return name && *name ? name : NULL;
}

static struct code_spot pointed_to(struct image *image, uint64_t pointer, struct code_spot expected)
{
    GElf_Rela relocation;
    if (!find_relocation(&image->binary, pointer, &relocation))
        return NOWHERE;
    struct code_spot local = {image, (uint64_t)relocation.r_addend};
    if (GELF_R_TYPE(relocation.r_info) == isa_of(&image->binary)->linking->relative)
        return local;
    if (GELF_R_TYPE(relocation.r_info) == isa_of(&image->binary)->linking->chosen_at_start)
        return chosen_by(local, expected);

    const char *name = imported_name(&image->binary, &relocation);
    if (!name)
        return NOWHERE;
    struct code_spot found = find_export(expected.image, name, expected);
    return found.image ? found : find_export(image, name, expected);
}

struct code_spot find_call_target(struct image *image, const struct flow_node *branch,
                                  struct code_spot expected)
{
    int64_t distance = branch->instruction->branch_distance;
    uint64_t target = branch->address + (uint64_t)distance,
             pointer = distance ? pointer_of_stub_at(&image->binary, target) : pointer_of(branch);
    return pointer    ? pointed_to(image, pointer, expected)
           : distance ? (struct code_spot){image, target}
                      : NOWHERE;
}
