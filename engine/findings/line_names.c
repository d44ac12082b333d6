#include "engine/findings/line_names.h"

#include "engine/findings/callers.h"

#include <inttypes.h>

enum { MAX_LINE_OBJECTS = 128, PATH_SIZE = 512 };

static const char *path_text(struct builder *builder, const char *prefix,
                             const struct member_path *path)
{
    char text[PATH_SIZE] = "";
    append_text(text, sizeof(text), "%s", prefix);
    slice_each (step, path->steps, path->count)
        append_text(text, sizeof(text), "%s", step->text);
    return *text ? snapshot_own(builder->snapshot, copy_text(text)) : NULL;
}

static void set_field(struct builder *builder, struct data_name *data, const char *root,
                      const char *position, const struct field *field)
{
    data->member = path_text(builder, position, &field->path);
    data->field = data->member
                      ? snapshot_own(builder->snapshot, format_text("%s%s", root, data->member))
                      : root;
}

static const struct field *global_field(struct builder *builder, struct place place, uint16_t size)
{
    return namer_consult(
               builder->namer,
               (struct question){.kind = NAME_GLOBAL_FIELD, .place = place, .bytes = {0, size}})
        .field;
}

static void set_global_field(struct builder *builder, struct data_name *data,
                             const struct field *field)
{
    /* Compilers decorate the symbols of statics: "calls.0", "run.calls", "stats.lto_priv.0". */
    if (strchr(data->variable, '.'))
        data->owner = data->variable = field->object.name;
    set_field(builder, data, data->variable, "", field);
}

const struct field *name_global_field(struct builder *builder, struct place place, uint16_t size,
                                      struct data_name *data)
{
    const struct field *field = data->variable ? global_field(builder, place, size) : NULL;
    if (field)
        set_global_field(builder, data, field);
    return field;
}

const struct shape *shape_of_object(struct builder *builder, const struct typed_object *object)
{
    return namer_consult(builder->namer, (struct question){.kind = NAME_SHAPE, .object = object})
        .shape;
}

static bool is_also_at(const struct line_names *names, const struct access_site *site,
                       int64_t distance)
{
    line_sites_each (other, &names->builder->pass->tally, names->detail)
        if (other->key.ip == site->key.ip && other->key.offset - site->key.offset == distance)
            return true;
    return false;
}

/* Where one instruction has a choice of two members, seeing it on both tells which is which. */
static const struct field *chosen_field(const struct line_names *names,
                                        const struct access_site *site, const struct field *field)
{
    bool is_first = is_also_at(names, site, (int64_t)field->choice),
         is_second = is_also_at(names, site, -(int64_t)field->choice);
    struct byte_range bytes = {field->offset + (is_second ? field->choice : 0), field->access_size};
    return is_first == is_second
               ? NULL
               : namer_consult(
                     names->builder->namer,
                     (struct question){.kind = NAME_NEARBY_FIELD, .field = field, .bytes = bytes})
                     .field;
}

static struct name accessed_field(struct builder *builder, const struct access_site *site)
{
    struct call_path *path = call_path_of(builder, site);
    if (!path->has_field)
        path->field = ask_for_accessed_field(builder->namer, site);
    path->has_field = true;
    return path->field;
}

/* The field that the site's instruction shows, with the help of its callers. */
static struct name traced_field(const struct line_names *names, const struct access_site *site)
{
    struct builder *builder = names->builder;
    struct name name = accessed_field(builder, site);
    if (name.field && name.field->choice)
        name.field = chosen_field(names, site, name.field);
    if (!name.field || site_is_vague(&builder->pass->tally, site))
        return (struct name){0};
    /* A hardware sample can skid to another instruction; a split access starts a line earlier. */
    uint8_t kind = tally_class(&builder->pass->tally, site)->kind & (ACCESS_READ | ACCESS_WRITE);
    bool is_second_half =
        !site->key.offset && site->key.size && site->key.size < name.field->access_size;
    return (kind & name.field->access_kind) && !is_second_half ? name : (struct name){0};
}

static bool is_in_variable(struct builder *builder, const struct access_site *site)
{
    if (!site->data.object || site->data.object->kind == OBJECT_ANONYMOUS)
        return false;
    struct recent_place *recent = &builder->recent_places[site->data.offset % RECENT_PLACES];
    if (recent->place.object != site->data.object || recent->place.offset != site->data.offset)
        *recent = (struct recent_place){site->data,
                                        namer_ask(builder->namer, site->data, NAME_DATA).symbol};
    return recent->is_in_variable;
}

