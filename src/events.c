#include "src/commands.h"

static int run(struct options *options)
{
    (void)options;
    return EXIT_USAGE;
}

const struct subcommand events_command = {
    .name = "events", .synopsis = "linescope events\n", .max_words = 1, .run = run};
