#include "src/commands.h"
#include "src/package/complete.h"
#include "src/terminal.h"
#include "views/text.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <stdarg.h>

void tell(const char *format, ...)
{
    char message[2 * KIB];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    char *printable = text_fit(message, INT_MAX);
    fprintf(stderr, "linescope: %s\n", printable);
    free(printable);
}

int conclude_capture(const struct capture_status *status, const struct target *target)
{
    bool failed = status->state == CAPTURE_REFUSED || status->state == CAPTURE_FAILED;
    if (failed)
        tell("%s.", status->error.message);
    if (status->command_terminated && !target->is_own_workload)
        tell("%s was still running and has been terminated.", target->command[0]);
    return failed ? EXIT_FAILED : EXIT_DONE;
}

bool shows_workbench(const struct options *options)
{
    return !options->as_json && !options->as_text && options->fail_above < 0 &&
           terminal_is_available();
}

int run_viewer(struct options *options)
{
    const struct session_options *session = &options->session;
    if (shows_workbench(options))
        return run_workbench(options);
    if (session->path || session->bytes || target_is_given(&session->capture.target))
        return run_report(options);
    tell("picking a process needs a terminal; give -p PID, -a, -G CGROUP, -- COMMAND or a file "
         "(see --help)");
    return EXIT_USAGE;
}

const struct subcommand workbench_command_line = {
    .name = "linescope",
    .synopsis = "Find the cache lines that threads fight over.\n\n"
                "  linescope                    pick a process\n"
                "  linescope -p PID | -a | -G CGROUP | -- COMMAND\n"
                "                               watch it live\n"
                "  linescope FILE               open a perf.data\n"
                "  linescope OLD NEW            compare two\n"
                "  linescope demo               try it on a built-in workload\n"
                "  linescope record --help      record without a screen\n"
                "  linescope report --help      print a text or JSON report\n"
                "  linescope diff --help        print what changed between two recordings\n"
                "  linescope attrs --help       print the event attrs of a recording or a spec\n"
                "  linescope events [REGEX]     list this machine's events\n"
                "  linescope doctor             say what works here, and how to get more\n",
    .max_words = 2,
    .settle = settle_viewer,
    .run = run_viewer,
};

static int run_command(struct options *options)
{
    glyphs_keep_to_ascii(options->screen.keeps_to_ascii);
    if (options->wants_help)
        print_help(stdout, options->command);
    else if (options->wants_version)
        puts("linescope " LINESCOPE_VERSION);
    else if (options->screen.prints_config)
        return print_config(&options->screen);
    else if (options->inspector.lists_memory_events)
        print_memory_events(options->session.capture.events.catalog);
    else
        return subcommands[options->command]->run(options);
    return EXIT_DONE;
}

int main(int count, char **arguments)
{
    setlocale(LC_CTYPE, ""); /* numbers keep the C locale */
    if (count > 1 && strcmp(arguments[1], "--complete") == 0) {
        print_completions(count - 2, arguments + 2);
        return EXIT_DONE;
    }
    struct options options;
    struct error error;
    int status = EXIT_USAGE;
    if (options_init(&options, count, arguments, &error))
        status = run_command(&options);
    else
        tell("%s (see --help)", error.message);
    options_deinit(&options);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        tell("cannot write the output: %s", strerror(errno));
        return EXIT_FAILED;
    }
    return status;
}
