/* The actions that no single view owns. */
#include "src/terminal.h"
#include "src/workbench.h"

const struct view *workbench_view(const struct workbench *workbench)
{
    return workbench->stack[workbench->depth - 1];
}

static size_t index_of(const struct view *view)
{
    size_t index = 0;
    while (index + 1 < VIEW_COUNT && all_views[index] != view)
        index++;
    return index;
}

struct view_state *workbench_state(struct workbench *workbench, const struct view *view)
{
    return &workbench->states[index_of(view)];
}

bool workbench_has_tab(const struct workbench *workbench, const struct view *view)
{
    return workbench->snapshot && view->opened_by &&
           (!view->is_available || view->is_available(&workbench->scene));
}

void workbench_switch_to(struct workbench *workbench, const struct view *view)
{
    if (workbench->stack[0]->leave)
        workbench->stack[0]->leave(&workbench->scene);
    workbench->stack[0] = view;
    workbench->depth = 1;
    if (view->enter)
        view->enter(&workbench->scene);
}

static void cover_with(struct workbench *workbench, const struct view *view)
{
    if (workbench_view(workbench) == view || workbench->depth == MAX_VIEW_DEPTH)
        return;
    workbench->stack[workbench->depth++] = view;
    struct view_state *state = workbench_state(workbench, view);
    state->first_line = 0;
    state->table.selection_is_held = false;
}

static void step_tab(struct workbench *workbench, size_t step)
{
    size_t index = index_of(workbench->stack[0]);
    do
        index = (index + step) % VIEW_COUNT;
    while (!workbench_has_tab(workbench, all_views[index]));
    workbench_switch_to(workbench, all_views[index]);
}

static void back_out(struct workbench *workbench, bool may_leave)
{
    if (workbench->depth > 1)
        workbench->depth--;
    else if (!may_leave && workbench->snapshot && workbench->snapshot->phase == PHASE_LOADING)
        session_stop(workbench->session);
    else if (workbench->snapshot && workbench->stack[0] != &lines_view)
        workbench_switch_to(workbench, &lines_view);
    else if (may_leave && workbench->snapshot && workbench->came_from_picker)
        workbench_return_to_picker(workbench);
    else
        workbench->quits = may_leave;
}

static void step_window(struct query *query)
{
    static const uint64_t lengths[] = {60 * SECOND, 10 * SECOND, 2 * SECOND};
    uint64_t now = query->time.scale == TIME_LAST ? query->time.from : UINT64_MAX;
    query->time = (struct time_range){TIME_WHOLE_RUN, 0, 0};
    slice_each (length, lengths, COUNT_OF(lengths))
        if (*length < now && query->time.scale != TIME_LAST)
            query->time = (struct time_range){TIME_LAST, *length, 0};
}

static void step_coalesce(struct workbench *workbench)
{
    static const unsigned groupings[] = {BY_CODE, BY_CODE | BY_TID, BY_CODE | BY_PID,
                                         BY_TID,  BY_PID,           BY_OBJECT};
    struct query *query = &workbench->scene.query;
    size_t next = 0;
    for (size_t index = 0; index + 1 < COUNT_OF(groupings); index++)
        if (groupings[index] == query->coalesce)
            next = index + 1;
    query->coalesce = groupings[next];
    char keys[32];
    describe_coalesce(query->coalesce, keys, sizeof(keys));
    error_set(&workbench->message, "Rows are grouped by offset and %s.", keys);
}

static void step_display(struct workbench *workbench)
{
    struct query *query = &workbench->scene.query;
    enum display now =
        query->display != DISPLAY_DEFAULT ? query->display : workbench->snapshot->query.display;
    if (workbench->snapshot->evidence == EVIDENCE_HARDWARE)
        query->display = now + 1 < DISPLAY_COUNT ? now + 1 : DISPLAY_TOTAL;
    else
        error_set(&workbench->message,
                  "Only hardware evidence has HITMs and peer loads to rank by.");
}

static void reset(struct workbench *workbench)
{
    struct query *query = &workbench->scene.query;
    if (workbench->snapshot->phase == PHASE_LIVE) {
        query->reset_at = monotonic_now();
        error_set(&workbench->message, "Counting afresh; :time all brings back the whole run.");
        return;
    }
    query->pids.count = query->tids.count = query->cpus.count = 0;
    query->time = (struct time_range){TIME_WHOLE_RUN, 0, 0};
    query->reset_at = 0;
    error_set(&workbench->message, "Showing the whole recording.");
}

