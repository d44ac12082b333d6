/* The table that all list views use: columns by priority, sorting, and a selection by identity. */
#pragma once

#include "views/action.h"
#include "views/canvas.h"
#include "views/column.h"

struct rows {
    struct row *items;
    size_t count, capacity;
};

void rows_clear(struct rows *rows);
void rows_deinit(struct rows *rows);

struct placed_column {
    const struct column *column;
    int width;
    bool is_number;
};

struct placement {
    struct placed_column *items;
    size_t count, capacity;
};

/* The columns to show for these rows, each as wide as it needs; elastic ones up to a limit. */
void place_columns(struct placement *placement, const struct columns *columns,
                   const struct sheet *sheet, const struct row *rows, size_t row_count,
                   int elastic_limit);

struct table {
    const struct columns *columns;
    struct rows rows;
    struct placement placement; /* in the order of the last drawing */
    const struct column *sort;  /* NULL: as the rows came */
    bool sort_inverted;
    bool is_tree; /* its order cannot be changed */
    uint64_t selected_id;
    bool selection_is_held; /* until a key is pressed, the first row is selected */
    size_t selected, top;
    int page_height;
    size_t fitting_columns, scrolled_columns;
    bool has_more_columns;
};

void table_deinit(struct table *table);
void table_sort(const struct table *table, const struct sheet *sheet, struct rows *rows);
/* After the rows have been replaced. */
void table_find_selection(struct table *table);
const struct row *table_selected(const struct table *table);
void table_draw(struct table *table, const struct sheet *sheet, const struct theme *theme,
                struct area area);
/* False for an action that is not a table's. */
bool table_act(struct table *table, enum action action);
/* Moves a position in 0..last as the action says; false if it is no movement. */
bool move_position(size_t *position, size_t last, size_t page, enum action action);
