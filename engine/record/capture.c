#include "engine/perfdata/writer.h"
#include "engine/record/host.h"
#include "engine/record/launch.h"
#include "engine/record/live.h"
#include "engine/record/procfs.h"
#include "engine/record/refiner.h"
#include "engine/record/roster.h"

#include <stdatomic.h>

#define DRAIN_INTERVAL (50 * MILLISECOND)
#define FLUSH_SIZE (64 * KIB)
#define CENSUS_INTERVAL (200 * MILLISECOND)
enum { HIT_STACK_SIZE = 1024 };
enum { CENSUS_COST_RATIO = 100, MARKS_PER_SPOOL = 16, SAMPLES_TO_MISS = 100, UNDERSAMPLING = 8 };

struct capture {
    const struct capture_options *options;
    struct recording_info own_info, *info;
    struct spool *spool; /* records go here, or else to the writer */
    struct writer writer;
    uint64_t marked_at;

    struct launch launch;
    struct roster roster;
    struct sampler sampler;
    struct order order;
    struct refiner refiner;
    struct pacer pacer;
    struct capture_status status;
    double expected_samples;
    struct notes own_notes;

    pthread_t thread;
    bool thread_runs;
    int wake, ended;
    atomic_bool stopping;

    pthread_mutex_t probing; /* held while breakpoints may be armed, or must not be */

    /* What other threads see. */
    pthread_mutex_t lock;
    struct line_key wanted_focus;
    struct capture_status shown_status;
    struct notes notes;
    struct buffer output;
};

static void publish(struct capture *capture)
{
    struct capture_status *status = &capture->status;
    status->busy_cpus = capture->roster.busy_cpus;
    status->user_cpus = capture->roster.user_cpus;
    status->is_stopped = capture->roster.is_stopped;
    status->command_pid =
        status->state == CAPTURE_RUNNING ? (uint32_t)MAX(capture->launch.pid, 0) : 0;
    status->samples = capture->refiner.samples + capture->refiner.watch_hits;
    status->is_undersampled = capture->expected_samples > SAMPLES_TO_MISS &&
                              (double)((capture->refiner.samples + capture->refiner.lost) *
                                       UNDERSAMPLING) < capture->expected_samples &&
                              status->state != CAPTURE_FILE_FULL;
    status->lost = capture->refiner.lost;
    struct prober *prober = &capture->refiner.prober;

    status->watches = prober->works;
    pthread_mutex_lock(&capture->lock);
    prober->watcher.focus = capture->wanted_focus;
    status->watched_pid = (uint32_t)capture->wanted_focus.pid;
    status->watched_address = capture->wanted_focus.address;
    capture->shown_status = *status;
    notes_add_all(&capture->notes, &prober->breakpoints.notes);
    notes_add_all(&capture->notes, &capture->own_notes);
    notes_add_all(&capture->notes, &capture->sampler.notes);
    notes_add_all(&capture->notes, &capture->refiner.decoder.notes);
    launch_read_output(&capture->launch, &capture->output);
    pthread_mutex_unlock(&capture->lock);
}

static void end_as(struct capture *capture, enum capture_state state)
{
    if (capture->status.state == CAPTURE_RUNNING || state == CAPTURE_FAILED)
        capture->status.state = state;
}

static void write_to_file(struct capture *capture, const struct buffer *records)
{
    uint64_t limit = capture->options->max_size ? capture->options->max_size : UINT64_MAX;
    uint64_t used = capture->writer.overhead + capture->writer.data_size;
    size_t size = 0;
    while (size < records->count && capture->status.state != CAPTURE_FILE_FULL) {
        struct raw_record raw = raw_record_at(records->items + size, false);
        if (used + size + raw.size > limit)
            capture->status.state = CAPTURE_FILE_FULL;
        else
            size += raw.size;
    }
    refiner_take_back(&capture->refiner, size);
    if (!writer_append(&capture->writer, records->items, size, &capture->status.error))
        end_as(capture, CAPTURE_FAILED);
    capture->status.bytes = capture->writer.overhead + capture->writer.data_size;
}

static void write_to_spool(struct capture *capture, const struct buffer *records)
{
    /* Within this bound a mark always survives, so that readers never start inside a record. */
    bool fits = records->count <= capture->spool->capacity / 3 ||
                fail(&capture->status.error,
                     "The target's threads and mappings take %zu KiB to describe; raise --max-size "
                     "to over three times that",
                     records->count / KIB);
    if (!fits ||
        !spool_append(capture->spool, records->items, records->count, &capture->status.error))
        end_as(capture, CAPTURE_FAILED);
    capture->status.bytes += records->count;
}

