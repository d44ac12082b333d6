/* The command line. */
#pragma once

#include "engine/session.h"
#include "views/column.h"

#include <stdio.h>

enum exit_status { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_ABOVE_LIMIT = 3 };

enum command { COMMAND_WORKBENCH, COMMAND_DEMO, COMMAND_RECORD, COMMAND_REPORT, COMMAND_COUNT };

struct options {
    enum command command;
    bool wants_help, wants_version;
    struct session_options session;
    struct query query;
    struct address_keys address_keys;
    enum node_form node_form;
    const char *output_path;
    bool as_json, as_text;
    bool only_totals, only_addresses;
    bool full_symbols;
    bool opens_chains;
    bool runs_workload;
    double fail_above; /* a fraction; negative for no limit */
};

/* The options point into `arguments`, and need their deinit after a failure too. */
bool options_init(struct options *options, int count, char **arguments, struct error *error);
void options_deinit(struct options *options);
void print_help(FILE *out, enum command command);
