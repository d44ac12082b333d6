/* The subcommands. Each gives its exit status. */
#pragma once

#include "src/options.h"
#include "src/signals.h"

extern const struct subcommand workbench_command_line, demo_command, record_command, report_command,
    diff_command, attrs_command, events_command, doctor_command;
int run_report(struct options *options);
int run_workbench(struct options *options);

/* The workbench where there is a terminal and no report is asked for; else the report. */
int run_viewer(struct options *options);
bool shows_workbench(const struct options *options);

/* Prints "linescope: ..." to standard error, made printable. */
void tell(const char *format, ...) PRINTF_LIKE(1);
/* Tells of a failure or a terminated command, and gives the exit status that follows from it. */
int conclude_capture(const struct capture_status *status, const struct target *target);
