#include "engine/layout/collisions.h"

/* Bytes of an object, in the plan. */
struct planned_span {
    uint64_t start, size;
    struct planned_member whole; /* the object */
};

static struct planned_member placement_of(struct layout_plan *plan,
                                          const struct neighbour *neighbour)
{
    if (!neighbour->type)
        return (struct planned_member){.size = 1, .alignment = 1};
    return plan_object(plan, neighbour->object, neighbour->type);
}

/*
 * Follows a part's path for `depth` steps, and from there as far as no array is entered: samples
 * show only some of the elements that are in use.
 */
static struct planned_span span_of(struct layout_plan *plan, const struct neighbourhood *all,
                                   const struct used_part *part, size_t depth, uint64_t *stride)
{
    const struct neighbour *neighbour = neighbour_of(all, part);
    struct planned_span span = {.whole = placement_of(plan, neighbour)};
    span.start = span.whole.offset;
    span.size = neighbour->type && !span.whole.stride ? plan_type(plan, neighbour->type).size
                                                      : span.whole.size;
    *stride = span.whole.stride;
    slice_each (step, part->path, part->depth) {
        if (step->parent->kind == SHAPE_RECORD) {
            struct planned_member member = plan_member(plan, step->parent, step->index);
            span.start += member.offset;
            span.size = MAX(member.size, 1);
            *stride = member.stride || step->parent->is_users ? member.stride : *stride;
        } else if (step < part->path + depth) {
            span.size = plan_type(plan, step->parent->element).size;
            span.start += step->index * (*stride ? *stride : span.size);
            *stride = 0;
        } else {
            break;
        }
    }
    return span;
}

/* At worst, the first span's last byte is as early in its line as the alignment lets it be. */
static uint64_t shortfall(const struct layout_plan *plan, uint64_t last, uint64_t next,
                          uint64_t alignment)
{
    uint64_t reached = last % MAX(MIN(alignment, plan->line_size), 1) + (next - MIN(last, next));
    return plan->line_size - MIN(reached, plan->line_size);
}

static bool is_padding(const struct shape_member *member)
{
    return member->shape->element &&
           (contains_any(member->name, "pad") || is_one_of(member->name, "_"));
}

/* Of small elements, one lies wholly on the line, so all that is used of it has been seen. */
static bool may_be_in_use(const struct layout_plan *plan, const struct neighbourhood *all,
                          const struct shape *element, size_t member)
{
    if (element->size > plan->line_size / 2 && !is_padding(&element->members[member]))
        return true;
    array_each (part, &all->parts)
        slice_each (step, part->path, part->depth)
            if (step->parent == element && step->index == member)
                return true;
    return false;
}

/* From the first byte of an element that may be in use to the last. */
static struct planned_span content_of(struct layout_plan *plan, const struct neighbourhood *all,
                                      const struct shape *element)
{
    struct planned_span span = {.start = UINT64_MAX};
    uint64_t end = 0;
    for (size_t index = 0; element->kind == SHAPE_RECORD && index < element->count; index++) {
        struct planned_member member = plan_member(plan, element, index);
        if (!may_be_in_use(plan, all, element, index))
            continue;
        span.start = MIN(span.start, member.offset);
        end = MAX(end, member.offset + member.size);
    }
    return end ? (struct planned_span){.start = span.start, .size = end - span.start}
               : (struct planned_span){.size = MAX(plan_type(plan, element).size, 1)};
}

/* The array that two elements are in. Of one that is unknown, its start stands for any element. */
struct planned_array {
    struct planned_span place;
    const struct shape *element;
    uint64_t stride;
};

static struct planned_array array_of(struct layout_plan *plan, const struct neighbourhood *all,
                                     struct part_pair pair)
{
    bool is_known = pair.first->neighbour == pair.second->neighbour;
    struct used_part whole = *pair.first;
    whole.depth = is_known ? common_depth(pair.first, pair.second) : 0;
    struct planned_array array = {.element = is_known ? whole.path[whole.depth].parent->element
                                                      : neighbour_of(all, pair.first)->type};
    array.place = span_of(plan, all, &whole, whole.depth, &array.stride);
    array.stride = array.stride ? array.stride : plan_type(plan, array.element).size;
    return array;
}