static void flush_records(struct capture *capture)
{
    struct refiner *refiner = &capture->refiner;
    if (refiner->out.count && capture->status.state != CAPTURE_FAILED) {
        /* They are in order already: a second round lets a reader release them at once. */
        refiner_end_round(refiner);
        refiner_end_round(refiner);
        (capture->spool ? write_to_spool : write_to_file)(capture, &refiner->out);
    }
    refiner->out.count = 0;

    if (capture->spool && capture->status.state != CAPTURE_FAILED &&
        capture->status.bytes - capture->marked_at > capture->spool->capacity / MARKS_PER_SPOOL) {
        spool_mark(capture->spool, refiner->time);
        refiner_restate(refiner);
        write_to_spool(capture, &refiner->out);
        refiner->out.count = 0;
        capture->marked_at = capture->status.bytes;
    }
}

static void refine_ready_records(struct capture *capture)
{
    for (const uint8_t *bytes; (bytes = order_pop(&capture->order));) {
        struct raw_record raw = raw_record_at(bytes, false);
        struct record record;
        if (!record_parse(&capture->sampler.layout, &raw, &record))
            continue;
        bool is_about_sampling =
            record.type == PERF_RECORD_LOST || record.type == PERF_RECORD_THROTTLE;
        if (is_about_sampling)
            record.pid = record.tid = 0;
        if (is_about_sampling || roster_admits(&capture->roster, &record, &capture->sampler))
            refiner_add(&capture->refiner, &record);
        if (capture->refiner.out.count > FLUSH_SIZE)
            flush_records(capture);
    }
    flush_records(capture);
}

/* Gives the time of the next one, which keeps the cost low for targets with many threads. */
static uint64_t take_census(struct capture *capture)
{
    uint64_t start = monotonic_now();
    sampler_release_exited(&capture->sampler, &capture->order);
    roster_take_census(&capture->roster, &capture->sampler);
    pacer_set_target(&capture->pacer, capture->roster.switch_rate,
                     capture->roster.switch_counts.count);
    capture->expected_samples += (double)capture->roster.user_time / SECOND * capture->status.rate *
                                 pacer_duty(&capture->pacer);
    uint64_t interval = MIN(start - capture->status.started + DRAIN_INTERVAL, CENSUS_INTERVAL);
    return start + MAX(interval, MIN((monotonic_now() - start) * CENSUS_COST_RATIO, 2 * SECOND));
}

static void start_or_end_burst(struct capture *capture)
{
    struct sampler *sampler = &capture->sampler;
    if (sampler->is_detached) {
        roster_attach_again(&capture->roster, sampler);
        refiner_expect_changes(&capture->refiner);
    }
    pacer_change(&capture->pacer, monotonic_now());
    if (!capture->pacer.sampling && pacer_detaches(&capture->pacer)) {
        sampler_detach(sampler, &capture->order);
        order_release_all(&capture->order);
        refine_ready_records(capture);
    } else {
        sampler_enable(sampler, capture->pacer.sampling);
    }
}

/* Between bursts there are no samples for the hits to meet. */
static uint64_t next_probe(const struct capture *capture)
{
    return capture->pacer.sampling ? capture->refiner.prober.next_round : UINT64_MAX;
}

static void probe(struct capture *capture)
{
    struct prober *prober = &capture->refiner.prober;
    if (pthread_mutex_trylock(&capture->probing) != 0) {
        prober->next_round = monotonic_now() + DRAIN_INTERVAL;
        return;
    }
    prober_run_round(prober);
    pthread_mutex_unlock(&capture->probing);
}

static void check_for_end(struct capture *capture, uint64_t now)
{
    const struct capture_options *options = capture->options;
    capture->status.elapsed = now - capture->status.started;
    if (options->target.command ? launch_has_ended(&capture->launch)
                                : roster_has_ended(&capture->roster))
        end_as(capture, CAPTURE_TARGET_EXITED);
    if (capture->stopping || (options->duration && capture->status.elapsed >= options->duration))
        end_as(capture, CAPTURE_STOPPED);
}

