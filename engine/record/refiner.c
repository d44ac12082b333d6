#include "engine/record/refiner.h"

#include "engine/record/procfs.h"

#include <linux/hw_breakpoint.h>
#include <sys/mman.h>
#include <time.h>

enum {
    SAVED_EVENT_ID = 1,
    WATCH_EVENT_ID,
    MAX_SAMPLE_SOURCES = 65536,
    MAX_CHAINS_PER_SECOND = 8000
};

struct sample_source {
    struct {
        uint32_t tid, cpu;
    } key;
    uint64_t id, time;
};

static void add_watch_hit(void *context, struct record *hit, const struct accesses *accesses);

/* All watchpoints are saved as one event of their own, so that no reader takes them for time. */
static const struct event *declare_watch_event(struct recording_info *info,
                                               struct perf_event_attr attr)
{
    attr.type = PERF_TYPE_BREAKPOINT;
    attr.config = 0;
    attr.sample_period = 1;
    attr.bp_type = HW_BREAKPOINT_RW;
    attr.bp_len = WATCHED_WORD;
    attr.mmap = attr.mmap2 = attr.mmap_data = attr.comm = attr.comm_exec = attr.task = 0;
    struct event *event = info_add_event(info, &attr);
    event->name = copy_text("watchpoints");
    info_add_event_id(info, event, WATCH_EVENT_ID);
    return event;
}

void refiner_init(struct refiner *refiner, struct recording_info *info,
                  const struct capture_options *options, bool is_for_file, uint32_t rate,
                  uint64_t start_time)
{
    const struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .size = WRITTEN_ATTR_SIZE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = SECOND / rate,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                       PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
                       PERF_SAMPLE_RAW | PERF_SAMPLE_DATA_SRC |
                       (options->call_graph != CALL_GRAPH_NONE ? PERF_SAMPLE_CALLCHAIN : 0),
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .mmap = 1,
        .mmap2 = 1,
        .mmap_data = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    struct event *event = info_add_event(info, &attr);
    event->name = copy_text("cpu-clock:u");
    info_add_event_id(info, event, SAVED_EVENT_ID);

    *refiner = (struct refiner){
        .saved_event = event, .naming = {.target_is_live = true}, .time = start_time, .duty = 1};
    if (!options->without_breakpoints)
        refiner->watch_event = declare_watch_event(info, attr);
    objects_init(&refiner->objects);
    machine_init(&refiner->machine, &refiner->objects);
    decoder_init(&refiner->decoder, &refiner->naming);
    unwinder_init(&refiner->unwinder, &refiner->naming);
    prober_init(&refiner->prober, &refiner->machine, &refiner->decoder, info_line_size(info));
    refiner->prober.on_hit = add_watch_hit;
    refiner->prober.context = refiner;
    keeper_init(&refiner->keeper, &refiner->naming, is_for_file && !options->without_copies);
    map_init_for(&refiner->sample_sources, struct sample_source);
}

void refiner_deinit(struct refiner *refiner)
{
    keeper_deinit(&refiner->keeper);
    prober_deinit(&refiner->prober);
    unwinder_deinit(&refiner->unwinder);
    decoder_deinit(&refiner->decoder);
    machine_deinit(&refiner->machine);
    objects_deinit(&refiner->objects);
    map_deinit(&refiner->sample_sources);
    array_free(&refiner->out);
    array_free(&refiner->payload);
    array_free(&refiner->waiting_hits);
}

static void release_hits(struct refiner *refiner, uint64_t until)
{
    struct buffer *hits = &refiner->waiting_hits;
    size_t size = 0;
    while (size < hits->count &&
           load_u64(hits->items + size + refiner->watch_event->layout.time, false) <= until) {
        size += raw_record_at(hits->items + size, false).size;
        refiner->watch_hits++;
    }
    if (!size)
        return;
    put_bytes(&refiner->out, hits->items, size);
    memmove(hits->items, hits->items + size, hits->count -= size);
}

/* Times never go back, so that a replay sorts into the very order of the live run. */
static void save(void *context, struct record *record)
{
    struct refiner *refiner = context;
    refiner->time = record->time = MAX(refiner->time, record->time);
    release_hits(refiner, record->time);
    record_write(&refiner->out, refiner->saved_event, record);
}

static void save_build_id(struct refiner *refiner, const struct record *mmap)
{
    struct object *object = objects_intern(&refiner->objects, &mmap->mmap, false);
    const struct build_id *id = object->kind == OBJECT_FILE && !object->build_id.size
                                    ? decoder_open(&refiner->decoder, object)
                                    : NULL;
    if (id) {
        object->build_id = *id;
        save(refiner, &(struct record){.type = RECORD_BUILD_ID, .build_id = {*id, object->path}});
    }
}

static void apply_and_save(void *context, struct record *record)
{
    struct refiner *refiner = context;
    machine_apply(&refiner->machine, record);
    save(refiner, record);
    if (record->type == PERF_RECORD_MMAP2 && (record->mmap.protection & PROT_EXEC))
        save_build_id(refiner, record);
}

