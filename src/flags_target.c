/* What to sample, and how much. */
#include "src/flags.h"

enum { OPTION_DURATION = FIRST_LONG_ONLY, OPTION_MAX_SIZE, OPTION_WORKLOAD };

static const struct flag flags[] = {
    {'p', IN_TARGETED, "pid", "PID[,PID]", "attach to these; with a file, narrow to them"},
    {'a', IN_TARGETED, "all-cpus", NULL, "sample all processes"},
    {'G', IN_TARGETED, "cgroup", "NAME", "sample a cgroup and those below it"},
    {'F', IN_SAMPLERS, "freq", "HZ", "samples per second of a running thread (499)"},
    {OPTION_DURATION, IN_SAMPLERS, "duration", "SECONDS", "stop sampling after this time"},
    {OPTION_MAX_SIZE, IN_SAMPLERS, "max-size", "SIZE",
     "bound the recording, such as 64K, 10M or 1G"},
    {'o', IN_RECORD, "output", "FILE", "write here (perf.data); - is standard output"},
    {OPTION_WORKLOAD, IN_DEMO, "workload", NULL, "only run the workload, to attach to"},
};

static bool apply(struct options *options, int code, const char *value, struct error *error)
{
    struct capture_options *capture = &options->session.capture;
    switch (code) {
    case 'p':
        return parse_ids(value, &capture->target.pids, error);
    case 'G':
        capture->target.cgroup = value;
        return true;
    case 'F':
        return parse_rate(value, &capture->rate, error);
    case OPTION_DURATION:
        return parse_seconds(value, &capture->duration, error);
    case OPTION_MAX_SIZE:
        return parse_size(value, &capture->max_size, error);
    case 'o':
        options->output_path = value;
        return *value || fail(error, "the name is empty");
    default:
        capture->target.all_processes |= code == 'a';
        options->runs_workload |= code == OPTION_WORKLOAD;
        return true;
    }
}

const struct flag_group target_flags = {flags, COUNT_OF(flags), apply};