static void end_command(struct capture *capture)
{
    const struct target *target = &capture->options->target;
    struct id_list family = {0};
    if (!target->pids.count && !target->cgroup)
        roster_living(&capture->roster, &family);
    capture->status.command_terminated = launch_end(&capture->launch, &family);
    if (!capture->status.command_terminated)
        capture->status.command_status = capture->launch.status;

    char list[128];
    id_list_format(&family, list, sizeof(list));
    if (capture->status.state == CAPTURE_TARGET_EXITED && family.count)
        notes_add(
            &capture->own_notes,
            "The command has ended, but left processes running. To sample them, attach with -p %s.",
            list);
    array_free(&family);
}

static void conclude(struct capture *capture)
{
    sampler_close(&capture->sampler, &capture->order);
    order_release_all(&capture->order);
    refine_ready_records(capture);
    struct error error;
    if (!capture->spool && capture->status.state != CAPTURE_FAILED &&
        !writer_finish(&capture->writer, &error)) {
        capture->status.error = error;
        end_as(capture, CAPTURE_FAILED);
    }
    end_command(capture);
    keeper_finish(&capture->refiner.keeper, &capture->own_notes);
}

static void announce_end(struct capture *capture)
{
    publish(capture);
    if (capture->spool)
        spool_close(capture->spool);
    doorbell_ring(capture->ended);
}

static void *run_capture(void *argument)
{
    struct capture *capture = argument;
    uint64_t next_drain = 0, next_census = 0;
    if (!capture->options->without_breakpoints)
        prober_start(&capture->refiner.prober,
                     capture->options->call_graph != CALL_GRAPH_NONE ? HIT_STACK_SIZE : 0);
    while (capture->status.state == CAPTURE_RUNNING) {
        uint64_t now = monotonic_now();
        if (now >= next_drain) {
            if (now >= next_census)
                next_census = take_census(capture);
            sampler_drain(&capture->sampler, &capture->order);
            order_end_round(&capture->order);
            refine_ready_records(capture);
            next_drain = now + DRAIN_INTERVAL;
        }
        if (now >= pacer_next_change(&capture->pacer))
            start_or_end_burst(capture);
        if (now >= next_probe(capture))
            probe(capture);
        capture->refiner.duty = capture->status.duty = pacer_duty(&capture->pacer);
        capture->status.cost =
            pacer_cost(&capture->pacer) +
            (double)capture->refiner.prober.cost / (double)MAX(capture->status.elapsed, SECOND);
        check_for_end(capture, now);
        if (capture->status.state != CAPTURE_RUNNING)
            break;
        publish(capture);
        uint64_t wake_at =
            MIN(MIN(next_drain, next_probe(capture)), pacer_next_change(&capture->pacer));
        now = monotonic_now();
        doorbell_wait(capture->wake, capture->launch.output_fd,
                      wake_at > now ? (int)((wake_at - now) / MILLISECOND) + 1 : 0);
    }
    conclude(capture);
    announce_end(capture);
    return NULL;
}

static void note_earlier_children(struct capture *capture)
{
    char list[128];
    id_list_format(&capture->roster.earlier_children, list, sizeof(list));
    if (*list)
        notes_add(&capture->own_notes,
                  "Child processes that started before the attach are not sampled; to include "
                  "them, add %s to -p.",
                  list);
}

/* Gives the state to go on in. Nothing is written until sampling and the command have started. */
static enum capture_state start(struct capture *capture, const char *path)
{
    const struct capture_options *options = capture->options;
    struct capture_status *status = &capture->status;
    struct error *error = &status->error;
    bool launched = launch_init(&capture->launch, &options->target, error);
    bool found = launched && roster_init(&capture->roster, &options->target,
                                         (uint32_t)capture->launch.pid, error);
    memcpy(status->title, capture->roster.title, sizeof(status->title));
    if (!found || (path && !writer_may_write(path, error)))
        return CAPTURE_FAILED;

    status->started = monotonic_now();
    if (!sampler_open(&capture->sampler, roster_thread_count(&capture->roster), options, error) ||
        !roster_attach_all(&capture->roster, &capture->sampler, error))
        return CAPTURE_REFUSED;
    status->rate = capture->sampler.plan.rate;
    pacer_init(&capture->pacer, status->rate, status->started);
    refiner_init(&capture->refiner, capture->info, options, path != NULL, status->rate,
                 status->started);
    if (options->target.pids.count) {
        array_each (pid, &capture->roster.pids)
            refiner_describe_process(&capture->refiner, *pid);
        note_earlier_children(capture);
    }

