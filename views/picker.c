/* The process to attach to, busiest first. */
#include "views/view.h"

enum process_text { TEXT_NAME, TEXT_USER, TEXT_COMMAND };

FILL(busy)
{
    set_share(cell, row->process->busy_cpus);
}

FILL(pid)
{
    set_count(cell, row->process->pid);
}

FILL(threads)
{
    set_count(cell, row->process->threads);
}

FILL(text)
{
    const char *const texts[] = {row->process->name, row->process->user, row->process->command};
    set_text(cell, texts[argument]);
}

/* clang-format off */
static const struct column column_list[] = {
    {NULL, "CPU",     busy,    0,            0,       0},
    {NULL, "Pid",     pid,     0,            RISING,  0},
    {NULL, "Thr",     threads, 0,            0,       1},
    {NULL, "User",    text,    TEXT_USER,    0,       2},
    {NULL, "Name",    text,    TEXT_NAME,    0,       0},
    {NULL, "Command", text,    TEXT_COMMAND, ELASTIC, 3},
};
/* clang-format on */

static const struct columns columns = {column_list, COUNT_OF(column_list)};

static int likeliest_first(const void *left, const void *right)
{
    const struct process_summary *a = ((const struct row *)left)->process,
                                 *b = ((const struct row *)right)->process;
    if (a->busy_cpus != b->busy_cpus)
        return a->busy_cpus < b->busy_cpus ? 1 : -1;
    if (a->is_own != b->is_own)
        return b->is_own - a->is_own;
    return a->threads != b->threads ? compare_numbers(b->threads, a->threads)
                                    : compare_numbers(b->pid, a->pid);
}

static void fill_rows(const struct scene *scene, struct table *table)
{
    array_each (process, &scene->processes)
        *array_push(&table->rows) = (struct row){.id = process->pid, .process = process};
    array_sort(&table->rows, likeliest_first);
    table_sort(table, &scene->sheet, &table->rows);
}

static void fill_empty(const struct scene *scene, struct page *page)
{
    (void)scene;
    page_notice(page, STYLE_HEADING,
                "No other process is running. Start one with `linescope -- COMMAND`, or try "
                "`linescope demo`.");
}

static void open_row(struct scene *scene, const struct row *row)
{
    scene->pid_to_attach = row->process->pid;
}

const struct view picker_view = {
    .name = "picker",
    .title = "Pick a process to attach to",
    .hints = (const enum action[]){ACTION_OPEN, ACTION_SORT_NEXT, ACTION_FREEZE, ACTION_NONE},
    .columns = &columns,
    .fill_rows = fill_rows,
    .fill_empty = fill_empty,
    .open_row = open_row,
};
