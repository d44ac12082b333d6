#include "src/options.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <strings.h>
#include <unistd.h>

#define SMALLEST_MAX_SIZE (4 * KIB)
#define SMALLEST_SPOOL_SIZE (1 * MIB)
enum { MAX_RATE = 100000 };

enum {
    FIRST_LONG_ONLY = 256,
    OPTION_DURATION = FIRST_LONG_ONLY,
    OPTION_MAX_SIZE,
    OPTION_JSON,
    OPTION_STDIO,
    OPTION_STATS,
    OPTION_PHYSID_MODE,
    OPTION_FAIL_ABOVE,
    OPTION_DOUBLE_CL,
    OPTION_SHOW_ALL,
    OPTION_FULL_SYMBOLS,
    OPTION_NO_SOURCE,
    OPTION_SYMFS,
    OPTION_KALLSYMS,
    OPTION_TID,
    OPTION_TIME,
    OPTION_LAST,
    OPTION_VERSION,
    OPTION_WORKLOAD,
};

enum {
    IN_DEMO = 1 << COMMAND_DEMO,
    IN_RECORD = 1 << COMMAND_RECORD,
    IN_READERS = 1 << COMMAND_WORKBENCH | 1 << COMMAND_REPORT,
    IN_VIEWERS = IN_READERS | IN_DEMO,
    IN_TARGETED = IN_READERS | IN_RECORD,
    IN_ALL = IN_VIEWERS | IN_RECORD,
};

static const struct flag {
    int code;
    unsigned commands;
    const char *name, *argument, *help;
} flags[] = {
    {'p', IN_TARGETED, "pid", "PID[,PID]", "attach to these; with a file, narrow to them"},
    {'a', IN_TARGETED, "all-cpus", NULL, "sample all processes"},
    {'G', IN_TARGETED, "cgroup", "NAME", "sample a cgroup and those below it"},
    {'F', IN_ALL, "freq", "HZ", "samples per second of a running thread (499)"},
    {OPTION_DURATION, IN_ALL, "duration", "SECONDS", "stop sampling after this time"},
    {OPTION_MAX_SIZE, IN_ALL, "max-size", "SIZE", "bound the recording, such as 64K, 10M or 1G"},
    {'o', IN_RECORD, "output", "FILE", "write here (perf.data); - is standard output"},
    {'i', IN_READERS, "input", "FILE", "read this (perf.data); - is standard input"},
    {OPTION_JSON, IN_VIEWERS, "json", NULL, "print the report as JSON"},
    {OPTION_STDIO, IN_VIEWERS, "stdio", NULL, "print the report as text"},
    {OPTION_STATS, IN_VIEWERS, "stats", NULL, "print only the totals"},
    {OPTION_PHYSID_MODE, IN_VIEWERS, "physid-mode", NULL, "list samples by data address"},
    {'s', IN_VIEWERS, "sort", "KEYS", "of daddr,iaddr,pid,tid,major,minor,inode,inode_gen"},
    {OPTION_FAIL_ABOVE, IN_VIEWERS, "fail-above", "PERCENT",
     "exit with 3 if false sharing exceeds this share"},
    {'d', IN_VIEWERS, "display", "MODE", "rank by tot, lcl or rmt HITMs, or peer loads"},
    {'c', IN_VIEWERS, "coalesce", "KEYS", "group rows by any of iaddr,pid,tid,dso (iaddr)"},
    {'N', IN_VIEWERS, "node-info", NULL, "more about CPU nodes; twice for their CPUs"},
    {'g', IN_VIEWERS, "call-graph", "[none]", "show call chains under the rows, or not"},
    {OPTION_DOUBLE_CL, IN_VIEWERS, "double-cl", NULL, "count pairs of lines as one"},
    {OPTION_SHOW_ALL, IN_VIEWERS, "show-all", NULL, "also list lines below 0.1%"},
    {OPTION_FULL_SYMBOLS, IN_VIEWERS, "full-symbols", NULL,
     "never shorten names in the text report"},
    {OPTION_NO_SOURCE, IN_VIEWERS, "no-source", NULL, "do not look up source lines"},
    {OPTION_TID, IN_VIEWERS, "tid", "LIST", "narrow to these threads"},
    {'C', IN_VIEWERS, "cpu", "LIST", "narrow to these CPUs"},
    {OPTION_TIME, IN_VIEWERS, "time", "RANGE", "narrow to 1200.5,1203 or +2,+5 or 10%-30%"},
    {OPTION_LAST, IN_VIEWERS, "last", "SECONDS", "narrow to the newest samples"},
    {OPTION_SYMFS, IN_READERS, "symfs", "DIR", "look for binaries under this folder"},
    {'k', IN_READERS, "vmlinux", "FILE", "the recorded kernel"},
    {OPTION_KALLSYMS, IN_READERS, "kallsyms", "FILE", "a copy of its /proc/kallsyms"},
    {'f', IN_READERS, "force", NULL, "as in perf; a file's owner never matters here"},
    {OPTION_WORKLOAD, IN_DEMO, "workload", NULL, "only run the workload, to attach to"},
    {'h', IN_ALL, "help", NULL, "show this help"},
    {OPTION_VERSION, IN_ALL, "version", NULL, "show the version"},
};

