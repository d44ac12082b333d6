#include "src/workbench.h"

#include "engine/embedded.h"
#include "src/commands.h"
#include "src/crash.h"
#include "src/keys.h"

#include <curses.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#define PICKER_INTERVAL SECOND
#define FIRST_PICKER_INTERVAL (200 * MILLISECOND)

static void run_script(struct workbench *workbench, const char *script)
{
    char *copy = copy_text(script), *rest = copy;
    for (const char *line; (line = strsep(&rest, "\n"));)
        workbench_command(workbench, line, &workbench->message);
    free(copy);
}

static void show_snapshot(struct workbench *workbench, struct snapshot *snapshot)
{
    snapshot_destroy(workbench->snapshot);
    workbench->scene.sheet.snapshot = workbench->snapshot = snapshot;
}

void workbench_thaw(struct workbench *workbench)
{
    workbench->is_frozen = false;
    if (workbench->held_back)
        show_snapshot(workbench, workbench->held_back);
    workbench->held_back = NULL;
}

const struct snapshot *workbench_newest(const struct workbench *workbench)
{
    return workbench->held_back ? workbench->held_back : workbench->snapshot;
}

static void receive_snapshot(struct workbench *workbench)
{
    struct snapshot *snapshot = session_take_snapshot(workbench->session);
    if (!snapshot)
        return;
    if (snapshot->message_number != workbench->message_number)
        error_set(&workbench->message, "%s", snapshot->message);
    workbench->message_number = snapshot->message_number;
    snapshot_destroy(workbench->held_back);
    workbench->held_back = snapshot;
    if (!workbench->is_frozen)
        workbench_thaw(workbench);
}

static bool open_session(struct workbench *workbench, struct error *error)
{
    struct options *options = workbench->options;
    options->session.capture.target.output = OUTPUT_KEPT;
    workbench->session = session_create(&options->session, &workbench->sent_query, error);
    if (!workbench->session)
        return false;
    workbench->scene.session = workbench->session;
    workbench->message_number = 0;
    workbench->is_frozen = false;
    receive_snapshot(workbench);
    if (options->session.note)
        error_set(&workbench->message, "%s", options->session.note);
    workbench_switch_to(workbench, options->only_addresses ? &addresses_view : &lines_view);
    return true;
}

static void close_session(struct workbench *workbench)
{
    workbench_thaw(workbench);
    show_snapshot(workbench, NULL);
    session_destroy(workbench->session);
    workbench->scene.session = workbench->session = NULL;
}

void workbench_return_to_picker(struct workbench *workbench)
{
    workbench_switch_to(workbench, &picker_view);
    workbench->scene.query.reset_at = workbench->sent_query.reset_at = 0;
    close_session(workbench);
    workbench->scene.processes.time = 0;
}

static void attach_to_picked(struct workbench *workbench)
{
    struct id_list *pids = &workbench->options->session.capture.target.pids;
    pids->count = 0;
    id_list_add(pids, workbench->scene.pid_to_attach);
    workbench->scene.pid_to_attach = 0;
    workbench->came_from_picker = true;
    open_session(workbench, &workbench->message);
}

static void send_query_if_changed(struct workbench *workbench)
{
    const struct query *wanted = &workbench->scene.query;
    struct query *sent = &workbench->sent_query;
    if (queries_are_equal(wanted, sent))
        return;
    query_deinit(sent);
    query_init_copy(sent, wanted);
    if (workbench->session) {
        session_set_query(workbench->session, sent);
        workbench_thaw(workbench);
    }
}

/* Rows point into the snapshot, so they are rebuilt before each use. */
static void refresh_view(struct workbench *workbench)
{
    const struct view *view = workbench_view(workbench);
    workbench->scene.view_below =
        workbench->depth > 1 ? workbench->stack[workbench->depth - 2] : NULL;
    workbench->scene.width = COLS;
    workbench->scene.height = LINES;
    view_refresh(view, workbench_state(workbench, view), &workbench->scene);
}

static void handle_key(struct workbench *workbench, int key)
{
    if (key > 0 && key & META_KEY) { /* Esc, and another key close behind */
        handle_key(workbench, ESCAPE_KEY);
        refresh_view(workbench);
        key &= ~META_KEY;
    }
    workbench->message.message[0] = '\0';
    if (workbench->prompt.kind)
        workbench_prompt_key(workbench, key);
    else
        workbench_act(workbench, keymap_action(&workbench->keymap, workbench_view(workbench), key));
    if (workbench->scene.pid_to_attach)
        attach_to_picked(workbench);
}

