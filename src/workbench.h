/* The state of the full-screen program, shared by its loop, actions, commands and drawing. */
#pragma once

#include "src/options.h"
#include "src/prompt.h"
#include "src/terminal.h"
#include "views/view.h"

enum { MAX_VIEW_DEPTH = 8 };

struct workbench {
    struct options *options;
    struct terminal terminal;
    struct keymap keymap;
    struct theme theme;
    struct session *session; /* NULL in the picker */
    struct snapshot *snapshot;
    struct snapshot *held_back; /* the newest, while frozen */
    struct query sent_query;
    bool came_from_picker;

    struct scene scene;
    struct view_state states[VIEW_COUNT];
    const struct view *stack[MAX_VIEW_DEPTH]; /* a tab at the bottom, and what covers it */
    size_t depth;

    bool is_frozen, quits;
    struct prompt prompt;
    struct error message; /* in place of the hints until the next key */
    uint64_t message_number;
};

const struct view *workbench_view(const struct workbench *workbench);
struct view_state *workbench_state(struct workbench *workbench, const struct view *view);
bool workbench_has_tab(const struct workbench *workbench, const struct view *view);
void workbench_switch_to(struct workbench *workbench, const struct view *view);
void workbench_act(struct workbench *workbench, enum action action);
/* Does what a view has asked for through the scene. */
void workbench_serve_scene(struct workbench *workbench);
void workbench_draw(struct workbench *workbench);
/* Shows the newest snapshot again. */
void workbench_thaw(struct workbench *workbench);
void workbench_return_to_picker(struct workbench *workbench);

/* Whether or not the screen is frozen; NULL in the picker. */
const struct snapshot *workbench_newest(const struct workbench *workbench);

void workbench_suspend(struct workbench *workbench);
void workbench_edit(struct workbench *workbench, const char *path, int line);

/* One line of the command language, as typed at the prompt or read from a keymap or theme. */
bool workbench_command(struct workbench *workbench, const char *line, struct error *error);
void workbench_prompt_key(struct workbench *workbench, int key);
