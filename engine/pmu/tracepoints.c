#include "engine/pmu/tracepoints.h"

/* NULL if tracefs is not mounted, or is closed to this user. */
static const char *events_folder(void)
{
    static const char *const folders[] = {"kernel/tracing/events", "kernel/debug/tracing/events"};
    slice_each (folder, folders, COUNT_OF(folders)) {
        struct names entries = {0};
        sysfs_list(&entries, *folder, "*");
        size_t count = entries.count;
        names_deinit(&entries);
        if (count)
            return *folder;
    }
    return NULL;
}

bool tracepoints_are_readable(void)
{
    return events_folder();
}

static char *id_path(const char *name)
{
    int length = (int)strcspn(name, ":");
    return format_text("%.*s/%s/id", length, name, name + length + !!name[length]);
}

void list_tracepoints(const char *pattern, struct names *names)
{
    const char *folder = events_folder();
    char *path = id_path(pattern);
    size_t first = names->count;
    if (folder)
        sysfs_list(names, folder, path);
    for (size_t index = first; index < names->count; index++) {
        *strrchr(names->items[index], '/') = '\0';
        *strchr(names->items[index], '/') = ':';
    }
    free(path);
}

bool tracepoint_id(const char *name, uint64_t *id)
{
    const char *folder = events_folder();
    char *path = id_path(name), *text = folder ? sysfs_read("%s/%s", folder, path) : NULL;
    bool found = text;
    *id = found ? strtoull(text, NULL, 10) : 0;
    free(text);
    free(path);
    return found;
}
