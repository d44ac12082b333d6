#include "engine/findings/line_uses.h"

#include "engine/findings/callers.h"
#include "engine/findings/verdict.h"

enum { MAX_LINES_PLANNED = 16, PARTIES = 64, WORD = 8 };
/* A party uses a part if it was seen there so often, and not far less than others. */
enum { FEWEST_USES = 3, SLIGHTEST_PART = 50 };

struct use_counts {
    uint64_t count, writes, samples;
};

struct part_use {
    struct {
        uint64_t part, party;
    } key;
    struct use_counts counts;
    bool is_judged;
};

/* Of a line next door, which each object of the line may reach into. */
struct offset_use {
    struct {
        uint64_t offset, identity;
    } key;
    struct use_counts counts;
};

struct use_survey {
    struct builder *builder;
    struct neighbourhood *all;
    const struct remedy *remedy; /* which all lines of the finding have */
    struct map uses, parties;
    uint64_t samples;
    size_t judged[2];
};

static uint64_t party_number(struct use_survey *survey, uint64_t identity)
{
    const uint64_t *entry = map_intern_sized(&survey->parties, &identity, sizeof(identity), NULL);
    return (uint64_t)(entry - (const uint64_t *)survey->parties.entries) % PARTIES;
}

static uint64_t identity_of(struct use_survey *survey, const struct access_site *site,
                            size_t typed_caller)
{
    /* The namer keeps one copy of each name. */
    return survey->all->is_taken_in_turns
               ? (uintptr_t)name_own_code(survey->builder, site, typed_caller)->function
               : site->key.tid;
}

static struct use_counts counts_of_site(const struct tally *tally, const struct access_site *site)
{
    const struct sample_class *class = tally_class(tally, site);
    return (struct use_counts){site->samples, class->kind & ACCESS_WRITE ? site->samples : 0,
                               class->counts[COUNT_SAMPLES] * site->samples};
}

static void add_counts(struct use_counts *sum, struct use_counts more)
{
    sum->count += more.count;
    sum->writes += more.writes;
    sum->samples += more.samples;
}

static void count_use(struct use_survey *survey, size_t part, uint64_t party,
                      struct use_counts counts, uint64_t line_bit)
{
    if (part == SIZE_MAX)
        return;
    const uint64_t key[] = {part, party};
    struct part_use *use = map_intern_sized(&survey->uses, key, sizeof(key), NULL);
    add_counts(&use->counts, counts);
    survey->all->parts.items[part].lines |= line_bit;
}

static bool is_in_array_of_its_thread(const struct line_names *names, const struct site_name *name)
{
    return name->object && name->field && name->field->is_element &&
           has_holder_of_its_own(names, name->object);
}

/* Sets `offset` to that of the site in the neighbour. */
static struct neighbour neighbour_at(const struct line_names *names, const struct access_site *site,
                                     const struct site_name *name, uint64_t *offset)
{
    const struct field *field = name->field;
    uint64_t address = names->detail->address + site->key.offset;
    struct neighbour neighbour = {.address = address, .memory = names->detail->memory};
    const struct typed_object *object = field ? &field->object : NULL;
    *offset = field ? field->offset : 0;
    if (field && is_in_array_of_its_thread(names, name)) {
        /* Its place is unknown, but the whole array counts as used, and each thread has its own. */
        object = &field->holder;
        *offset = field->array_offset;
        address = site->key.tid + *offset;
    } else if (field && field->is_element && field->holder.storage != STORAGE_ANYWHERE) {
        neighbour.array = &field->holder;
    }
    neighbour.type = object ? shape_of_object(names->builder, object) : NULL;
    if (neighbour.type) {
        neighbour.object = object;
        neighbour.address = address - *offset;
        neighbour.is_element = name->object && *name->object->position == '[';
    }
    return neighbour;
}

/* Where the sites of a line lie that differ only in their thread and CPU. */
struct placed_access {
    struct access_key {
        struct site_key site;
        struct place code;
        const struct object *data;
    } key;
    size_t part, last_part; /* one wide store may write several members */
    uint8_t field_caller;
    bool is_placed;
};

