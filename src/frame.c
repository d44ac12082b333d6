/* What surrounds a view: the header, the tabs, and the hint bar or prompt. */
#include "src/workbench.h"
#include "views/explain.h"
#include "views/text.h"

#include <curses.h>
#include <inttypes.h>

enum {
    SEGMENT_GAP = 2,
    SHORTEST_TITLE = 12,
    PROGRESS_WIDTH = 10,
    HEIGHT_FOR_TABS = 5,
    HEIGHT_FOR_HINTS = 3
};

struct segment {
    char *text;
    enum style style;
    int priority; /* 0 is the last to give way */
};

struct segments {
    struct segment *items;
    size_t count, capacity;
};

static void add_segment(struct segments *segments, int priority, enum style style, char *text)
{
    *array_push(segments) = (struct segment){text, style, priority};
}

static int width_of(const struct segments *segments)
{
    int width = 0;
    array_each (segment, segments)
        width += text_width(segment->text) + SEGMENT_GAP;
    return width;
}

static void drop_until_within(struct segments *segments, int width)
{
    while (segments->count > 1 && width_of(segments) > width) {
        struct segment *least = segments->items;
        array_each (segment, segments)
            if (segment->priority >= least->priority)
                least = segment;
        free(least->text);
        segments->count--;
        memmove(least, least + 1,
                (size_t)(segments->items + segments->count - least) * sizeof(*least));
    }
}

/* Frees the segments. */
static void draw_segments(const struct theme *theme, int row, int column, struct segments *segments)
{
    array_each (segment, segments) {
        column = canvas_text(theme, row, column, segment->style, segment->text) + SEGMENT_GAP;
        free(segment->text);
    }
    array_free(segments);
}

static char *describe_progress(const char *word, double progress)
{
    char bar[PROGRESS_WIDTH * 4] = "";
    append_bar(bar, sizeof(bar), progress, PROGRESS_WIDTH);
    return format_text("%s [%s%*s] %.0f%%", word, bar, PROGRESS_WIDTH - text_width(bar), "",
                       progress * 100);
}

static char *describe_phase(const struct snapshot *snapshot)
{
    const struct capture_status *capture = &snapshot->capture;
    uint64_t seconds = (snapshot->is_live ? capture->elapsed : snapshot->totals.duration) / SECOND;
    char word[32] = "";
    switch (snapshot->phase) {
    case PHASE_LOADING:
        return describe_progress("loading", snapshot->progress);
    case PHASE_CANCELLED:
        return format_text("cancelled at %.0f%%", snapshot->progress * 100);
    case PHASE_FAILED:
        return copy_text(snapshot->situation == SITUATION_REFUSED ? "refused" : "failed");
    case PHASE_LIVE:
    case PHASE_STREAMING:
        append_text(word, sizeof(word), snapshot->is_live ? "live" : "streaming");
        break;
    case PHASE_ENDED:
        if (!snapshot->is_live)
            return format_text("replay of %.1f s", (double)snapshot->totals.duration / SECOND);
        append_text(word, sizeof(word),
                    capture->state == CAPTURE_TARGET_EXITED ? "exited" : "stopped");
        if (capture->command_status > 0)
            append_text(word, sizeof(word), " with %d", capture->command_status);
    }
    return format_text("%s %02" PRIu64 ":%02" PRIu64, word, seconds / 60, seconds % 60);
}

static void add_status(struct segments *segments, const struct snapshot *snapshot)
{
    const struct totals *totals = &snapshot->totals;
    add_segment(segments, 0, snapshot->phase == PHASE_FAILED ? STYLE_ALERT : STYLE_HEADER,
                describe_phase(snapshot));
    if (snapshot->phase == PHASE_FAILED)
        return;
    add_segment(segments, 2, STYLE_HEADER, evidence_label(snapshot));
    if (snapshot->evidence == EVIDENCE_HARDWARE)
        add_segment(segments, 2, STYLE_HEADER,
                    format_text("by %s", display_name(snapshot->query.display)));
    if (snapshot->phase == PHASE_LIVE && snapshot->capture.duty < 1)
        add_segment(segments, 4, STYLE_HEADER, copy_text("in bursts"));
    if (snapshot->phase == PHASE_LIVE)
        add_segment(segments, 3, STYLE_HEADER,
                    format_text("cost ~%.1f%%", snapshot->capture.cost * 100));
    add_segment(segments, 5, STYLE_HEADER,
                format_text("%" PRIu64 " samples", totals->all.counts[COUNT_SAMPLES]));
    add_segment(segments, totals->lost ? 1 : 3, totals->lost ? STYLE_ALERT : STYLE_HEADER,
                format_text("lost %" PRIu64, totals->lost));
    if (totals->throttled)
        add_segment(segments, 1, STYLE_ALERT, copy_text("throttled"));
}

static void draw_header(const struct workbench *workbench)
{
    const struct snapshot *snapshot = workbench->snapshot;
    const char *title = snapshot ? snapshot->title : picker_view.title;
    struct segments status = {0};
    if (workbench->is_frozen)
        add_segment(&status, 0, STYLE_ALERT, copy_text("FROZEN"));
    if (snapshot)
        add_status(&status, snapshot);

    canvas_fill(&workbench->theme, 0, STYLE_HEADER);
    int column = canvas_text(&workbench->theme, 0, 1, STYLE_HEADER, "linescope") + SEGMENT_GAP;
    drop_until_within(&status, COLS - column - MIN(text_width(title), SHORTEST_TITLE) - 1);
    int room = COLS - column - width_of(&status) - 1;
    char *fitted = text_fit(text_width(title) > room ? base_name(title) : title, room);
    draw_segments(&workbench->theme, 0,
                  canvas_text(&workbench->theme, 0, column, STYLE_HEADER, fitted) + SEGMENT_GAP,
                  &status);
    free(fitted);
}

