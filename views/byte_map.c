#include "views/byte_map.h"

#include "views/text.h"

#include <stdio.h>

enum {
    INDENT = 2,
    NARROWEST_LABEL = 8,
    WIDEST_LABEL = 24,
    WIDEST_STRIP = 64,
    NARROWEST_STRIP = 8,
    RULER_STEP = 8
};

/* The part of the line that one row shows. */
struct strip {
    uint32_t first, count;
    int label_width;
};

static bool touches(const struct line_thread *thread, struct strip strip)
{
    slice_each (byte, thread->bytes + strip.first, strip.count)
        if (*byte)
            return true;
    return false;
}

static void start_row(struct page *page, const char *label, struct strip strip)
{
    page_line(page, STYLE_PLAIN, "");
    page_append_cell(page, STYLE_PLAIN, "", INDENT);
    page_append_cell(page, STYLE_PLAIN, label, strip.label_width);
    page_append(page, STYLE_PLAIN, " ");
}

static void add_ruler(struct page *page, struct strip strip)
{
    start_row(page, "", strip);
    for (uint32_t offset = 0; offset < strip.count; offset += RULER_STEP)
        page_append_owned(page, STYLE_FAINT, format_text("%-*u", RULER_STEP, strip.first + offset));
}

/* "a.b.c" as "c", and "counters+8" as "+8" where the name itself has just been given. */
static const char *short_name(const struct data_name *data, const char *variable_before)
{
    const char *member = strrchr(data->field, '.');
    if (data->variable && data->variable == variable_before &&
        starts_with(data->field, data->variable) && !member)
        return data->field + strlen(data->variable);
    return member && member[1] ? member + 1 : data->field;
}

static void add_names(struct page *page, const struct line *line, struct strip strip)
{
    const struct line_access *named = NULL;
    const char *variable_before = NULL;
    uint32_t end = strip.first + strip.count;
    array_each (access, &line->accesses) {
        if (!access->data.field || access->offset < strip.first || access->offset >= end ||
            (named && access->offset == named->offset))
            continue;
        if (named) {
            page_append_cell(page, STYLE_HEADING, short_name(&named->data, variable_before),
                             access->offset - named->offset - 1);
            page_append(page, STYLE_PLAIN, " ");
            variable_before = named->data.variable;
        } else {
            start_row(page, "", strip);
            page_append_cell(page, STYLE_PLAIN, "", (int)(access->offset - strip.first));
        }
        named = access;
    }
    if (named)
        page_append_cell(page, STYLE_HEADING, short_name(&named->data, variable_before),
                         (int)(end - named->offset));
}

static bool name_is_ambiguous(const struct line *line, const struct line_thread *thread)
{
    array_each (other, &line->threads)
        if (other != thread && other->name == thread->name)
            return true;
    return !thread->name;
}

static void add_thread(struct page *page, const struct line *line, const struct line_thread *thread,
                       struct strip strip)
{
    char tid[16] = "";
    if (name_is_ambiguous(line, thread) || strip.label_width == WIDEST_LABEL)
        snprintf(tid, sizeof(tid), " %u", thread->tid);
    char *name = text_fit(thread->name ? thread->name : "", strip.label_width - (int)strlen(tid));
    char *label = format_text("%s%s", name, tid + (*tid && !*name));
    start_row(page, label, strip);
    free(name);
    free(label);
    slice_each (byte, thread->bytes + strip.first, strip.count) {
        if (*byte & BYTE_WRITTEN)
            page_append(page, STYLE_BYTE_WRITTEN, "W");
        else
            page_append(page, *byte ? STYLE_BYTE_READ : STYLE_FAINT,
                        *byte ? "r" : glyphs()->untouched);
    }
}

/* The number of accesses that a thread needs to be among the `wanted` busiest. */
static uint64_t busy_threshold(const struct line *line, struct strip strip, int wanted)
{
    uint64_t threshold = UINT64_MAX;
    for (int taken = 0; taken < wanted && threshold;) {
        uint64_t next = 0;
        array_each (thread, &line->threads)
            if (thread->accesses < threshold && touches(thread, strip))
                next = MAX(next, thread->accesses);
        array_each (thread, &line->threads)
            taken += thread->accesses == next && touches(thread, strip);
        threshold = next;
    }
    return threshold;
}

static void add_strip(struct page *page, const struct line *line, struct strip strip, int height)
{
    int start = page->line_count, threads = 0;
    add_ruler(page, strip);
    add_names(page, line, strip);
    array_each (thread, &line->threads)
        threads += touches(thread, strip);
    int room = MAX(height - (page->line_count - start), 2),
        shown = threads <= room ? threads : room - 1;

    uint64_t threshold = busy_threshold(line, strip, shown);
    int ties = shown;
    array_each (thread, &line->threads)
        ties -= thread->accesses > threshold && touches(thread, strip);
    array_each (thread, &line->threads)
        if (touches(thread, strip) &&
            (thread->accesses > threshold || (thread->accesses == threshold && ties-- > 0)))
            add_thread(page, line, thread, strip);
    if (shown < threads) {
        start_row(page, "", strip);
        page_append_owned(page, STYLE_FAINT, format_text("and %d more threads", threads - shown));
    }
}

static bool is_touched(const struct line *line, struct strip strip)
{
    array_each (thread, &line->threads)
        if (touches(thread, strip))
            return true;
    return false;
}

void page_byte_map(struct page *page, const struct line *line, uint32_t line_size, int height)
{
    struct strip strip = {.count = MIN(line_size, (uint32_t)WIDEST_STRIP)};
    while (strip.count > NARROWEST_STRIP &&
           (int)strip.count + INDENT + NARROWEST_LABEL + 1 > page->width)
        strip.count /= 2;
    strip.label_width =
        MAX(MIN(page->width - (int)strip.count - INDENT - 2, WIDEST_LABEL), NARROWEST_LABEL);

    int strips = 0;
    for (strip.first = 0; strip.first < line_size; strip.first += strip.count)
        strips += is_touched(line, strip);
    for (strip.first = 0; strip.first < line_size && height >= 3; strip.first += strip.count)
        if (is_touched(line, strip))
            add_strip(page, line, strip, height / MAX(strips, 1));
}
