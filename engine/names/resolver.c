#include "engine/names/resolver.h"

#include "engine/dwarf/call_target.h"
#include "engine/elf/demangle.h"
#include "engine/names/known_names.h"
#include "engine/names/plain_names.h"
#include "engine/patch/allocation.h"

#define MAX_ENDLESS_MEMORY (128 * MIB)
enum { MAX_CACHED_TRACES = 65536, MEMORY_PER_TEXT = 64 };

struct trace_entry {
    struct trace_key {
        struct code_spot spot;
        struct passed_address passed; /* for a call */
    } key;
    struct trace trace;
};

void resolver_init(struct resolver *resolver, const struct naming_options *options)
{
    *resolver = (struct resolver){0};
    symbol_files_init(&resolver->files, options);
    map_init_for(&resolver->traces, struct trace_entry);
    interner_init(&resolver->texts);
}

void resolver_deinit(struct resolver *resolver)
{
    symbol_files_deinit(&resolver->files);
    map_deinit(&resolver->traces);
    interner_deinit(&resolver->texts);
}

static bool is_full(const struct resolver *resolver)
{
    return resolver->endless_memory >= MAX_ENDLESS_MEMORY;
}

void resolver_list_notes(const struct resolver *resolver, struct notes *notes)
{
    symbol_files_list_notes(&resolver->files, notes);
    if (is_full(resolver))
        notes_add(notes,
                  "To bound memory, no more members of variables or functions of generated code "
                  "are named: their names have reached %zu MiB.",
                  MAX_ENDLESS_MEMORY / MIB);
}

static bool is_loaded(const struct resolver *resolver, const struct object_copy *owner)
{
    const struct image *image = symbol_files_known_image(&resolver->files, owner);
    return image && (!resolver->needs_debug_info || image->debug_info_loaded || !image->binary.elf);
}

/* Without an image if no file names the place. */
static struct code_spot spot_of(struct resolver *resolver, const struct owned_place *at)
{
    if (!at->owner.original ||
        (at->owner.copy.kind == OBJECT_ANONYMOUS && !object_is_vdso(&at->owner.copy)))
        return (struct code_spot){0};
    if (resolver->is_hurried && !is_loaded(resolver, &at->owner)) {
        resolver->has_given_up = true;
        return (struct code_spot){0};
    }
    struct code_spot spot = {.image = symbol_files_image(&resolver->files, &at->owner)};
    /* Modules do not move with the kernel, so only kallsyms of the same boot names them. */
    bool is_lost_module = at->place.object != at->owner.original &&
                          (spot.image->kernel_shift || spot.image->binary.elf);
    return !is_lost_module && image_address_of(spot.image, at->place.offset, &spot.address)
               ? spot
               : (struct code_spot){0};
}

static bool are_globals_ready(struct image *image)
{
    return globals_prepare(&image->globals, image_debug_info(image), &image->symbols);
}

static struct trace trace_at(struct resolver *resolver, struct trace_key key)
{
    if (resolver->traces.count == MAX_CACHED_TRACES)
        map_clear(&resolver->traces);
    bool is_new;
    struct trace_entry *entry = map_intern(&resolver->traces, &key, &is_new);
    if (is_new)
        entry->trace = key.passed.function.image
                           ? trace_call(key.spot, &key.passed, &resolver->texts)
                           : trace_access(key.spot, &resolver->texts);
    return entry->trace;
}

static const char *last_step(const struct field *field)
{
    return field->path.count ? field->path.steps[field->path.count - 1].text : NULL;
}

/* A caller's pool of bytes holds the object too, but says less than the callee's type. */
static bool says_more(const struct field *outer, const struct field *inner)
{
    return (outer->object.size > inner->object.size ||
            (outer->object.size == inner->object.size && outer->is_element &&
             (!inner->is_element || outer->has_own_name))) &&
           (!last_step(inner) || last_step(inner) == last_step(outer));
}

/* The block of a shared_ptr has forgotten its type, but the functions that led to it have not. */
static const struct field *with_type_argument(struct resolver *resolver,
                                              const struct owned_question *question,
                                              const struct field *field)
{
    for (size_t depth = 0; depth <= question->callers.count; depth++) {
        struct code_spot spot =
            spot_of(resolver, depth ? &question->callers.items[depth - 1] : &question->at);
        const struct source_lines *lines =
            spot.image ? source_lines_at(spot.image, spot.address, &resolver->texts) : NULL;
        slice_each (line, lines ? lines->items : NULL, lines->count) {
            const char *argument =
                first_argument_after(line->full_function, "shared_ptr<", &resolver->texts);
            if (argument)
                return field_with_argument(field, argument, &resolver->texts);
        }
    }
    return field;
}

