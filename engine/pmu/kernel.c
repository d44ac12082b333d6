#include "engine/pmu/kernel.h"

#include "engine/system.h"

#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int event_open_in_group(struct perf_event_attr *attr, int tid, int cpu, int leader)
{
    return (int)syscall(SYS_perf_event_open, attr, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

int event_open(struct perf_event_attr *attr, int tid, int cpu)
{
    return event_open_in_group(attr, tid, cpu, -1);
}

long paranoid_level(void)
{
    return read_number_file("/proc/sys/kernel/perf_event_paranoid", 2);
}

long max_sample_rate(void)
{
    return read_number_file("/proc/sys/kernel/perf_event_max_sample_rate", LONG_MAX);
}

const char *sysfs_root(void)
{
    const char *root = getenv("SYSFS_PATH");
    return root && *root ? root : "/sys";
}

void read_online_cpus(struct id_list *cpus)
{
    *cpus = (struct id_list){0};
    take_listed_ids(cpus, sysfs_read("devices/system/cpu/online"));
    if (!cpus->count)
        for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
            id_list_add(cpus, (uint32_t)cpu);
}

char *sysfs_read(const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof(path), path_format, arguments);
    va_end(arguments);

    char *text = read_text_file("%s/%s", sysfs_root(), path);
    for (size_t end = text ? strlen(text) : 0; end && strchr(" \r\n", text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

void names_add_matches(struct names *names, const char *folder, const char *pattern)
{
    char *whole = allocate(2 * strlen(folder) + strlen(pattern) + 2, 1), *end = whole;
    for (const char *letter = folder; *letter; *end++ = *letter++)
        if (strchr("*?[\\", *letter))
            *end++ = '\\';
    stpcpy(stpcpy(end, "/"), pattern);

    glob_t found;
    if (glob(whole, 0, NULL, &found) == 0)
        slice_each (path, found.gl_pathv, found.gl_pathc)
            *array_push(names) = copy_text(*path + strlen(folder) + 1);
    globfree(&found);
    free(whole);
}

void sysfs_list(struct names *names, const char *folder, const char *pattern)
{
    char *path = format_text("%s/%s", sysfs_root(), folder);
    names_add_matches(names, path, pattern);
    free(path);
}

void names_deinit(struct names *names)
{
    array_each (name, names)
        free(*name);
    array_free(names);
}

static long labelled_number(const char *text, const char *label)
{
    const char *value = labelled_value(text, label);
    return value ? strtol(value, NULL, 10) : 0;
}

static int word_length(const char *text)
{
    return (int)strcspn(text, " \n");
}

static char *read_s390_id(void)
{
    char *system = read_text_file("/proc/sysinfo"),
         *levels = read_text_file("/proc/service_levels");
    const char *type = labelled_value(system, "Type"), *model = labelled_value(system, "Model:");
    const char *facility = labelled_value(levels, "CPU-MF: Counter facility");
    char capacity[32] = "", name[32] = "", version[32] = "", authorization[32] = "", id[160] = "";
    if (type && model && sscanf(model, "%31s %31s", capacity, name) == 2)
        append_text(id, sizeof(id), "IBM,%.*s,%s,%s", word_length(type), type, capacity, name);
    if (*id && facility &&
        sscanf(facility, "version=%31s authorization=%31s", version, authorization) == 2)
        append_text(id, sizeof(id), ",%s,%s", version, authorization);
    free(system);
    free(levels);
    return copy_text(id);
}

char *read_cpu_id(void)
{
    const char *given = getenv("PERF_CPUID");
    if (given && *given)
        return copy_text(given);
    char *id = sysfs_read("devices/system/cpu/cpu0/regs/identification/midr_el1");
    char *processors = id ? NULL : read_text_file("/proc/cpuinfo");
    const char *vendor = labelled_value(processors, "vendor_id");
    const char *power_version = processors ? strstr(processors, "(pvr ") : NULL;
    if (power_version)
        id = format_text("0x%.4s%.4s", power_version + 5, power_version + 10);
    else if (vendor && labelled_value(processors, "cpu family"))
        id = format_text("%.*s-%ld-%lX-%lX", word_length(vendor), vendor,
                         labelled_number(processors, "cpu family"),
                         labelled_number(processors, "model\t"),
                         labelled_number(processors, "stepping"));
    free(processors);
    return id ? id : read_s390_id();
}

char *recorded_cpu_id(const char *cpu_id)
{
    char *rest = strchr(cpu_id, '-');
    if (rest) {
        int vendor_length = (int)(rest - cpu_id);
        long family = strtol(rest + 1, &rest, 10), model = strtol(rest + !!*rest, &rest, 16);
        return format_text("%.*s,%ld,%ld,%ld", vendor_length, cpu_id, family, model,
                           strtol(rest + !!*rest, NULL, 16));
    }
    if (!starts_with(cpu_id, "0x") || strlen(cpu_id) != strlen("0x004e1202"))
        return copy_text(cpu_id);
    unsigned long power_version = strtoul(cpu_id, NULL, 16);
    return format_text("%lu,%lu", power_version >> 16, power_version & 0xffff);
}

char *read_hypervisor(void)
{
    char *name = sysfs_read("hypervisor/type"), *processors = read_text_file("/proc/cpuinfo");
    if (!name && processors && strstr(processors, " hypervisor")) {
        name = sysfs_read("class/dmi/id/sys_vendor");
        char *clocks = sysfs_read("devices/system/clocksource/clocksource0/available_clocksource");
        if (!name)
            name = copy_text(clocks && strstr(clocks, "kvm") ? "KVM" : "of an unknown kind");
        free(clocks);
    }
    free(processors);
    return name;
}
