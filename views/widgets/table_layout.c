/* Which columns of a table fit, and drawing them. */
#include "views/widgets/table.h"

#include "views/widgets/text.h"

enum {
    MARGIN = 2,
    GAP = 1,
    TEXT_GAP = 1,
    ELASTIC_MINIMUM = 12,
    ELASTIC_MAXIMUM = 48,
    ROWS_MEASURED = 200
};
enum { LAST_MAIN_PRIORITY = 3, LAST_PRIORITY = 9 };

static void widen(struct placed_column *placed, const char *text)
{
    int width = text_width(text);
    placed->width = MAX(placed->width, width);
}

void place_columns(struct placement *placement, const struct columns *columns,
                   const struct cell_context *context, const struct row *rows, size_t row_count,
                   int elastic_limit)
{
    placement->count = 0;
    ARRAY(const struct row *) with_cells = {0};
    slice_each (row, rows, row_count)
        if (!row->banner)
            *array_push(&with_cells) = row;
    slice_each (column, columns->items, columns->count) {
        if (!column_is_shown(column, context))
            continue;
        struct placed_column placed = {
            .column = column, .width = text_width(column->title), .priority = column->priority};
        bool is_known = false;
        struct cell largest = {.kind = CELL_UNKNOWN};
        array_each (row, &with_cells) {
            struct cell cell;
            column_cell(column, context, *row, &cell);
            is_known |= cell.kind != CELL_UNKNOWN;
            /* Formatting is slow, and of numbers only the largest decides. */
            if (!cell_is_number(&cell))
                widen(&placed, cell_text(&cell));
            else if (cell_compare(&cell, &largest) > 0)
                largest = cell;
        }
        placed.is_number = cell_is_number(&largest);
        if (placed.is_number)
            widen(&placed, cell_text(&largest));
        if (largest.kind == CELL_SHARE)
            widen(&placed, "<0.1%");
        placed.uncut_width = placed.width;
        if (column->flags & ELASTIC)
            placed.width = MIN(placed.width, elastic_limit);
        if (is_known || !(column->flags & IF_ANY_KNOWN))
            *array_push(placement) = placed;
    }
    array_free(&with_cells);
}

void table_place_columns(struct table *table, const struct cell_context *context, size_t first_row,
                         size_t row_count, int elastic_limit)
{
    struct placement *placement = &table->placement;
    place_columns(placement, table->columns, context,
                  row_count ? table->rows.items + first_row : NULL, row_count, elastic_limit);
    table->first_column =
        placement->count && !table->has_own_order ? placement->items[0].column : NULL;
    size_t kept = 0;
    array_each (placed, placement) {
        enum visibility visibility = column_visibility(table->choices, placed->column);
        placed->priority = visibility == VISIBLE_ALWAYS ? 0 : placed->priority;
        if (visibility != VISIBLE_NEVER)
            placement->items[kept++] = *placed;
    }
    placement->count = kept ? kept : MIN(placement->count, 1);
}

static int gap_before(const struct placed_column *placed)
{
    return GAP + (placed->is_number ? 0 : TEXT_GAP);
}

static int least_width(const struct placed_column *placed)
{
    return placed->column->flags & ELASTIC
               ? MIN(placed->width, ELASTIC_MINIMUM + (placed->priority ? 0 : 4))
               : placed->width;
}

/* Chooses the columns of the priorities from `first` to `last` while there is room. */
static bool admit_columns(const struct placement *placement, int first, int last, bool *fits,
                          int *room)
{
    bool all_fit = true;
    for (int priority = first; priority <= last && all_fit; priority++) {
        array_each (placed, placement) {
            if (placed->priority != priority)
                continue;
            int needed = (priority > LAST_MAIN_PRIORITY ? placed->width : least_width(placed)) +
                         gap_before(placed);
            bool has_room = needed <= *room || placed == placement->items;
            fits[placed - placement->items] = has_room;
            *room -= has_room ? needed : 0;
            all_fit &= has_room;
        }
    }
    return all_fit;
}

/* Brings the columns that fit to the front, and gives their number. */
static size_t fit_columns(struct placement *placement, int width)
{
    bool *fits = allocate(placement->count, sizeof(*fits));
    int room = width - MARGIN;
    bool main_ones_fit = admit_columns(placement, 0, LAST_MAIN_PRIORITY, fits, &room);
    /* The main texts get their whole width before any detail is added. */
    array_each (placed, placement) {
        int wanted = placed->column->flags & FOREMOST ? MAX(placed->uncut_width, placed->width)
                                                      : placed->width;
        int extra = MIN(wanted - least_width(placed), MAX(room, 0));
        if (fits[placed - placement->items]) {
            placed->width = least_width(placed) + extra;
            room -= extra;
        }
    }
    if (main_ones_fit)
        admit_columns(placement, LAST_MAIN_PRIORITY + 1, LAST_PRIORITY, fits, &room);

    size_t fitting = 0;
    for (size_t index = 0; index < placement->count; index++) {
        struct placed_column moved = placement->items[index];
        if (fits[index]) {
            memmove(placement->items + fitting + 1, placement->items + fitting,
                    (index - fitting) * sizeof(moved));
            placement->items[fitting++] = moved;
        }
    }
    /* Room that no other column wants goes to the long texts. */
    slice_each (placed, placement->items, fitting == placement->count ? fitting : 0) {
        int extra = MAX(MIN(placed->uncut_width - placed->width, room), 0);
        placed->width += extra;
        room -= extra;
    }
    free(fits);
    return fitting;
}

