/* What each kind of prompt does with the text that is typed in it. */
#include "src/workbench.h"

void workbench_prompt_key(struct workbench *workbench, int key)
{
    const struct view *view = workbench_view(workbench);
    enum prompt_kind kind = workbench->prompt.kind;
    enum prompt_event event = prompt_key(&workbench->prompt, key);
    char *text = prompt_text(&workbench->prompt);
    if (kind == PROMPT_FOR_VIEW)
        view->type_text(&workbench->scene, event == PROMPT_CANCELLED ? NULL : text,
                        event == PROMPT_ENTERED);
    else if (event == PROMPT_ENTERED)
        workbench_command(workbench, text, &workbench->message);
    free(text);
    workbench_serve_scene(workbench);
}
