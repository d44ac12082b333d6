#include "engine/perfdata/reader.h"

#include "engine/perfdata/features.h"
#include "engine/perfdata/plain_sample.h"

enum { AUX_KIND_ARM_SPE = 4 };
/* A batch also ends when many records gave nothing yet, so that a load can always be cancelled. */
enum { STEPS_PER_BATCH = 1 << 15, SPE_STEPS_PER_BATCH = 1 << 12 };
enum { RECORDS_PER_STEP = 128 };
#define BATCH_SIZE (512 * KIB)

void reader_init(struct reader *reader, struct recording *recording, size_t round_limit,
                 uint64_t from_time)
{
    *reader = (struct reader){.recording = recording, .round_limit = round_limit};
    array_each (part, &recording->parts) {
        uint64_t offset =
            recording->is_live ? spool_offset_for_time(recording->spool, from_time) : part->begin;
        framer_init(&array_push(&reader->parts)->framer, recording, part, offset,
                    256 * KIB / recording->parts.count);
    }
    reader->current = reader->parts.items;
}

static void free_buffers(struct reader *reader)
{
    helper_deinit(&reader->helper);
    order_deinit(&reader->order);
    array_free(&reader->batch.records);
    array_free(&reader->next_batch.records);
}

void reader_deinit(struct reader *reader)
{
    free_buffers(reader);
    array_each (part, &reader->parts)
        framer_deinit(&part->framer);
    array_free(&reader->parts);
    spe_destroy(reader->spe);
}

static void absorb_attr(struct recording_info *info, struct cursor body)
{
    uint32_t size = cursor_left(&body) >= 8 ? load_u32(body.at + 4, body.swapped) : 0;
    size = MAX(size, PERF_ATTR_SIZE_VER0);
    const uint8_t *bytes = take_bytes(&body, size);
    if (info->events.count >= MAX_EVENTS) {
        notes_add(&info->notes, "Only the first %d of its events were read.", MAX_EVENTS);
        return;
    }
    if (!bytes) {
        notes_add(&info->notes,
                  "The description of an event is damaged, so its samples were not read.");
        return;
    }
    struct event *event = info_add_stored_event(info, bytes, size);
    while (cursor_left(&body) >= 8)
        info_add_event_id(info, event, take_u64(&body));
}

/* In pipe mode the header comes as records, which only the first pass adds to the info. */
static void absorb_header_record(struct reader *reader, const struct raw_record *raw)
{
    struct recording *recording = reader->recording;
    uint64_t offset = framer_offset(&reader->current->framer);
    if (recording->info.is_complete || offset <= recording->absorbed_to)
        return;
    recording->absorbed_to = offset;

    struct cursor body = raw_record_body(raw, recording->info.swapped);
    if (raw->type == RECORD_ATTR) {
        absorb_attr(&recording->info, body);
        return;
    }
    uint64_t feature = take_u64(&body);
    if (cursor_left(&body) > 0) /* an empty one closes the list */
        feature_read(&recording->info, feature, body);
}

static void start_aux_trace(struct reader *reader, const struct raw_record *raw)
{
    struct recording *recording = reader->recording;
    struct cursor body = raw_record_body(raw, recording->info.swapped);
    /* No recorder writes a trace to the parts of a directory. */
    if (take_u32(&body) != AUX_KIND_ARM_SPE || recording->parts.count > 1)
        notes_add(&recording->info.notes,
                  "This file holds a hardware trace (AUX data), which is not read.");
    else if (!reader->spe)
        reader->spe = spe_create(recording, recording->parts.items, body);
}

static void note_unknown_type(struct recording_info *info, uint32_t type)
{
    notes_add_minor(&info->notes,
                    "Records of type %u are unknown to this version and were not read.", type);
}

/* Returns true for a record to be delivered at once. */
static bool route_tool_record(struct reader *reader, const struct raw_record *raw)
{
    switch (raw->type) {
    case RECORD_BUILD_ID:
        return true;
    case RECORD_ATTR:
    case RECORD_FEATURE:
        absorb_header_record(reader, raw);
        break;
    case RECORD_FINISHED_ROUND:
        if (reader->parts.count == 1) /* else it speaks for one part only */
            order_end_round(&reader->order);
        break;
    case RECORD_AUX_INFO:
        start_aux_trace(reader, raw);
        break;
    default:
        if (raw->type > RECORD_LAST_TOOL_TYPE)
            note_unknown_type(&reader->recording->info, raw->type);
    }
    return false;
}

