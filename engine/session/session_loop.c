/* The analysis thread: it serves requests, advances the runs, and publishes snapshots. */
#include "engine/api/helper.h"
#include "engine/api/system.h"
#include "engine/findings/callers.h"
#include "engine/session/save.h"
#include "engine/session/session_state.h"

#define STRETCH_OF_WORK (20 * MILLISECOND)
#define LONGEST_NAMING_INTERVAL (4 * SECOND)
#define TIME_FOR_NAMES_WHEN_ENDING (300 * MILLISECOND)
enum { LIVE_POLL_MS = 125, ENDING_POLL_MS = 20, SAMPLES_BEFORE_LOADING = 50000 };

static void say(struct session *session, const struct error *message)
{
    session->message = *message;
    session->message_number++;
}

struct query query_for_saved_run(const struct session *session, const struct query *query)
{
    struct query same = *query;
    same.address_keys = (struct address_keys){0};
    same.focus = (struct code_focus){0};
    same.reset_at = 0;
    /* Ids and times that narrow a live target mean nothing in a file. */
    if (session->runs[MAIN_RUN].workspace.recording.is_live) {
        same.pids = same.tids = same.cpus = (struct id_list){0};
        same.time = (struct time_range){TIME_WHOLE_RUN, 0, 0};
    }
    return same;
}

/* A saved baseline is narrowed and grouped like the main run; a taken one stays as counted. */
static bool set_query(struct session *session, const struct query *query, struct error *error)
{
    if (!run_set_query(&session->runs[MAIN_RUN], query, error))
        return false;
    struct baseline *baseline = &session->baseline;
    struct query same = query_for_saved_run(session, query);
    baseline->changes++;
    if (baseline->taken)
        query_show_as(&baseline->taken->query, &same);
    return !baseline->saved || run_set_query(baseline->saved, &same, error);
}

void baseline_drop(struct baseline *baseline)
{
    snapshot_destroy(baseline->snapshot);
    pass_destroy(baseline->taken);
    *baseline = (struct baseline){.changes = baseline->changes + 1};
}

static bool take_baseline(struct session *session, const struct query *query, struct error *error)
{
    struct run *run = &session->runs[MAIN_RUN];
    struct recording *recording = &run->workspace.recording;
    if (!recording->is_live && !recording_is_whole(recording))
        return fail(error, "No baseline: the start of the pipe is no longer held.");
    if (!recording->header_is_read)
        return fail(error, "No baseline: nothing has come through the pipe yet.");
    baseline_drop(&session->baseline);
    struct pass *taken = session->baseline.taken = run_take_pass(run, query);
    if (query->reset_at > taken->query.reset_at)
        taken->admitted.last = MIN(taken->admitted.last, query->reset_at - 1);
    session->baseline.taken_lags = !taken->ended;
    return true;
}

static void save(struct session *session, const char *path)
{
    struct error outcome;
    bool is_saved = save_recording(&session->runs[MAIN_RUN].workspace.recording, path, &outcome);
    say(session, &outcome);
    if (!is_saved) {
        session->save_failure = outcome;
        session->save_failure_number = session->message_number;
    }
    session->unfinished_saves--;
}

static void stop(struct session *session)
{
    if (session->capture) {
        capture_stop(session->capture);
        return;
    }
    run_stop(&session->runs[MAIN_RUN]);
    if (session->baseline.saved)
        run_stop(session->baseline.saved);
}

/* What goes wrong becomes the message of the next snapshots. */
static void serve(struct session *session, const struct session_request *request)
{
    struct error error;
    bool has_query = request->kind == REQUEST_QUERY || request->kind == REQUEST_BASELINE;
    if (request->kind == REQUEST_BASELINE && !take_baseline(session, &request->query, &error))
        say(session, &error);
    if (has_query && !set_query(session, &request->query, &error))
        say(session, &error);
    if (request->kind == REQUEST_DROP_BASELINE)
        baseline_drop(&session->baseline);
    if (request->kind == REQUEST_SAVE)
        save(session, request->path);
    if (request->kind == REQUEST_STOP)
        stop(session);
    publisher_owe_answer(&session->publisher, has_query);
}

/* False when the session is to end. */
static bool serve_requests(struct session *session)
{
    struct request_list requests = requests_take(&session->requests);
    bool goes_on = true;
    array_each (request, &requests) {
        serve(session, request);
        goes_on &= request->kind != REQUEST_QUIT;
    }
    request_list_deinit(&requests);
    return goes_on;
}

struct stint {
    struct run *run;
    bool has_more; /* to do at once */
};

static void advance_a_while(void *argument)
{
    struct stint *stint = argument;
    uint64_t end = monotonic_now() + STRETCH_OF_WORK;
    while ((stint->has_more = run_advance(stint->run)) && monotonic_now() < end) {
    }
}

/* The two runs share nothing, so they are read on a thread each. */
static bool advance_side_by_side(struct run *main_run, struct run *saved)
{
    struct helper helper = {0};
    struct stint own = {main_run, false}, other = {saved, false};
    helper_start(&helper, "baseline", advance_a_while, &other);
    advance_a_while(&own);
    helper_wait(&helper);
    helper_deinit(&helper);
    return own.has_more || other.has_more;
}