/* Gives the milliseconds until it is due again, or -1. */
static int refresh_processes(struct workbench *workbench, uint64_t *due)
{
    struct process_list *processes = &workbench->scene.processes;
    if (workbench->session || workbench->is_frozen)
        return -1;
    uint64_t now = monotonic_now();
    if (now >= *due || !processes->time) {
        *due = now + (processes->time ? PICKER_INTERVAL : FIRST_PICKER_INTERVAL);
        process_list_refresh(processes);
    }
    return (int)((*due - now) / MILLISECOND) + 1;
}

static void run_loop(struct workbench *workbench, int key_fd, int signal_fd)
{
    uint64_t processes_due = 0;
    while (!workbench->quits) {
        send_query_if_changed(workbench);
        int timeout = refresh_processes(workbench, &processes_due);
        refresh_view(workbench);
        workbench_draw(workbench);

        /* One key for each drawing, since what a key does depends on the layout. */
        struct input input = read_input();
        if (input.kind == INPUT_KEY)
            handle_key(workbench, input.key);
        struct pollfd watched[] = {
            {.fd = key_fd, .events = POLLIN},
            {.fd = signal_fd, .events = POLLIN},
            {.fd = workbench->session ? session_fd(workbench->session) : -1, .events = POLLIN},
        };
        poll(watched, COUNT_OF(watched), input.kind ? 0 : timeout);
        int signal = watched[1].revents ? read_signal(signal_fd) : 0;
        if (signal == SIGWINCH)
            terminal_resize();
        else if (signal == SIGTSTP)
            workbench_suspend(workbench);
        else if (signal)
            workbench->quits = true;
        workbench->quits |= (watched[0].revents & (POLLHUP | POLLERR | POLLNVAL)) != 0;
        if (watched[2].revents)
            receive_snapshot(workbench);
    }
}

static void workbench_init(struct workbench *workbench, struct options *options)
{
    *workbench = (struct workbench){
        .options = options,
        .scene = {.sheet.node_form = options->node_form,
                  .theme = &workbench->theme,
                  .keymap = &workbench->keymap,
                  .capture = &options->session.capture,
                  .address_keys = options->address_keys,
                  .shows_chains = options->opens_chains},
        .stack = {&picker_view},
        .depth = 1,
    };
    query_init_copy(&workbench->scene.query, &options->query);
    query_init_copy(&workbench->sent_query, &options->query);
    for (size_t index = 0; index < VIEW_COUNT; index++)
        view_state_init(&workbench->states[index], all_views[index]);
    theme_init(&workbench->theme);
    run_script(workbench, embedded_file("keymaps/default")->bytes);
    run_script(workbench, embedded_file("themes/dark")->bytes);
}

static void workbench_deinit(struct workbench *workbench)
{
    close_session(workbench);
    slice_each (state, workbench->states, VIEW_COUNT)
        view_state_deinit(state);
    process_list_deinit(&workbench->scene.processes);
    query_deinit(&workbench->scene.query);
    query_deinit(&workbench->sent_query);
    prompt_deinit(&workbench->prompt);
    keymap_deinit(&workbench->keymap);
}

static int conclude(struct workbench *workbench)
{
    if (!workbench->session)
        return EXIT_DONE;
    struct capture_status status = session_finish_capture(workbench->session);
    const struct snapshot *last = workbench->snapshot;
    if (last->is_live || last->phase != PHASE_FAILED)
        return conclude_capture(&status, &workbench->options->session.capture.target);
    if (last->finding)
        tell("%s", last->finding);
    return EXIT_FAILED;
}

int run_workbench(struct options *options)
{
    const struct session_options *source = &options->session;
    bool has_source = source->path || source->bytes || target_is_given(&source->capture.target);
    struct workbench workbench;
    struct error error;
    int signal_fd = open_screen_signal_fd(), status = EXIT_FAILED;
    workbench_init(&workbench, options);
    if ((!has_source || open_session(&workbench, &error)) &&
        terminal_init(&workbench.terminal, &error)) {
        theme_apply(&workbench.theme);
        run_loop(&workbench, fileno(workbench.terminal.keys), signal_fd);
        terminal_deinit(&workbench.terminal);
        status = conclude(&workbench);
    } else {
        tell("%s", error.message);
    }
    workbench_deinit(&workbench);
    close(signal_fd);
    return status;
}
