#include "engine/layout/layout_plan.h"

#include "engine/perfdata/bytes.h"

enum { MALLOC_ALIGNMENT = 16 };

struct arrangement {
    const struct shape *key;
    struct planned_member whole, *members;
};

void layout_plan_init(struct layout_plan *plan, uint64_t line_size)
{
    *plan = (struct layout_plan){.line_size = line_size};
    map_init_for(&plan->edits, struct layout_edit);
    map_init_for(&plan->arrangements, struct arrangement);
}

static void forget_arrangements(struct layout_plan *plan)
{
    map_each (struct arrangement, arrangement, &plan->arrangements)
        free(arrangement->members);
    map_clear(&plan->arrangements);
}

void layout_plan_deinit(struct layout_plan *plan)
{
    forget_arrangements(plan);
    map_deinit(&plan->arrangements);
    map_deinit(&plan->edits);
}

uint64_t variable_key(const struct typed_object *object)
{
    return hash_mix(hash_text(object->name), hash_text(object->declaration)) | 1;
}

const struct layout_edit *plan_edit(const struct layout_plan *plan, struct edit_key key)
{
    return map_find_sized(&plan->edits, &key, sizeof(key));
}

void plan_set(struct layout_plan *plan, struct edit_key key, uint64_t bytes,
              const struct typed_object *object)
{
    *(struct layout_edit *)map_intern(&plan->edits, &key, NULL) =
        (struct layout_edit){key, bytes, object};
    plan->edits_variables |= !key.type;
    forget_arrangements(plan);
}

static struct arrangement arrange(struct layout_plan *plan, const struct shape *type, int depth);

static void take_whole_lines(const struct layout_plan *plan, struct planned_member *placement)
{
    placement->size = round_up(placement->size, plan->line_size);
    placement->alignment = MAX(placement->alignment, plan->line_size);
}

/* Go cannot align, so there each element is followed by as much padding as works at any start. */
static void wrap_elements(struct layout_plan *plan, const struct shape *type,
                          struct planned_member *placement)
{
    const struct shape *element = type;
    while (element->kind == SHAPE_RECORD && element->count == 1)
        element = element->members->shape;
    element = element->kind == SHAPE_ARRAY ? element->element : type;
    uint64_t length = type->size / MAX(element->size, 1);
    bool can_align = languages[type->language].can_align;
    placement->stride = can_align ? round_up(element->size, plan->line_size)
                                  : element->size + plan->line_size - element->alignment;
    placement->size = placement->stride * length;
    if (can_align)
        take_whole_lines(plan, placement);
}

static struct planned_member member_by_itself(struct layout_plan *plan, const struct shape *record,
                                              uint32_t index, int depth)
{
    const struct shape_member *member = &record->members[index];
    if (member->bits)
        return (struct planned_member){.size = member->size, .alignment = 1};
    struct planned_member placement = arrange(plan, member->shape, depth + 1).whole;
    placement.alignment = record->is_packed ? 1 : MAX(placement.alignment, member->alignment);
    if (plan_edit(plan, (struct edit_key){record, 0, CHANGE_WRAP_ELEMENTS, index}))
        wrap_elements(plan, member->shape, &placement);
    if (!plan_edit(plan, (struct edit_key){record, 0, CHANGE_ALIGN_MEMBER, index}))
        return placement;
    placement.alignment = MAX(placement.alignment, plan->line_size);
    if (languages[record->language].always_aligns)
        take_whole_lines(plan, &placement);
    return placement;
}

static uint64_t after_padding(const struct layout_plan *plan, struct edit_key key, uint64_t end)
{
    const struct layout_edit *padding = plan_edit(plan, key);
    return padding
               ? round_up(end, MAX(languages[key.type->language].padding_unit, 1)) + padding->bytes
               : end;
}

/* A gap that alignment does not explain is padding already, and an overlap stays too. */
static uint64_t place_after(uint64_t end, uint64_t alignment, uint64_t old_end,
                            uint64_t old_alignment, uint64_t old_offset)
{
    if (old_offset < old_end)
        return round_up(end - MIN(end, old_end - old_offset), alignment);
    uint64_t natural = round_up(old_end, old_alignment);
    return round_up(old_offset > natural ? end + old_offset - old_end : end, alignment);
}

static void place_in_order(const struct layout_plan *plan, const struct shape *record,
                           struct arrangement *arrangement)
{
    uint64_t end = 0, old_end = 0;
    for (uint32_t index = 0; index < record->count; index++) {
        const struct shape_member *member = &record->members[index];
        struct planned_member *placement = &arrangement->members[index];
        end = after_padding(plan, (struct edit_key){record, 0, CHANGE_PAD_BEFORE, index}, end);
        placement->offset = place_after(end, placement->alignment, old_end,
                                        member->bits ? 1 : member->alignment, member->offset);
        end = MAX(end, placement->offset + placement->size);
        old_end = MAX(old_end, member->offset + member->size);
    }
    end = after_padding(plan, (struct edit_key){record, 0, CHANGE_PAD_END, 0}, end);
    arrangement->whole.size =
        place_after(end, arrangement->whole.alignment, old_end, record->alignment, record->size);
}