/* Works for a few milliseconds. True if there is more to do at once. */
static bool advance_runs(struct session *session)
{
    struct baseline *baseline = &session->baseline;
    if (baseline->taken_lags) {
        baseline->taken_lags = pass_advance(baseline->taken) == READ_RECORD;
        baseline->changes++;
        return true;
    }
    return baseline->saved && !run_is_at_rest(baseline->saved)
               ? advance_side_by_side(&session->runs[MAIN_RUN], baseline->saved)
               : run_advance(&session->runs[MAIN_RUN]);
}

/* Time passes in a live run also while no samples come. */
static void follow_capture_clock(struct session *session)
{
    struct run *run = &session->runs[MAIN_RUN];
    if (!session->capture || run_is_at_rest(run))
        return;
    struct capture_status status = capture_status(session->capture);
    struct time_span *span = &run->workspace.span;
    *span = (struct time_span){status.started, MAX(status.started + status.elapsed, span->last)};
}

/* A JIT compiler's map has its last lines only at the end. */
static void ask_for_last_names(struct session *session)
{
    if (!session->capture || session->has_last_names || !run_is_at_rest(&session->runs[MAIN_RUN]))
        return;
    session->has_last_names = true;
    namer_look_again(session->runs[MAIN_RUN].namer);
}

/*
 * The namer must open a target's files while it lives, also if nobody looks before the end. Making
 * a snapshot asks it for all names; the older the run, the less often new ones turn up.
 */
static void ask_for_names_early(struct session *session)
{
    uint64_t now = monotonic_now(), age = now - session->runs[MAIN_RUN].workspace.span.first;
    if (!session->options.final_only || !session->capture || now < session->next_early_naming)
        return;
    snapshot_destroy(session_snapshot(session));
    session->next_early_naming = time_for_next_snapshot(now, MIN(age, LONGEST_NAMING_INTERVAL));
}

/* While a long file is read for a report, the namer can load the debug info of its worst HITMs. */
static void load_debug_info_early(struct session *session)
{
    const struct run *run = &session->runs[MAIN_RUN];
    if (!session->options.final_only || session->capture || session->has_loaded_early ||
        run->shown->samples < SAMPLES_BEFORE_LOADING || run->shown->query.chain_cut.is_wanted)
        return;
    session->has_loaded_early = true;
    const struct tally *tally = &run->shown->tally;
    const struct access_site *busiest = NULL;
    map_each (struct access_site, site, &tally->sites)
        if (tally_class(tally, site)->shows_sharing && site->code.object &&
            (!busiest || site->samples > busiest->samples))
            busiest = site;
    if (busiest)
        namer_ask(run->namer, busiest->code, NAME_ACCESSED_FIELD);
    map_each (struct access_site, site, &tally->sites)
        if (site->code.object &&
            tally_expects_to_list(tally, &tally->details.items[site->key.detail])) {
            ask_for_accessed_field(run->namer, site);
            namer_ask(run->namer, site->code, NAME_BEHAVIOUR);
        }
}

/* Loading debug info takes a tenth of a second or more, which a busy target would feel in a short
 * run. */
static void spare_short_run(struct session *session)
{
    const struct run *run = &session->runs[MAIN_RUN];
    if (session->options.final_only && session->capture)
        namer_hold_back(run->namer,
                        !run_is_at_rest(run) &&
                            monotonic_now() - run->workspace.span.first < TIME_BEFORE_DEBUG_INFO);
}

void session_publish(struct session *session)
{
    uint64_t start = monotonic_now();
    struct session_progress progress = session_progress(session);
    const struct run *run = &session->runs[MAIN_RUN];
    /* A comparison names its chains after the notes on missing names have been taken. */
    if (session->options.final_only && progress.is_at_rest &&
        !run->shown->query.chain_cut.is_wanted)
        namer_be_patient(run->namer);
    publisher_publish(&session->publisher, session_snapshot(session), progress, start);
}

/* Once the program is ending, names get a little time, from when they are all that is missing. */
static void limit_wait_for_names(struct session *session)
{
    struct session_progress now = session_progress(session);
    bool waits = now.names.asked != now.names.answered && !session->publisher.published_final;
    session->is_out_of_time =
        now.is_at_rest && (waits || session->ending_since) &&
        has_been_ending_for(TIME_FOR_NAMES_WHEN_ENDING, &session->ending_since);
}

static void publish_if_due(struct session *session, bool is_busy)
{
    if (publisher_is_due(&session->publisher, session_progress(session), is_busy))
        session_publish(session);
    else if (!session_is_at_rest(session))
        ask_for_names_early(session);
}

/* For a request, a name, or more from a pipe; a live run is polled. */
static void wait_for_work(struct session *session)
{
    const struct run *saved = session->baseline.saved;
    int pipe_fd = MAX(run_pipe_fd(&session->runs[MAIN_RUN]), saved ? run_pipe_fd(saved) : -1);
    doorbell_wait(session->requests.doorbell, pipe_fd,
                  session->publisher.published_final ? -1
                  : is_ending()                      ? ENDING_POLL_MS
                                                     : LIVE_POLL_MS);
}

void *session_loop(void *session)
{
    while (serve_requests(session)) {
        follow_capture_clock(session);
        bool is_busy = advance_runs(session);
        load_debug_info_early(session);
        spare_short_run(session);
        ask_for_last_names(session);
        limit_wait_for_names(session);
        publish_if_due(session, is_busy);
        if (!is_busy)
            wait_for_work(session);
    }
    return NULL;
}
