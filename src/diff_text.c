#include "src/print.h"
#include "views/chains_rows.h"
#include "views/explain.h"

enum { PAGE_WIDTH = 80, WIDEST_FRAMES = 120 };

/* Prints the table under a title if it has rows, and frees it. */
static void print_titled(FILE *out, const char *title, struct table *table,
                         const struct snapshot *snapshot, const struct options *options)
{
    struct page page;
    page_init(&page, PAGE_WIDTH);
    if (table->rows.count) {
        page_line(&page, STYLE_PLAIN, "");
        page_rule(&page, title);
    }
    print_page(out, &page);
    page_deinit(&page);
    print_table(out, table, &(struct sheet){.snapshot = snapshot}, options);
}

static void print_section(FILE *out, enum section section, const struct snapshot *snapshot,
                          const struct options *options)
{
    static const char *const titles[SECTION_COUNT] = {
        "Matched hot chains", "Changed hot chains: * marks an edited line",
        "Hot chains in the old run only", "Hot chains in the new run only"};
    const struct chain_results *results = &snapshot->chains;
    struct table table = {.columns = &chain_columns};
    int width = PAGE_WIDTH;
    array_each (pair, &results->pairs)
        width = MAX(width, pair->section == section ? full_frame_width(results, pair) : 0);
    array_each (pair, &results->pairs) {
        if (pair->section != section)
            continue;
        if (table.rows.count)
            *array_push(&table.rows) = (struct row){.banner = copy_text("")};
        *array_push(&table.rows) = pair_row(pair);
        add_frame_rows(&table.rows, results, pair,
                       options->full_symbols ? width : MIN(width, WIDEST_FRAMES));
    }
    print_titled(out, results->has_baseline ? titles[section] : "Hot chains", &table, snapshot,
                 options);
}

void print_text_diff(FILE *out, const struct snapshot *snapshot, const struct options *options)
{
    const struct chain_results *results = &snapshot->chains;
    struct page page;
    page_init(&page, PAGE_WIDTH);
    page_comparison(&page, results);
    array_each (note, &results->notes)
        page_paragraph(&page, STYLE_NOTE, "  ", *note);
    page_notes(&page, snapshot);
    flush_page(out, &page);

    struct table lines = {.columns = &chain_columns};
    array_each (change, &results->lines)
        *array_push(&lines.rows) = line_change_row(change);
    print_titled(out, "Shared lines", &lines, snapshot, &(struct options){.full_symbols = true});
    for (enum section section = 0; section < SECTION_COUNT; section++)
        print_section(out, section, snapshot, options);

    char *omissions = describe_omissions(results);
    if (omissions) {
        page_line(&page, STYLE_PLAIN, "");
        page_paragraph(&page, STYLE_FAINT, "  ", omissions);
    }
    print_page(out, &page);
    page_deinit(&page);
    free(omissions);
}
