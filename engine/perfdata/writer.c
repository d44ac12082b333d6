#include "engine/perfdata/writer.h"

#include "engine/perfdata/features.h"
#include "engine/perfdata/record.h"
#include "engine/perfdata/recording.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ATTR_ENTRY_SIZE = WRITTEN_ATTR_SIZE + SECTION_ENTRY_SIZE };

bool writer_may_write(const char *path, struct error *error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return fail(error, "cannot write %s: it is a directory", path);
    if (strcmp(path, "-") == 0 || (exists && !S_ISREG(status.st_mode)))
        return true;
    char *folder = format_text("%.*s.", (int)(base_name(path) - path), path);
    bool writable = access(folder, W_OK) == 0 || fail_errno(error, "cannot write %s", path);
    free(folder);
    return writable;
}

static bool open_output(struct writer *writer, struct error *error)
{
    const char *path = writer->path;
    struct stat status;
    if (strcmp(path, "-") == 0) {
        writer->is_pipe = true;
        writer->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        writer->is_pipe = true;
        writer->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        if (writer->fd >= 0 && fstat(writer->fd, &status) == 0 && S_ISREG(status.st_mode))
            return fail(error, "cannot write %s: a file has just taken its place", path);
    } else {
        char *draft = format_text("%.*s.linescope-XXXXXX", (int)(base_name(path) - path), path);
        writer->fd = mkostemp(draft, O_CLOEXEC);
        if (writer->fd >= 0)
            writer->draft_path = draft;
        else
            free(draft);
    }
    return writer->fd >= 0 || fail_errno(error, "cannot write %s", path);
}

/* The table and sections as they lie from `offset` on. */
static void put_features(struct buffer *out, const struct recording_info *info, uint64_t offset,
                         uint64_t present[FEATURE_BITS / 64])
{
    struct buffer bodies = {0};
    ARRAY(size_t) ends = {0};
    for (unsigned feature = 0; feature <= FEATURE_LAST_KNOWN; feature++) {
        if (feature_write(info, feature, &bodies)) {
            present[feature / 64] |= UINT64_C(1) << (feature % 64);
            *array_push(&ends) = bodies.count;
        }
    }
    size_t start = 0;
    array_each (end, &ends) {
        put_u64(out, offset + ends.count * SECTION_ENTRY_SIZE + start);
        put_u64(out, *end - start);
        start = *end;
    }
    put_bytes(out, bodies.items, bodies.count);
    array_free(&bodies);
    array_free(&ends);
}

static void put_file_header(struct buffer *out, const struct writer *writer,
                            const uint64_t present[FEATURE_BITS / 64])
{
    const struct recording_info *info = writer->info;
    uint64_t attrs_size = info->events.count * ATTR_ENTRY_SIZE;
    const uint64_t fields[] = {PERF_MAGIC, FILE_HEADER_SIZE,    ATTR_ENTRY_SIZE,   FILE_HEADER_SIZE,
                               attrs_size, writer->data_offset, writer->data_size, 0,
                               0};
    put_bytes(out, fields, sizeof(fields));
    put_bytes(out, present, FEATURE_BITS / 8);

    uint64_t ids_offset = FILE_HEADER_SIZE + attrs_size;
    array_each (event, &info->events) {
        put_attr(out, &(*event)->attr);
        put_u64(out, ids_offset);
        put_u64(out, (*event)->ids.count * 8);
        ids_offset += (*event)->ids.count * 8;
    }
    array_each (event, &info->events)
        put_bytes(out, (*event)->ids.items, (*event)->ids.count * 8);
}