static void apply_if_news(void *context, struct record *record)
{
    struct refiner *refiner = context;
    if (!machine_knows(&refiner->machine, record))
        apply_and_save(refiner, record);
}

void refiner_expect_changes(struct refiner *refiner)
{
    machine_doubt_mappings(&refiner->machine);
    map_clear(&refiner->sample_sources);
}

void refiner_describe_process(struct refiner *refiner, uint32_t pid)
{
    procfs_describe(pid, apply_if_news, refiner);
    machine_process(&refiner->machine, pid)->mappings_known = true;
}

/* A thread that starts during the attach may both inherit a clock and be given its own. */
static bool is_from_second_clock(struct refiner *refiner, const struct record *record)
{
    if (refiner->sample_sources.count == MAX_SAMPLE_SOURCES)
        map_clear(&refiner->sample_sources);
    const struct sample_source wanted = {.key = {record->tid, record->sample.cpu}};
    struct sample_source *source = map_intern(&refiner->sample_sources, &wanted.key, NULL);
    if (source->id != record->sample.id && source->time + SECOND > record->time && source->time)
        return true;
    source->id = record->sample.id;
    source->time = record->time;
    return false;
}

static void set_accesses(struct refiner *refiner, struct sample *sample,
                         const struct accesses *accesses)
{
    accesses_fill_sample(accesses, sample);
    refiner->payload.count = 0;
    accesses_write(&refiner->payload, accesses, sample->ip);
    sample->payload = cursor_over(refiner->payload.items, refiner->payload.count, false);
}

/* On many busy CPUs, only some samples get a chain. */
static void unwind(struct refiner *refiner, struct record *record)
{
    if (!record->sample.stack.at || refiner->unwinding_paid > record->time + SECOND / 100)
        return;
    refiner->unwinding_paid =
        MAX(refiner->unwinding_paid, record->time) + SECOND / MAX_CHAINS_PER_SECOND;
    unwinder_unwind(&refiner->unwinder, machine_process(&refiner->machine, record->pid),
                    &record->sample);
}

static void keep_binaries(struct refiner *refiner, struct process *process,
                          const struct sample *sample)
{
    keeper_add(&refiner->keeper, process_mapping(process, sample->ip, FOR_CODE));
    for (size_t index = 0; index < sample->chain.count; index++)
        keeper_add(&refiner->keeper,
                   process_mapping(process, words_at(&sample->chain, index), FOR_CODE));
}

static void add_watch_hit(void *context, struct record *hit, const struct accesses *accesses)
{
    struct refiner *refiner = context;
    struct process *process = machine_process(&refiner->machine, hit->pid);
    if (hit->sample.stack.at)
        unwinder_unwind(&refiner->unwinder, process, &hit->sample);
    keep_binaries(refiner, process, &hit->sample);
    set_accesses(refiner, &hit->sample, accesses);
    hit->misc = PERF_RECORD_MISC_USER;
    hit->time = MAX(hit->time, refiner->time);
    record_write(&refiner->waiting_hits, refiner->watch_event, hit);
}

static void add_sample(struct refiner *refiner, struct record *record)
{
    if (is_from_second_clock(refiner, record))
        return;
    if (!machine_process(&refiner->machine, record->pid)->mappings_known)
        refiner_describe_process(refiner, record->pid);

    struct sample *sample = &record->sample;
    struct accesses accesses;
    struct process *process = machine_process(&refiner->machine, record->pid);
    decoder_decode(&refiner->decoder, process, sample, &accesses);
    prober_add_sample(&refiner->prober, record, &accesses);
    unwind(refiner, record);
    keep_binaries(refiner, process, sample);
    set_accesses(refiner, sample, &accesses);
    sample->period = (uint64_t)((double)sample->period / refiner->duty);
    save(refiner, record);
    refiner->samples++;
}

void refiner_add(struct refiner *refiner, struct record *record)
{
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        add_sample(refiner, record);
        break;
    case PERF_RECORD_LOST:
        refiner->lost += record->lost.count;
        save(refiner, record);
        break;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_MMAP2:
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        apply_and_save(refiner, record);
        break;
    default:
        break;
    }
}

void refiner_take_back(struct refiner *refiner, size_t offset)
{
    while (offset < refiner->out.count) {
        struct raw_record raw = raw_record_at(refiner->out.items + offset, false);
        if (raw.type == PERF_RECORD_SAMPLE &&
            load_u64(raw.bytes + RECORD_HEADER_SIZE, false) == WATCH_EVENT_ID)
            refiner->watch_hits--;
        else if (raw.type == PERF_RECORD_SAMPLE)
            refiner->samples--;
        offset += raw.size;
    }
}

void refiner_end_round(struct refiner *refiner)
{
    save(refiner, &(struct record){.type = RECORD_FINISHED_ROUND});
}

void refiner_restate(struct refiner *refiner)
{
    machine_describe(&refiner->machine, save, refiner);
}
