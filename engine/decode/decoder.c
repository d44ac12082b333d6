#include "engine/decode/decoder.h"

#include "engine/decode/block.h"
#include "engine/symbols/function_index.h"

/* When a cache is full it is emptied, and the hot entries come back at once. */
enum { MAX_CACHED_BLOCKS = 8192, MAX_OPEN_PROGRAMS = 256 };
#define MAX_CACHED_FUNCTION_BYTES (4 * MIB)
#define MAX_FUNCTION_SIZE (256 * KIB)

struct program {
    struct binary binary;
    struct function_index functions;
    const struct isa *isa;
    struct error problem;
    bool problem_noted;
};

struct program_entry {
    const struct object *key;
    struct program *program;
};

struct function_entry {
    struct place key; /* with the link-time address for an offset */
    struct function_code code;
};

struct block_entry {
    struct place key;
    struct block block;
};

void decoder_init(struct decoder *decoder, const struct naming_options *options)
{
    *decoder = (struct decoder){.options = options};
    map_init_for(&decoder->programs, struct program_entry);
    map_init_for(&decoder->functions, struct function_entry);
    map_init_for(&decoder->blocks, struct block_entry);
}

static void close_programs(struct decoder *decoder)
{
    map_each (struct program_entry, entry, &decoder->programs) {
        function_index_deinit(&entry->program->functions);
        binary_close(&entry->program->binary);
        free(entry->program);
    }
    map_clear(&decoder->programs);
}

static void forget_functions(struct decoder *decoder)
{
    map_each (struct function_entry, entry, &decoder->functions)
        function_code_deinit(&entry->code);
    map_clear(&decoder->functions);
    decoder->function_bytes = 0;
}

void decoder_deinit(struct decoder *decoder)
{
    close_programs(decoder);
    forget_functions(decoder);
    map_deinit(&decoder->programs);
    map_deinit(&decoder->functions);
    map_deinit(&decoder->blocks);
    notes_deinit(&decoder->notes);
}

static struct program *program_for(struct decoder *decoder, const struct object *object)
{
    const struct program_entry *known = map_find(&decoder->programs, &object);
    if (known)
        return known->program;
    if (decoder->programs.count == MAX_OPEN_PROGRAMS)
        close_programs(decoder);

    struct program *program = allocate(1, sizeof(*program));
    ((struct program_entry *)map_intern(&decoder->programs, &object, NULL))->program = program;
    if (binary_open(&program->binary, object, decoder->options, &program->problem)) {
        function_index_init(&program->functions, &program->binary);
        program->isa = isa_for_elf_machine(program->binary.header.e_machine);
        error_set(&program->problem, "%s is for an architecture that has no decoder", object->path);
    }
    return program;
}

const struct build_id *decoder_open(struct decoder *decoder, const struct object *object)
{
    const struct build_id *id = &program_for(decoder, object)->binary.build_id;
    return id->size ? id : NULL;
}

static const struct function_code *
function_at(struct decoder *decoder, const struct program *program, struct place start, size_t size)
{
    if (decoder->function_bytes > MAX_CACHED_FUNCTION_BYTES)
        forget_functions(decoder);
    bool added;
    struct function_entry *entry = map_intern(&decoder->functions, &start, &added);
    if (added) {
        uint8_t *bytes = allocate(size, 1);
        function_code_init(&entry->code, program->isa, bytes,
                           binary_read(&program->binary, start.offset, bytes, size));
        decoder->function_bytes += size;
    }
    return &entry->code;
}

static void build_block(struct decoder *decoder, struct place place, struct block *block)
{
    struct program *program = program_for(decoder, place.object);
    uint64_t address, start, size;
    if (!program->isa) {
        if (!program->problem_noted)
            notes_add(&decoder->notes, "%s. Timer samples in its code show no addresses.",
                      program->problem.message);
        program->problem_noted = true;
        return;
    }
    if (!binary_address_of(&program->binary, place.offset, &address))
        return;
    /* Without a known start only the way forward is certain. */
    if (!function_index_find(&program->functions, address, &start, &size) ||
        size > MAX_FUNCTION_SIZE) {
        start = address;
        size = (uint64_t)BLOCK_REACH * MAX_INSTRUCTION_SIZE;
    }
    block_init(block, function_at(decoder, program, (struct place){place.object, start}, size),
               address - start);
}

static struct registers registers_of(const struct sample *sample)
{
    struct registers registers = {0};
    uint64_t mask = sample->event->attr.sample_regs_user;
    for (size_t index = 0; index < sample->registers.count; index++, mask &= mask - 1) {
        int number = __builtin_ctzll(mask);
        if (number < MAX_REGISTERS) {
            registers.known |= UINT64_C(1) << number;
            registers.values[number] = words_at(&sample->registers, index);
        }
    }
    return registers;
}

void decoder_decode(struct decoder *decoder, struct process *process, const struct sample *sample,
                    struct accesses *accesses)
{
    accesses->attribution = CODE_UNKNOWN;
    accesses->count = 0;
    struct place place = mapping_place(process_mapping(process, sample->ip, FOR_CODE), sample->ip);
    /* The kernel's clock functions read only what no thread writes. */
    if (place.object && place.object->kind == OBJECT_ANONYMOUS &&
        strcmp(place.object->path, "[vdso]") == 0)
        accesses->attribution = NOT_MEMORY;
    if (!place.object || place.object->kind != OBJECT_FILE)
        return;

    if (decoder->blocks.count == MAX_CACHED_BLOCKS)
        map_clear(&decoder->blocks);
    bool added;
    struct block_entry *entry = map_intern(&decoder->blocks, &place, &added);
    if (added)
        build_block(decoder, place, &entry->block);
    struct registers registers = registers_of(sample);
    block_accesses(&entry->block, sample->ip, &registers, accesses);
}
