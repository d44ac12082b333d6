#include "engine/findings/callers.h"

enum { MAX_FRAMES_SEARCHED = 24, MOST_PATHS_KEPT = 2048 };

/* How useful a place in the code is to the user, from least to most. */
enum standing { IN_LIBRARY, WITHOUT_NAME, WITHOUT_SOURCE, IN_OWN_SOURCE };

/* The chain of a sample that the kernel took late starts with frames that are no callers. */
static size_t first_caller(const struct access_site *site)
{
    const struct call_chain *chain = site->key.chain;
    size_t depth = 0;
    while (depth < chain->count && chain->frames[depth].place.object != site->code.object)
        depth++;
    return depth + 1;
}

struct callers callers_of(const struct access_site *site)
{
    const struct call_chain *chain = site->key.chain;
    struct callers callers = {0};
    for (size_t depth = chain ? first_caller(site) : 0;
         chain && depth < chain->count && callers.count < MAX_CALLERS; depth++)
        callers.places[callers.count++] = chain->frames[depth].place;
    return callers;
}

static enum standing standing_of(struct builder *builder, struct place place)
{
    if (!place.object || object_is_runtime(place.object) || object_is_vdso(place.object))
        return IN_LIBRARY;
    /* All that lies above a JIT compiler's code is its virtual machine. */
    if (place.object->is_generated)
        return starts_with_any(namer_ask(builder->namer, place, NAME_CODE).function,
                               languages[LANGUAGE_JAVA].library_functions)
                   ? WITHOUT_SOURCE
                   : IN_OWN_SOURCE;
    const struct source_lines *lines = namer_ask(builder->namer, place, NAME_SOURCE).lines;
    if (lines && lines->items[lines->shown].path)
        return is_library_line(lines, lines->shown) ? IN_LIBRARY : IN_OWN_SOURCE;
    return namer_ask(builder->namer, place, NAME_CODE).symbol ? WITHOUT_SOURCE : WITHOUT_NAME;
}

static struct chain_frame search_callers(struct builder *builder, const struct access_site *site,
                                         size_t typed_caller)
{
    const struct call_chain *chain = site->key.chain;
    enum standing own = standing_of(builder, site->code);
    size_t first = first_caller(site);
    if (own == IN_OWN_SOURCE && typed_caller) {
        first += typed_caller - 1;
        own = WITHOUT_SOURCE;
    }
    const struct chain_frame *best = NULL;
    for (size_t depth = first; depth < MIN(chain->count, first + MAX_FRAMES_SEARCHED); depth++) {
        /* Only a nameless caller is worth looking past, since farther ones say ever less. */
        if (own == IN_OWN_SOURCE || (best && own != WITHOUT_NAME))
            break;
        const struct chain_frame *frame = &chain->frames[depth];
        enum standing standing = standing_of(builder, frame->place);
        if (standing > own && (!site->code.object || !site->code.object->is_generated ||
                               frame->place.object->is_generated)) {
            best = frame;
            own = standing;
        }
    }
    return best ? *best : (struct chain_frame){0};
}

struct name ask_for_accessed_field(struct namer *namer, const struct access_site *site)
{
    struct callers callers = callers_of(site);
    return namer_consult(namer, (struct question){.kind = NAME_ACCESSED_FIELD,
                                                  .place = site->code,
                                                  .callers = callers.places,
                                                  .caller_count = callers.count});
}

struct call_path *call_path_of(struct builder *builder, const struct access_site *site)
{
    const struct call_path_key key = {site->code, site->key.ip, site->key.chain};
    if (builder->call_paths.count == MOST_PATHS_KEPT)
        map_reuse(&builder->call_paths);
    return map_intern_sized(&builder->call_paths, &key, sizeof(key), NULL);
}

static struct path_caller *caller_on_path(struct builder *builder, const struct access_site *site,
                                          size_t typed_caller)
{
    struct path_caller *caller = &call_path_of(builder, site)->callers[typed_caller > 0];
    if (!caller->is_known || caller->typed_caller != typed_caller)
        *caller = (struct path_caller){typed_caller,
                                       site->key.chain ? search_callers(builder, site, typed_caller)
                                                       : (struct chain_frame){0},
                                       .is_known = true};
    return caller;
}

struct chain_frame find_caller(struct builder *builder, const struct access_site *site,
                               size_t typed_caller)
{
    return site->key.chain ? caller_on_path(builder, site, typed_caller)->frame
                           : (struct chain_frame){0};
}

const char *next_named_caller(struct builder *builder, const struct access_site *site,
                              const struct code_name *own)
{
    const struct call_chain *chain = site->key.chain;
    if (!chain || own->source || !own->function)
        return NULL;
    bool is_past_own = own->address == site->key.ip;
    for (size_t depth = first_caller(site); depth < MIN(chain->count, (size_t)MAX_FRAMES_SEARCHED);
         depth++) {
        const struct chain_frame *frame = &chain->frames[depth];
        if (is_past_own && standing_of(builder, frame->place) == WITHOUT_SOURCE &&
            !(site->code.object && site->code.object->is_generated))
            return name_symbol(builder->namer, frame->address, frame->place).function;
        is_past_own |= frame->address == own->address;
    }
    return NULL;
}

struct code_name name_caller(struct builder *builder, const struct access_site *site,
                             size_t typed_caller)
{
    struct chain_frame caller = find_caller(builder, site, typed_caller);
    return caller.place.object ? name_code(builder->namer, caller.address, caller.place)
                               : (struct code_name){0};
}

const struct code_name *name_own_code(struct builder *builder, const struct access_site *site,
                                      size_t typed_caller)
{
    struct path_caller *path = caller_on_path(builder, site, typed_caller);
    if (!path->has_own_code) {
        struct code_name code = name_code(builder->namer, site->key.ip, site->code),
                         caller = name_caller(builder, site, typed_caller);
        path->own_code = *own_code(&code, &caller);
    }
    path->has_own_code = true;
    return &path->own_code;
}
