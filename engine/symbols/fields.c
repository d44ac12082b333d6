#include "engine/symbols/fields.h"

static const struct field *keep_field(struct field *field, Dwarf_Die *type, uint16_t size,
                                      struct interner *texts)
{
    struct member_lookup lookup;
    if (!type_find_member(type, field->offset, size, texts, &lookup))
        return NULL;
    field->object.size = type_size(type);
    field->path = lookup.path;
    return intern_bytes(texts, field, sizeof(*field));
}

const struct field *field_of_global(const struct globals *globals, uint64_t address, uint16_t size,
                                    struct interner *texts)
{
    const struct global *found = global_containing(globals, address);
    if (!found)
        return NULL;
    struct global global = *found;
    const char *name = dwarf_diename(&global.variable);
    if (!name)
        return NULL;
    name = intern_text(texts, name);
    struct field field = {.object = {name, name, declaration_of(&global.variable, texts), 0},
                          .offset = address - global.address + global.offset};
    return keep_field(&field, &global.type, size, texts);
}

const struct field *field_of_traced(struct traced_access *access, uint64_t offset, uint16_t size,
                                    struct interner *texts)
{
    const char *keyword = "",
               *name = access->array ? access->array : type_name(&access->type, &keyword);
    if (!name)
        return NULL;
    Dwarf_Die bare;
    char *label = format_text("%s%s", keyword, name);
    struct field field = {
        .object = {intern_text(texts, name), intern_text(texts, label),
                   dwarf_peel_type(&access->type, &bare) == 0 ? declaration_of(&bare, texts) : NULL,
                   0},
        .offset = offset,
        .access_size = access->size,
        .access_kind = access->kind,
        .is_element = access->is_element};
    free(label);
    const struct field *kept = keep_field(&field, &access->type, size, texts);
    /* A lone `long` or mutex is a part of something that is not known. */
    return kept && (kept->path.count || kept->is_element) ? kept : NULL;
}

const struct field *field_from_text(const char *variable, const char *path, const char *declaration,
                                    struct interner *texts)
{
    struct field field = {.object = {variable, variable, NULL, 0}};
    if (starts_with(path, variable) && strchr(".[", path[strlen(variable)]))
        path += strlen(variable);
    while (*path && field.path.count < MAX_PATH_STEPS) {
        int length = 1 + (int)strcspn(path + 1, ".[");
        char *text = format_text("%s%.*s", strchr(".[", *path) ? "" : ".", length, path);
        path += length;
        field.path.steps[field.path.count++] = (struct path_step){
            .text = intern_text(texts, text), .declaration = *path ? NULL : declaration};
        free(text);
    }
    return intern_bytes(texts, &field, sizeof(field));
}
