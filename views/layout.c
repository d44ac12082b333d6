#include "views/explain.h"
#include "views/view.h"

static void fill_page(const struct scene *scene, struct page *page)
{
    page_situation(page, scene->sheet.snapshot);
}

const struct view layout_view = {
    .name = "layout",
    .title = "Layout",
    .hints = (const enum action[]){ACTION_NONE},
    .fill_page = fill_page,
};