static const char *const command_names[COMMAND_COUNT] = {"linescope", "demo", "record", "report"};

void print_help(FILE *out, enum command command)
{
    static const char *const synopses[COMMAND_COUNT] = {
        "Find the cache lines that threads fight over.\n\n"
        "  linescope                    pick a process\n"
        "  linescope -p PID | -a | -G CGROUP | -- COMMAND\n"
        "                               watch it live\n"
        "  linescope FILE               open a perf.data\n"
        "  linescope demo               try it on a built-in workload\n"
        "  linescope record --help      record without a screen\n"
        "  linescope report --help      print a text or JSON report\n",
        "linescope demo [OPTIONS]\n\nRuns the workbench on a built-in workload.\n",
        "linescope record [OPTIONS] (-p PID | -a | -G CGROUP | -- COMMAND)\n\n"
        "Records until the target exits, the time is up, or Ctrl-C.\n",
        "linescope report [OPTIONS] [FILE | -p PID --duration SECONDS | -- COMMAND]\n\n"
        "Prints the shared lines of a recording or a live target.\n",
    };
    fprintf(out, "%s\n", synopses[command]);
    slice_each (flag, flags, COUNT_OF(flags)) {
        if (!(flag->commands >> command & 1))
            continue;
        char usage[64] = "";
        append_text(usage, sizeof(usage), flag->code < FIRST_LONG_ONLY ? "-%c, " : "    ",
                    flag->code);
        append_text(usage, sizeof(usage), "--%s %s", flag->name,
                    flag->argument ? flag->argument : "");
        fprintf(out, "  %-25s %s\n", usage, flag->help);
    }
}

/* A number that is not negative, and what follows it. */
static bool take_number(const char *text, double *number, const char **rest)
{
    char *end;
    *number = strtod(text, &end);
    *rest = end + strspn(end, " ");
    return end != text && isfinite(*number) && *number >= 0;
}

static bool parse_size(const char *text, uint64_t *bytes, struct error *error)
{
    static const char units[] = "BKMG";
    double number;
    const char *rest;
    bool valid = take_number(text, &number, &rest);
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest++)) : units;
    valid =
        valid && unit &&
        (!*rest || (unit != units && (strcasecmp(rest, "B") == 0 || strcasecmp(rest, "iB") == 0)));
    number = valid ? ldexp(number, 10 * (int)(unit - units)) : 0;
    if (number < (double)SMALLEST_MAX_SIZE || number > (double)INT64_MAX / 2)
        return fail(error, "'%s' is not a size of at least 4K, such as 64K, 10M or 1G", text);
    *bytes = (uint64_t)number;
    return true;
}

static bool parse_percent(const char *text, double *fraction, struct error *error)
{
    const char *rest;
    if (!take_number(text, fraction, &rest) || (*rest && strcmp(rest, "%") != 0) || *fraction > 100)
        return fail(error, "'%s' is not a percentage from 0 to 100", text);
    *fraction /= 100;
    return true;
}