/* False for a hit that cannot be placed, unless the verdict names it. */
static bool place_access(struct use_survey *survey, const struct line_names *names,
                         const struct access_site *site, bool is_judged,
                         struct placed_access *access)
{
    struct site_name name = find_site_field(names, site);
    bool is_vague = site_is_vague(&survey->builder->pass->tally, site);
    if (!name.field && is_vague && !is_judged)
        return false;
    uint64_t offset;
    struct neighbour found = neighbour_at(names, site, &name, &offset);
    size_t neighbour = neighbourhood_neighbour(survey->all, found);
    uint64_t last = offset + site->key.size - 1;
    access->part = neighbourhood_part(survey->all, neighbour, offset);
    access->last_part = found.type && site->key.size > 1 && last < found.type->size
                            ? neighbourhood_part(survey->all, neighbour, last)
                            : access->part;
    access->field_caller = name.field_caller;
    access->is_placed = !is_vague && !is_in_array_of_its_thread(names, &name);
    return true;
}

static void survey_line(struct use_survey *survey, const struct line *line, uint64_t line_bit)
{
    struct builder *builder = survey->builder;
    const struct tally *tally = &builder->pass->tally;
    const struct site_pair *judged =
        &builder->judgements[index_of_line(builder, line)].false_sharing;
    struct line_names names;
    line_names_init(&names, builder, builder->details.items[index_of_line(builder, line)]);
    struct map accesses;
    map_init_for(&accesses, struct placed_access);
    line_sites_each (site, tally, names.detail) {
        if (!is_evidence(site, tally_class(tally, site)->kind))
            continue;
        struct access_key key = {site->key, site->code, site->data.object};
        key.site.tid = key.site.node = key.site.cpu_group = 0;
        struct placed_access *at = map_intern_sized(&accesses, &key, sizeof(key), NULL);
        bool is_judged = site == judged->writer || site == judged->other;
        if (!at->is_placed && !place_access(survey, &names, site, is_judged, at))
            continue;
        uint64_t party = party_number(survey, identity_of(survey, site, at->field_caller));
        struct use_counts counts = counts_of_site(tally, site);
        count_use(survey, at->part, party, counts, line_bit);
        if (at->last_part != at->part)
            count_use(survey, at->last_part, party, counts, line_bit);
        survey->samples += counts.samples;
        if (at->part == SIZE_MAX || !is_judged)
            continue;
        ((struct part_use *)map_find(&survey->uses, &(struct part_use){.key = {at->part, party}}))
            ->is_judged = true;
        if (line_bit == 1)
            survey->judged[site == judged->other] = at->part;
    }
    map_deinit(&accesses);
    line_names_deinit(&names);
}

static void presume_use(struct use_survey *survey, size_t neighbour, uint64_t offset,
                        const struct line_state *state, uint64_t line_bit)
{
    size_t before = survey->all->parts.count,
           index = neighbourhood_part(survey->all, neighbour, offset);
    if (index != before)
        return;
    struct used_part *part = &survey->all->parts.items[index];
    part->is_presumed = true;
    part->lines = line_bit;
    part->users = part->writers = UINT64_C(1) << party_number(survey, state->tid);
}

struct line_next_door {
    const struct line_state *state; /* NULL if it was hardly used */
    int64_t distance;               /* in bytes */
    struct map uses;                /* if it has details, and is not of the finding itself */
};

static bool has_same_remedy(const struct use_survey *survey, const struct line_detail *detail)
{
    const struct builder *builder = survey->builder;
    array_each (listed, &builder->details)
        if (*listed == detail)
            return builder->snapshot->lines.items[listed - builder->details.items].remedy ==
                   survey->remedy;
    return false;
}

