#include "engine/session.h"

#include "engine/chains/baseline.h"
#include "engine/record/live.h"

#include <sys/mman.h>

#define LIVE_SPOOL_CAPACITY (256 * MIB)
#define SNAPSHOT_INTERVAL (250 * MILLISECOND)
#define LONGEST_ASKING_INTERVAL (4 * SECOND)
enum { LIVE_POLL_MS = 125, SNAPSHOT_COST_RATIO = 20, ADDRESSES_ON_SCREEN = 2000 };

/* What the caller has asked for and the engine has not yet done. */
struct requests {
    struct query *query;
    char *save_path;
    bool take_baseline, drop_baseline;
    bool stop, quit;
};

struct session {
    struct session_options options;
    struct capture *capture;
    int wake, snapshot_ready;
    pthread_t thread;
    bool thread_runs;

    /* The engine thread's own. */
    struct run run;
    struct baseline baseline;
    struct error message;
    uint64_t message_number;
    uint64_t published_version, published_names, next_snapshot, next_asking;
    bool published_final, owes_answer, has_last_names;

    pthread_mutex_t lock;
    struct requests requests;
    struct snapshot *latest;
};

static void say(struct session *session, const struct error *message)
{
    session->message = *message;
    session->message_number++;
}

static void save(struct session *session, const char *path)
{
    struct error error, outcome;
    struct recording *recording = &session->run.workspace.recording;
    if (!recording_save(recording, path, &error))
        error_set(&outcome, "Not saved: %s", error.message);
    else
        error_set(&outcome, "Saved %s%s", path,
                  recording_is_whole(recording) ? "" : ", without the oldest records");
    say(session, &outcome);
}

static void apply_query(struct session *session, struct query *query, bool takes_baseline)
{
    struct error error;
    bool resets = query->reset_at > session->run.analysis.shown->query.reset_at;
    if (takes_baseline && !baseline_take(&session->baseline,
                                         resets ? query->reset_at - 1 : UINT64_MAX, query, &error))
        say(session, &error);
    if (analysis_set_query(&session->run.analysis, query, &error))
        session->run.cancelled = false;
    else
        say(session, &error);
    baseline_show_as(&session->baseline, query);
    query_deinit(query);
    free(query);
}

static void stop(struct session *session)
{
    if (session->capture) {
        capture_stop(session->capture);
    } else {
        run_stop(&session->run);
        baseline_stop(&session->baseline);
    }
}

/* False when the session is to end. */
static bool serve_requests(struct session *session)
{
    pthread_mutex_lock(&session->lock);
    struct requests requests = session->requests;
    session->requests = (struct requests){0};
    pthread_mutex_unlock(&session->lock);

    if (requests.drop_baseline)
        baseline_drop(&session->baseline);
    if (requests.query)
        apply_query(session, requests.query, requests.take_baseline);
    if (requests.save_path)
        save(session, requests.save_path);
    if (requests.stop)
        stop(session);
    if (requests.query || requests.save_path || requests.stop || requests.drop_baseline) {
        session->published_final = false;
        session->next_snapshot = requests.query ? monotonic_now() + SNAPSHOT_INTERVAL / 2 : 0;
        session->owes_answer = true;
    }
    free(requests.save_path);
    return !requests.quit;
}

static bool is_at_rest(const struct session *session)
{
    return run_is_at_rest(&session->run) && baseline_is_at_rest(&session->baseline);
}

static void describe_capture(struct session *session, struct snapshot *snapshot)
{
    const struct capture_status *status = &snapshot->capture;
    snapshot->is_live = true;
    snapshot->capture = capture_status(session->capture);
    snapshot->title = status->title;
    snapshot->rate = status->rate;
    if (!run_is_at_rest(&session->run))
        snapshot->phase = PHASE_LIVE;
    if (status->state == CAPTURE_REFUSED || status->state == CAPTURE_FAILED)
        describe_failure(snapshot,
                         status->state == CAPTURE_REFUSED ? SITUATION_REFUSED : SITUATION_FAILED,
                         &status->error);
    const struct target *target = &session->options.capture.target;
    if (target->command && target->output == OUTPUT_KEPT)
        snapshot->command_output = snapshot_own(snapshot, capture_output(session->capture));
    capture_add_notes(session->capture, &snapshot->notes);
    capture_add_events(session->capture, &snapshot->events);
    if (!recording_is_whole(&session->run.workspace.recording))
        notes_add(&snapshot->notes, "The oldest records have gone, so saving, narrowing and "
                                    "regrouping cover only the newest. --max-size keeps more.");
}