size_t typed_caller_of(struct builder *builder, const struct line_detail *detail,
                       const struct access_site *site)
{
    if (!site->key.chain || !accessed_field(builder, site).field_caller ||
        is_in_variable(builder, site))
        return 0;
    return traced_field(&(struct line_names){.builder = builder, .detail = detail}, site)
        .field_caller;
}

static bool are_same_type(const struct field *a, const struct field *b)
{
    return a->object.label == b->object.label && a->object.size == b->object.size &&
           a->object.storage == b->object.storage;
}

static struct line_object *find_object(const struct line_names *names,
                                       const struct access_site *site, const struct field *field)
{
    array_each (object, &names->objects)
        if (object->start == site->key.offset - (int64_t)field->offset &&
            are_same_type(object->field, field))
            return object;
    return NULL;
}

static int by_start_then_label(const void *left, const void *right)
{
    const struct line_object *a = left, *b = right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : strcmp(a->field->object.label, b->field->object.label);
}

/* Objects of one type count as an array if they are indexed or touch, and all lie in step. */
static const char *position_of(const struct line_names *names, const struct line_object *object)
{
    const struct line_object *first = NULL, *previous = NULL;
    uint64_t size = MAX(object->field->object.size, 1);
    size_t count = 0, number = 0;
    bool is_array = false, are_in_step = true;
    array_each (peer, &names->objects) {
        if (!are_same_type(peer->field, object->field))
            continue;
        first = first ? first : peer;
        count++;
        number = peer == object ? count : number;
        is_array |= peer->field->is_element ||
                    (previous && (uint64_t)(peer->start - previous->start) == size);
        are_in_step &= (uint64_t)(peer->start - first->start) % size == 0;
        previous = peer;
    }
    struct snapshot *snapshot = names->builder->snapshot;
    if (!is_array || !are_in_step)
        return count > 1 ? snapshot_own(snapshot, format_text("#%zu", number)) : "";
    uint64_t index = (uint64_t)(object->start - first->start) / size;
    return index ? snapshot_own(snapshot, format_text("[i+%" PRIu64 "]", index)) : "[i]";
}

static bool holds(const struct line_object *object, const struct access_site *site)
{
    return (uint64_t)(site->key.offset - object->start) < object->field->object.size;
}

static bool has_holder(const struct line_names *names, const struct access_site *site, size_t count)
{
    slice_each (object, names->objects.items, count)
        if (holds(object, site))
            return true;
    return false;
}

static bool is_by_chance(const struct line_names *names, const struct access_site *site)
{
    return is_chance_hit(tally_class(&names->builder->pass->tally, site)->kind);
}

static bool is_typed_by_runtime(const struct access_site *site, const struct name *name)
{
    return !name->field_caller && object_is_runtime(site->code.object);
}

/* libc's name for a mutex says less than the program's, and a chance hit may be of earlier data. */
static bool says_little(const struct line_names *names, const struct access_site *site,
                        const struct name *name)
{
    return name->field->lacks_type_argument || is_typed_by_runtime(site, name) ||
           is_by_chance(names, site);
}

static void add_objects(struct line_names *names, bool as_last_resort)
{
    struct builder *builder = names->builder;
    size_t preferred = names->objects.count;
    line_sites_each (site, &builder->pass->tally, names->detail) {
        if (names->objects.count == MAX_LINE_OBJECTS || is_in_variable(builder, site))
            continue;
        struct name name = traced_field(names, site);
        /* What malloc keeps in a free block says nothing of the data that comes there later. */
        if (name.field && is_typed_by_runtime(site, &name) &&
            strcmp(name.field->object.name, "malloc_chunk") == 0 && is_by_chance(names, site))
            continue;
        names->has_last_resorts |= name.field && says_little(names, site, &name);
        if (name.field && as_last_resort == says_little(names, site, &name) &&
            !find_object(names, site, name.field) && !has_holder(names, site, preferred))
            *array_push(&names->objects) = (struct line_object){
                site->key.offset - (int64_t)name.field->offset, name.field, site->key.tid, NULL};
    }
}

void line_names_init(struct line_names *names, struct builder *builder,
                     const struct line_detail *detail)
{
    *names = (struct line_names){.builder = builder, .detail = detail};
    add_objects(names, false);
    if (names->has_last_resorts)
        add_objects(names, true);
    array_sort(&names->objects, by_start_then_label);
    add_array_holders(names);
    array_sort(&names->objects, by_start_then_label);
    array_each (object, &names->objects)
        object->position = position_of(names, object);
}