static bool route(struct reader *reader, const struct raw_record *raw)
{
    struct recording_info *info = &reader->recording->info;
    if (raw->type >= RECORD_ATTR)
        return route_tool_record(reader, raw);
    if (raw->type > RECORD_LAST_KERNEL_TYPE || raw->type == 0) {
        note_unknown_type(info, raw->type);
        return false;
    }
    if (raw->type == RECORD_DEFERRED_CHAIN) {
        notes_add(&info->notes, "The user parts of call chains were recorded apart from their "
                                "samples (deferred), and are not read.");
        return false;
    }
    if (reader->recording->is_live)
        return true;

    uint64_t time = record_time(info, raw);
    if (!time)
        return true;
    reader->misordered += reader->round_was_cut && time < reader->order.released_time;
    reader->current->last_time = time;
    order_push(&reader->order, raw, time);
    if (reader->order.round_size >= reader->round_limit) {
        reader->round_was_cut = true;
        order_end_round(&reader->order);
    }
    return false;
}

/* The files of a directory are kept level in time by always reading the one that is behind. */
static struct reader_part *part_that_lags(struct reader *reader)
{
    struct reader_part *lagging = NULL;
    array_each (part, &reader->parts)
        if (!part->framer.ended && (!lagging || part->last_time < lagging->last_time))
            lagging = part;
    return lagging;
}

static void add_to_batch(struct reader *reader, struct buffer *batch, const uint8_t **records,
                         size_t count)
{
    bool swapped = reader->recording->info.swapped;
    if (reader->preview)
        count = reader->preview(reader->previewer, records, count);
    slice_each (record, records, count)
        put_bytes(batch, *record, raw_record_at(*record, swapped).size);
}

/* Inlined, so that a second caller costs ordinary files nothing. */
__attribute__((always_inline)) static inline enum read_result read_another(struct reader *reader,
                                                                           struct buffer *records)
{
    reader->current = part_that_lags(reader);
    if (!reader->current) {
        reader->ended = true;
        order_release_all(&reader->order);
        return READ_RECORD;
    }
    struct raw_record raw;
    enum read_result result = framer_next(&reader->current->framer, &raw);
    if (result == READ_RECORD && route(reader, &raw))
        add_to_batch(reader, records, &raw.bytes, 1);
    return result == READ_WAIT ? READ_WAIT : READ_RECORD;
}

/* They go to be sorted in one piece, as far as `route` would only pass them on. */
static void read_samples_at_hand(struct reader *reader)
{
    struct uncut_bytes *held = framer_held(&reader->parts.items[0].framer);
    struct order *order = &reader->order;
    if (held->start == held->count)
        return;
    held->start += order_push_samples(
        order, (struct sample_run){.bytes = held->items + held->start,
                                   .size = held->count - held->start,
                                   .time_offset = reader->time_offset,
                                   .oldest = reader->round_was_cut ? order->released_time : 0,
                                   .round_limit = reader->round_limit});
}

/* Where all samples have their time; or 0 if they must be read one by one. */
static size_t common_time_offset(const struct reader *reader)
{
    const struct recording *recording = reader->recording;
    const struct recording_info *info = &recording->info;
    if (recording->is_live || !info->is_complete || info->swapped || reader->parts.count != 1)
        return 0;
    size_t offset = info->events.count ? info->events.items[0]->layout.time : 0;
    array_each (event, &info->events)
        offset = (*event)->layout.time == offset ? offset : 0;
    return offset;
}

/* Appends records that are sorted, or else reads more. READ_RECORD if there may be more. */
static enum read_result step(struct reader *reader, struct buffer *records)
{
    const uint8_t *sorted[RECORDS_PER_STEP];
    size_t count = order_pop_some(&reader->order, sorted, RECORDS_PER_STEP);
    if (count) {
        add_to_batch(reader, records, sorted, count);
        return READ_RECORD;
    }
    if (reader->ended)
        return READ_END;
    if (reader->time_offset)
        read_samples_at_hand(reader);
    return read_another(reader, records);
}

/* They are made in the batch, and all stay there. */
static void preview_spe_samples(struct reader *reader, const struct buffer *batch, size_t start)
{
    for (size_t at = start; reader->preview && at < batch->count;) {
        const uint8_t *record = batch->items + at;
        at += raw_record_at(record, reader->recording->info.swapped).size;
        reader->preview(reader->previewer, &record, 1);
    }
}

