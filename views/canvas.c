#include "views/canvas.h"

#include "views/text.h"

#include <curses.h>
#include <strings.h>

#define STYLE_NAME(constant, name) name,

static bool find_word(const char *word, const char *const *names, size_t count, const char *kind,
                      size_t *index, struct error *error)
{
    for (*index = 0; *index < count; (*index)++)
        if (strcasecmp(names[*index], word) == 0)
            return true;
    error_set(error, "'%s' is not %s:", word, kind);
    slice_each (name, names, count)
        append_text(error->message, sizeof(error->message), " %s", *name);
    return false;
}

void theme_init(struct theme *theme)
{
    *theme = (struct theme){0};
    slice_each (look, theme->looks, STYLE_COUNT)
        *look = (struct look){-1, -1, A_NORMAL};
}

bool theme_set(struct theme *theme, char *const *words, size_t count, struct error *error)
{
    static const char *const styles[] = {STYLES(STYLE_NAME)};
    static const char *const colours[] = {"default", "black",   "red",  "green", "yellow",
                                          "blue",    "magenta", "cyan", "white"};
    static const char *const attribute_names[] = {"bold", "dim", "reverse", "underline"};
    static const unsigned attributes[] = {A_BOLD, A_DIM, A_REVERSE, A_UNDERLINE};

    size_t style, foreground, background, attribute;
    if (count < 3)
        return fail(error, "write: color STYLE FOREGROUND BACKGROUND [ATTRIBUTE...]");
    if (!find_word(words[0], styles, STYLE_COUNT, "a style", &style, error) ||
        !find_word(words[1], colours, COUNT_OF(colours), "a colour", &foreground, error) ||
        !find_word(words[2], colours, COUNT_OF(colours), "a colour", &background, error))
        return false;
    struct look look = {(short)(foreground - 1), (short)(background - 1), A_NORMAL};
    slice_each (word, words + 3, count - 3) {
        if (!find_word(*word, attribute_names, COUNT_OF(attribute_names), "an attribute",
                       &attribute, error))
            return false;
        look.attributes |= attributes[attribute];
    }
    theme->looks[style] = look;
    return true;
}

void theme_apply(struct theme *theme)
{
    const char *no_colour = getenv("NO_COLOR");
    theme->has_colour = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
                        use_default_colors() == OK;
    for (int style = 0; theme->has_colour && style < STYLE_COUNT; style++)
        init_pair((short)(style + 1), theme->looks[style].foreground,
                  theme->looks[style].background);
}

static void use_style(const struct theme *theme, enum style style)
{
    attr_set(theme->looks[style].attributes, (short)(theme->has_colour ? style + 1 : 0), NULL);
}

int canvas_text(const struct theme *theme, int row, int column, enum style style, const char *text)
{
    if (move(row, column) == ERR)
        return column + text_width(text);
    use_style(theme, style);
    while (*text) {
        wchar_t character;
        column += text_take(&text, &character);
        if (column <= COLS)
            addnwstr(&character, 1);
    }
    return column;
}

void canvas_fill(const struct theme *theme, int row, enum style style)
{
    for (int column = 0; column < COLS; column++)
        canvas_text(theme, row, column, style, " ");
}

void canvas_page(const struct theme *theme, struct area area, const struct page *page,
                 int first_line)
{
    int line = -1 - first_line, column = 0;
    array_each (span, page) {
        if (span->starts_line) {
            line++;
            column = 0;
        }
        if (line >= 0 && line < area.height)
            column = canvas_text(theme, area.top + line, column, span->style, span->text);
    }
}