static struct name name_accessed_field(struct resolver *resolver,
                                       const struct owned_question *question)
{
    struct name name = {.is_answered = true};
    struct trace trace = {0};
    struct traced_access instruction = {0};
    bool is_runtimes = false;
    for (size_t depth = 0; depth <= question->callers.count; depth++) {
        const struct owned_place *at = depth ? &question->callers.items[depth - 1] : &question->at;
        struct code_spot spot = spot_of(resolver, at);
        if (!spot.image)
            break;
        if (!are_globals_ready(spot.image))
            return (struct name){0};
        trace = trace_at(resolver, (struct trace_key){spot, trace.passed});
        instruction = depth ? instruction : trace.access;
        trace.access.size = instruction.size;
        trace.access.kind = instruction.kind;
        const struct field *field =
            trace.is_typed ? field_of_traced(&trace.access, &resolver->texts) : NULL;
        /* libc's own mutexes have no better name. */
        if (field && field_is_lone(field) && (depth || !object_is_runtime(&at->owner.copy)))
            field = NULL;
        if (field && (!name.field || is_runtimes || says_more(field, name.field))) {
            name.field_caller = !name.field || is_runtimes ? (uint8_t)depth : name.field_caller;
            name.field = field;
            is_runtimes = object_is_runtime(&at->owner.copy);
        }
        if (!trace.passed.function.image)
            break;
    }
    if (name.field && name.field->lacks_type_argument)
        name.field = with_type_argument(resolver, question, name.field);
    return name;
}

static struct name name_of_symbol(const struct symbol *symbol, const char *text, uint64_t address)
{
    return (struct name){.is_answered = true,
                         .symbol = text,
                         .symbol_offset = address - symbol->address,
                         .symbol_size = symbol->size};
}

static struct name name_generated_code(struct resolver *resolver, const struct owned_place *at)
{
    struct perf_map *map = symbol_files_perf_map(&resolver->files, &at->owner);
    const struct symbol *symbol = map ? perf_map_find(map, at->place.offset) : NULL;
    const char *text = !symbol             ? NULL
                       : is_full(resolver) ? interned_text(&resolver->texts, symbol->name)
                                           : intern_text(&resolver->texts, symbol->name);
    if (!text)
        return (struct name){.is_answered = true, .naming_step = NAMING_BY_RUNTIME};
    struct name name = name_of_symbol(symbol, text, at->place.offset);
    name.function = is_full(resolver) ? text : function_of_generated_code(text, &resolver->texts);
    return name;
}

static enum naming_step step_to_debug_info(const struct resolver *resolver,
                                           const struct image *image, const struct object *object)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (image->has_dwarf || !image->binary.elf || object->kind != OBJECT_FILE)
        return NAMING_IS_DONE;
    if (!starts_with_any(object->path, "/usr/ /lib/ /lib64/ /bin/ /sbin/") ||
        starts_with(object->path, "/usr/local/"))
        return NAMING_BY_REBUILD;
    return servers && *servers && !resolver->files.options->uses_debuginfod ? NAMING_BY_DEBUGINFOD
                                                                            : NAMING_BY_PACKAGE;
}

static struct name name_by_symbols(struct resolver *resolver, const struct owned_question *question,
                                   struct code_spot spot)
{
    struct interner *texts = &resolver->texts;
    const struct symbol *symbol = symbol_containing(&spot.image->symbols, spot.address);
    struct name name = {.is_answered = true};
    if (symbol) {
        name = name_of_symbol(symbol, keep_text(texts, demangle(symbol->name)), spot.address);
        name.function = function_of_symbol(name.symbol, texts);
        name.language = language_of_symbol(symbol->name);
    }
    /* `_init` has no size, and so seems to reach over the stubs that follow it. */
    uint64_t start, size;
    const char *imported =
        question->kind == NAME_CODE && (!symbol || strcmp(symbol->name, "_init") == 0) &&
                spot.image->binary.elf && image_function_at(spot.image, spot.address, &start, &size)
            ? name_of_stub(&spot.image->binary, start)
            : NULL;
    if (imported) {
        char *plain = demangle(imported);
        name = name_of_symbol(&(struct symbol){.address = start, .size = size},
                              keep_text(texts, format_text("%s@plt", plain)), spot.address);
        free(plain);
    }
    if (question->kind == NAME_CODE) {
        name.naming_step = step_to_debug_info(resolver, spot.image, &question->at.owner.copy);
        if (name.naming_step && binary_section(&spot.image->binary, ".go.buildinfo"))
            name.language = LANGUAGE_GO;
    }
    return name;
}

