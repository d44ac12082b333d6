/* Reads the header of a perf.data file, with its attrs and feature sections. */
#pragma once

#include "engine/perfdata/info.h"

/* Gives the range of the records. In pipe mode `data_end` stays as it is. */
bool header_read(int fd, uint64_t file_size, struct recording_info *info, uint64_t *data_begin,
                 uint64_t *data_end, struct error *error);
/* Judged from the first 16 bytes: true for a recording that is not in pipe mode. */
bool header_needs_whole_file(const uint8_t *start);
