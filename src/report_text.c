#include "src/report.h"
#include "views/explain.h"
#include "views/pareto.h"
#include "views/text.h"
#include "views/totals.h"
#include "views/view.h"

#include <inttypes.h>
#include <limits.h>

enum { PAGE_WIDTH = 80, NAME_WIDTH = 40, STORY_HEIGHT = 24, COLUMN_GAP = 2 };

/* Holds blanks back until text follows them, so that no line ends in any. Frees the text. */
static void print_trimmed(FILE *out, char *text, int *blanks)
{
    size_t length = strlen(text), kept = length;
    while (kept && text[kept - 1] == ' ')
        kept--;
    for (; kept && *blanks > 0; --*blanks)
        putc_unlocked(' ', out);
    fwrite_unlocked(text, 1, kept, out);
    *blanks += (int)(length - kept);
    free(text);
}

/* Prints the page and empties it. */
static void flush_page(FILE *out, struct page *page)
{
    int blanks = 0;
    array_each (span, page) {
        if (span->starts_line && span != page->items) {
            fputc('\n', out);
            blanks = 0;
        }
        print_trimmed(out, text_fit(span->text, INT_MAX), &blanks);
    }
    if (page->count)
        fputc('\n', out);
    page_deinit(page);
    page_init(page, PAGE_WIDTH);
}

/* With no row, prints the titles. */
static void print_cells(FILE *out, const struct placement *placement, const struct sheet *sheet,
                        const struct row *row)
{
    int blanks = 0;
    array_each (placed, placement) {
        struct cell cell;
        if (placed->column->flags & DECORATION)
            continue;
        if (row)
            column_cell(placed->column, sheet, row, &cell);
        char *text = text_fit(row ? cell_text(&cell) : placed->column->title, placed->width);
        int padding = placed->width - text_width(text);
        blanks += COLUMN_GAP + (placed->is_number ? padding : 0);
        print_trimmed(out, text, &blanks);
        blanks += placed->is_number ? 0 : padding;
    }
    fputc('\n', out);
}

/* Prints the table with all its columns, and frees it. */
static void print_table(FILE *out, struct table *table, const struct sheet *sheet,
                        const struct options *options)
{
    place_columns(&table->placement, table->columns, sheet, table->rows.items, table->rows.count,
                  options->full_symbols ? INT_MAX : NAME_WIDTH);
    if (table->rows.count)
        print_cells(out, &table->placement, sheet, NULL);
    array_each (row, &table->rows) {
        if (row->banner) {
            print_trimmed(out, text_fit(row->banner, INT_MAX), &(int){0});
            fputc('\n', out);
        } else {
            print_cells(out, &table->placement, sheet, row);
        }
    }
    table_deinit(table);
}

static void print_view(FILE *out, const struct view *view, const char *title,
                       const struct sheet *sheet, const struct options *options)
{
    struct table table = {.columns = view->columns};
    struct page page;
    view->fill_rows(&(struct scene){.sheet = *sheet}, &table);
    page_init(&page, PAGE_WIDTH);
    if (table.rows.count) {
        page_line(&page, STYLE_PLAIN, "");
        page_rule(&page, title);
    }
    flush_page(out, &page);
    print_table(out, &table, sheet, options);
}

static void print_lines(FILE *out, struct page *page, const struct sheet *sheet,
                        const struct options *options)
{
    print_view(out, &lines_view, "Shared lines, worst first", sheet, options);
    array_each (line, &sheet->snapshot->lines) {
        struct table table = {.columns = &access_columns};
        page_line(page, STYLE_PLAIN, "");
        page_line_story(page, sheet->snapshot, line, STORY_HEIGHT);
        page_line(page, STYLE_PLAIN, "");
        flush_page(out, page);
        add_access_rows(&table, sheet, line, false, true);
        print_table(out, &table, sheet, options);
    }
}

static void add_title(struct page *page, const struct snapshot *snapshot)
{
    char *evidence = evidence_label(snapshot), narrowing[256];
    uint64_t samples = snapshot->totals.all.counts[COUNT_SAMPLES];
    describe_narrowing(&snapshot->query, narrowing, sizeof(narrowing));
    page_line(page, STYLE_PLAIN, "");
    page_append_owned(page, STYLE_PLAIN,
                      format_text("linescope  %s  %s  %" PRIu64 " sample%s  lost %" PRIu64 "  %s",
                                  snapshot->title, evidence, samples, plural(samples),
                                  snapshot->totals.lost, narrowing));
    free(evidence);
}

void print_text_report(FILE *out, const struct snapshot *snapshot, const struct options *options)
{
    const struct sheet sheet = {snapshot, options->node_form};
    struct page page;
    page_init(&page, PAGE_WIDTH);
    add_title(&page, snapshot);
    if (options->only_addresses && snapshot->addresses.count)
        page_notes(&page, snapshot);
    else
        page_situation(&page, snapshot);
    flush_page(out, &page);

    if (options->only_addresses) {
        print_view(out, &addresses_view, "Samples by address", &sheet, options);
    } else {
        if (!options->only_totals)
            print_lines(out, &page, &sheet, options);
        page_line(&page, STYLE_PLAIN, "");
        page_summary(&page, snapshot);
        flush_page(out, &page);
    }
    page_deinit(&page);
}