void line_names_deinit(struct line_names *names)
{
    array_free(&names->objects);
}

/* Whether `outer`, the field at the same byte, has a step that is all of the inner object. */
static bool is_nested(const struct line_object *inner, const struct field *outer,
                      const struct access_site *site)
{
    slice_each (step, outer->path.steps, outer->path.count)
        if (step->size == inner->field->object.size &&
            (int64_t)step->offset == site->key.offset - inner->start)
            return true;
    return false;
}

static const struct field *field_within(const struct line_names *names,
                                        const struct line_object *object,
                                        const struct access_site *site)
{
    struct byte_range bytes = {(uint64_t)(site->key.offset - object->start), site->key.size};
    return namer_consult(
               names->builder->namer,
               (struct question){.kind = NAME_NEARBY_FIELD, .field = object->field, .bytes = bytes})
        .field;
}

/* The outermost object there, unless the types disagree, as they do when memory is reused. */
static void name_by_outermost(const struct line_names *names, const struct access_site *site,
                              struct site_name *name)
{
    const struct line_object *outermost = NULL;
    array_each (object, &names->objects)
        if (holds(object, site) &&
            (!outermost || object->field->object.size > outermost->field->object.size))
            outermost = object;
    const struct field *field =
        outermost && outermost != name->object ? field_within(names, outermost, site) : NULL;
    if (!field)
        return;
    array_each (object, &names->objects)
        if (object != outermost && holds(object, site) && !is_nested(object, field, site))
            return;
    if (name->object && name->object->field->object.size == outermost->field->object.size)
        return;
    name->object = outermost;
    name->field = field;
}

static struct site_name find_first_byte(const struct line_names *names,
                                        const struct access_site *site)
{
    if (is_in_variable(names->builder, site))
        return (struct site_name){.field =
                                      global_field(names->builder, site->data, site->key.size)};
    struct name own = traced_field(names, site);
    struct site_name name = {.object = own.field ? find_object(names, site, own.field) : NULL,
                             .field_caller = own.field_caller};
    name.field = name.object ? own.field : NULL;
    name_by_outermost(names, site, &name);
    return name;
}

static bool covers_word(const struct field *field)
{
    const struct path_step *last =
        field->path.count ? &field->path.steps[field->path.count - 1] : NULL;
    return last ? last->size - last->offset >= WATCHED_WORD
                : field->object.size - field->offset >= WATCHED_WORD;
}

static bool is_too_vague(const struct line_names *names, const struct access_site *site,
                         const struct field *field)
{
    return field && site_is_vague(&names->builder->pass->tally, site) && !covers_word(field);
}

struct site_name find_site_field(const struct line_names *names, const struct access_site *site)
{
    struct site_name name = find_first_byte(names, site);
    return is_too_vague(names, site, name.field) ? (struct site_name){0} : name;
}

struct site_name name_site(const struct line_names *names, const struct access_site *site)
{
    struct builder *builder = names->builder;
    struct site_name name = find_first_byte(names, site);
    name.data =
        name_data(builder, site->data, site->region, names->detail->address + site->key.offset);
    if (is_too_vague(names, site, name.field))
        return (struct site_name){.data.region = name.data.region};
    if (name.object) {
        name.data.owner = name.field->object.label;
        set_field(builder, &name.data, name.field->object.name, name.object->position, name.field);
    } else if (name.field && name.data.variable) {
        set_global_field(builder, &name.data, name.field);
    }
    return name;
}

/* The path to the array whose element is step number `count`. */
static const char *array_name(struct builder *builder, const struct site_name *name, size_t count)
{
    const struct member_path *path = &name->field->path;
    size_t length = strlen(name->data.field);
    slice_each (step, path->steps + count, path->count - count)
        length -= MIN(length, strlen(step->text));
    return snapshot_own(builder->snapshot, format_text("%.*s", (int)length, name->data.field));
}

const char *colliding_array(struct builder *builder, const struct site_name *first,
                            const struct site_name *second)
{
    if (!first->field || !second->field ||
        first->field->object.label != second->field->object.label ||
        first->field->object.declaration != second->field->object.declaration)
        return NULL;
    if (first->object != second->object)
        return second->object && *second->object->position == '[' ? second->field->object.label
                                                                  : NULL;
    const struct member_path *a = &first->field->path, *b = &second->field->path;
    size_t common = 0, shorter = MIN(a->count, b->count);
    while (common < shorter && a->steps[common].text == b->steps[common].text)
        common++;
    return common < shorter && step_is_element(&b->steps[common])
               ? array_name(builder, second, common)
               : NULL;
}