static void line_next_door_init(struct line_next_door *line, struct use_survey *survey,
                                const struct line_detail *own, int distance)
{
    const struct tally *tally = &survey->builder->pass->tally;
    const struct line_state *state =
        line_table_peek(&tally->lines, own->memory, own->number + (uint64_t)distance);
    *line =
        (struct line_next_door){distance && state && state->touches >= FEWEST_USES ? state : NULL,
                                .distance = distance * (int64_t)tally->line_size};
    map_init_for(&line->uses, struct offset_use);
    if (!line->state || !state->detail ||
        has_same_remedy(survey, &tally->details.items[state->detail - 1]))
        return;
    line_sites_each (site, tally, &tally->details.items[state->detail - 1]) {
        if (site_is_vague(tally, site) || !is_evidence(site, tally_class(tally, site)->kind))
            continue;
        const uint64_t key[] = {site->key.offset, identity_of(survey, site, 0)};
        struct offset_use *use = map_intern_sized(&line->uses, key, sizeof(key), NULL);
        add_counts(&use->counts, counts_of_site(tally, site));
    }
}

/* Aligning a member moves the later ones, which may then leave the line that they had alone. */
static void survey_rest_of_object(struct use_survey *survey, const struct line_detail *detail,
                                  size_t neighbour, const struct line_next_door *line)
{
    uint32_t line_size = survey->builder->pass->tally.line_size;
    const struct neighbour own = survey->all->neighbours.items[neighbour];
    uint64_t first = detail->address + (uint64_t)line->distance - own.address;
    if (line->state && !line->state->detail)
        for (uint64_t offset = first; offset != first + line_size; offset += WORD)
            if (offset < own.type->size)
                presume_use(survey, neighbour, offset, line->state, 0);
    struct known_part {
        size_t part;
        bool is_known;
    } *parts = allocate(line_size, sizeof(*parts));
    map_each (struct offset_use, use, &line->uses) {
        struct known_part *at = &parts[use->key.offset];
        if (first + use->key.offset >= own.type->size)
            continue;
        if (!at->is_known)
            *at = (struct known_part){
                neighbourhood_part(survey->all, neighbour, first + use->key.offset), true};
        count_use(survey, at->part, party_number(survey, use->key.identity), use->counts, 0);
    }
    free(parts);
}

/* And aligning a variable pulls the next ones onto its line. */
static void survey_next_variable(struct use_survey *survey, const struct line_detail *detail)
{
    struct builder *builder = survey->builder;
    const struct tally *tally = &builder->pass->tally;
    const struct access_site *site = tally_site(tally, detail->first_site);
    const struct line_state *state =
        line_table_peek(&tally->lines, detail->memory, detail->number + 1);
    if (!site || !state || state->touches < FEWEST_USES)
        return;
    struct place place = {site->data.object,
                          site->data.offset - site->key.offset + tally->line_size};
    const struct field *field =
        namer_consult(builder->namer, (struct question){.kind = NAME_GLOBAL_FIELD, .place = place})
            .field;
    const struct shape *type =
        field && !field->offset ? shape_of_object(builder, &field->object) : NULL;
    if (!type || !field->object.declaration || !languages[type->language].can_align ||
        languages[type->language].always_aligns || type->alignment >= tally->line_size ||
        field->object.alignment >= tally->line_size)
        return;
    const struct neighbour next = {.object = &field->object,
                                   .type = type,
                                   .address = detail->address + tally->line_size,
                                   .memory = detail->memory};
    presume_use(survey, neighbourhood_neighbour(survey->all, next), 0,
                &(struct line_state){.tid = UNKNOWN_ID}, 1);
}

/* An object that grows keeps its neighbours on the heap, but they no longer start a line. */
static void survey_next_objects(struct use_survey *survey, const struct line_detail *detail,
                                const struct neighbour *own)
{
    const struct tally *tally = &survey->builder->pass->tally;
    for (int side = -1; side <= 1; side += 2) {
        uint64_t beside = detail->address + (uint64_t)(side * (int64_t)tally->line_size);
        const struct line_state *state =
            line_table_peek(&tally->lines, detail->memory, detail->number + (uint64_t)side);
        bool is_past_object =
            side < 0 ? own->address >= detail->address : own->address + own->type->size <= beside;
        const struct neighbour stranger = {
            .address = beside, .memory = detail->memory, .side = side};
        if (is_past_object && state && state->touches >= FEWEST_USES)
            presume_use(survey, neighbourhood_neighbour(survey->all, stranger), 0,
                        &(struct line_state){.tid = UNKNOWN_ID}, 1);
    }
}

