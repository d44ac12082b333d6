#include "engine/dwarf/member_path.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdio.h>

enum { MAX_MEMBERS_VISITED = 20000, MAX_ALTERNATIVES = 3, STEP_TEXT_SIZE = 256 };

struct member_search {
    uint64_t access_size;
    struct interner *texts;
    int visits_left;
};

/* How far a search has come. */
struct descent {
    struct member_lookup lookup;
    int depth;
    bool in_library_type; /* whose private members are left out of the path */
};

static void add_step(struct descent *descent, struct path_step step, const Dwarf_Die *type)
{
    struct member_lookup *lookup = &descent->lookup;
    if (descent->in_library_type || lookup->path.count == MAX_PATH_STEPS)
        return;
    lookup->step_types[lookup->path.count] = *type;
    lookup->path.steps[lookup->path.count++] = step;
}

static bool descend(struct member_search *search, Dwarf_Die *type, uint64_t offset,
                    struct descent *descent);

static bool descend_array(struct member_search *search, Dwarf_Die *array, uint64_t offset,
                          struct descent *descent)
{
    Dwarf_Die element;
    uint64_t lengths[MAX_DIMENSIONS], strides[MAX_DIMENSIONS];
    size_t count = array_dimensions(array, lengths);
    if (!count || !type_of(array, &element))
        return false;
    for (size_t index = count; index-- > 0;)
        strides[index] =
            index + 1 == count ? type_size(&element) : strides[index + 1] * lengths[index + 1];

    Dwarf_Die bare;
    const char *declaration =
        bare_type(&element, &bare) ? declaration_of(&bare, search->texts) : NULL;
    for (size_t index = 0; index < count; index++) {
        if (!strides[index] || (lengths[index] && offset / strides[index] >= lengths[index]))
            return false;
        char text[STEP_TEXT_SIZE];
        snprintf(text, sizeof(text), "[%" PRIu64 "]", offset / strides[index]);
        offset %= strides[index];
        add_step(descent,
                 (struct path_step){intern_text(search->texts, text),
                                    index + 1 == count ? declaration : NULL, strides[index],
                                    offset},
                 &element);
    }
    return descend(search, &element, offset, descent);
}

static bool touches_bit_field(Dwarf_Die *member, uint64_t start, uint64_t offset, uint64_t size)
{
    struct bit_range bits = bit_field_bits(member, start);
    return bits.first < (offset + MAX(size, 1)) * 8 && offset * 8 < bits.first + bits.width;
}

/* gcc and rustc put these before the name of what a lambda or closure captures. */
static const char *without_capture_mark(Dwarf_Die *record, const char *name, bool *is_reference)
{
    *is_reference = starts_with(name, "_ref__");
    bool is_lambda = !dwarf_diename(record) && language_of(record) == LANGUAGE_CPP;
    return name + (*is_reference ? strlen("_ref__") : is_lambda && starts_with(name, "__") ? 2 : 0);
}

/* A success leaves in `descent` where it has got to from `before`. */
static bool descend_member(struct member_search *search, Dwarf_Die *record, Dwarf_Die *member,
                           uint64_t offset, const struct descent *before, struct descent *descent)
{
    uint64_t start;
    Dwarf_Die type;
    if (!member_start(member, &start) || !type_of(member, &type))
        return false;
    bool is_bit_field = dwarf_hasattr(member, DW_AT_bit_size);
    uint64_t size = type_size(&type);
    if (is_bit_field ? !touches_bit_field(member, start, offset, search->access_size)
                     : offset < start || (offset - start >= size &&
                                          (size || !is_flexible_member(record, member))))
        return false;

    *descent = *before;
    const char *name;
    enum member_role role = role_of_member(record, member, &name);
    descent->in_library_type |= role == MEMBER_HIDDEN;
    if (role == MEMBER_SHOWN) {
        char text[STEP_TEXT_SIZE];
        snprintf(text, sizeof(text), ".%s",
                 without_capture_mark(record, name, &descent->lookup.is_in_capture));
        descent->lookup.member = *member;
        descent->lookup.is_in_capture |= is_reference(&type);
        add_step(descent,
                 (struct path_step){intern_text(search->texts, text),
                                    declaration_of(member, search->texts), is_bit_field ? 1 : size,
                                    is_bit_field ? 0 : offset - start},
                 &type);
    }
    return is_bit_field ? name != NULL : descend(search, &type, offset - start, descent);
}