static bool parse_rate(const char *text, uint32_t *rate, struct error *error)
{
    double number;
    const char *rest;
    if (!take_number(text, &number, &rest) || *rest || number < 1 || number > MAX_RATE)
        return fail(error, "'%s' is not a rate from 1 to %d", text, MAX_RATE);
    *rate = (uint32_t)number;
    return true;
}

static bool parse_ids(const char *text, struct id_list *ids, struct error *error)
{
    return id_list_parse(ids, text, error) && (ids->count || fail(error, "the list is empty"));
}

static bool is_readable(const char *path, struct error *error)
{
    return access(path, R_OK) == 0 || fail_errno(error, "cannot read %s", path);
}

static bool set_input(struct options *options, const char *path, struct error *error)
{
    if (options->session.path)
        return fail(
            error, "give one recording, not both '%s' and '%s'; to run a command, put -- before it",
            options->session.path, path);
    options->session.path = path;
    return true;
}

static bool set_address_keys(struct options *options, const char *text, struct error *error)
{
    struct query chosen = {0};
    if (!query_set_address_keys(&chosen, text, error))
        return false;
    options->address_keys = chosen.address_keys;
    return true;
}

static void apply_switch(struct options *options, int code)
{
    options->session.capture.target.all_processes |= code == 'a';
    options->as_json |= code == OPTION_JSON;
    options->as_text |= code == OPTION_STDIO || code == OPTION_STATS;
    options->only_totals |= code == OPTION_STATS;
    options->only_addresses |= code == OPTION_PHYSID_MODE;
    options->query.double_lines |= code == OPTION_DOUBLE_CL;
    options->query.show_all |= code == OPTION_SHOW_ALL;
    options->full_symbols |= code == OPTION_FULL_SYMBOLS;
    options->session.naming.without_source |= code == OPTION_NO_SOURCE;
    options->runs_workload |= code == OPTION_WORKLOAD;
    options->wants_help |= code == 'h';
    options->wants_version |= code == OPTION_VERSION;
    if (code == 'N' && options->node_form < NODES_CPUS)
        options->node_form++;
}

static bool apply_flag(struct options *options, int code, const char *value, struct error *error)
{
    struct capture_options *capture = &options->session.capture;
    struct naming_options *naming = &options->session.naming;
    struct query *query = &options->query;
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
    case 'i':
        return set_input(options, value, error);
    case 's':
        return set_address_keys(options, value, error);
    case OPTION_FAIL_ABOVE:
        return parse_percent(value, &options->fail_above, error);
    case 'd':
        return query_set_display(query, value, error);
    case 'c':
        return query_set_coalesce(query, value, error);
    case 'g':
        query->without_chains = value && starts_with(value, "none");
        options->opens_chains = !query->without_chains;
        return true;
    case OPTION_TID:
        return parse_ids(value, &query->tids, error);
    case 'C':
        return parse_ids(value, &query->cpus, error);
    case OPTION_TIME:
        return query_set_time(query, value, error);
    case OPTION_LAST:
        query->time = (struct time_range){.scale = TIME_LAST};
        return parse_seconds(value, &query->time.from, error);
    case OPTION_SYMFS:
        naming->symfs = value;
        return is_readable(value, error);
    case 'k':
        naming->vmlinux = value;
        return is_readable(value, error);
    case OPTION_KALLSYMS:
        naming->kallsyms = value;
        return is_readable(value, error);
    default:
        apply_switch(options, code);
        return true;
    }
}

/* perf takes -g's value from the next word, so that word is a value if it starts like one. */
static bool is_call_graph_style(const char *word)
{
    static const char *const styles[] = {"graph", "flat",   "fractal", "folded",
                                         "none",  "caller", "callee"};
    slice_each (style, styles, word ? COUNT_OF(styles) : 0)
        if (strcspn(word, ",") == strlen(*style) && starts_with(word, *style))
            return true;
    return false;
}

