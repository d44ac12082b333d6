#include "engine/analysis/line_names.h"

#include <inttypes.h>

enum { MAX_LINE_OBJECTS = 128, MAX_LABEL_NAMES = 4, LABEL_SIZE = 256, PATH_SIZE = 512 };

static struct name ask_field(const struct builder *builder, struct place place, enum name_kind kind,
                             struct byte_range bytes)
{
    return namer_ask_field(builder->namer, place, kind, bytes,
                           builder->pass->workspace->objects.kernel);
}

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

const struct field *name_global_field(struct builder *builder, struct place place, uint16_t size,
                                      struct data_name *data)
{
    const struct field *field =
        data->variable
            ? ask_field(builder, place, NAME_GLOBAL_FIELD, (struct byte_range){0, size}).field
            : NULL;
    if (!field)
        return NULL;
    /* Compilers decorate the symbols of statics: "calls.0", "run.calls", "stats.lto_priv.0". */
    if (strchr(data->variable, '.')) {
        data->owner = data->variable = field->object.name;
    }
    set_field(builder, data, data->variable, "", field);
    return field;
}

/* The field that the site's own instruction shows. */
static const struct field *traced_field(const struct builder *builder, const struct site *site)
{
    const struct field *field =
        ask_field(builder, site->code, NAME_ACCESSED_FIELD, (struct byte_range){0}).field;
    if (!field)
        return NULL;
    /* A hardware sample can skid to another instruction; a split access starts a line earlier. */
    uint8_t kind = tally_class(&builder->pass->tally, site)->kind & (ACCESS_READ | ACCESS_WRITE);
    bool is_second_half =
        !site->key.offset && site->key.size && site->key.size < field->access_size;
    return (kind & field->access_kind) && !is_second_half ? field : NULL;
}

static bool are_same_type(const struct field *a, const struct field *b)
{
    return a->object.label == b->object.label && a->object.size == b->object.size;
}

static struct line_object *find_object(const struct line_names *names, const struct site *site,
                                       const struct field *field)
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

void line_names_init(struct line_names *names, struct builder *builder,
                     const struct line_detail *detail)
{
    *names = (struct line_names){.builder = builder, .address = detail->address};
    const struct object *kernel = builder->pass->workspace->objects.kernel;
    line_sites_each (site, &builder->pass->tally, detail) {
        if (namer_ask(builder->namer, site->data, NAME_DATA, kernel).symbol)
            continue;
        const struct field *field = traced_field(builder, site);
        if (field && names->objects.count < MAX_LINE_OBJECTS && !find_object(names, site, field))
            *array_push(&names->objects) = (struct line_object){
                site->key.offset - (int64_t)field->offset, field, site->code, NULL};
    }
    array_sort(&names->objects, by_start_then_label);
    array_each (object, &names->objects)
        object->position = position_of(names, object);
}

void line_names_deinit(struct line_names *names)
{
    array_free(&names->objects);
}

static bool holds(const struct line_object *object, const struct site *site)
{
    return (uint64_t)(site->key.offset - object->start) < object->field->object.size;
}

/* Whether `outer`, the field at the same byte, has a step that is all of the inner object. */
static bool is_nested(const struct line_object *inner, const struct field *outer,
                      const struct site *site)
{
    slice_each (step, outer->path.steps, outer->path.count)
        if (step->size == inner->field->object.size &&
            (int64_t)step->offset == site->key.offset - inner->start)
            return true;
    return false;
}

static const struct field *field_within(const struct line_names *names,
                                        const struct line_object *object, const struct site *site)
{
    struct byte_range bytes = {(uint64_t)(site->key.offset - object->start), site->key.size};
    return ask_field(names->builder, object->code, NAME_NEARBY_FIELD, bytes).field;
}

/* The outermost object there, unless the types disagree, as they do when memory is reused. */
static void name_by_outermost(const struct line_names *names, const struct site *site,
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

struct site_name name_site(const struct line_names *names, const struct site *site)
{
    struct builder *builder = names->builder;
    struct site_name name = {
        .data = name_data(builder, site->data, site->region, names->address + site->key.offset)};
    if (name.data.variable) {
        name.field = name_global_field(builder, site->data, site->key.size, &name.data);
        return name;
    }
    const struct field *own = traced_field(builder, site);
    name.object = own ? find_object(names, site, own) : NULL;
    name.field = name.object ? own : NULL;
    name_by_outermost(names, site, &name);
    if (name.object) {
        name.data.owner = name.field->object.label;
        set_field(builder, &name.data, name.field->object.name, name.object->position, name.field);
    }
    return name;
}

static bool is_named_earlier(const struct line *line, const struct line_access *access,
                             bool with_member)
{
    for (const struct line_access *earlier = line->accesses.items; earlier < access; earlier++)
        if (earlier->data.owner == access->data.owner &&
            (!with_member || strcmp(earlier->data.field, access->data.field) == 0))
            return true;
    return false;
}

static void append_members(char *label, const struct line *line, const char *owner)
{
    size_t count = 0;
    array_each (access, &line->accesses)
        if (access->data.owner == owner && access->data.member && count <= MAX_LABEL_NAMES &&
            !is_named_earlier(line, access, true))
            append_text(label, LABEL_SIZE, " %s",
                        ++count > MAX_LABEL_NAMES ? "..." : access->data.member);
}

void build_label(struct builder *builder, struct line *line)
{
    char label[LABEL_SIZE] = "";
    size_t owners = 0;
    array_each (access, &line->accesses) {
        const char *owner = access->data.owner;
        if (!line->region || access->data.variable)
            line->region = access->data.region;
        if (!owner || owners > MAX_LABEL_NAMES || is_named_earlier(line, access, false))
            continue;
        bool is_one_too_many = ++owners > MAX_LABEL_NAMES;
        append_text(label, sizeof(label), "%s%s", *label ? ", " : "",
                    is_one_too_many ? "..." : owner);
        if (!is_one_too_many)
            append_members(label, line, owner);
    }
    line->label = owners ? snapshot_own(builder->snapshot, copy_text(label)) : NULL;
}
