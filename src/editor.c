#include "src/editor.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <unistd.h>

bool editor_words_init(struct word_list *words, const char *path, int line, struct error *error)
{
    const char *variable = environment_value("VISUAL") ? "VISUAL" : "EDITOR";
    const char *command = environment_value(variable);
    struct error cause;
    struct stat status;
    if (!words_init(words, command ? command : "", &cause))
        return fail(error, "$%s: %s", variable, cause.message);
    if (stat(path, &status) != 0)
        return fail_errno(error, "Cannot edit %s", path);
    if (!S_ISREG(status.st_mode))
        return fail(error, "Cannot edit %s: it is not a regular file", path);
    if (!words->count)
        words_add(words, "vi");
    if (line > 0)
        words_add_owned(words, format_text("+%d", line));
    /* A relative path could pass for an option, a +command or a URL. */
    words_add_owned(words, format_text("%s%s", *path == '/' ? "" : "./", path));
    return true;
}

bool editor_start(const struct word_list *words, int terminal_fd, pid_t *pid, struct error *error)
{
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t files;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, terminal_fd, STDIN_FILENO);
    int cause = posix_spawnp(pid, words->items[0], &files, &attributes, words->items, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return !cause || fail(error, "Cannot run the editor %s: %s. Name yours in $VISUAL or $EDITOR.",
                          words->items[0], cause == ENOENT ? "it is not found" : strerror(cause));
}