static void describe_source(struct session *session, struct snapshot *snapshot)
{
    run_describe_progress(&session->run, snapshot);
    if (session->capture)
        describe_capture(session, snapshot);
    if (session->options.title)
        snapshot->title = session->options.title;
    if (session->options.note)
        notes_add(&snapshot->notes, "%s", session->options.note);
    run_describe_outcome(&session->run, session->run.analysis.shown, snapshot);
    snapshot->message = snapshot_own(snapshot, copy_text(session->message.message));
    snapshot->message_number = session->message_number;
}

static struct snapshot *build_snapshot(struct session *session)
{
    struct snapshot *snapshot =
        snapshot_build(session->run.analysis.shown, session->run.namer,
                       session->options.all_addresses ? SIZE_MAX : ADDRESSES_ON_SCREEN);
    describe_source(session, snapshot);
    baseline_compare(&session->baseline, snapshot);
    return snapshot;
}

static void publish(struct session *session)
{
    uint64_t start = monotonic_now();
    struct namer_progress before = names_of_both(&session->baseline);
    struct snapshot *snapshot = build_snapshot(session);
    snapshot->is_final =
        is_at_rest(session) && names_of_both(&session->baseline).asked == before.answered;

    session->published_version = version_of_both(&session->baseline);
    session->published_names = before.answered;
    session->published_final = snapshot->is_final;
    session->owes_answer = false;
    session->next_snapshot =
        start + MAX(SNAPSHOT_INTERVAL, (monotonic_now() - start) * SNAPSHOT_COST_RATIO);

    pthread_mutex_lock(&session->lock);
    struct snapshot *unseen = session->latest;
    session->latest = snapshot;
    pthread_mutex_unlock(&session->lock);
    snapshot_destroy(unseen);
    doorbell_ring(session->snapshot_ready);
}

static bool snapshot_is_due(struct session *session, bool is_busy)
{
    struct namer_progress names = names_of_both(&session->baseline);
    bool has_news = version_of_both(&session->baseline) != session->published_version ||
                    names.answered != session->published_names;
    if (is_at_rest(session) && !session->published_final && names.asked == names.answered)
        return true;
    if (session->options.final_only)
        return false;
    if (session->owes_answer && !is_busy)
        return true;
    /* A live header shows a clock, so it is news by itself. */
    return (has_news || (session->capture && !session->published_final)) &&
           monotonic_now() >= session->next_snapshot;
}

/* True if there is more to do at once. */
static bool advance(struct session *session)
{
    if (session->capture && !run_is_at_rest(&session->run)) {
        struct capture_status status = capture_status(session->capture);
        struct time_span *span = &session->run.workspace.span;
        *span =
            (struct time_span){status.started, MAX(status.started + status.elapsed, span->last)};
    }
    return advance_both(&session->baseline);
}

/* The namer must open a target's files while it lives, also if nobody looks before the end. */
static void ask_for_names_early(struct session *session)
{
    uint64_t now = monotonic_now();
    if (!session->options.final_only || !session->capture || now < session->next_asking)
        return;
    snapshot_destroy(build_snapshot(session));
    uint64_t age = now - session->run.workspace.span.first, cost = monotonic_now() - now;
    session->next_asking = now + MAX(MIN(MAX(age, SNAPSHOT_INTERVAL), LONGEST_ASKING_INTERVAL),
                                     cost * SNAPSHOT_COST_RATIO);
}

/* A JIT compiler's map has its last lines only at the end. */
static void ask_for_last_names(struct session *session)
{
    if (!session->capture || session->has_last_names || !run_is_at_rest(&session->run))
        return;
    session->has_last_names = true;
    namer_look_again(session->run.namer);
}

static void *run_session(void *argument)
{
    struct session *session = argument;
    while (serve_requests(session)) {
        bool is_busy = advance(session);
        ask_for_last_names(session);
        if (snapshot_is_due(session, is_busy))
            publish(session);
        else if (!is_at_rest(session))
            ask_for_names_early(session);
        int pipe_fd = MAX(run_pipe_fd(&session->run), baseline_pipe_fd(&session->baseline));
        if (!is_busy)
            doorbell_wait(session->wake, pipe_fd, session->published_final ? -1 : LIVE_POLL_MS);
    }
    return NULL;
}

static bool open_bytes(struct recording *recording, const struct session_options *options,
                       struct error *error)
{
    int fd = memfd_create("recording", MFD_CLOEXEC);
    if (fd >= 0 && write_all(fd, options->bytes, options->byte_count))
        return recording_open_fd(recording, fd, "the built-in recording", error);
    close_if_open(&fd);
    return fail_errno(error, "cannot open the built-in recording");
}

