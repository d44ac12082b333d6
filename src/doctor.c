#include "src/commands.h"

static int run(struct options *options)
{
    (void)options;
    return EXIT_USAGE;
}

const struct subcommand doctor_command = {
    .name = "doctor", .synopsis = "linescope doctor\n", .max_words = 0, .run = run};
