#include "src/commands.h"

bool settle_viewer(struct options *options, struct error *error)
{
    return (options->word_count < 2 ||
            fail(error, "give one recording; to run a command, put -- before it")) &&
           settle_source(options, error);
}

static int run(struct options *options)
{
    (void)options;
    return EXIT_USAGE;
}

const struct subcommand diff_command = {
    .name = "diff", .synopsis = "linescope diff\n", .max_words = 2, .run = run};
