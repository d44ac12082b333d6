/* Where a capture's records go: the spool of a live run, or else a file. */
#pragma once

#include "engine/perfdata/spool.h"
#include "engine/perfdata/writer.h"
#include "engine/record/refiner.h"

struct sink {
    struct spool *spool;
    const char *path;
    struct writer writer;
    uint64_t max_size; /* of the file; 0 for no limit */
    uint64_t bytes, marked_at;
    bool is_full, has_failed;
    struct error error;
};

/* Either `spool` or `path` is NULL. */
void sink_init(struct sink *sink, struct spool *spool, const char *path, uint64_t max_size);
void sink_deinit(struct sink *sink);
/* Writes a file's header. A FIFO makes this wait for its reader. */
void sink_open(struct sink *sink, const struct recording_info *info);
/* Takes all that the refiner has ready. */
void sink_flush(struct sink *sink, struct refiner *refiner);
void sink_finish(struct sink *sink);