/* Objects of one type get padding at their ends anyway. */
static bool has_twin(const struct neighbourhood *all, const struct neighbour *own)
{
    array_each (other, &all->neighbours)
        if (other->type == own->type && other->address != own->address)
            return true;
    return false;
}

static void survey_next_door(struct use_survey *survey, const struct line_detail *detail)
{
    struct line_next_door lines[2 * LINES_NEXT_DOOR + 1];
    slice_each (line, lines, COUNT_OF(lines))
        line_next_door_init(line, survey, detail, (int)(line - lines) - LINES_NEXT_DOOR);
    size_t variables = 0;
    for (size_t index = 0, count = survey->all->neighbours.count; index < count; index++) {
        const struct neighbour own = survey->all->neighbours.items[index];
        variables += own.type && own.object->storage == STORAGE_STATIC;
        if (!own.type || own.type->kind != SHAPE_RECORD || own.is_element ||
            own.memory != detail->memory)
            continue;
        slice_each (line, lines, COUNT_OF(lines))
            survey_rest_of_object(survey, detail, index, line);
        if (own.object->storage == STORAGE_ANYWHERE && own.type->is_users &&
            !has_twin(survey->all, &own))
            survey_next_objects(survey, detail, &own);
    }
    slice_each (line, lines, COUNT_OF(lines))
        map_deinit(&line->uses);
    if (variables > 1)
        survey_next_variable(survey, detail);
}

/* A rare look, as when the threads start or a total is taken, does not make a party a user. */
static void settle_users(struct use_survey *survey)
{
    struct neighbourhood *all = survey->all;
    uint64_t *most = allocate(all->parts.count + 1, sizeof(*most)), busiest = 0;
    map_each (struct part_use, use, &survey->uses) {
        most[use->key.part] = MAX(most[use->key.part], use->counts.count);
        busiest = MAX(busiest, use->counts.count);
    }
    map_each (struct part_use, use, &survey->uses) {
        struct used_part *part = &all->parts.items[use->key.part];
        bool is_weighty = use->counts.samples * SLIGHTEST_PART >= MAX(survey->samples, 1) ||
                          (use->counts.count * MINOR_PART >= most[use->key.part] &&
                           use->counts.count * SLIGHTEST_PART >= busiest);
        if (!use->is_judged && (use->counts.count < FEWEST_USES || !is_weighty))
            continue;
        part->is_presumed = false;
        part->users |= UINT64_C(1) << use->key.party;
        if (use->counts.writes >= FEWEST_USES ||
            use->counts.writes * MINOR_PART >= use->counts.count)
            part->writers |= UINT64_C(1) << use->key.party;
    }
    free(most);
}

void neighbourhood_of_finding(struct builder *builder, const struct finding *finding,
                              struct neighbourhood *neighbourhood)
{
    const struct line *lead = finding->lead;
    *neighbourhood = (struct neighbourhood){.is_taken_in_turns = lead->passes_between_threads};
    struct use_survey survey = {builder, neighbourhood, .remedy = lead->remedy,
                                .judged = {SIZE_MAX, SIZE_MAX}};
    map_init_for(&survey.uses, struct part_use);
    map_init(&survey.parties, sizeof(uint64_t), sizeof(uint64_t));
    survey_line(&survey, lead, 1);
    /* The lines of a pool, which lie over one another, stand for all the others. */
    for (size_t index = 0;
         !lead->pooled_lines && index < MIN(finding->lines.count, (size_t)MAX_LINES_PLANNED);
         index++)
        if (finding->lines.items[index] != lead)
            survey_line(&survey, finding->lines.items[index], UINT64_C(2) << index);
    if (!lead->pooled_lines)
        survey_next_door(&survey, builder->details.items[index_of_line(builder, lead)]);
    settle_users(&survey);
    for (int side = 0; side < 2 && survey.judged[0] != SIZE_MAX && survey.judged[1] != SIZE_MAX;
         side++)
        neighbourhood->judged[side] = &neighbourhood->parts.items[survey.judged[side]];
    map_deinit(&survey.uses);
    map_deinit(&survey.parties);
}
