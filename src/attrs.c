#include "src/commands.h"

static int run(struct options *options)
{
    (void)options;
    return EXIT_USAGE;
}

const struct subcommand attrs_command = {
    .name = "attrs", .synopsis = "linescope attrs\n", .max_words = 1, .run = run};
