#include "views/explain.h"
#include "views/view.h"

static void fill_page(const struct scene *scene, struct page *page)
{
    page_situation(page, scene->sheet.snapshot);
}

const struct view chains_view = {
    .name = "chains",
    .title = "Chains",
    .opened_by = ACTION_VIEW_CHAINS,
    .hints = (const enum action[]){ACTION_NONE},
    .fill_page = fill_page,
};
