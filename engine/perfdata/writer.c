#include "engine/perfdata/writer.h"

#include "engine/perfdata/features.h"
#include "engine/perfdata/record.h"
#include "engine/perfdata/recording.h"

#include <unistd.h>

enum { ATTR_ENTRY_SIZE = WRITTEN_ATTR_SIZE + SECTION_ENTRY_SIZE, PRIVATE_MODE = 0600 };

/* Puts the path before the cause that `error` holds. */
static bool cannot_write(const struct destination *destination, const char *path,
                         struct error *error)
{
    struct error cause = *error;
    return fail(error, "%s %s: %s",
                destination->has_given_up ? "gave up on writing" : "cannot write",
                strcmp(path, "-") == 0 ? "standard output" : path, cause.message);
}

bool writer_may_write(const char *path, struct error *error)
{
    struct destination destination;
    bool is_writable = destination_init(&destination, path, EARLIER_BECOMES_OLD, error);
    destination_deinit(&destination);
    return is_writable || cannot_write(&destination, path, error);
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

static bool write_out(struct writer *writer, const void *bytes, size_t size, struct error *error)
{
    return destination_write(&writer->destination, bytes, size, error) ||
           cannot_write(&writer->destination, writer->path, error);
}

static bool start(struct writer *writer, const char *path, const struct recording_info *info,
                  bool waits_for_reader, struct error *error)
{
    *writer = (struct writer){.path = copy_text(path), .info = info};
    struct destination *destination = &writer->destination;
    struct buffer header = {0};
    bool started = destination_init(destination, path, EARLIER_BECOMES_OLD, error);
    destination->waits_for_reader = waits_for_reader;
    writer->is_pipe = destination->is_stream;
    started = (started && destination_open(destination, PRIVATE_MODE, error)) ||
              cannot_write(destination, path, error);
    if (started && info) {
        put_first_header(&header, writer);
        started = write_out(writer, header.items, header.count, error);
    }
    array_free(&header);
    if (!started)
        writer_deinit(writer);
    return started;
}

bool writer_init_draft(struct writer *writer, const char *path, const struct recording_info *info,
                       struct error *error)
{
    return start(writer, path, info, false, error);
}

bool writer_publish(struct writer *writer, struct error *error)
{
    return destination_publish(&writer->destination, error) ||
           cannot_write(&writer->destination, writer->path, error);
}

bool writer_init(struct writer *writer, const char *path, const struct recording_info *info,
                 struct error *error)
{
    if (start(writer, path, info, true, error) && writer_publish(writer, error))
        return true;
    writer_deinit(writer);
    return false;
}

void writer_deinit(struct writer *writer)
{
    if (writer->path)
        destination_deinit(&writer->destination);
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
    if (!write_out(writer, "", 0, error)) /* which finds out if the file has been emptied */
        return false;
    if (!writer->info || writer->is_pipe)
        return true;

    /* The header goes first: after that, a failure cannot make the sections pass for records. */
    uint64_t present[FEATURE_BITS / 64] = {0}, data_end = writer->data_offset + writer->data_size;
    struct buffer header = {0}, features = {0};
    put_features(&features, writer->info, data_end, present);
    put_file_header(&header, writer, present);
    int fd = writer->destination.fd;
    bool finished = (write_all_at(fd, header.items, header.count, 0) &&
                     lseek(fd, (off_t)data_end, SEEK_SET) >= 0 &&
                     write_all(fd, features.items, features.count)) ||
                    fail_errno(error, "cannot finish %s", writer->path);
    array_free(&header);
    array_free(&features);
    return finished && (destination_is_intact(&writer->destination, error) ||
                        cannot_write(&writer->destination, writer->path, error));
}