static char *describe_key(const struct workbench *workbench, enum action action, const char *word)
{
    char key[32];
    keymap_describe(&workbench->keymap, workbench_view(workbench), action, 1, key, sizeof(key));
    return format_text("%s%s%s", key, *key ? " " : "", word);
}

static void draw_tabs(const struct workbench *workbench)
{
    const struct snapshot *snapshot = workbench->snapshot;
    struct segments tabs = {0};
    slice_each (view, all_views, VIEW_COUNT) {
        if (!workbench_has_tab(workbench, *view))
            continue;
        bool is_open = *view == workbench->stack[0];
        char *label = describe_key(workbench, (*view)->opened_by, (*view)->title);
        add_segment(&tabs, is_open ? 0 : 3, is_open ? STYLE_TAB_ACTIVE : STYLE_TAB, label);
        for (size_t depth = 1; is_open && depth < workbench->depth; depth++)
            add_segment(&tabs, 0, STYLE_TAB_ACTIVE,
                        format_text("%s %s", glyphs()->more, workbench->stack[depth]->title));
    }
    char narrowing[256];
    describe_narrowing(&snapshot->query, narrowing, sizeof(narrowing));
    if (snapshot->query.double_lines)
        append_text(narrowing, sizeof(narrowing), "%s%u-byte lines", *narrowing ? ", " : "",
                    snapshot->line_size);
    if (*narrowing)
        add_segment(&tabs, 1, STYLE_NOTE, format_text("[%s]", narrowing));
    if (snapshot->notes.count && snapshot->lines.count)
        add_segment(
            &tabs, 2, STYLE_NOTE,
            format_text("(%zu note%s)", snapshot->notes.count, plural(snapshot->notes.count)));
    drop_until_within(&tabs, COLS + 1);
    draw_segments(&workbench->theme, 1, 1, &tabs);
}

static void draw_hints(const struct workbench *workbench, int row)
{
    struct segments hints = {0};
    if (workbench->snapshot && workbench->snapshot->phase == PHASE_LOADING)
        add_segment(&hints, 0, STYLE_PLAIN, describe_key(workbench, ACTION_STOP, "cancel"));
    for (const enum action *action = workbench_view(workbench)->hints; *action; action++)
        add_segment(&hints, 1, STYLE_PLAIN,
                    describe_key(workbench, *action, action_texts[*action].hint));
    add_segment(&hints, 0, STYLE_PLAIN,
                describe_key(workbench, ACTION_HELP, action_texts[ACTION_HELP].hint));
    add_segment(&hints, 0, STYLE_PLAIN,
                describe_key(workbench, ACTION_QUIT, action_texts[ACTION_QUIT].hint));
    drop_until_within(&hints, COLS + 1);

    int column = 1;
    array_each (hint, &hints) {
        char *word = hint->text;
        const char *key = strsep(&word, " ");
        column = canvas_text(&workbench->theme, row, column, STYLE_KEY, key) + 1;
        column = canvas_text(&workbench->theme, row, column, STYLE_PLAIN, word ? word : "") +
                 SEGMENT_GAP;
        free(hint->text);
    }
    array_free(&hints);
}

static int draw_characters(const struct theme *theme, int row, int column, enum style style,
                           const wchar_t *characters, size_t count)
{
    wchar_t part[PROMPT_LENGTH + 1] = {0};
    char *text = format_text("%ls", wmemcpy(part, characters, count));
    column = canvas_text(theme, row, column, style, text);
    free(text);
    return column;
}

static void draw_prompt(const struct workbench *workbench, int row)
{
    const struct prompt *prompt = &workbench->prompt;
    const struct theme *theme = &workbench->theme;
    const wchar_t *first = prompt->text, *cursor = prompt->text + prompt->cursor;
    int column = canvas_text(theme, row, 0, STYLE_KEY, prompt->label);
    while (first < cursor && column + wcswidth(first, (size_t)(cursor - first)) > COLS - 2)
        first++;
    column = draw_characters(theme, row, column, STYLE_PLAIN, first, (size_t)(cursor - first));
    column = draw_characters(theme, row, column, STYLE_SELECTED, *cursor ? cursor : L" ", 1);
    if (*cursor)
        draw_characters(theme, row, column, STYLE_PLAIN, cursor + 1, wcslen(cursor + 1));
}

void workbench_draw(struct workbench *workbench)
{
    const struct view *view = workbench_view(workbench);
    struct page message;
    page_init(&message, COLS);
    page_paragraph(&message, STYLE_NOTE, " ", workbench->message.message);
    bool has_footer = LINES >= HEIGHT_FOR_HINTS || workbench->prompt.kind;
    int footer = has_footer ? MAX(MIN(message.line_count, LINES / 4), 1) : 0;
    int top = workbench->snapshot && LINES >= HEIGHT_FOR_TABS ? 2 : 1;

    erase();
    if (LINES > footer)
        draw_header(workbench);
    if (top > 1)
        draw_tabs(workbench);
    view_draw(view, workbench_state(workbench, view), &workbench->scene,
              (struct area){top, MAX(LINES - top - footer, 0), COLS});
    if (workbench->prompt.kind)
        draw_prompt(workbench, LINES - 1);
    else if (message.line_count)
        canvas_page(&workbench->theme, (struct area){LINES - footer, footer, COLS}, &message, 0);
    else if (footer)
        draw_hints(workbench, LINES - 1);
    refresh();
    page_deinit(&message);
}
