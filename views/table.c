#include "views/table.h"

#include "views/text.h"

enum {
    MARGIN = 2,
    GAP = 1,
    TEXT_GAP = 1,
    ELASTIC_MINIMUM = 12,
    ELASTIC_MAXIMUM = 48,
    ROWS_MEASURED = 200
};
enum { LAST_MAIN_PRIORITY = 3, LAST_PRIORITY = 9 };

void rows_clear(struct rows *rows)
{
    array_each (row, rows)
        free(row->banner);
    rows->count = 0;
}

void rows_deinit(struct rows *rows)
{
    rows_clear(rows);
    array_free(rows);
}

void table_deinit(struct table *table)
{
    rows_deinit(&table->rows);
    array_free(&table->placement);
}

static void widen(struct placed_column *placed, const char *text)
{
    int width = text_width(text);
    placed->width = MAX(placed->width, width);
}

void place_columns(struct placement *placement, const struct columns *columns,
                   const struct sheet *sheet, const struct row *rows, size_t row_count,
                   int elastic_limit)
{
    placement->count = 0;
    slice_each (column, columns->items, columns->count) {
        if (!column_is_shown(column, sheet))
            continue;
        struct placed_column placed = {column, text_width(column->title), false};
        bool is_known = false;
        struct cell largest = {.kind = CELL_UNKNOWN};
        slice_each (row, rows, row_count) {
            struct cell cell;
            if (row->banner)
                continue;
            column_cell(column, sheet, row, &cell);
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
        if (column->flags & ELASTIC)
            placed.width = MIN(placed.width, elastic_limit);
        if (is_known || !(column->flags & IF_ANY_KNOWN))
            *array_push(placement) = placed;
    }
}

static char *placed_text(const struct placed_column *placed, const char *text)
{
    char *fitted = text_fit(text, placed->width);
    int padding = MAX(placed->width - text_width(fitted), 0);
    char *padded = placed->is_number ? format_text("%*s%s", padding, "", fitted)
                                     : format_text("%s%*s", fitted, padding, "");
    free(fitted);
    return padded;
}

struct sorting {
    const struct table *table;
    const struct sheet *sheet;
};

/* Numbers come largest first, and all else in rising order. */
static int compare_rows(const void *left, const void *right, void *context)
{
    const struct sorting *sorting = context;
    struct cell a, b;
    column_cell(sorting->table->sort, sorting->sheet, left, &a);
    column_cell(sorting->table->sort, sorting->sheet, right, &b);
    bool falls =
        (cell_is_number(&a) || cell_is_number(&b)) && !(sorting->table->sort->flags & RISING);
    int order = falls ? cell_compare(&b, &a) : cell_compare(&a, &b);
    return order ? order
                 : compare_numbers(((const struct row *)left)->id, ((const struct row *)right)->id);
}

void table_sort(const struct table *table, const struct sheet *sheet, struct rows *rows)
{
    if (table->sort && rows->count)
        qsort_r(rows->items, rows->count, ITEM_SIZE(rows), compare_rows,
                &(struct sorting){table, sheet});
    for (size_t low = 0; table->sort_inverted && low < rows->count / 2; low++) {
        struct row swapped = rows->items[low];
        rows->items[low] = rows->items[rows->count - 1 - low];
        rows->items[rows->count - 1 - low] = swapped;
    }
}

static void select_row(struct table *table, size_t index)
{
    table->selected = MIN(index, MAX(table->rows.count, 1) - 1);
    if (table->rows.count)
        table->selected_id = table->rows.items[table->selected].id;
}

void table_find_selection(struct table *table)
{
    size_t index = table->selection_is_held ? table->selected : 0;
    array_each (row, &table->rows)
        if (table->selection_is_held && row->id == table->selected_id)
            index = (size_t)(row - table->rows.items);
    select_row(table, index);
}

const struct row *table_selected(const struct table *table)
{
    return table->selected < table->rows.count ? &table->rows.items[table->selected] : NULL;
}

static const struct column *sort_column(const struct table *table)
{
    if (table->sort || table->is_tree || !table->placement.count)
        return table->sort;
    return table->placement.items[0].column;
}

static int gap_before(const struct placed_column *placed)
{
    return GAP + (placed->is_number ? 0 : TEXT_GAP);
}

static int least_width(const struct placed_column *placed)
{
    return placed->column->flags & ELASTIC
               ? MIN(placed->width, ELASTIC_MINIMUM + (placed->column->priority ? 0 : 4))
               : placed->width;
}

/* Chooses the columns of the priorities from `first` to `last` while there is room. */
static bool choose_columns(const struct placement *placement, int first, int last, bool *fits,
                           int *room)
{
    bool all_fit = true;
    for (int priority = first; priority <= last && all_fit; priority++) {
        array_each (placed, placement) {
            if (placed->column->priority != priority)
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
    bool main_ones_fit = choose_columns(placement, 0, LAST_MAIN_PRIORITY, fits, &room);
    /* The main texts get their whole width before any detail is added. */
    array_each (placed, placement) {
        int extra = MIN(placed->width - least_width(placed), MAX(room, 0));
        if (fits[placed - placement->items]) {
            placed->width = least_width(placed) + extra;
            room -= extra;
        }
    }
    if (main_ones_fit)
        choose_columns(placement, LAST_MAIN_PRIORITY + 1, LAST_PRIORITY, fits, &room);

    size_t fitting = 0;
    for (size_t index = 0; index < placement->count; index++) {
        struct placed_column moved = placement->items[index];
        if (fits[index]) {
            memmove(placement->items + fitting + 1, placement->items + fitting,
                    (index - fitting) * sizeof(moved));
            placement->items[fitting++] = moved;
        }
    }
    free(fits);
    return fitting;
}

static bool sorts_downward(const struct table *table, const struct placed_column *placed)
{
    return (placed->is_number && !(placed->column->flags & RISING)) != table->sort_inverted;
}

/* With no row, draws the titles. */
static void draw_cells(struct table *table, const struct sheet *sheet, const struct theme *theme,
                       const struct row *row, int y, int width, bool is_selected)
{
    int x = MARGIN;
    table->has_more_columns = false;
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
        struct cell cell = {.style = STYLE_HEADING};
        if (row)
            column_cell(placed->column, sheet, row, &cell);
        else if (placed->column == sort_column(table))
            set_formatted(&cell, "%s%s", placed->column->title,
                          sorts_downward(table, placed) ? glyphs()->descending
                                                        : glyphs()->ascending);
        else
            set_text(&cell, placed->column->title);
        char *text = placed_text(placed, cell_text(&cell));
        x = canvas_text(theme, y, x, is_selected ? STYLE_SELECTED : cell.style, text);
        free(text);
    }
}

static void arrange(struct table *table, const struct sheet *sheet, struct area area)
{
    size_t height = (size_t)MAX(area.height - 1, 1), count = table->rows.count;
    table->page_height = (int)height;
    table->top = MIN(MIN(table->top, table->selected), count - MIN(count, height));
    if (table->selected >= table->top + height)
        table->top = table->selected + 1 - height;

    size_t first = table->top - MIN(table->top, (size_t)ROWS_MEASURED / 2);
    place_columns(&table->placement, table->columns, sheet,
                  count ? table->rows.items + first : NULL,
                  MIN(count - first, (size_t)ROWS_MEASURED), ELASTIC_MAXIMUM);
    const struct column *sorted = sort_column(table);
    int marked_width = sorted ? text_width(sorted->title) + 1 : 0;
    array_each (placed, &table->placement)
        if (placed->column == sorted)
            placed->width = MAX(placed->width, marked_width);
    table->fitting_columns = fit_columns(&table->placement, area.width);
    table->scrolled_columns = MIN(table->scrolled_columns, MAX(table->placement.count, 2) - 2);
}

void table_draw(struct table *table, const struct sheet *sheet, const struct theme *theme,
                struct area area)
{
    if (area.height < 1)
        return;
    arrange(table, sheet, area);
    int y = area.top;
    if (area.height > 1) {
        draw_cells(table, sheet, theme, NULL, y, area.width, false);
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
        if (row->banner)
            canvas_text(theme, y, MARGIN, is_selected ? STYLE_SELECTED : row->banner_style,
                        row->banner);
        else
            draw_cells(table, sheet, theme, row, y, area.width, is_selected);
    }
}

bool move_position(size_t *position, size_t last, size_t page, enum action action)
{
    size_t step = action == ACTION_UP || action == ACTION_DOWN             ? 1
                  : action == ACTION_PAGE_UP || action == ACTION_PAGE_DOWN ? MAX(page, 1)
                                                                           : last;
    *position = MIN(*position, last);
    if (action == ACTION_UP || action == ACTION_PAGE_UP || action == ACTION_FIRST)
        *position -= MIN(step, *position);
    else if (action == ACTION_DOWN || action == ACTION_PAGE_DOWN || action == ACTION_LAST)
        *position = MIN(*position + step, last);
    else
        return false;
    return true;
}

/* Goes through the columns as they stand on the screen, and scrolls to the chosen one. */
static void step_sort(struct table *table, bool forward)
{
    size_t count = table->placement.count, at = 0;
    while (at < count && table->placement.items[at].column != sort_column(table))
        at++;
    for (size_t tries = 0; tries < count; tries++) {
        at = (at + (forward ? 1 : count - 1)) % count;
        if (!(table->placement.items[at].column->flags & DECORATION))
            break;
    }
    table->sort = at && at < count ? table->placement.items[at].column : NULL;
    table->sort_inverted = false;
    table->scrolled_columns = at >= table->fitting_columns && at ? at - 1 : 0;
}

bool table_act(struct table *table, enum action action)
{
    size_t position = table->selected;
    table->selection_is_held |= table->rows.count > 0;
    if (move_position(&position, MAX(table->rows.count, 1) - 1, (size_t)table->page_height, action))
        select_row(table, position);
    else if (action == ACTION_RIGHT)
        table->scrolled_columns += table->has_more_columns;
    else if (action == ACTION_LEFT)
        table->scrolled_columns -= table->scrolled_columns > 0;
    else if ((action == ACTION_SORT_NEXT || action == ACTION_SORT_PREVIOUS) && !table->is_tree)
        step_sort(table, action == ACTION_SORT_NEXT);
    else if (action == ACTION_SORT_INVERT && !table->is_tree)
        table->sort_inverted = !table->sort_inverted;
    else
        return false;
    return true;
}
