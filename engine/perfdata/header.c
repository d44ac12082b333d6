#include "engine/perfdata/header.h"

#include "engine/perfdata/features.h"
#include "engine/perfdata/recording.h"

#include <ctype.h>
#include <inttypes.h>

#define MAX_SECTION_SIZE (64 * MIB)
enum { HEADER_SIZE_WITHOUT_FEATURES = 72 };

struct section {
    uint64_t offset, size;
};

struct header_file {
    int fd;
    uint64_t size;
    struct recording_info *info;
};

static struct section take_section(struct cursor *cursor)
{
    uint64_t offset = take_u64(cursor);
    return (struct section){offset, take_u64(cursor)};
}

static bool lies_within(const struct header_file *file, struct section section)
{
    return section.offset <= file->size && section.size <= file->size - section.offset;
}

/* Points `cursor` into `bytes`, which the caller frees. */
static bool load_section(const struct header_file *file, struct section section,
                         struct buffer *bytes, struct cursor *cursor)
{
    if (section.size > MAX_SECTION_SIZE || !lies_within(file, section))
        return false;
    array_reserve(bytes, section.size + 1);
    *cursor = cursor_over(bytes->items, section.size, file->info->swapped);
    return read_at(file->fd, bytes->items, section.size, section.offset) == (ssize_t)section.size;
}

static bool has_magic(const uint8_t *start, bool *swapped)
{
    *swapped = load_u64(start, true) == PERF_MAGIC;
    return load_u64(start, *swapped) == PERF_MAGIC;
}

bool header_needs_whole_file(const uint8_t *start)
{
    bool swapped;
    return has_magic(start, &swapped) && load_u64(start + 8, swapped) != PIPE_HEADER_SIZE;
}

static const char *describe_stranger(const uint8_t *start, size_t size)
{
    static const struct {
        const char *magic, *kind;
    } kinds[] = {
        {"\177ELF", "an ELF program or library; to run a program, put -- before it"},
        {"#!", "a script; to run a program, put -- before it"},
        {"\x1f\x8b", "gzip data; unpack it first"},
        {"\x28\xb5\x2f\xfd", "zstd data; unpack it first"},
        {"\3757zXZ", "xz data; unpack it first"},
        {"BZh", "bzip2 data; unpack it first"},
        {"PK\3\4", "a zip archive; unpack it first"},
        {"PERFFILE", "in the format of perf before Linux 3.3, which is not read"},
        {"version https://git-lfs", "a Git LFS pointer; fetch the file with git lfs pull"},
    };
    slice_each (known, kinds, COUNT_OF(kinds))
        if (size >= strlen(known->magic) && memcmp(start, known->magic, strlen(known->magic)) == 0)
            return known->kind;
    for (size_t at = 0; at < size; at++)
        if (iscntrl(start[at]) && !isspace(start[at]))
            return "binary data without perf.data's magic number";
    return size ? "text; give the perf.data itself, not a report or script made from it" : "empty";
}

static bool read_events(const struct header_file *file, struct section attrs, uint64_t entry_size,
                        struct error *error)
{
    if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_ENTRY_SIZE ||
        entry_size > MAX_ATTR_SIZE + SECTION_ENTRY_SIZE)
        return fail(error,
                    "its header is damaged: an event takes %" PRIu64
                    " bytes, where an attr has from %d to %d",
                    entry_size, PERF_ATTR_SIZE_VER0, MAX_ATTR_SIZE);
    if (attrs.size / entry_size > MAX_EVENTS)
        return fail(error, "it declares over %d events", MAX_EVENTS);

    struct buffer table_bytes = {0}, id_bytes = {0};
    struct cursor table, ids;
    bool whole = load_section(file, attrs, &table_bytes, &table);
    uint64_t id_budget = file->size;
    while (whole && cursor_left(&table) >= entry_size) {
        size_t attr_size = entry_size - SECTION_ENTRY_SIZE;
        struct event *event = info_add_stored_event(file->info, table.at, attr_size);
        take_bytes(&table, attr_size);
        struct section id_section = take_section(&table);
        whole = id_section.size <= id_budget && load_section(file, id_section, &id_bytes, &ids);
        id_budget -= id_section.size;
        while (whole && cursor_left(&ids) >= 8)
            info_add_event_id(file->info, event, take_u64(&ids));
    }
    array_free(&table_bytes);
    array_free(&id_bytes);
    return whole || fail(error, "it is cut short or damaged within its list of events");
}