static bool sorts_downward(const struct table *table, const struct placed_column *placed)
{
    return (placed->is_number && !(placed->column->flags & RISING)) != table->sort_inverted;
}

/* With no row, draws the titles. */
static void draw_cells(struct table *table, const struct cell_context *context,
                       const struct theme *theme, const struct row *row, int y, int width,
                       bool is_selected)
{
    int x = MARGIN;
    table->has_more_columns = false;
    array_each (placed, &table->placement)
        placed->x = 0;
    array_each (placed, &table->placement) {
        size_t index = (size_t)(placed - table->placement.items);
        if (index && index <= table->scrolled_columns)
            continue;
        x += index ? gap_before(placed) : 0;
        bool is_first_scrolled = table->scrolled_columns && index == table->scrolled_columns + 1;
        if (index && x + placed->width > width - 1 && !is_first_scrolled) {
            table->has_more_columns = true;
            break;
        }
        placed->x = x;
        struct cell cell = {.style = STYLE_HEADING};
        if (row)
            column_cell(placed->column, context, row, &cell);
        else if (placed->column == table_sort_column(table))
            set_formatted(&cell, "%s%s", placed->column->title,
                          sorts_downward(table, placed) ? glyphs()->descending
                                                        : glyphs()->ascending);
        else
            set_text(&cell, placed->column->title);
        char *text =
            text_pad(cell_text(&cell), placed->width, placed->is_number ? ALIGN_RIGHT : ALIGN_LEFT);
        /* In reverse video, a bar's empty part would look like the bar. */
        bool keeps_style =
            placed->column->flags & DECORATION && theme_reverses(theme, STYLE_SELECTED);
        x = canvas_text(theme, y, x, is_selected && !keeps_style ? STYLE_SELECTED : cell.style,
                        text);
        free(text);
    }
}

static void arrange(struct table *table, const struct cell_context *context, struct area area)
{
    size_t height = (size_t)MAX(area.height - 1, 1), count = table->rows.count;
    table->page_height = (int)height;
    table->top = MIN(MIN(table->top, table->selected), count - MIN(count, height));
    if (table->selected >= table->top + height)
        table->top = table->selected + 1 - height;

    size_t first = table->top - MIN(table->top, (size_t)ROWS_MEASURED / 2);
    table_place_columns(table, context, first, MIN(count - first, (size_t)ROWS_MEASURED),
                        MAX(ELASTIC_MAXIMUM, area.width / 2));
    const struct column *sorted = table_sort_column(table);
    int marked_width = sorted ? text_width(sorted->title) + 1 : 0;
    array_each (placed, &table->placement)
        if (placed->column == sorted)
            placed->width = MAX(placed->width, marked_width);
    table->fitting_columns = fit_columns(&table->placement, area.width);
    table->scrolled_columns = MIN(table->scrolled_columns, MAX(table->placement.count, 2) - 2);
}

void table_draw(struct table *table, const struct cell_context *context, const struct theme *theme,
                struct area area)
{
    table->area = area;
    if (area.height < 1)
        return;
    arrange(table, context, area);
    int y = area.top;
    if (area.height > 1) {
        draw_cells(table, context, theme, NULL, y, area.width, false);
        if (table->has_more_columns)
            canvas_text(theme, y, area.width - 1, STYLE_KEY, glyphs()->more);
        y++;
    }
    for (size_t index = table->top; index < table->rows.count && y < area.top + area.height;
         index++, y++) {
        const struct row *row = &table->rows.items[index];
        bool is_selected = index == table->selected;
        if (is_selected) {
            canvas_fill(theme, y, STYLE_SELECTED);
            canvas_text(theme, y, 0, STYLE_SELECTED, glyphs()->selected);
        }
        if (row->banner) {
            char *fitted = text_fit(row->banner, area.width - MARGIN);
            canvas_text(theme, y, MARGIN, is_selected ? STYLE_SELECTED : row->banner_style, fitted);
            free(fitted);
        } else {
            draw_cells(table, context, theme, row, y, area.width, is_selected);
        }
    }
}
