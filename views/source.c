#include "views/explain.h"
#include "views/view.h"

static void fill_page(const struct scene *scene, struct page *page)
{
    page_situation(page, scene->sheet.snapshot);
}

const struct view source_view = {
    .name = "source",
    .title = "Source",
    .hints = (const enum action[]){ACTION_NONE},
    .fill_page = fill_page,
};
