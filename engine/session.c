#include "engine/session.h"

#include "engine/analysis/analysis.h"
#include "engine/analysis/builder.h"
#include "engine/record/live.h"

#include <sys/mman.h>

#define LIVE_SPOOL_CAPACITY (256 * MIB)
#define SNAPSHOT_INTERVAL (250 * MILLISECOND)
enum { LIVE_POLL_MS = 125, SNAPSHOT_COST_RATIO = 20, ADDRESSES_ON_SCREEN = 2000 };

/* What the caller has asked for and the engine has not yet done. */
struct requests {
    struct query *query;
    char *save_path;
    bool stop, quit;
};

struct session {
    struct session_options options;
    struct workspace workspace;
    struct capture *capture;
    struct namer *namer;
    int wake, snapshot_ready;
    pthread_t thread;
    bool thread_runs;

    /* The engine thread's own. */
    struct analysis analysis;
    struct error failure, message;
    uint64_t message_number;
    bool cancelled;
    uint64_t published_version, published_names, next_snapshot;
    bool published_final, owes_answer;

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
    struct recording *recording = &session->workspace.recording;
    if (!recording_save(recording, path, &error))
        error_set(&outcome, "Not saved: %s", error.message);
    else
        error_set(&outcome, "Saved %s%s", path,
                  recording_is_whole(recording) ? "" : ", without the oldest records");
    say(session, &outcome);
}

static void apply_query(struct session *session, struct query *query)
{
    struct error error;
    if (analysis_set_query(&session->analysis, query, &error))
        session->cancelled = false;
    else
        say(session, &error);
    query_deinit(query);
    free(query);
}

/* False when the session is to end. */
static bool serve_requests(struct session *session)
{
    pthread_mutex_lock(&session->lock);
    struct requests requests = session->requests;
    session->requests = (struct requests){0};
    pthread_mutex_unlock(&session->lock);

    if (requests.query)
        apply_query(session, requests.query);
    if (requests.save_path)
        save(session, requests.save_path);
    if (requests.stop && session->capture)
        capture_stop(session->capture);
    else if (requests.stop && session->workspace.recording.pipe_fd >= 0)
        recording_stop_pipe(&session->workspace.recording);
    else if (requests.stop)
        session->cancelled = !analysis_is_done(&session->analysis);
    if (requests.query || requests.save_path || requests.stop) {
        session->published_final = false;
        session->next_snapshot = requests.query ? monotonic_now() + SNAPSHOT_INTERVAL / 2 : 0;
        session->owes_answer = true;
    }
    free(requests.save_path);
    return !requests.quit;
}

static bool is_at_rest(const struct session *session)
{
    return *session->failure.message || session->cancelled || analysis_is_done(&session->analysis);
}

static void describe_failure(struct snapshot *snapshot, enum situation situation,
                             const struct error *error)
{
    snapshot->phase = PHASE_FAILED;
    if (snapshot->lines.count) {
        notes_add(&snapshot->notes, "%s.", error->message);
    } else {
        snapshot->situation = situation;
        snapshot->finding = snapshot_own(snapshot, format_text("%s.", error->message));
    }
}

static void describe_capture(struct session *session, struct snapshot *snapshot)
{
    const struct capture_status *status = &snapshot->capture;
    snapshot->is_live = true;
    snapshot->capture = capture_status(session->capture);
    snapshot->title = status->title;
    snapshot->rate = status->rate;
    if (!is_at_rest(session))
        snapshot->phase = PHASE_LIVE;
    if (status->state == CAPTURE_REFUSED || status->state == CAPTURE_FAILED)
        describe_failure(snapshot,
                         status->state == CAPTURE_REFUSED ? SITUATION_REFUSED : SITUATION_FAILED,
                         &status->error);
    const struct target *target = &session->options.capture.target;
    if (target->command && target->output == OUTPUT_KEPT)
        snapshot->command_output = snapshot_own(snapshot, capture_output(session->capture));
    capture_add_notes(session->capture, &snapshot->notes);
    if (!recording_is_whole(&session->workspace.recording))
        notes_add(&snapshot->notes, "The oldest records have gone, so saving, narrowing and "
                                    "regrouping cover only the newest. --max-size keeps more.");
}

