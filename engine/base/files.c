#include "engine/api/system.h"

#include "engine/base/id_list.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

char *read_text_file(const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof(path), path_format, arguments);
    va_end(arguments);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    ARRAY(char) text = {0};
    ssize_t got;
    do {
        array_reserve(&text, text.count + 4 * KIB);
        got = read(fd, text.items + text.count, text.capacity - text.count - 1);
        text.count += got > 0 ? (size_t)got : 0;
    } while (got > 0);
    close_if_open(&fd);
    if (got < 0) {
        free(text.items);
        return NULL;
    }
    text.items[text.count] = '\0';
    return text.items;
}

void take_listed_ids(struct id_list *ids, char *text)
{
    struct error ignored;
    struct id_list listed = {0};
    if (text)
        id_list_parse(&listed, text, &ignored);
    array_each (id, &listed)
        id_list_add(ids, *id);
    array_free(&listed);
    free(text);
}

long read_number_file(const char *path, long fallback)
{
    char *text = read_text_file("%s", path);
    long number = text ? strtol(text, NULL, 10) : fallback;
    free(text);
    return number;
}

const char *labelled_value(const char *text, const char *label)
{
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (starts_with(line, label))
            return line + strlen(label) + strspn(line + strlen(label), " \t:");
    }
    return NULL;
}

long number_after_label(const char *text, const char *label, long fallback)
{
    const char *value = labelled_value(text, label);
    return value ? strtol(value, NULL, 10) : fallback;
}

bool list_numbered_entries(const char *directory, const char *prefix, struct id_list *numbers)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return false;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (!starts_with(entry->d_name, prefix))
            continue;
        const char *digits = entry->d_name + strlen(prefix);
        char *end;
        unsigned long number = strtoul(digits, &end, 10);
        if (isdigit((unsigned char)*digits) && !*end && number <= UINT32_MAX)
            *array_push(numbers) = (uint32_t)number;
    }
    id_list_tidy(numbers);
    closedir(listing);
    return true;
}

int open_temporary_file(struct error *error)
{
    const char *directory = getenv("TMPDIR");
    if (!directory || !*directory)
        directory = P_tmpdir;
    char *path = format_text("%s/linescope-XXXXXX", directory);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    else
        error_set_errno(error, "cannot make a temporary file in %s (TMPDIR names the folder)",
                        directory);
    free(path);
    return fd;
}

int open_regular_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    if (S_ISREG(status.st_mode)) {
        /* The file may have been replaced by a FIFO or a device since it was checked. */
        int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (fd < 0 || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)))
            return fd;
        close(fd);
    }
    errno = EINVAL;
    return -1;
}

ssize_t read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size && offset + done <= INT64_MAX) {
        ssize_t got = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        done += got > 0 ? (size_t)got : 0;
    }
    return (ssize_t)done;
}

bool write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = write(fd, (const char *)bytes + done, size - done);
        if (put < 0 && errno != EINTR)
            return false;
        done += put > 0 ? (size_t)put : 0;
    }
    return true;
}

bool write_all_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (put < 0 && errno != EINTR)
            return false;
        done += put > 0 ? (size_t)put : 0;
    }
    return true;
}

void close_if_open(int *fd)
{
    int cause = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = cause;
}

size_t raise_descriptor_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    getrlimit(RLIMIT_NOFILE, &limit);
    return (size_t)MIN(limit.rlim_cur, SIZE_MAX);
}