/* The same, with each sorted record preceded by the SPE samples that are older. */
static enum read_result step_with_spe(struct reader *reader, struct buffer *records)
{
    struct spe *spe = reader->spe;
    if (spe_prepare(spe))
        return READ_RECORD;
    uint64_t time = order_next_time(&reader->order);
    if (time == UINT64_MAX && !reader->ended) {
        enum read_result result = read_another(reader, records);
        if (result != READ_WAIT || spe->settled != UINT64_MAX)
            return result;
        /* The pipe is quiet, and the samples cannot wait for its next round. */
        if (!order_is_empty(&reader->order)) {
            order_release_all(&reader->order);
            return READ_RECORD;
        }
    }
    size_t start = records->count;
    if (spe_take_samples(spe, MIN(time, spe->settled), records)) {
        preview_spe_samples(reader, records, start);
        return READ_RECORD;
    }
    if (time >= spe->settled)
        return reader->ended && spe->scout.ended ? READ_END : READ_WAIT;
    struct raw_record raw =
        raw_record_at(order_pop(&reader->order), reader->recording->info.swapped);
    spe_follow(spe, &raw, time);
    add_to_batch(reader, records, &raw.bytes, 1);
    return READ_RECORD;
}

static bool has_room(const struct batch *batch)
{
    return batch->records.count < BATCH_SIZE && batch->result == READ_RECORD;
}

static void fill_next_batch(void *argument)
{
    struct reader *reader = argument;
    struct batch batch = {reader->next_batch.records, READ_RECORD};
    batch.records.count = 0;
    reader->time_offset = common_time_offset(reader);
    for (int left = STEPS_PER_BATCH; left && has_room(&batch) && !reader->spe; left--)
        batch.result = step(reader, &batch.records);
    if (reader->spe) {
        spe_resume(reader->spe);
        for (int left = SPE_STEPS_PER_BATCH; left && has_room(&batch); left--)
            batch.result = step_with_spe(reader, &batch.records);
    }
    reader->next_batch = batch;
}

static void deliver_batch(struct reader *reader, record_consumer *consume, void *context)
{
    const struct recording_info *info = &reader->recording->info;
    const struct buffer records = reader->batch.records;
    sample_consumer *shortcut = may_have_plain_samples(info) ? reader->shortcut : NULL;
    for (size_t at = 0; at < records.count;) {
        if (shortcut &&
            (at += shortcut(context, records.items + at, records.count - at)) == records.count)
            break;
        struct raw_record raw = raw_record_at(records.items + at, info->swapped);
        struct record record;
        at += raw.size;
        prefetch_records(&raw);
        if (!parse_sorted_record(info, &raw, &record)) {
            reader->unreadable++;
            reader->unreadable_samples += raw.type == PERF_RECORD_SAMPLE;
            continue;
        }
        consume(context, &record);
    }
}

enum read_result reader_deliver(struct reader *reader, record_consumer *consume, void *context)
{
    if (!reader->next_is_filled)
        fill_next_batch(reader);
    struct batch spent = reader->batch;
    reader->batch = reader->next_batch;
    reader->next_batch = spent;

    /* In pipe mode, reading changes the info that the consumer uses. */
    bool reads_ahead = reader->batch.result == READ_RECORD && reader->recording->info.is_complete;
    if (reads_ahead)
        helper_start(&reader->helper, "reader", fill_next_batch, reader);
    deliver_batch(reader, consume, context);
    if (reads_ahead)
        helper_wait(&reader->helper);
    if (reader->batch.result == READ_END)
        free_buffers(reader);
    reader->next_is_filled = reads_ahead;
    return reader->batch.result;
}

double reader_progress(const struct reader *reader)
{
    double done = 0, size = 0;
    array_each (entry, &reader->parts) {
        const struct recording_part *part = entry->framer.part;
        done += (double)(framer_offset(&entry->framer) - part->begin);
        size += (double)(recording_part_end(reader->recording, part) - part->begin);
    }
    double progress = size > done ? done / size : 1;
    const struct spe_store *store = reader->spe ? &reader->spe->queues.store : NULL;
    return store && store->bytes && reader->batch.result != READ_END
               ? MIN(progress, (double)store->bytes_read / (double)store->bytes)
               : progress;
}