static void put_pipe_header(struct buffer *out, const struct recording_info *info)
{
    put_u64(out, PERF_MAGIC);
    put_u64(out, PIPE_HEADER_SIZE);
    array_each (event, &info->events) {
        size_t start = record_begin(out, RECORD_ATTR, 0);
        put_attr(out, &(*event)->attr);
        put_bytes(out, (*event)->ids.items, (*event)->ids.count * 8);
        record_end(out, start);
    }
    for (unsigned feature = 0; feature <= FEATURE_LAST_KNOWN; feature++) {
        size_t start = record_begin(out, RECORD_FEATURE, 0);
        put_u64(out, feature);
        bool written = feature_write(info, feature, out);
        put_bytes(out, NULL, round_up(out->count, 8) - out->count);
        if (written && out->count - start <= MAX_RECORD_SIZE)
            record_end(out, start);
        else
            out->count = start;
    }
}

static void put_first_header(struct buffer *out, struct writer *writer)
{
    uint64_t none[FEATURE_BITS / 64] = {0}, present[FEATURE_BITS / 64] = {0};
    if (writer->is_pipe) {
        put_pipe_header(out, writer->info);
    } else {
        put_features(out, writer->info, 0, present);
        writer->overhead = out->count;
        out->count = 0;
        put_file_header(out, writer, none);
        writer->data_offset = out->count;
        out->count = 0;
        put_file_header(out, writer, none);
    }
    writer->overhead += out->count;
}

static bool write_out(const struct writer *writer, const void *bytes, size_t size,
                      struct error *error)
{
    return write_all(writer->fd, bytes, size) || fail_errno(error, "cannot write %s", writer->path);
}

bool writer_init_draft(struct writer *writer, const char *path, const struct recording_info *info,
                       struct error *error)
{
    *writer = (struct writer){.fd = -1, .path = copy_text(path), .info = info};
    struct buffer header = {0};
    bool started = open_output(writer, error);
    if (started && info) {
        put_first_header(&header, writer);
        started = write_out(writer, header.items, header.count, error);
    }
    array_free(&header);
    if (!started)
        writer_deinit(writer);
    return started;
}

static bool keep_as_old(const char *path, struct error *error)
{
    char *old_path = format_text("%s.old", path);
    bool moved =
        rename(path, old_path) == 0 || fail_errno(error, "cannot move %s to %s", path, old_path);
    free(old_path);
    return moved;
}

bool writer_publish(struct writer *writer, struct error *error)
{
    struct stat status;
    if (!writer->draft_path)
        return true;
    if (lstat(writer->path, &status) == 0 && !keep_as_old(writer->path, error))
        return false;
    if (rename(writer->draft_path, writer->path) != 0)
        return fail_errno(error, "cannot write %s", writer->path);
    free(writer->draft_path);
    writer->draft_path = NULL;
    return true;
}

bool writer_init(struct writer *writer, const char *path, const struct recording_info *info,
                 struct error *error)
{
    if (writer_init_draft(writer, path, info, error) && writer_publish(writer, error))
        return true;
    writer_deinit(writer);
    return false;
}

void writer_deinit(struct writer *writer)
{
    if (writer->draft_path)
        unlink(writer->draft_path);
    free(writer->draft_path);
    writer->draft_path = NULL;
    close_if_open(&writer->fd);
    free(writer->path);
    writer->path = NULL;
}

bool writer_append(struct writer *writer, const void *records, size_t size, struct error *error)
{
    if (!write_out(writer, records, size, error))
        return false;
    writer->data_size += size;
    return true;
}

bool writer_finish(struct writer *writer, struct error *error)
{
    if (!writer->info || writer->is_pipe)
        return true;

    /* The header goes first: after that, a failure cannot make the sections pass for records. */
    uint64_t present[FEATURE_BITS / 64] = {0}, data_end = writer->data_offset + writer->data_size;
    struct buffer header = {0}, features = {0};
    put_features(&features, writer->info, data_end, present);
    put_file_header(&header, writer, present);
    bool finished = (write_all_at(writer->fd, header.items, header.count, 0) &&
                     write_all_at(writer->fd, features.items, features.count, data_end)) ||
                    fail_errno(error, "cannot finish %s", writer->path);
    array_free(&header);
    array_free(&features);
    return finished;
}
