#include "views/widgets/text.h"

#include <langinfo.h>
#include <wctype.h>

static bool reorders_text(wchar_t character)
{
    return character == 0x61c || character == 0x200e || character == 0x200f ||
           (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

int text_take(const char **text, wchar_t *character)
{
    if (**text >= ' ' && **text <= '~') {
        *character = (unsigned char)*(*text)++;
        return 1;
    }
    size_t length = mbrtowc(character, *text, strnlen(*text, MB_LEN_MAX), &(mbstate_t){0});
    bool is_valid = length > 0 && length <= MB_LEN_MAX;
    *text += is_valid ? length : 1;
    int width = is_valid && iswprint((wint_t)*character) && !reorders_text(*character)
                    ? wcwidth(*character)
                    : -1;
    if (width < 0)
        *character = '?';
    return width < 0 ? 1 : width;
}

static int take_perhaps_again(const char **text, struct last_character *last)
{
    size_t same = 0;
    while (same < last->length && (*text)[same] == last->bytes[same])
        same++;
    /* A byte that is invalid by itself may start a character here. */
    if (same > 1 && same == last->length) {
        *text += same;
        return last->width;
    }
    const char *start = *text;
    last->width = text_take(text, &last->character);
    last->length = (size_t)(*text - start);
    memcpy(last->bytes, start, last->length);
    return last->width;
}

size_t text_plain_length(const char *text)
{
    size_t length = 0;
    while (text[length] >= ' ' && text[length] <= '~')
        length++;
    return length;
}

int text_width(const char *text)
{
    int width = 0;
    for (struct last_character last = {0};; width += take_perhaps_again(&text, &last)) {
        size_t plain = text_plain_length(text);
        width += (int)plain;
        if (!*(text += plain))
            return width;
    }
}

size_t text_safe_length(const char *text, struct last_character *last)
{
    for (const char *end = text;;) {
        const char *next = end += text_plain_length(end);
        if (*end)
            take_perhaps_again(&next, last);
        if (!*end || last->character == '?')
            return (size_t)(end - text);
        end = next;
    }
}

char *text_fit(const char *text, int width)
{
    /* No character is wider than it is long. */
    bool is_cut = strlen(text) > (size_t)MAX(width, 0) && text_width(text) > width;
    const char *ellipsis = is_cut && width > 1 ? glyphs()->ellipsis : "";
    char *fitted = allocate(strlen(text) + strlen(ellipsis) + 1, 1), *end = fitted;
    struct last_character last = {0};
    for (int room = width - text_width(ellipsis); *text;) {
        size_t plain = MIN(text_plain_length(text), (size_t)MAX(room, 0));
        end = mempcpy(end, text, plain);
        room -= (int)plain;
        const char *start = text += plain;
        if (!*text)
            break;
        room -= take_perhaps_again(&text, &last);
        if (room < 0)
            break;
        end =
            last.character == '?' ? stpcpy(end, "?") : mempcpy(end, start, (size_t)(text - start));
    }
    memcpy(end, ellipsis, strlen(ellipsis) + 1);
    return fitted;
}

char *text_pad(const char *text, int width, enum alignment alignment)
{
    char *fitted = text_fit(text, width);
    int blanks = MAX(width - text_width(fitted), 0);
    char *padded = alignment == ALIGN_RIGHT ? format_text("%*s%s", blanks, "", fitted)
                                            : format_text("%s%*s", fitted, blanks, "");
    free(fitted);
    return padded;
}

static bool keeps_to_ascii;

void glyphs_keep_to_ascii(bool keeps)
{
    keeps_to_ascii = keeps;
}

const struct glyphs *glyphs(void)
{
    static const struct glyphs unicode = {"…",
                                          "▸",
                                          "▲",
                                          "▼",
                                          "›",
                                          "─",
                                          "·",
                                          "└",
                                          {"▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"},
                                          {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    static const struct glyphs ascii = {"~",
                                        ">",
                                        "^",
                                        "v",
                                        ">",
                                        "-",
                                        ".",
                                        "`",
                                        {"|", "|", "|", "|", "#", "#", "#", "#"},
                                        {"_", ".", ":", "-", "=", "+", "*", "#"}};
    return !keeps_to_ascii && strcmp(nl_langinfo(CODESET), "UTF-8") == 0 ? &unicode : &ascii;
}

void append_bar(char *buffer, size_t size, double part, int width)
{
    int eighths = part > 0 ? MAX((int)(MIN(part, 1.0) * width * 8), 1) : 0;
    for (; eighths > 0; eighths -= 8)
        append_text(buffer, size, "%s", glyphs()->eighths[MIN(eighths, 8) - 1]);
}
