/* Splits the share of each listed line among the source lines that use it, and ranks those. */
#include "engine/findings/callers.h"
#include "engine/findings/line_names.h"

/* doc/limits.md states the first. */
enum { MAX_SOURCES = 1 << 14, QUOTED_SOURCES = 10 };

struct source_sum {
    uint64_t key;
    struct source_row row;
    double by_verdict[VERDICT_MIXED + 1];
    const struct line *latest_line;
    double on_latest_line, on_worst_line;
};

static uint64_t key_of(const struct code_name *code)
{
    if (code->source)
        return hash_mix(hash_text(code->source_path), (uint64_t)code->source_line);
    return hash_mix(hash_mix(1, hash_text(code->object)), hash_text(code->symbol));
}

static void add_site(struct map *sums, struct builder *builder, const struct line *line,
                     enum verdict verdict, const struct access_site *site)
{
    const struct line_detail *detail = &builder->pass->tally.details.items[site->key.detail];
    struct sums own = site_sums(&builder->pass->tally, site);
    uint64_t weight = line_weight(builder->snapshot, line, &own),
             whole = line_weight(builder->snapshot, line, &line->usage.sums);
    /* A write counts even if it never waits, since it is what the others wait for. */
    if (!weight && !own.counts[COUNT_STORES])
        return;
    const struct code_name *code =
        name_own_code(builder, site, typed_caller_of(builder, detail, site));
    if (!code->source && !code->symbol)
        return;

    struct source_sum *sum =
        map_intern_sized(sums, &(uint64_t){key_of(code)}, sizeof(uint64_t), NULL);
    double share = whole ? line->share * (double)weight / (double)whole : 0;
    if (!sum->row.line)
        sum->row =
            (struct source_row){.id = sum->key, .code = *code, .line = line, .verdict = verdict};
    sum->row.share += share;
    sum->row.loads += own.counts[COUNT_LOADS];
    sum->row.stores += own.counts[COUNT_STORES];
    sum->by_verdict[verdict] += share;
    sum->on_latest_line = (sum->latest_line == line ? sum->on_latest_line : 0) + share;
    sum->latest_line = line;
    if (sum->on_latest_line > sum->on_worst_line) {
        sum->on_worst_line = sum->on_latest_line;
        sum->row.line = line;
    }
}

static void add_line(struct map *sums, struct builder *builder, const struct line *line,
                     enum verdict verdict)
{
    const struct line_detail *detail =
        builder->details.items[line - builder->snapshot->lines.items];
    line_sites_each (site, &builder->pass->tally, detail)
        add_site(sums, builder, line, verdict, site);
}

/* As for a line: mixed if each kind has a tenth. */
static enum verdict verdict_of(const struct source_sum *sum)
{
    const double *parts = sum->by_verdict;
    double of_false = parts[VERDICT_FALSE] + parts[VERDICT_MIXED],
           of_true = parts[VERDICT_TRUE] + parts[VERDICT_MIXED];
    if (sum->row.share <= 0)
        return sum->row.verdict;
    if (parts[VERDICT_UNKNOWN] * 2 > sum->row.share)
        return VERDICT_UNKNOWN;
    if (MIN(of_false, of_true) * MINOR_PART >= sum->row.share)
        return VERDICT_MIXED;
    return of_false > of_true ? VERDICT_FALSE : VERDICT_TRUE;
}

static int worst_first(const void *left, const void *right)
{
    const struct source_row *a = &((const struct source_sum *)left)->row,
                            *b = &((const struct source_sum *)right)->row;
    if (a->share != b->share)
        return a->share < b->share ? 1 : -1;
    int order = compare_numbers(b->stores, a->stores);
    return order ? order : compare_numbers(a->id, b->id);
}

/* A file that has a note, as one that is newer than the program, may have another line there. */
static void quote(struct builder *builder, struct source_row *row)
{
    struct code_focus focus = {.request = builder->snapshot->query.focus.patch_request};
    focus_on_source(&focus, &row->code);
    const struct source_text *source =
        namer_consult(builder->namer, (struct question){.kind = NAME_SOURCE_TEXT, .focus = &focus})
            .text;
    builder->snapshot->awaits_source_texts |= !source;
    const char *text = source && !source->note ? source->lines : NULL;
    for (int index = 0; text && index < source->count; index++, text += strlen(text) + 1)
        if (source->first_line + index == row->code.source_line)
            row->text = text + strspn(text, " \t");
}

void build_sources(struct builder *builder)
{
    struct snapshot *snapshot = builder->snapshot;
    struct map sums;
    map_init_for(&sums, struct source_sum);
    array_each (finding, &snapshot->findings)
        array_each (line, &finding->lines)
            if (adds_up_with_worst(snapshot, *line))
                add_line(&sums, builder, *line, finding->verdict);
    sort_items(sums.entries, sums.count, sizeof(struct source_sum), worst_first);
    slice_each (sum, (struct source_sum *)sums.entries, MIN(sums.count, (size_t)MAX_SOURCES)) {
        struct source_row *row = array_push(&snapshot->sources);
        *row = sum->row;
        row->verdict = verdict_of(sum);
        if (snapshot->query.focus.patch_request && row->code.source_path &&
            snapshot->sources.count <= QUOTED_SOURCES)
            quote(builder, row);
    }
    if (sums.count > MAX_SOURCES)
        notes_add(&snapshot->notes, "To bound memory, only the worst %d source lines are listed.",
                  MAX_SOURCES);
    map_deinit(&sums);
}