static bool fits_access(const struct member_search *search, struct descent *descent)
{
    return descent->lookup.found_scalar &&
           type_size(&descent->lookup.scalar) == search->access_size;
}

/* The members of a union, or the bit-fields, that an access may mean. */
struct alternatives {
    size_t count, fitting_count;
    struct descent first, fitting;
    char text[STEP_TEXT_SIZE]; /* ".a|b" */
};

static void add_alternative(const struct member_search *search, struct alternatives *alternatives,
                            struct descent *found, size_t step)
{
    if (!alternatives->count++)
        alternatives->first = *found;
    if (fits_access(search, found) && !alternatives->fitting_count++)
        alternatives->fitting = *found;
    if (found->lookup.path.count > step && alternatives->count <= MAX_ALTERNATIVES + 1)
        append_text(alternatives->text, STEP_TEXT_SIZE, "%s%s", *alternatives->text ? "|" : ".",
                    alternatives->count > MAX_ALTERNATIVES
                        ? "..."
                        : found->lookup.path.steps[step].text + 1);
}

static bool descend_record(struct member_search *search, Dwarf_Die *record, uint64_t offset,
                           struct descent *descent)
{
    struct alternatives alternatives = {0};
    bool is_union = dwarf_tag(record) == DW_TAG_union_type, has_variants = false;
    /* Only a declaration shows that a type within a library's is the user's again. */
    descent->in_library_type &= !is_declared_by_user(record);
    if (is_sequence(record))
        descent->lookup.sequence = *record;
    size_t step = descent->lookup.path.count;
    Dwarf_Die member;
    for (int at_end = dwarf_child(record, &member); !at_end && search->visits_left-- > 0;
         at_end = dwarf_siblingof(&member, &member)) {
        bool overlays = is_union || dwarf_hasattr(&member, DW_AT_bit_size);
        struct descent found;
        has_variants |= dwarf_tag(&member) == DW_TAG_variant_part;
        if ((alternatives.count && !overlays) ||
            !descend_member(search, record, &member, offset, descent, &found))
            continue;
        add_alternative(search, &alternatives, &found, step);
        if (!overlays)
            break;
    }
    /* Which variant of a Rust enum is in use is not known, so the path ends at the enum. */
    if (!alternatives.count || search->visits_left < 0)
        return has_variants && offset < type_size(record);

    *descent = alternatives.fitting_count == 1 ? alternatives.fitting : alternatives.first;
    if (alternatives.count > 1 && alternatives.fitting_count != 1) {
        struct member_path *path = &descent->lookup.path;
        descent->lookup.found_scalar = false;
        path->count = MIN(path->count, step + 1);
        if (path->count > step)
            path->steps[step].text = intern_text(search->texts, alternatives.text);
    }
    return true;
}

static bool descend(struct member_search *search, Dwarf_Die *type, uint64_t offset,
                    struct descent *descent)
{
    Dwarf_Die bare;
    if (descent->depth++ > MAX_TYPE_DEPTH || !bare_type(type, &bare))
        return false;
    if (dwarf_tag(&bare) == DW_TAG_array_type)
        return descend_array(search, &bare, offset, descent);
    if (is_record(&bare))
        return descend_record(search, &bare, offset, descent);
    descent->lookup.found_scalar = offset == 0;
    descent->lookup.scalar = bare;
    return offset < type_size(&bare);
}

bool type_find_member(Dwarf_Die *type, uint64_t offset, uint64_t access_size,
                      struct interner *texts, struct member_lookup *lookup)
{
    struct member_search search = {access_size, texts, MAX_MEMBERS_VISITED};
    struct descent descent = {0};
    bool found = descend(&search, type, offset, &descent);
    *lookup = descent.lookup;
    return found;
}