/* The map is an array of the recorder's longs, whose width shows only in which bits are set. */
static void take_feature_bits(struct cursor *header, bool present[FEATURE_BITS])
{
    const uint8_t *map = take_bytes(header, FEATURE_BITS / 8);
    bool wide = !header->swapped || (map && (load_u64(map, true) >> FEATURE_HOSTNAME & 1));
    for (size_t bit = 0; map && bit < FEATURE_BITS; bit++)
        present[bit] = wide ? load_u64(map + bit / 64 * 8, header->swapped) >> (bit % 64) & 1
                            : load_u32(map + bit / 32 * 4, true) >> (bit % 32) & 1;
}

/* False if the file ends too early for it. */
static bool read_feature(const struct header_file *file, unsigned feature, uint64_t entry_offset,
                         struct buffer *bytes)
{
    struct cursor entry, body = {0};
    if (!load_section(file, (struct section){entry_offset, SECTION_ENTRY_SIZE}, bytes, &entry))
        return false;
    struct section section = take_section(&entry);
    if (!feature_is_read(feature) || load_section(file, section, bytes, &body)) {
        feature_read(file->info, feature, body);
        return true;
    }
    if (section.size <= MAX_SECTION_SIZE || !lies_within(file, section))
        return false;
    notes_add(&file->info->notes, "Header section %u is over %zu MiB and was not read.", feature,
              MAX_SECTION_SIZE / MIB);
    return true;
}

static void read_features(const struct header_file *file, struct cursor *header,
                          uint64_t table_offset)
{
    bool present[FEATURE_BITS] = {false}, whole = true;
    take_feature_bits(header, present);
    file->info->has_parts = present[FEATURE_DIRECTORY];
    struct buffer bytes = {0};
    for (unsigned feature = 0; feature < FEATURE_BITS; feature++) {
        if (!present[feature])
            continue;
        whole &= read_feature(file, feature, table_offset, &bytes);
        table_offset += SECTION_ENTRY_SIZE;
    }
    array_free(&bytes);
    if (!whole)
        notes_add(&file->info->notes, "The file is cut short after its records, so part of what it "
                                      "said about its machine and binaries is missing.");
}

/* A data size of 0 marks an unfinished file, unless a section's offset lies where records would. */
static bool starts_with_feature_table(const struct header_file *file, uint64_t data_offset)
{
    uint8_t word[8];
    if (read_at(file->fd, word, sizeof(word), data_offset) != sizeof(word))
        return false;
    uint64_t offset = load_u64(word, file->info->swapped);
    return offset > data_offset && offset <= file->size;
}

bool header_read(int fd, uint64_t file_size, struct recording_info *info, uint64_t *data_begin,
                 uint64_t *data_end, struct error *error)
{
    uint8_t start[FILE_HEADER_SIZE];
    ssize_t got = read_at(fd, start, sizeof(start), 0);
    if (got < 0)
        return fail_errno(error, "reading failed");
    if (got < 8 || !has_magic(start, &info->swapped))
        return fail(error, "it is not a recording: it is %s",
                    describe_stranger(start, (size_t)got));

    struct cursor header = cursor_over(start + 8, (size_t)got - 8, info->swapped);
    uint64_t header_size = take_u64(&header);
    if (header_size == PIPE_HEADER_SIZE) {
        *data_begin = PIPE_HEADER_SIZE;
        return true;
    }
    uint64_t entry_size = take_u64(&header);
    struct section attrs = take_section(&header), data = take_section(&header);
    take_section(&header);
    if (header.overrun)
        return fail(error, "it is cut short within its header, after %zd bytes", got);
    if (header_size < HEADER_SIZE_WITHOUT_FEATURES || data.offset < header_size)
        return fail(error, "its header is damaged");

    info->is_complete = true;
    struct header_file file = {fd, file_size, info};
    if (!read_events(&file, attrs, entry_size, error))
        return false;

    *data_begin = MIN(data.offset, file_size);
    *data_end = file_size;
    uint64_t held = file_size - *data_begin;
    if (data.size == 0 && !starts_with_feature_table(&file, data.offset)) {
        notes_add(&info->notes, "The file was cut short: its recorder was killed or is still "
                                "running. All its whole records were read.");
    } else if (data.size > held) {
        notes_add(&info->notes,
                  "The file is cut short: it holds %" PRIu64 " of %" PRIu64
                  " bytes of records. All its whole records were read.",
                  held, data.size);
    } else {
        *data_end = *data_begin + data.size;
        if (header_size >= FILE_HEADER_SIZE)
            read_features(&file, &header, *data_end);
    }
    return true;
}
