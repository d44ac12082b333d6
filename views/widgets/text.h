/* Text as terminal cells. Whatever is not printable in the locale becomes '?'. */
#pragma once

#include "engine/api/support.h"

#include <limits.h>
#include <wchar.h>

/* Rules, trees and byte maps repeat one character, and the C library takes long over each. */
struct last_character {
    char bytes[MB_LEN_MAX];
    size_t length;
    wchar_t character;
    int width;
};

/* Reads one character, made printable, and gives its width. */
int text_take(const char **text, wchar_t *character);
/* How many of its first bytes are printable ASCII, and so a cell each. */
size_t text_plain_length(const char *text);
/* How many are printable at all. `last` starts as zeroes, and may serve many texts. */
size_t text_safe_length(const char *text, struct last_character *last);
int text_width(const char *text);
/* The text made printable and, if wider than `width`, cut with an ellipsis; to free. */
char *text_fit(const char *text, int width);

enum alignment { ALIGN_LEFT, ALIGN_RIGHT };
/* The same, and padded to `width`. */
char *text_pad(const char *text, int width, enum alignment alignment);

struct glyphs {
    const char *ellipsis, *selected, *ascending, *descending, *more, *rule, *untouched, *branch;
    const char *eighths[8]; /* from one eighth of a cell wide to full */
    const char *levels[8];  /* from low to high */
};

/* Unicode in a UTF-8 locale, else ASCII. */
const struct glyphs *glyphs(void);
/* For a font that lacks the Unicode glyphs. */
void glyphs_keep_to_ascii(bool keeps);
/* Appends a bar that fills `part` of `width` cells. */
void append_bar(char *buffer, size_t size, double part, int width);
