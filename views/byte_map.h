#pragma once

#include "engine/snapshot.h"
#include "views/page.h"

/* Who reads and writes which bytes, a row for each thread, in at most `height` lines. */
void page_byte_map(struct page *page, const struct line *line, uint32_t line_size, int height);