uint64_t planned_stride(struct layout_plan *plan, const struct neighbourhood *neighbourhood,
                        struct part_pair pair)
{
    return array_of(plan, neighbourhood, pair).stride;
}

static uint64_t missing_between_elements(struct layout_plan *plan, const struct neighbourhood *all,
                                         struct part_pair pair)
{
    struct planned_array array = array_of(plan, all, pair);
    struct planned_span content = content_of(plan, all, array.element);
    uint64_t start = array.place.start + content.start,
             bits = array.place.whole.alignment | array.stride;
    return shortfall(plan, start + content.size - 1, start + array.stride, bits & -bits);
}

bool are_in_elements(const struct neighbourhood *neighbourhood, struct part_pair pair)
{
    const struct neighbour *first = neighbour_of(neighbourhood, pair.first),
                           *second = neighbour_of(neighbourhood, pair.second);
    if (first == second)
        return pair.first->path[common_depth(pair.first, pair.second)].parent->kind == SHAPE_ARRAY;
    return first->type && first->type == second->type &&
           first->object->storage == STORAGE_ANYWHERE &&
           first->object->name == second->object->name;
}

/* The alignment of either object may be what keeps them apart. */
static uint64_t missing_between_objects(const struct layout_plan *plan, struct planned_span first,
                                        struct planned_span second)
{
    uint64_t end = first.start + MAX(first.size, 1),
             next = MAX(first.whole.size, end) + second.start,
             alignment = MIN(second.whole.alignment, plan->line_size),
             latest_in_line = plan->line_size - alignment + second.start % alignment;
    return MIN(shortfall(plan, end - 1, next, first.whole.alignment),
               latest_in_line - MIN(latest_in_line, next - end));
}

uint64_t missing_distance(struct layout_plan *plan, const struct neighbourhood *neighbourhood,
                          struct part_pair pair)
{
    if (are_in_elements(neighbourhood, pair))
        return missing_between_elements(plan, neighbourhood, pair);
    bool is_one_object = pair.first->neighbour == pair.second->neighbour;
    size_t depth = is_one_object ? common_depth(pair.first, pair.second) : 0;
    uint64_t stride;
    struct planned_span first = span_of(plan, neighbourhood, pair.first, depth, &stride),
                        second = span_of(plan, neighbourhood, pair.second, depth, &stride);
    if (!is_one_object)
        return missing_between_objects(plan, first, second);
    /* Of a line next door, it is only known that it was apart when the object had that start. */
    if ((pair.first->is_presumed || pair.second->is_presumed) &&
        first.whole.alignment < plan->line_size)
        return 0;
    return first.start < second.start
               ? shortfall(plan, first.start + first.size - 1, second.start, first.whole.alignment)
               : shortfall(plan, second.start + second.size - 1, first.start,
                           first.whole.alignment);
}

/* Parting the nearest pair may part farther ones too. What concerns one object comes first. */
static int nearest_first(const void *left, const void *right)
{
    const struct part_pair *a = left, *b = right;
    bool a_is_within = a->first->neighbour == a->second->neighbour;
    if (a_is_within != (b->first->neighbour == b->second->neighbour))
        return a_is_within ? -1 : 1;
    if (a->second->offset != b->second->offset)
        return compare_numbers(a->second->offset, b->second->offset);
    if (a->first->offset != b->first->offset)
        return compare_numbers(b->first->offset, a->first->offset);
    return a->second != b->second ? (a->second > b->second) - (a->second < b->second)
                                  : (a->first > b->first) - (a->first < b->first);
}

struct part_pairs pairs_in_conflict(const struct neighbourhood *neighbourhood)
{
    struct part_pairs pairs = {0};
    /* The next build or run may have two objects in either order. */
    array_each (first, &neighbourhood->parts)
        array_each (second, &neighbourhood->parts)
            if ((first->neighbour != second->neighbour || first->offset < second->offset) &&
                neighbour_of(neighbourhood, first)->side <= 0 &&
                neighbour_of(neighbourhood, second)->side >= 0 &&
                parts_conflict(neighbourhood, first, second))
                *array_push(&pairs) = (struct part_pair){first, second};
    array_sort(&pairs, nearest_first);
    return pairs;
}