static void describe_source(struct session *session, struct snapshot *snapshot)
{
    const struct recording *recording = &session->workspace.recording;
    snapshot->progress = analysis_progress(&session->analysis);
    if (is_at_rest(session))
        snapshot->phase = session->cancelled ? PHASE_CANCELLED : PHASE_ENDED;
    else
        snapshot->phase = recording->pipe_fd >= 0 ? PHASE_STREAMING : PHASE_LOADING;

    if (session->capture)
        describe_capture(session, snapshot);
    else if (session->options.path)
        snapshot->title =
            strcmp(session->options.path, "-") == 0 ? "standard input" : session->options.path;
    if (session->options.title)
        snapshot->title = session->options.title;
    if (*session->failure.message)
        describe_failure(snapshot, SITUATION_FAILED, &session->failure);
    if (session->options.note)
        notes_add(&snapshot->notes, "%s", session->options.note);
    notes_add_all(&snapshot->notes, &recording->info.notes);
    notes_add_all(&snapshot->notes, &session->workspace.decoder.notes);
    snapshot->message = snapshot_own(snapshot, copy_text(session->message.message));
    snapshot->message_number = session->message_number;
}

static void publish(struct session *session)
{
    uint64_t start = monotonic_now();
    struct namer_progress before = namer_progress(session->namer);
    const struct pass *pass = session->analysis.shown;
    struct snapshot *snapshot = snapshot_build(
        pass, session->namer, session->options.all_addresses ? SIZE_MAX : ADDRESSES_ON_SCREEN);
    describe_source(session, snapshot);
    explain_situation(snapshot, pass);
    namer_add_notes(session->namer, &snapshot->notes);
    snapshot->is_final =
        is_at_rest(session) && namer_progress(session->namer).asked == before.answered;

    session->published_version = session->analysis.version;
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
    struct namer_progress names = namer_progress(session->namer);
    bool has_news = session->analysis.version != session->published_version ||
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

static void learn_build_ids(struct workspace *workspace)
{
    array_each (entry, &workspace->recording.info.build_ids)
        objects_set_build_id(&workspace->objects, entry->path, &entry->id);
}

/* True if there is more to do at once. */
static bool advance(struct session *session)
{
    struct recording *recording = &session->workspace.recording;
    if (is_at_rest(session))
        return false;
    bool had_header = recording->header_is_read;
    if (session->analysis.caught_up || !had_header) {
        if (!recording_pump(recording, &session->failure) || !recording->header_is_read)
            return false;
    }
    if (!had_header) {
        learn_build_ids(&session->workspace);
        analysis_start_over(&session->analysis, &session->analysis.shown->query);
    }
    if (session->capture) {
        struct capture_status status = capture_status(session->capture);
        session->workspace.span = (struct time_span){
            status.started, MAX(status.started + status.elapsed, session->workspace.span.last)};
    }
    return analysis_step(&session->analysis);
}

static void *run_session(void *argument)
{
    struct session *session = argument;
    while (serve_requests(session)) {
        bool is_busy = advance(session);
        if (snapshot_is_due(session, is_busy))
            publish(session);
        int pipe_fd = is_at_rest(session) ? -1 : session->workspace.recording.pipe_fd;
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
    struct workspace *workspace = &session->workspace;
    if (!open_source(&workspace->recording, options, error)) {
        free(session);
        return NULL;
    }
    session->options = *options;
    session->options.naming.target_is_live = workspace->recording.is_live;
    session->wake = doorbell_open();
    session->snapshot_ready = doorbell_open();
    pthread_mutex_init(&session->lock, NULL);

    workspace->round_limit = workspace->recording.spool ? LARGE_ROUND_LIMIT : SMALL_ROUND_LIMIT;
    objects_init(&workspace->objects);
    decoder_init(&workspace->decoder, &session->options.naming);
    unwinder_init(&workspace->unwinder, &session->options.naming);
    learn_build_ids(workspace);
    if (workspace->recording.is_live) {
        session->capture = capture_to_recording(&session->options.capture, &workspace->recording);
        workspace->span.first = workspace->span.last = capture_status(session->capture).started;
    }
    analysis_init(&session->analysis, workspace, query);

    session->namer = namer_create(&session->options.naming, session->wake, error);
    if (session->namer && !options->final_only)
        publish(session);
    session->thread_runs =
        session->namer && start_thread(&session->thread, "analysis", run_session, session, error);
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

void session_set_query(struct session *session, const struct query *query)
{
    struct requests *requests = begin_request(session);
    if (requests->query)
        query_deinit(requests->query);
    else
        requests->query = allocate(1, sizeof(*query));
    query_init_copy(requests->query, query);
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
    namer_destroy(session->namer);
    analysis_deinit(&session->analysis);
    decoder_deinit(&session->workspace.decoder);
    unwinder_deinit(&session->workspace.unwinder);
    objects_deinit(&session->workspace.objects);
    recording_deinit(&session->workspace.recording);
    close_if_open(&session->wake);
    close_if_open(&session->snapshot_ready);
    pthread_mutex_destroy(&session->lock);
    free(session);
}