    if (!launch_release(&capture->launch, error) ||
        (path && !writer_init(&capture->writer, path, capture->info, error)))
        return CAPTURE_FAILED;
    return CAPTURE_RUNNING;
}

static struct capture *capture_create(const struct capture_options *options, const char *path,
                                      struct recording *recording)
{
    struct capture *capture = allocate(1, sizeof(*capture));
    *capture = (struct capture){
        .options = options,
        .info = recording ? &recording->info : &capture->own_info,
        .spool = recording ? recording->spool : NULL,
        .writer = {.fd = -1},
        .status = {.command_status = -1, .duty = 1},
        .wake = doorbell_open(),
        .ended = doorbell_open(),
        .probing = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    info_init(&capture->own_info);
    host_describe(capture->info);
    for (char *const *word = options->own_arguments; word && *word; word++)
        *array_push(&capture->info->command_line) = copy_text(*word);
    sampler_init(&capture->sampler);
    if (capture->spool)
        spool_mark(capture->spool, 0);

    capture->status.state = start(capture, path);
    if (capture->status.state == CAPTURE_RUNNING) {
        publish(capture);
        struct error error;
        capture->thread_runs =
            start_thread(&capture->thread, "capture", run_capture, capture, &error);
        if (capture->thread_runs)
            return capture;
        capture->status.error = error;
        end_as(capture, CAPTURE_FAILED);
    }
    sampler_close(&capture->sampler, &capture->order);
    launch_end(&capture->launch, &(struct id_list){0});
    announce_end(capture);
    return capture;
}

struct capture *capture_to_file(const struct capture_options *options, const char *path)
{
    return capture_create(options, path, NULL);
}

struct capture *capture_to_recording(const struct capture_options *options,
                                     struct recording *recording)
{
    return capture_create(options, NULL, recording);
}

void capture_stop(struct capture *capture)
{
    capture->stopping = true;
    doorbell_ring(capture->wake);
}

void capture_finish(struct capture *capture)
{
    capture_stop(capture);
    if (capture->thread_runs)
        pthread_join(capture->thread, NULL);
    capture->thread_runs = false;
}

void capture_destroy(struct capture *capture)
{
    if (!capture)
        return;
    capture_finish(capture);
    launch_deinit(&capture->launch);
    if (capture->refiner.saved_event)
        refiner_deinit(&capture->refiner);
    order_deinit(&capture->order);
    sampler_deinit(&capture->sampler);
    roster_deinit(&capture->roster);
    writer_deinit(&capture->writer);
    info_deinit(&capture->own_info);
    close_if_open(&capture->wake);
    close_if_open(&capture->ended);
    notes_deinit(&capture->notes);
    notes_deinit(&capture->own_notes);
    array_free(&capture->output);
    free(capture);
}

void capture_watch(struct capture *capture, uint32_t pid, uint64_t address)
{
    pthread_mutex_lock(&capture->lock);
    capture->wanted_focus = (struct line_key){pid, address};
    pthread_mutex_unlock(&capture->lock);
    doorbell_ring(capture->wake);
}

void capture_pause(struct capture *capture, bool paused)
{
    (paused ? pthread_mutex_lock : pthread_mutex_unlock)(&capture->probing);
}

int capture_end_fd(const struct capture *capture)
{
    return capture->ended;
}

struct capture_status capture_status(struct capture *capture)
{
    pthread_mutex_lock(&capture->lock);
    struct capture_status status = capture->shown_status;
    pthread_mutex_unlock(&capture->lock);
    return status;
}

void capture_add_notes(struct capture *capture, struct notes *notes)
{
    pthread_mutex_lock(&capture->lock);
    notes_add_all(notes, &capture->notes);
    if (capture->shown_status.is_undersampled)
        notes_add(notes,
                  "Most of the target's CPU time gave no samples. Without sudo, none come from "
                  "threads that live for less than %.1f ms, nor from a program that is setuid or "
                  "unreadable. Run linescope with sudo.",
                  1000.0 / capture->shown_status.rate);
    pthread_mutex_unlock(&capture->lock);
}

char *capture_output(struct capture *capture)
{
    pthread_mutex_lock(&capture->lock);
    char *text = allocate(capture->output.count + 1, 1), *end = text;
    array_each (byte, &capture->output)
        if (*byte)
            *end++ = (char)*byte;
    pthread_mutex_unlock(&capture->lock);
    return text;
}
