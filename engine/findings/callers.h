/* For an access in a library: who called it. */
#pragma once

#include "engine/findings/builder.h"

struct callers {
    size_t count;
    struct place places[MAX_CALLERS]; /* each within its call, innermost first */
};

/* What a snapshot has found out about one instruction and call chain, which many sites share. */
struct call_path {
    struct call_path_key {
        struct place code;
        uint64_t ip;
        const struct call_chain *chain;
    } key;
    bool has_field, has_idiom;
    enum idiom idiom;
    struct name field;
    /* Without and with a typed caller: a read and a write of one instruction may differ in that. */
    struct path_caller {
        size_t typed_caller;
        struct chain_frame frame;
        struct code_name own_code;
        bool is_known, has_own_code;
    } callers[2];
};

/* A line has few, so only the recent ones are kept. It is valid until the next call. */
struct call_path *call_path_of(struct builder *builder, const struct access_site *site);
/* What own_code makes of the site's code and its caller. It is valid as long as a path. */
const struct code_name *name_own_code(struct builder *builder, const struct access_site *site,
                                      size_t typed_caller);
struct name ask_for_accessed_field(struct namer *namer, const struct access_site *site);
struct callers callers_of(const struct access_site *site);
/*
 * The call that says more than the site's own code; its place has no object if there is none.
 * `typed_caller` counts from 1 to the one that knew the data's type, or is 0.
 */
struct chain_frame find_caller(struct builder *builder, const struct access_site *site,
                               size_t typed_caller);
/* For code that has a name but no source: the function above it. NULL for any other. */
const char *next_named_caller(struct builder *builder, const struct access_site *site,
                              const struct code_name *own);
/* As find_caller, with names; its address is 0 if there is none. */
struct code_name name_caller(struct builder *builder, const struct access_site *site,
                             size_t typed_caller);
