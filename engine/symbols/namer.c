#include "engine/symbols/namer.h"

#include "engine/base/system.h"
#include "engine/symbols/image.h"

struct name_key {
    struct place place;
    uint64_t kind;
    struct byte_range bytes;
};

struct answer {
    struct name_key key;
    struct name name;
};

struct request {
    struct name_key key;
    const struct object *owner; /* whose image names it: a module's is the kernel's */
    struct object owner_copy;   /* the asking thread goes on changing the original */
};

struct image_entry {
    const struct object *key;
    struct image *image;
};

struct trace_entry {
    struct place key;
    bool is_known;
    struct traced_access access;
};

struct namer {
    const struct naming_options *options;
    int doorbell;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t has_work;
    ARRAY(struct request) requests[NAME_KIND_COUNT];
    struct map answers;
    struct namer_progress progress;
    struct notes notes;
    bool stopping;

    /* The namer's thread alone uses these. */
    struct map images, traces;
    struct interner texts;
};

static struct name name_from_list(struct namer *namer, const struct request *request)
{
    enum { SYMBOL, SYMBOL_OFFSET, FUNCTION, SOURCE_FILE, SOURCE_LINE, FIELD_COUNT };
    char *label = format_text("%s\t%jx\t", base_name(request->owner_copy.path),
                              (uintmax_t)request->key.place.offset);
    const char *found = labelled_value(namer->options->known_names, label);
    free(label);
    struct name name = {0};
    if (!found)
        return name;

    char *line = format_text("%.*s", (int)strcspn(found, "\n"), found), *rest = line;
    const char *fields[FIELD_COUNT];
    slice_each (field, fields, FIELD_COUNT)
        *field = rest ? strsep(&rest, "\t") : "";
    name.symbol = intern_text(&namer->texts, fields[SYMBOL]);
    name.symbol_offset = strtoull(fields[SYMBOL_OFFSET], NULL, 10);
    if (*fields[SOURCE_FILE])
        name.lines =
            source_lines_of_one(fields[SOURCE_FILE], (int)strtol(fields[SOURCE_LINE], NULL, 10),
                                fields[FUNCTION], &namer->texts);
    /* A data row has the member's path for a function, and its declaration for a source. */
    if (request->key.kind == NAME_GLOBAL_FIELD && *fields[FUNCTION])
        name.field = field_from_text(name.symbol, fields[FUNCTION],
                                     name.lines ? name.lines->items->text : NULL, &namer->texts);
    free(line);
    return name;
}

static struct image *image_for(struct namer *namer, const struct request *request)
{
    struct image_entry *entry = map_intern(&namer->images, &request->owner, NULL);
    if (entry->image)
        return entry->image;
    entry->image = allocate(1, sizeof(*entry->image));
    struct error error;
    /* A mapped data file has no names to miss. */
    bool is_program = request->owner_copy.mapped_end || request->owner_copy.kind == OBJECT_KERNEL;
    if (is_program && !image_init(entry->image, &request->owner_copy, namer->options, &error)) {
        pthread_mutex_lock(&namer->lock);
        notes_add(&namer->notes, "%s. Its names are missing; no count depends on them.",
                  error.message);
        pthread_mutex_unlock(&namer->lock);
    }
    return entry->image;
}

static const struct field *find_field(struct namer *namer, struct image *image,
                                      const struct name_key *key, uint64_t address)
{
    uint16_t size = (uint16_t)key->bytes.size;
    if (key->kind == NAME_GLOBAL_FIELD)
        return field_of_global(&image->globals, address, size, &namer->texts);
    bool is_new;
    struct trace_entry *trace = map_intern(&namer->traces, &key->place, &is_new);
    struct traced_access *access = &trace->access;
    if (is_new)
        trace->is_known = trace_access(image, address, &namer->texts, access);
    if (!trace->is_known)
        return NULL;
    return key->kind == NAME_NEARBY_FIELD
               ? field_of_traced(access, key->bytes.offset, size, &namer->texts)
               : field_of_traced(access, access->offset, access->size, &namer->texts);
}

/* Does a part of the reading that the request waits for. True when none is left. */
static bool prepare(struct namer *namer, const struct request *request)
{
    if (request->key.kind < NAME_GLOBAL_FIELD || namer->options->known_names)
        return true;
    struct image *image = image_for(namer, request);
    return globals_read_more(&image->globals, image_debug_info(image));
}

static struct name find_name(struct namer *namer, const struct request *request)
{
    if (namer->options->known_names)
        return name_from_list(namer, request);

    struct image *image = image_for(namer, request);
    struct name name = {0};
    uint64_t address;
    if (!image_address_of(image, request->key.place.offset, &address))
        return name;
    /* Modules do not move with the kernel, so only kallsyms of the same boot names them. */
    if (request->key.place.object != request->owner && (image->kernel_shift || image->binary.elf))
        return name;