static bool open_source(struct recording *recording, const struct session_options *options,
                        struct error *error)
{
    if (target_is_given(&options->capture.target))
        return recording_open_live(
            recording, options->capture.max_size ? options->capture.max_size : LIVE_SPOOL_CAPACITY,
            error);
    return options->bytes ? open_bytes(recording, options, error)
                          : recording_open(recording, options->path, error);
}

struct session *session_create(const struct session_options *options, const struct query *query,
                               struct error *error)
{
    struct session *session = allocate(1, sizeof(*session));
    struct workspace *workspace = &session->run.workspace;
    if (!open_source(&workspace->recording, options, error)) {
        free(session);
        return NULL;
    }
    session->options = *options;
    session->wake = doorbell_open();
    session->snapshot_ready = doorbell_open();
    pthread_mutex_init(&session->lock, NULL);

    /* A baseline that cannot be read must fail before a command is launched. */
    bool is_ready =
        run_init(&session->run, options->path, &options->naming, query, session->wake, error) &&
        baseline_init(&session->baseline, &session->run, &options->comparison, session->wake,
                      error);
    if (is_ready && workspace->recording.is_live) {
        session->capture = capture_to_recording(&session->options.capture, &workspace->recording);
        workspace->span.first = workspace->span.last = capture_status(session->capture).started;
        analysis_start_over(&session->run.analysis, query);
    }
    if (is_ready && !options->final_only)
        publish(session);
    session->thread_runs =
        is_ready && start_thread(&session->thread, "analysis", run_session, session, error);
    if (session->thread_runs)
        return session;
    session_destroy(session);
    return NULL;
}

static struct requests *begin_request(struct session *session)
{
    pthread_mutex_lock(&session->lock);
    return &session->requests;
}

static void end_request(struct session *session)
{
    pthread_mutex_unlock(&session->lock);
    doorbell_ring(session->wake);
}

static void request_query(struct session *session, const struct query *query, bool takes_baseline)
{
    struct requests *requests = begin_request(session);
    if (requests->query)
        query_deinit(requests->query);
    else
        requests->query = allocate(1, sizeof(*query));
    query_init_copy(requests->query, query);
    requests->take_baseline |= takes_baseline;
    end_request(session);
}

void session_set_query(struct session *session, const struct query *query)
{
    request_query(session, query, false);
}

void session_take_baseline(struct session *session, const struct query *query)
{
    request_query(session, query, true);
}

void session_drop_baseline(struct session *session)
{
    struct requests *requests = begin_request(session);
    requests->take_baseline = false;
    requests->drop_baseline = true;
    end_request(session);
}

void session_save(struct session *session, const char *path)
{
    struct requests *requests = begin_request(session);
    free(requests->save_path);
    requests->save_path = copy_text(path);
    end_request(session);
}

void session_stop(struct session *session)
{
    begin_request(session)->stop = true;
    end_request(session);
}

void session_pause(struct session *session)
{
    if (session->capture)
        capture_pause(session->capture, true);
}

void session_resume(struct session *session)
{
    if (session->capture)
        capture_pause(session->capture, false);
}

void session_watch(struct session *session, const struct line *line)
{
    if (session->capture)
        capture_watch(session->capture, line ? line->first_pid : 0, line ? line->address : 0);
}

int session_fd(const struct session *session)
{
    return session->snapshot_ready;
}

struct snapshot *session_take_snapshot(struct session *session)
{
    doorbell_wait(session->snapshot_ready, -1, 0);
    pthread_mutex_lock(&session->lock);
    struct snapshot *snapshot = session->latest;
    session->latest = NULL;
    pthread_mutex_unlock(&session->lock);
    return snapshot;
}

struct capture *session_capture(struct session *session)
{
    return session->capture;
}

struct capture_status session_finish_capture(struct session *session)
{
    if (!session->capture)
        return (struct capture_status){.state = CAPTURE_STOPPED, .command_status = -1};
    capture_finish(session->capture);
    return capture_status(session->capture);
}

void session_destroy(struct session *session)
{
    if (!session)
        return;
    begin_request(session)->quit = true;
    end_request(session);
    if (session->thread_runs)
        pthread_join(session->thread, NULL);
    capture_destroy(session->capture);
    snapshot_destroy(session->latest);
    baseline_deinit(&session->baseline);
    run_deinit(&session->run);
    close_if_open(&session->wake);
    close_if_open(&session->snapshot_ready);
    pthread_mutex_destroy(&session->lock);
    free(session);
}
