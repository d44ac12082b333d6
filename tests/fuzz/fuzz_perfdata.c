/*
 * Any bytes as a recording, through the commands that read one. An input starts with a command,
 * a route, and the offset from which the route packs the bytes or deals them out to parts.
 */
#include "tests/fuzz/harness.h"

#include "engine/perfdata/framer.h"

#include <sys/stat.h>
#include <unistd.h>

enum route { ROUTE_FILE, ROUTE_PACKED, ROUTE_PIPE, ROUTE_DIRECTORY, ROUTE_COUNT };
enum { PACKED_PIECE = 200, PIPE_CAPACITY = 65536 };

#define REPORT "report --symfs . "
#define DIFF "diff --symfs . "

static const char *const commands[] = {
    REPORT "--json --show-all",
    REPORT "--stdio -g -NN",
    REPORT "--json --physid-mode",
    REPORT "--stdio --physid-mode -s inode,daddr,tid",
    REPORT "--stdio --double-cl -c pid,tid,dso -d peer -N",
    REPORT "--json --time 10%-70% --tid 100,101 -C 0-2",
    REPORT "--stats --last 0.00001 --fail-above 1",
    REPORT "--chains --stdio",
    REPORT "--folded",
    DIFF "--json perf.data",
    DIFF "--stdio perf.data",
    "attrs",
    "attrs --json",
};

/* No mutation of packed bytes would get past zstd, so the packing comes after it. */
static void put_packed(struct buffer *out, struct cursor plain)
{
    size_t capacity = ZSTD_compressBound(cursor_left(&plain));
    uint8_t *stream = allocate(capacity, 1);
    size_t size = ZSTD_compress(stream, capacity, plain.at, cursor_left(&plain), 1);
    for (size_t at = 0; at < size; at += PACKED_PIECE) {
        size_t piece = MIN(size - at, (size_t)PACKED_PIECE);
        put_u32(out, RECORD_COMPRESSED);
        put_u16(out, 0);
        put_u16(out, (uint16_t)(RECORD_HEADER_SIZE + piece));
        put_bytes(out, stream + at, piece);
    }
    free(stream);
}

static void write_directory(struct cursor head, struct cursor tail)
{
    mkdir("parts", 0700);
    write_file("parts/data", head.at, cursor_left(&head));
    write_file("parts/data.0", tail.at, cursor_left(&tail));
    write_file("parts/data.1", tail.at, cursor_left(&tail) / 2);
}

static void pipe_to_standard_input(const struct buffer *bytes)
{
    int ends[2];
    assert(pipe(ends) == 0);
    assert(write_all(ends[1], bytes->items, MIN(bytes->count, (size_t)PIPE_CAPACITY)));
    dup2(ends[0], STDIN_FILENO);
    close(ends[0]);
    close(ends[1]);
}

/* The reader keeps records side by side, where a read past one of them would go unseen. */
static void parse_each_record_alone(const char *path)
{
    struct recording recording;
    struct error error;
    if (!recording_open(&recording, path, &error))
        return;
    struct framer framer;
    framer_init(&framer, &recording, recording.parts.items, recording.parts.items->begin, 0);
    for (struct raw_record raw; framer_next(&framer, &raw) == READ_RECORD;) {
        struct record record;
        uint8_t *alone = copy_bytes(raw.bytes, raw.size);
        raw.bytes = alone;
        record_time(&recording.info, &raw);
        if (record_parse(&recording.info, &raw, &record) && record.type == PERF_RECORD_MMAP2)
            assert(strlen(record.mmap.path) < raw.size);
        free(alone);
    }
    framer_deinit(&framer);
    recording_deinit(&recording);
}

void fuzz(const uint8_t *data, size_t data_size)
{
    struct cursor input = cursor_over(data, data_size, false);
    const char *command = commands[take_u16(&input) % COUNT_OF(commands)];
    enum route route = take_u16(&input) % ROUTE_COUNT;
    size_t offset = take_u16(&input), head_size = MIN(offset, cursor_left(&input));
    if (!head_size)
        return;
    struct cursor head = cursor_over(take_bytes(&input, head_size), head_size, false);

    struct buffer bytes = {0};
    put_bytes(&bytes, head.at, head_size);
    if (route == ROUTE_PACKED)
        put_packed(&bytes, input);
    else
        put_bytes(&bytes, input.at, cursor_left(&input));
    write_file("perf.data", bytes.items, bytes.count);
    if (route == ROUTE_PIPE)
        pipe_to_standard_input(&bytes);
    else if (route == ROUTE_DIRECTORY)
        write_directory(head, input);
    array_free(&bytes);

    parse_each_record_alone("perf.data");
    run_program(command, route == ROUTE_PIPE        ? "-"
                         : route == ROUTE_DIRECTORY ? "parts"
                                                    : "perf.data");
}