static void toggle_chains(struct workbench *workbench)
{
    bool has_chains = false;
    array_each (line, &workbench->snapshot->lines)
        array_each (access, &line->accesses)
            has_chains |= access->chains.count > 0;
    workbench->scene.shows_chains = !workbench->scene.shows_chains;
    if (!has_chains)
        error_set(&workbench->message, "These samples have no call chains.");
}

static void act_on_results(struct workbench *workbench, enum action action)
{
    struct scene *scene = &workbench->scene;
    switch (action) {
    case ACTION_NEXT_VIEW:
    case ACTION_PREVIOUS_VIEW:
        step_tab(workbench, action == ACTION_NEXT_VIEW ? 1 : VIEW_COUNT - 1);
        break;
    case ACTION_RESET:
        reset(workbench);
        break;
    case ACTION_WINDOW:
        step_window(&scene->query);
        break;
    case ACTION_STOP:
        session_stop(workbench->session);
        break;
    case ACTION_SHOW_ALL:
        scene->query.show_all = !scene->query.show_all;
        error_set(&workbench->message, scene->query.show_all ? "Listing all shared lines."
                                                             : "Listing the lines from 0.1%% up.");
        break;
    case ACTION_DISPLAY:
        step_display(workbench);
        break;
    case ACTION_COALESCE:
        step_coalesce(workbench);
        break;
    case ACTION_LINE_SIZE:
        scene->query.double_lines = !scene->query.double_lines;
        break;
    case ACTION_NODE_FORM:
        scene->sheet.node_form = (scene->sheet.node_form + 1) % NODE_FORM_COUNT;
        break;
    case ACTION_CHAINS:
        toggle_chains(workbench);
        break;
    default:
        slice_each (view, all_views, VIEW_COUNT)
            if ((*view)->opened_by == action && workbench_has_tab(workbench, *view))
                workbench_switch_to(workbench, *view);
    }
}

static void open_prompt_for_view(struct workbench *workbench)
{
    const struct scene *scene = &workbench->scene;
    int length = (int)strlen(scene->asks_text);
    while (length && strchr(": ", scene->asks_text[length - 1]))
        length--;
    char *label = format_text("%.*s: ", length, scene->asks_text);
    prompt_open(&workbench->prompt, PROMPT_FOR_VIEW, label,
                scene->first_text ? scene->first_text : "");
    free(label);
}

void workbench_serve_scene(struct workbench *workbench)
{
    struct scene *scene = &workbench->scene;
    if (scene->view_to_open && workbench_has_tab(workbench, scene->view_to_open))
        workbench_switch_to(workbench, scene->view_to_open);
    else if (scene->view_to_open)
        cover_with(workbench, scene->view_to_open);
    if (*scene->message.message)
        workbench->message = scene->message;
    if (scene->asks_text && workbench_view(workbench)->type_text)
        open_prompt_for_view(workbench);
    if (scene->edit.path)
        workbench_edit(workbench, scene->edit.path, scene->edit.line);
    scene->view_to_open = NULL;
    scene->message.message[0] = '\0';
    scene->asks_text = scene->first_text = scene->edit.path = NULL;
}

void workbench_act(struct workbench *workbench, enum action action)
{
    const struct view *view = workbench_view(workbench);
    if (view_act(view, workbench_state(workbench, view), &workbench->scene, action)) {
        workbench_serve_scene(workbench);
    } else if (action == ACTION_QUIT) {
        workbench->quits = true;
    } else if (action == ACTION_BACK || action == ACTION_CLOSE) {
        back_out(workbench, action == ACTION_CLOSE);
    } else if (action == ACTION_HELP) {
        cover_with(workbench, &help_view);
    } else if (action == ACTION_FREEZE && workbench->is_frozen) {
        workbench_thaw(workbench);
    } else if (action == ACTION_FREEZE) {
        workbench->is_frozen = true;
    } else if (action == ACTION_PROMPT) {
        prompt_open(&workbench->prompt, PROMPT_COMMAND, ":", "");
    } else if (action == ACTION_REDRAW) {
        terminal_resize();
    } else if (workbench->snapshot) {
        act_on_results(workbench, action);
    }
}