static struct name name_from_files(struct resolver *resolver, const struct owned_question *question)
{
    struct interner *texts = &resolver->texts;
    struct code_spot spot = spot_of(resolver, &question->at);
    struct name name = {.is_answered = true};
    if (!spot.image)
        return name;
    if (question->kind == NAME_DISASSEMBLY) {
        name.disassembly = spot.image->binary.elf
                               ? disassemble_function_at(spot.image, spot.address, texts)
                               : NULL;
    } else if (question->kind == NAME_SOURCE) {
        name.lines = source_lines_at(spot.image, spot.address, texts);
    } else if (question->kind == NAME_GLOBAL_FIELD) {
        name.is_answered = are_globals_ready(spot.image);
        if (name.is_answered)
            name.field =
                field_of_global(spot.image, spot.address, (uint16_t)question->bytes.size, texts);
    } else if (question->kind == NAME_BEHAVIOUR) {
        struct behaviour behaviour = behaviour_at(spot, texts);
        name.behaviour =
            behaviour.is_known ? intern_bytes(texts, &behaviour, sizeof(behaviour)) : NULL;
    } else {
        name = name_by_symbols(resolver, question, spot);
    }
    return name;
}

static struct name find_name(struct resolver *resolver, const struct owned_question *question)
{
    struct interner *texts = &resolver->texts;
    struct byte_range bytes = question->bytes;
    struct name name = {.is_answered = true};
    if (question->kind == NAME_SOURCE_TEXT)
        name.text = source_text_read(question->focus, texts);
    else if (question->kind == NAME_PATCH)
        name.patch = make_patch(question->edits.items, question->edits.count, bytes.size, texts);
    else if (question->kind == NAME_SHAPE)
        name.shape = shape_of(question->object->type, texts);
    else if (question->kind == NAME_ALLOCATION)
        name.may_be_allocated = type_may_be_allocated(question->shape, question->object);
    else if (question->kind == NAME_HOLDERS_FIELD)
        name.field = field_in_holder(question->field, bytes.offset, (uint16_t)bytes.size, texts);
    else if (question->kind == NAME_NEARBY_FIELD)
        name.field = field_nearby(question->field, bytes.offset, (uint16_t)bytes.size, texts);
    else if (resolver->files.options->known_names)
        name = known_name(resolver->files.options->known_names, question->at.owner.copy.path,
                          question->at.place.offset, question->kind, texts);
    else if (question->at.owner.copy.is_generated)
        name = name_generated_code(resolver, &question->at);
    else if (question->kind == NAME_ACCESSED_FIELD)
        name = name_accessed_field(resolver, question);
    else
        name = name_from_files(resolver, question);
    return name;
}

static size_t memory_of(const struct interner *texts)
{
    return texts->size + texts->copies.count * MEMORY_PER_TEXT;
}

struct name resolve(struct resolver *resolver, const struct owned_question *question)
{
    bool is_of_bytes = question->kind == NAME_NEARBY_FIELD || question->kind == NAME_GLOBAL_FIELD;
    if (!resolver->files.options->target_is_live ||
        !(is_of_bytes || question->at.owner.copy.is_generated))
        return find_name(resolver, question);
    if (is_full(resolver))
        return is_of_bytes ? (struct name){.is_answered = true} : find_name(resolver, question);
    size_t before = memory_of(&resolver->texts);
    struct name name = find_name(resolver, question);
    resolver->endless_memory += memory_of(&resolver->texts) - before;
    resolver->files.notes_version += is_full(resolver);
    return name;
}

struct name resolve_quickly(struct resolver *resolver, const struct owned_question *question)
{
    enum name_kind kind = question->kind;
    if (kind == NAME_SOURCE_TEXT || kind == NAME_PATCH || kind == NAME_ALLOCATION ||
        (question->at.owner.copy.is_generated &&
         !map_find(&resolver->files.perf_maps, &(uint64_t){question->at.owner.copy.mapped_by})))
        return (struct name){0};
    resolver->is_hurried = true;
    resolver->needs_debug_info = kind != NAME_CODE && kind != NAME_DATA && kind != NAME_BEHAVIOUR;
    resolver->has_given_up = false;
    struct name name = resolve(resolver, question);
    resolver->is_hurried = false;
    return resolver->has_given_up ? (struct name){0} : name;
}
