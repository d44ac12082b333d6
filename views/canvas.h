/* Drawing on the terminal. All of it is clipped, so any size will do. */
#pragma once

#include "views/page.h"

struct area {
    int top, height, width;
};

struct look {
    short foreground, background; /* -1 for the terminal's own */
    unsigned attributes;          /* curses' */
};

struct theme {
    struct look looks[STYLE_COUNT];
    bool has_colour;
};

void theme_init(struct theme *theme);
/* From words such as "verdict-false", "red", "default", "bold". */
bool theme_set(struct theme *theme, char *const *words, size_t count, struct error *error);
/* Once curses runs, and after any change. */
void theme_apply(struct theme *theme);

/* Gives the column after the text. */
int canvas_text(const struct theme *theme, int row, int column, enum style style, const char *text);
void canvas_fill(const struct theme *theme, int row, enum style style);
void canvas_page(const struct theme *theme, struct area area, const struct page *page,
                 int first_line);