    if (request->key.kind >= NAME_GLOBAL_FIELD) {
        name.field = find_field(namer, image, &request->key, address);
    } else if (request->key.kind != NAME_SOURCE) {
        const struct symbol *symbol = symbol_containing(&image->symbols, address);
        if (symbol) {
            name.symbol = keep_text(&namer->texts, demangle(symbol->name));
            name.symbol_offset = address - symbol->address;
            name.symbol_size = symbol->size;
        }
    } else {
        name.lines = source_lines_at(image_debug_info(image), address, &namer->texts);
    }
    return name;
}

static bool take_request(struct namer *namer, struct request *request)
{
    slice_each (queue, namer->requests, NAME_KIND_COUNT) {
        if (queue->count) {
            *request = queue->items[--queue->count];
            return true;
        }
    }
    return false;
}

static void *serve_requests(void *argument)
{
    struct namer *namer = argument;
    pthread_mutex_lock(&namer->lock);
    while (!namer->stopping) {
        struct request request;
        if (!take_request(namer, &request)) {
            doorbell_ring(namer->doorbell);
            pthread_cond_wait(&namer->has_work, &namer->lock);
            continue;
        }
        pthread_mutex_unlock(&namer->lock);
        bool is_ready = prepare(namer, &request);
        struct name name = is_ready ? find_name(namer, &request) : (struct name){0};
        pthread_mutex_lock(&namer->lock);
        if (!is_ready) { /* quicker requests get their turn meanwhile */
            *array_push(&namer->requests[request.key.kind]) = request;
            continue;
        }
        ((struct answer *)map_intern(&namer->answers, &request.key, NULL))->name = name;
        namer->progress.answered++;
    }
    pthread_mutex_unlock(&namer->lock);
    return NULL;
}

static void namer_free(struct namer *namer)
{
    map_each (struct image_entry, entry, &namer->images) {
        image_deinit(entry->image);
        free(entry->image);
    }
    map_deinit(&namer->images);
    map_deinit(&namer->traces);
    map_deinit(&namer->answers);
    interner_deinit(&namer->texts);
    slice_each (queue, namer->requests, NAME_KIND_COUNT)
        array_free(queue);
    notes_deinit(&namer->notes);
    free(namer);
}

struct namer *namer_create(const struct naming_options *options, int doorbell, struct error *error)
{
    struct namer *namer = allocate(1, sizeof(*namer));
    *namer = (struct namer){.options = options,
                            .doorbell = doorbell,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .has_work = PTHREAD_COND_INITIALIZER};
    map_init_for(&namer->answers, struct answer);
    map_init_for(&namer->images, struct image_entry);
    map_init_for(&namer->traces, struct trace_entry);
    interner_init(&namer->texts);
    if (start_thread(&namer->thread, "namer", serve_requests, namer, error))
        return namer;
    namer_free(namer);
    return NULL;
}

void namer_destroy(struct namer *namer)
{
    if (!namer)
        return;
    pthread_mutex_lock(&namer->lock);
    namer->stopping = true;
    pthread_cond_signal(&namer->has_work);
    pthread_mutex_unlock(&namer->lock);
    pthread_join(namer->thread, NULL);
    namer_free(namer);
}

struct name namer_ask(struct namer *namer, struct place place, enum name_kind kind,
                      const struct object *kernel)
{
    return namer_ask_field(namer, place, kind, (struct byte_range){0}, kernel);
}

struct name namer_ask_field(struct namer *namer, struct place place, enum name_kind kind,
                            struct byte_range bytes, const struct object *kernel)
{
    const struct object *owner =
        place.object && place.object->kind == OBJECT_MODULE ? kernel : place.object;
    if (!owner || owner->kind == OBJECT_ANONYMOUS ||
        (kind == NAME_SOURCE && namer->options->without_source))
        return (struct name){0};

    const struct name_key key = {place, kind, bytes};
    bool is_new;
    pthread_mutex_lock(&namer->lock);
    struct name name = ((struct answer *)map_intern(&namer->answers, &key, &is_new))->name;
    if (is_new) {
        *array_push(&namer->requests[kind]) = (struct request){key, owner, *owner};
        namer->progress.asked++;
        pthread_cond_signal(&namer->has_work);
    }
    pthread_mutex_unlock(&namer->lock);
    return name;
}

struct namer_progress namer_progress(struct namer *namer)
{
    pthread_mutex_lock(&namer->lock);
    struct namer_progress progress = namer->progress;
    pthread_mutex_unlock(&namer->lock);
    return progress;
}

void namer_add_notes(struct namer *namer, struct notes *notes)
{
    pthread_mutex_lock(&namer->lock);
    notes_add_all(notes, &namer->notes);
    pthread_mutex_unlock(&namer->lock);
}
