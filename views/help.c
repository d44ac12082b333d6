/* The keys in force, and the commands of the prompt. */
#include "views/view.h"

enum { KEYS_WIDTH = 17, NAME_WIDTH = 22 };

static const char *const commands[][2] = {
    {"save [FILE]", "Save the run as perf.data"},
    {"pid|tid|cpu LIST", "Narrow to these; `all` widens again"},
    {"time RANGE", "Narrow to +2,+5 or 10%-30% or 1200.5,1203, or all"},
    {"last SECONDS", "Keep to the newest samples"},
    {"display MODE", "tot, lcl, rmt or peer"},
    {"coalesce KEYS", "Any of iaddr,pid,tid,dso"},
    {"keys KEYS", "For Addresses: daddr,iaddr,pid,tid,major,minor,inode,inode_gen"},
    {"bind VIEW KEY ACTION", "VIEW may be generic"},
    {"color STYLE FG BG", "May end in bold, dim, reverse or underline"},
    {"ACTION", "Any action by its name"},
};

static void add_entry(struct page *page, const char *lead, int lead_width, const char *text)
{
    char *padded = format_text("  %-*s ", lead_width, lead);
    page_paragraph(page, STYLE_PLAIN, padded, text);
    free(padded);
}

static void fill_page(const struct scene *scene, struct page *page)
{
    page_rule(page, "Keys");
    for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        char keys[64];
        keymap_describe(scene->keymap, scene->view_below, action, SIZE_MAX, keys, sizeof(keys));
        char *text = format_text("%s (%s)", action_texts[action].help, action_texts[action].name);
        add_entry(page, keys, KEYS_WIDTH, text);
        free(text);
    }
    page_rule(page, "Commands");
    slice_each (command, commands, COUNT_OF(commands))
        add_entry(page, (*command)[0], NAME_WIDTH, (*command)[1]);
    page_rule(page, "Verdicts");
    add_entry(page, "false", KEYS_WIDTH, "The threads use different bytes of one line.");
    add_entry(page, "true", KEYS_WIDTH, "They use the same bytes.");
    add_entry(page, "mixed", KEYS_WIDTH, "Both happen.");
    add_entry(page, "unknown", KEYS_WIDTH, "The line is shared, but the evidence is thin.");
    add_entry(page, "W r", KEYS_WIDTH, "In the byte map: written, and only read.");
}

const struct view help_view = {
    .name = "help",
    .title = "Help",
    .hints = (const enum action[]){ACTION_BACK, ACTION_PAGE_DOWN, ACTION_NONE},
    .fill_page = fill_page,
};
