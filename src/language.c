/* The command language of the prompt, the keymaps and the themes. */
#include "src/workbench.h"

#include <curses.h>
#include <strings.h>
#include <wchar.h>

enum { MAX_WORDS = 12 };

static size_t split_words(char *text, char **words)
{
    size_t count = 0;
    char *state;
    for (char *word = strtok_r(text, BLANKS, &state); word && count < MAX_WORDS;
         word = strtok_r(NULL, BLANKS, &state))
        words[count++] = word;
    return count;
}

static bool bind_key(struct workbench *workbench, char *rest, struct error *error)
{
    char *words[MAX_WORDS];
    if (split_words(rest, words) != 3)
        return fail(error, "write: bind VIEW KEY ACTION");
    struct binding binding = {.view = view_named(words[0])};
    if (!binding.view && strcasecmp(words[0], "generic") != 0)
        return fail(error, "'%s' is neither a view nor generic", words[0]);
    if (!key_parse(words[1], &binding.key, error))
        return false;
    if (!action_named(words[2], &binding.action))
        return fail(error, "'%s' is not an action; the help lists them", words[2]);
    keymap_bind(&workbench->keymap, binding);
    return true;
}

static bool set_colour(struct workbench *workbench, char *rest, struct error *error)
{
    char *words[MAX_WORDS];
    if (!theme_set(&workbench->theme, words, split_words(rest, words), error))
        return false;
    if (stdscr)
        theme_apply(&workbench->theme);
    return true;
}

static bool save(struct workbench *workbench, char *rest, struct error *error)
{
    const char *home = getenv("HOME");
    size_t length = strlen(rest);
    if (length >= 2 && strchr("\"'", rest[0]) && rest[length - 1] == rest[0]) {
        rest[length - 1] = '\0';
        rest++;
    }
    if (!workbench->session || strcmp(rest, "-") == 0)
        return fail(error, workbench->session ? "give the name of a file"
                                              : "there is nothing to save yet");
    char *path = home && starts_with(rest, "~/") ? format_text("%s%s", home, rest + 1)
                                                 : copy_text(*rest ? rest : "perf.data");
    session_save(workbench->session, path);
    free(path);
    return true;
}

static bool narrow_ids(struct id_list *ids, const char *rest, struct error *error)
{
    struct id_list wanted = {0};
    if (strcasecmp(rest, "all") != 0 && !id_list_parse(&wanted, rest, error)) {
        array_free(&wanted);
        return false;
    }
    array_free(ids);
    *ids = wanted;
    return true;
}

static bool narrow_time(struct query *query, const char *range, struct error *error)
{
    if (!query_set_time(query, range, error))
        return false;
    query->reset_at = 0;
    return true;
}

static bool set_address_keys(struct workbench *workbench, const char *rest, struct error *error)
{
    struct query chosen = {0};
    if (!query_set_address_keys(&chosen, rest, error))
        return false;
    workbench->scene.address_keys = chosen.address_keys;
    if (workbench->session)
        workbench_switch_to(workbench, &addresses_view);
    return true;
}

static bool run_command(struct workbench *workbench, const char *line, const char *name, char *rest,
                        struct error *error)
{
    struct query *query = &workbench->scene.query;
    enum action action;
    if (!*rest && action_named(strcasecmp(name, "q") == 0 ? "quit" : name, &action)) {
        workbench_act(workbench, action);
        return true;
    }
    if (strcasecmp(name, "bind") == 0)
        return bind_key(workbench, rest, error);
    if (strcasecmp(name, "color") == 0)
        return set_colour(workbench, rest, error);
    if (strcasecmp(name, "save") == 0)
        return save(workbench, rest, error);
    if (strcasecmp(name, "pid") == 0)
        return narrow_ids(&query->pids, rest, error);
    if (strcasecmp(name, "tid") == 0)
        return narrow_ids(&query->tids, rest, error);
    if (strcasecmp(name, "cpu") == 0)
        return narrow_ids(&query->cpus, rest, error);
    if (strcasecmp(name, "time") == 0)
        return narrow_time(query, rest, error);
    if (strcasecmp(name, "last") == 0)
        return narrow_time(query, line, error);
    if (strcasecmp(name, "display") == 0)
        return query_set_display(query, rest, error);
    if (strcasecmp(name, "coalesce") == 0)
        return query_set_coalesce(query, rest, error);
    if (strcasecmp(name, "keys") == 0)
        return set_address_keys(workbench, rest, error);
    return fail(error,
                action_named(name, &action) ? "%s takes no argument"
                                            : "'%s' is not a command; the help lists them",
                name);
}

bool workbench_command(struct workbench *workbench, const char *line, struct error *error)
{
    char *copy = copy_text(line + strspn(line, BLANKS)), *rest = copy;
    for (size_t length = strlen(copy); length && strchr(BLANKS, copy[length - 1]);)
        copy[--length] = '\0';
    const char *name = strsep(&rest, BLANKS);
    rest = rest ? rest + strspn(rest, BLANKS) : copy + strlen(copy);
    bool done = !*name || *name == '#' || run_command(workbench, line, name, rest, error);
    free(copy);
    return done;
}