static void build_getopt_tables(enum command command, struct option *longs, char *shorts,
                                size_t size)
{
    slice_each (flag, flags, COUNT_OF(flags)) {
        if (!(flag->commands >> command & 1))
            continue;
        int has_argument = !flag->argument            ? no_argument
                           : flag->argument[0] == '[' ? optional_argument
                                                      : required_argument;
        *longs++ = (struct option){flag->name, has_argument, NULL, flag->code};
        if (flag->code < FIRST_LONG_ONLY)
            append_text(shorts, size, "%c%.*s", flag->code, has_argument, "::");
    }
}

static const char *flag_name(int code)
{
    slice_each (flag, flags, COUNT_OF(flags))
        if (flag->code == code)
            return flag->name;
    return "";
}

static bool parse_flags(struct options *options, int count, char **arguments, struct error *error)
{
    /* '-' hands over other words in their place, and ':' tells a missing value apart. */
    char shorts[COUNT_OF(flags) * 3 + 3] = "-:";
    struct option longs[COUNT_OF(flags) + 1] = {0};
    build_getopt_tables(options->command, longs, shorts, sizeof(shorts));
    opterr = 0;
    for (int code; (code = getopt_long(count, arguments, shorts, longs, NULL)) != -1;) {
        struct error cause;
        if (code == 1 && options->command == COMMAND_RECORD) {
            optind--; /* as in perf, the command may follow without -- */
            break;
        }
        if (code == 'g' && !optarg && is_call_graph_style(arguments[optind]))
            optarg = arguments[optind++];
        if (code == ':')
            return fail(error, "%s needs a value", arguments[optind - 1]);
        if (code == '?' && optopt > 0 && optopt < FIRST_LONG_ONLY && !*flag_name(optopt))
            return fail(error, "-%c is not an option of %s", optopt,
                        command_names[options->command]);
        if (code == '?')
            return fail(error, "%s is not an option of %s", arguments[optind - 1],
                        command_names[options->command]);
        if (code == 1 && !set_input(options, optarg, error))
            return false;
        if (code != 1 && !apply_flag(options, code, optarg, &cause))
            return fail(error, "--%s: %s", flag_name(code), cause.message);
    }
    if (optind < count)
        options->session.capture.target.command = arguments + optind;
    return true;
}

static bool settle_source(struct options *options, struct error *error)
{
    struct session_options *session = &options->session;
    struct target *target = &session->capture.target;
    if (options->command == COMMAND_DEMO)
        return (!session->path && !target->command) ||
               fail(error, "demo takes no file and no command");

    bool is_live_report =
        target->all_processes || target->cgroup || target->command || session->capture.duration;
    if (options->command == COMMAND_REPORT && !session->path && !is_live_report)
        session->path = "perf.data";
    if (session->path) {
        options->query.pids = target->pids;
        target->pids = (struct id_list){0};
        return !is_live_report || fail(error, "give either a recording or a live target");
    }
    if (target->pids.count && target->cgroup)
        return fail(error, "give either -p or -G");
    if (options->command != COMMAND_WORKBENCH && !target_is_given(target))
        return fail(error, "say what to sample: -p PID, -a, -G CGROUP or -- COMMAND");
    return true;
}

bool options_init(struct options *options, int count, char **arguments, struct error *error)
{
    *options = (struct options){
        .output_path = "perf.data", .fail_above = -1, .session.capture.own_arguments = arguments};
    query_init(&options->query);
    for (enum address_key key = 0; key < ADDRESS_KEY_COUNT; key++)
        options->address_keys.items[options->address_keys.count++] = (uint8_t)key;
    for (enum command command = COMMAND_DEMO; command < COMMAND_COUNT; command++)
        if (count > 1 && strcmp(arguments[1], command_names[command]) == 0)
            options->command = command;

    int skipped = options->command != COMMAND_WORKBENCH;
    if (!parse_flags(options, count - skipped, arguments + skipped, error))
        return false;
    uint64_t max_size = options->session.capture.max_size;
    if (max_size && max_size < SMALLEST_SPOOL_SIZE && options->command != COMMAND_RECORD)
        return fail(error, "--max-size: a live run needs at least 1M");
    return options->wants_help || options->wants_version || settle_source(options, error);
}

void options_deinit(struct options *options)
{
    array_free(&options->session.capture.target.pids);
    query_deinit(&options->query);
}
