#include "src/output/print.h"

#include "views/widgets/text.h"

#include <limits.h>
#include <sys/ioctl.h>

enum { NAME_WIDTH = 40, ROOM_FOR_TEXTS = 32, NARROWEST_TEXT = 12 };

struct line_printer {
    FILE *out;
    size_t blanks; /* held back until text follows them, so that no line ends in any */
    struct last_character last;
};

static void print_trimmed(struct line_printer *printer, const char *text, size_t length)
{
    size_t kept = length;
    while (kept && text[kept - 1] == ' ')
        kept--;
    for (; kept && printer->blanks; printer->blanks--)
        putc_unlocked(' ', printer->out);
    fwrite_unlocked(text, 1, kept, printer->out);
    printer->blanks += length - kept;
}

static void print_safely(struct line_printer *printer, const char *text)
{
    size_t length = text_safe_length(text, &printer->last);
    print_trimmed(printer, text, length);
    if (!text[length])
        return;
    char *rest = text_fit(text + length, INT_MAX);
    print_trimmed(printer, rest, strlen(rest));
    free(rest);
}

static void end_line(struct line_printer *printer)
{
    putc_unlocked('\n', printer->out);
    printer->blanks = 0;
}

void print_line(FILE *out, char *text)
{
    struct line_printer printer = {.out = out};
    print_safely(&printer, text);
    end_line(&printer);
    free(text);
}

void print_page(FILE *out, const struct page *page)
{
    struct line_printer printer = {.out = out};
    array_each (span, page) {
        if (span->starts_line && span != page->items)
            end_line(&printer);
        print_safely(&printer, span->text);
    }
    if (page->count)
        end_line(&printer);
}

void print_page_within(FILE *out, const struct page *page, int width)
{
    for (size_t span = 0; span < page->count;) {
        char *line = page_take_line(page, &span);
        print_line(out, text_fit(line, width));
        free(line);
    }
}

void flush_page(FILE *out, struct page *page)
{
    int width = page->width;
    print_page(out, page);
    page_deinit(page);
    page_init(page, width);
}

void print_heading(FILE *out, const char *title, int width)
{
    struct page page;
    page_init(&page, width);
    page_line(&page, STYLE_PLAIN, "");
    page_rule(&page, title);
    print_page_within(out, &page, width);
    page_deinit(&page);
}

/* With no row, prints the titles. */
static void print_cells(struct line_printer *printer, const struct placement *placement,
                        const struct cell_context *context, const struct row *row)
{
    array_each (placed, placement) {
        struct cell cell;
        if (placed->column->flags & DECORATION)
            continue;
        if (row)
            column_cell(placed->column, context, row, &cell);
        const char *text = row ? cell_text(&cell) : placed->column->title;
        size_t length = text_plain_length(text);
        char *fitted =
            text[length] || length > (size_t)placed->width ? text_fit(text, placed->width) : NULL;
        size_t padding =
            (size_t)MAX(placed->width - (fitted ? text_width(fitted) : (int)length), 0);
        printer->blanks += COLUMN_GAP + (placed->is_number ? padding : 0);
        print_trimmed(printer, fitted ? fitted : text, fitted ? strlen(fitted) : length);
        printer->blanks += placed->is_number ? 0 : padding;
        free(fitted);
    }
    end_line(printer);
}

void print_rows(FILE *out, const struct table *table, const struct cell_context *context)
{
    struct line_printer printer = {.out = out};
    if (table->rows.count)
        print_cells(&printer, &table->placement, context, NULL);
    array_each (row, &table->rows) {
        if (row->banner) {
            print_safely(&printer, row->banner);
            end_line(&printer);
        } else {
            print_cells(&printer, &table->placement, context, row);
        }
    }
}

static int width_with(const struct placement *placement, int last_priority, int longest_text)
{
    int width = 0;
    array_each (placed, placement)
        if (placed->column->priority <= last_priority && !(placed->column->flags & DECORATION))
            width +=
                COLUMN_GAP + (placed->column->flags & ELASTIC ? MIN(placed->width, longest_text)
                                                              : placed->width);
    return width;
}

/* Drops the least important columns until the texts have some room, and then cuts the longest. */
static void fit_to_width(struct placement *placement, int width)
{
    int last_priority = 0, longest_text = 0;
    array_each (placed, placement) {
        last_priority = MAX(last_priority, placed->column->priority);
        longest_text = MAX(longest_text, MIN(placed->width, width));
    }
    while (last_priority && width_with(placement, last_priority,
                                       last_priority > 1 ? ROOM_FOR_TEXTS : NARROWEST_TEXT) > width)
        last_priority--;
    while (longest_text > 1 && width_with(placement, last_priority, longest_text) > width)
        longest_text--;
    size_t kept = 0;
    array_each (placed, placement) {
        if (placed->column->priority > last_priority || placed->column->flags & DECORATION)
            continue;
        if (placed->column->flags & ELASTIC)
            placed->width = MIN(placed->width, longest_text);
        width -= COLUMN_GAP + placed->width;
        if (width >= 0)
            placement->items[kept++] = *placed;
    }
    placement->count = kept;
}

void print_rows_within(FILE *out, struct table *table, const struct cell_context *context,
                       int width)
{
    fit_to_width(&table->placement, width);
    array_each (row, &table->rows) {
        char *whole = row->banner;
        row->banner = whole ? text_fit(whole, width) : NULL;
        free(whole);
    }
    print_rows(out, table, context);
}

int terminal_width(FILE *out)
{
    struct winsize size;
    return ioctl(fileno(out), TIOCGWINSZ, &size) != 0 ? 0 : size.ws_col ? size.ws_col : PAGE_WIDTH;
}

int width_to_fit(FILE *out, const struct options *options)
{
    return options->form == FORM_FULL || options->full_symbols ? 0 : terminal_width(out);
}

void print_table(FILE *out, struct table *table, const struct cell_context *context,
                 const struct options *options)
{
    place_columns(&table->placement, table->columns, context, table->rows.items, table->rows.count,
                  options->full_symbols ? INT_MAX : NAME_WIDTH);
    if (width_to_fit(out, options))
        print_rows_within(out, table, context, width_to_fit(out, options));
    else
        print_rows(out, table, context);
    table_deinit(table);
}
