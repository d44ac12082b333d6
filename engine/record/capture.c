#include "engine/record/capture_state.h"
#include "engine/record/host.h"
#include "engine/record/live.h"

enum { MOST_MS_TO_PAUSE = 2000 };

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

/* A command goes on running, and the processes that have joined the target stay in it. */
static void take_over(struct capture *capture, struct capture *old)
{
    old->hands_over = true;
    capture_finish(old);
    capture->status.command_terminated = old->status.command_terminated;
    capture->launch = old->launch;
    capture->launch.target = &capture->options->target;
    old->launch = (struct launch){.gate = -1, .output_fd = -1, .status = -1};
    capture->roster = old->roster;
    old->roster = (struct roster){0};
    put_bytes(&capture->output, old->output.items, old->output.count);
    meter_want(&capture->meter, &capture->options->events, old->meter.is_wanted);
}

static bool find_target(struct capture *capture, struct error *error)
{
    const struct capture_options *options = capture->options;
    if (options->predecessor) {
        take_over(capture, options->predecessor);
        return true;
    }
    meter_want(&capture->meter, &options->events, false);
    return launch_init(&capture->launch, &options->target, error) &&
           roster_init(&capture->roster, &options->target, (uint32_t)capture->launch.pid, error);
}

/* Gives the state to go on in. Nothing is written until sampling and the command have started. */
static enum capture_state start(struct capture *capture, const char *path)
{
    const struct capture_options *options = capture->options;
    struct capture_status *status = &capture->status;
    struct sampler *sampler = &capture->sampler;
    struct error *error = &status->error;
    bool found = find_target(capture, error);
    memcpy(status->title, capture->roster.title, sizeof(status->title));
    if (!found || (path && !writer_may_write(path, error)))
        return CAPTURE_FAILED;

    status->started = monotonic_now();
    if (!sampler_prepare(sampler, roster_thread_count(&capture->roster), options, error))
        return CAPTURE_REFUSED;
    /* Nothing paces them before the thread runs, but a command's first moments are not to be
     * missed. */
    sampler->enabled =
        !sampler->lineup.has_unknown_rate || (options->target.command && !options->predecessor);
    while (!sampler_open(sampler, error) || !roster_attach_all(&capture->roster, sampler, error))
        if (!sampler_give_way(sampler))
            return CAPTURE_REFUSED;
    *error = (struct error){0};
    pacer_init(&capture->pacer, sampler_known_rate(sampler), monotonic_now());
    refiner_init(&capture->refiner, capture->info, options, &sampler->lineup, path != NULL,
                 status->started);
    if (options->target.pids.count) {
        array_each (pid, &capture->roster.pids)
            refiner_describe_process(&capture->refiner, *pid);
        note_earlier_children(capture);
    }
    meter_update(&capture->meter, &capture->roster, &sampler->cpus);

    if ((!options->predecessor && !launch_release(&capture->launch, error)) ||
        (path && !writer_init(&capture->sink.writer, path, capture->info, error)))
        return CAPTURE_FAILED;
    return CAPTURE_RUNNING;
}

bool capture_can_start(const struct capture_options *options, struct error *error)
{
    struct sampler sampler;
    sampler_init(&sampler);
    bool can_start = sampler_prepare(&sampler, 1, options, error);
    sampler_deinit(&sampler);
    return can_start;
}

static struct capture *capture_create(const struct capture_options *options, const char *path,
                                      struct recording *recording)
{
    struct capture *capture = allocate(1, sizeof(*capture));
    *capture = (struct capture){
        .options = options,
        .info = recording ? &recording->info : &capture->own_info,
        .status = {.command_status = -1, .duty = 1},
        .wake = doorbell_open(),
        .ended = doorbell_open(),
        .paused = doorbell_open(),
        .probing = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    info_init(&capture->own_info);
    host_describe(capture->info, options->events.catalog);
    for (char *const *word = options->own_arguments; word && *word; word++)
        *array_push(&capture->info->command_line) = copy_text(*word);
    sampler_init(&capture->sampler);
    sink_init(&capture->sink, recording ? recording->spool : NULL, options->max_size);

    capture->status.state = start(capture, path);
    if (capture->status.state == CAPTURE_RUNNING) {
        capture_publish(capture);
        capture->thread_runs =
            start_thread(&capture->thread, "capture", capture_run, capture, &capture->status.error);
        if (capture->thread_runs)
            return capture;
        capture->status.state = CAPTURE_FAILED;
    }
    sampler_close(&capture->sampler, &capture->order);
    capture->status.command_terminated |=
        launch_end(&capture->launch, &(struct id_list){0}) && options->predecessor;
    capture_announce_end(capture);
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
    if (capture->refiner.declared.events.count)
        refiner_deinit(&capture->refiner);
    order_deinit(&capture->order);
    sampler_deinit(&capture->sampler);
    roster_deinit(&capture->roster);
    sink_deinit(&capture->sink);
    meter_deinit(&capture->meter);
    event_results_deinit(&capture->shown_events);
    info_deinit(&capture->own_info);
    close_if_open(&capture->wake);
    close_if_open(&capture->ended);
    close_if_open(&capture->paused);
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
    capture->pausing = false;
    (paused ? pthread_mutex_lock : pthread_mutex_unlock)(&capture->probing);
    if (paused && capture->sampler.lineup.has_unknown_rate) {
        capture->pausing = true;
        doorbell_ring(capture->wake);
        doorbell_wait(capture->paused, capture->ended, MOST_MS_TO_PAUSE);
    }
}

void capture_count_metrics(struct capture *capture, bool counts)
{
    meter_want(&capture->meter, &capture->options->events, counts);
}

void capture_add_events(struct capture *capture, struct event_results *results)
{
    struct event_results live = {0};
    pthread_mutex_lock(&capture->lock);
    event_results_copy(&live, &capture->shown_events);
    pthread_mutex_unlock(&capture->lock);
    event_results_merge(results, &live);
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
