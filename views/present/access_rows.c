#include "views/present/access_rows.h"

#include "views/present/lines.h"
#include "views/widgets/text.h"

enum { CALLERS_WIDTH = 94, CALLERS_LISTED = 2, RECENT_CHAINS = 127 };
#define SMALLEST_REST 0.0005

/* The rows of a line have the same few chains, so each is put into words only once. */
struct worded_chain {
    const struct code_name *frames;
    size_t first_row;
};

static char *describe_frame(const struct chain *chain, const struct code_name *frame)
{
    struct cell share, name;
    share.kind = CELL_TEXT;
    share.text = "";
    name.kind = CELL_UNKNOWN;
    if (frame == chain->frames.items)
        set_share(&share, chain->share);
    set_code(&name, frame);
    const char *percent = cell_text(&share), *blanks = "          ";
    return JOIN_TEXTS(blanks + MIN(strlen(percent), 6U), percent, " ",
                      frame == chain->frames.items ? " " : glyphs()->branch, " ", cell_text(&name),
                      frame->is_inlined ? " (inlined)  " : "  ",
                      frame->source ? frame->source : "");
}

static void add_chain(struct rows *rows, const struct row *parent, const struct chain *chain,
                      struct worded_chain *recent)
{
    struct worded_chain *same = &recent[(uintptr_t)chain->frames.items % RECENT_CHAINS];
    size_t first_row = rows->count;
    array_each (frame, &chain->frames) {
        size_t depth = (size_t)(frame - chain->frames.items);
        char *banner = depth && same->frames == chain->frames.items
                           ? copy_text(rows->items[same->first_row + depth].banner)
                           : describe_frame(chain, frame);
        uint64_t id =
            parent->id + ((uint64_t)(chain - parent->access->chains.items) << 16) + depth + 1;
        *array_push(rows) = (struct row){.id = id,
                                         .line = parent->line,
                                         .depth = parent->depth + 1,
                                         .code = frame,
                                         .banner = banner,
                                         .banner_style = STYLE_FAINT};
    }
    *same = (struct worded_chain){chain->frames.items, first_row};
}

/* The call chains of an access that name the same callers. */
struct caller_group {
    char names[4 * CALLERS_WIDTH];
    const struct code_name *first;
    double share;
};

/* Without the access's own function and the runtime's. */
static struct caller_group callers_in(const struct chain *chain, const struct line_access *access)
{
    struct caller_group group = {.share = chain->share};
    uint64_t own = access->caller.address;
    bool is_past_own = false;
    array_each (frame, &chain->frames) {
        struct cell name = {0};
        set_code(&name, frame);
        if (is_past_own && !frame->is_inlined && !frame->is_in_runtime) {
            append_text(group.names, sizeof(group.names), "%s%s", group.first ? " < " : "",
                        cell_text(&name));
            group.first = group.first ? group.first : frame;
        }
        is_past_own |= !frame->is_inlined && (!own || frame->address == own);
    }
    return group;
}

static int commonest_first(const void *left, const void *right)
{
    const struct caller_group *a = left, *b = right;
    return a->share != b->share ? (a->share < b->share) * 2 - 1 : strcmp(a->names, b->names);
}

/* Takes over `words`. */
static void add_caller_row(struct rows *rows, const struct row *parent, size_t number,
                           const struct code_name *code, char *words)
{
    char *whole = format_text("    %s %s", glyphs()->branch, words);
    *array_push(rows) = (struct row){.id = parent->id + 1 + number,
                                     .line = parent->line,
                                     .depth = parent->depth + 1,
                                     .code = code,
                                     .banner = text_fit(whole, CALLERS_WIDTH),
                                     .banner_style = STYLE_FAINT};
    free(whole);
    free(words);
}

/* A row for each of the commonest callers, and one for what they leave over. */
static void add_callers(struct rows *rows, const struct row *parent)
{
    ARRAY(struct caller_group) groups = {0};
    array_each (chain, &parent->access->chains) {
        struct caller_group found = callers_in(chain, parent->access), *same = NULL;
        array_each (group, &groups)
            same = strcmp(group->names, found.names) == 0 ? group : same;
        if (same)
            same->share += found.share;
        else if (found.first)
            *array_push(&groups) = found;
    }
    array_sort(&groups, commonest_first);
    size_t count = MIN(groups.count, (size_t)CALLERS_LISTED);
    double rest = 1;
    struct cell share;
    slice_each (group, groups.items, count) {
        set_share(&share, group->share);
        rest -= group->share;
        add_caller_row(rows, parent, (size_t)(group - groups.items), group->first,
                       group->share > 1 - SMALLEST_REST
                           ? format_text("called from %s", group->names)
                           : format_text("in %s of these samples, called from %s",
                                         cell_text(&share), group->names));
    }
    set_share(&share, rest);
    if (count && rest >= SMALLEST_REST)
        add_caller_row(rows, parent, count,
                       own_code(&parent->access->code, &parent->access->caller),
                       format_text("in the other %s, from elsewhere or from no known caller",
                                   cell_text(&share)));
    array_free(&groups);
}

void add_access_rows(struct table *table, const struct cell_context *context,
                     const struct line *line, bool with_minor, bool with_chains)
{
    struct rows accesses = {0};
    struct worded_chain recent[RECENT_CHAINS] = {0};
    array_each (access, &line->accesses)
        if (with_minor || !access->is_minor)
            *array_push(&accesses) = access_row(line, access);
    table_sort(table, context, &accesses);
    array_each (row, &accesses) {
        row->depth = 1;
        *array_push(&table->rows) = *row;
        slice_each (chain, row->access->chains.items, with_chains ? row->access->chains.count : 0)
            add_chain(&table->rows, row, chain, recent);
        if (!with_chains && context->snapshot->evidence == EVIDENCE_TIMER)
            add_callers(&table->rows, row);
    }
    rows_deinit(&accesses);
}