/* rustc puts the members with the largest alignment first. */
static void place_by_alignment(const struct shape *record, struct arrangement *arrangement)
{
    uint64_t end = 0;
    for (uint64_t alignment = arrangement->whole.alignment; alignment; alignment /= 2) {
        slice_each (placement, arrangement->members, record->count) {
            if (placement->alignment == alignment) {
                placement->offset = end;
                end += placement->size;
            }
        }
    }
    arrangement->whole.size = round_up(end, MAX(arrangement->whole.alignment, 1));
}

static void arrange_record(struct layout_plan *plan, const struct shape *record, int depth,
                           struct arrangement *arrangement)
{
    struct planned_member *whole = &arrangement->whole;
    bool has_changed = plan_edit(plan, (struct edit_key){record, 0, CHANGE_PAD_END, 0});
    for (uint32_t index = 0; index < record->count; index++) {
        const struct shape_member *member = &record->members[index];
        struct planned_member *placement = &arrangement->members[index];
        *placement = member_by_itself(plan, record, index, depth);
        placement->offset = member->offset;
        has_changed |= placement->size != member->size ||
                       placement->alignment > member->alignment ||
                       plan_edit(plan, (struct edit_key){record, 0, CHANGE_PAD_BEFORE, index});
        whole->alignment = MAX(whole->alignment, placement->alignment);
    }
    if (has_changed && languages[record->language].always_aligns)
        place_by_alignment(record, arrangement);
    else if (has_changed)
        place_in_order(plan, record, arrangement);
    if (plan_edit(plan, (struct edit_key){record, 0, CHANGE_ALIGN_TYPE, 0}))
        take_whole_lines(plan, whole);
}

static struct arrangement arrange(struct layout_plan *plan, const struct shape *type, int depth)
{
    const struct arrangement *known = map_find_sized(&plan->arrangements, &type, sizeof(void *));
    if (known)
        return *known;
    struct arrangement made = {type, {.size = type->size, .alignment = type->alignment}, NULL};
    if (depth > MAX_SHAPE_DEPTH)
        return made;
    if (type->kind == SHAPE_ARRAY) {
        made.whole = arrange(plan, type->element, depth + 1).whole;
        made.whole.size *= type->size / MAX(type->element->size, 1);
    } else if (type->kind == SHAPE_RECORD) {
        made.members = allocate(type->count + 1, sizeof(*made.members));
        arrange_record(plan, type, depth, &made);
    }
    return *(struct arrangement *)map_intern(&plan->arrangements, &type, NULL) = made;
}

struct planned_member plan_type(struct layout_plan *plan, const struct shape *type)
{
    return arrange(plan, type, 0).whole;
}

struct planned_member plan_member(struct layout_plan *plan, const struct shape *record,
                                  size_t member)
{
    const struct planned_member *members = arrange(plan, record, 0).members;
    const struct shape_member *recorded = &record->members[member];
    return members
               ? members[member]
               : (struct planned_member){recorded->offset, recorded->size, recorded->alignment, 0};
}

uint64_t plan_gap(struct layout_plan *plan, const struct layout_edit *edit)
{
    const struct shape *record = edit->key.type;
    if (!edit->bytes)
        return 0;
    size_t count = edit->key.kind == CHANGE_PAD_END ? record->count : edit->key.member;
    struct planned_member last =
        count ? plan_member(plan, record, count - 1) : (struct planned_member){0};
    return after_padding(plan, edit->key, last.offset + last.size) - (last.offset + last.size);
}

struct planned_member plan_object(struct layout_plan *plan, const struct typed_object *object,
                                  const struct shape *type)
{
    const struct language *language = &languages[type->language];
    struct planned_member placement = plan_type(plan, type);
    if (object->storage != STORAGE_ANYWHERE)
        placement.alignment = MAX(placement.alignment, object->alignment);
    else if (!language->always_aligns)
        placement.alignment = MIN(placement.alignment, (uint64_t)MALLOC_ALIGNMENT);
    if (!plan->edits_variables)
        return placement;
    struct edit_key key = {NULL, variable_key(object), CHANGE_WRAP_ELEMENTS, 0};
    if (plan_edit(plan, key))
        wrap_elements(plan, type, &placement);
    key.kind = CHANGE_ALIGN_VARIABLE;
    if (!plan_edit(plan, key))
        return placement;
    if (language->always_aligns) {
        take_whole_lines(plan, &placement);
    } else if (language->can_align) {
        placement.alignment = MAX(placement.alignment, plan->line_size);
    } else {
        placement.offset = plan->line_size - type->alignment;
        placement.size += 2 * placement.offset;
    }
    return placement;
}
