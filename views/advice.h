#pragma once

#include "engine/snapshot.h"

/* What to change, in one or two sentences, to free; NULL for a line without a verdict. */
char *line_advice(const struct snapshot *snapshot, const struct line *line);
