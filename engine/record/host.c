#include "engine/record/host.h"

#include "engine/base/system.h"

#include <sys/utsname.h>
#include <unistd.h>

const char *sysfs_root(void)
{
    const char *root = getenv("SYSFS_PATH");
    return root && *root ? root : "/sys";
}

/* Frees `text`. */
static struct id_list list_in(char *text)
{
    struct id_list ids = {0};
    take_listed_ids(&ids, text);
    return ids;
}

void host_online_cpus(struct id_list *cpus)
{
    *cpus = list_in(read_text_file("%s/devices/system/cpu/online", sysfs_root()));
    if (!cpus->count)
        for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
            id_list_add(cpus, (uint32_t)cpu);
}

static void describe_nodes(struct recording_info *info)
{
    struct id_list nodes = list_in(read_text_file("%s/devices/system/node/online", sysfs_root()));
    array_each (node, &nodes) {
        char *memory = read_text_file("%s/devices/system/node/node%u/meminfo", sysfs_root(), *node);
        const char *total = memory ? labelled_value(strstr(memory, "MemTotal"), "MemTotal") : NULL;
        info_add_node(
            info, *node, total ? strtoull(total, NULL, 10) : 0,
            list_in(read_text_file("%s/devices/system/node/node%u/cpulist", sysfs_root(), *node)));
        free(memory);
    }
    array_free(&nodes);
}

void host_describe(struct recording_info *info)
{
    struct utsname system;
    uname(&system);
    info->texts[INFO_HOSTNAME] = copy_text(system.nodename);
    info->texts[INFO_OS_RELEASE] = copy_text(system.release);
    info->texts[INFO_ARCH] = copy_text(system.machine);
    info->texts[INFO_RECORDER_VERSION] = copy_text("linescope " LINESCOPE_VERSION);

    char *processors = read_text_file("/proc/cpuinfo");
    const char *model = labelled_value(processors, "model name");
    if (model)
        info->texts[INFO_CPU_NAME] = format_text("%.*s", (int)strcspn(model, "\n"), model);
    free(processors);

    struct id_list cpus;
    host_online_cpus(&cpus);
    info->cpus_online = (uint32_t)cpus.count;
    array_each (cpu, &cpus) {
        struct id_list siblings = list_in(read_text_file(
            "%s/devices/system/cpu/cpu%u/topology/thread_siblings_list", sysfs_root(), *cpu));
        info_set_smt_siblings(info, &siblings);
        array_free(&siblings);
        info->cpus_available = *cpu + 1;
    }
    array_free(&cpus);
    describe_nodes(info);
}
