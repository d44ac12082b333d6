#include "engine/api/support.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

enum { MAX_NOTES = 64, MAX_MINOR_NOTES = 16 };

void error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);
}

void error_set_errno(struct error *error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);
    append_text(error->message, sizeof(error->message), ": %s", strerror(cause));
    errno = cause;
}

static void *or_abort(void *memory)
{
    if (!memory) {
        perror("linescope");
        abort();
    }
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return or_abort(calloc(MAX(count, 1), MAX(size, 1)));
}

void *allocate_written(size_t count, size_t size)
{
    void *memory = reallocate(NULL, count, size);
    explicit_bzero(memory, count * size); /* compilers would turn memset into calloc */
    return memory;
}

void *reallocate(void *memory, size_t count, size_t size)
{
    return or_abort(reallocarray(memory, MAX(count, 1), MAX(size, 1)));
}

void *allocate_aligned(size_t alignment, size_t size)
{
    return or_abort(aligned_alloc(alignment, size));
}

void *allocate_on_huge_pages(size_t size)
{
    const size_t huge_page = 2 * MIB;
    char *memory = allocate_aligned(huge_page, (size / huge_page + 1) * huge_page);
    /* A table that stays small is spared a whole one. */
    if (size > huge_page)
        madvise(memory + huge_page, size - huge_page, MADV_HUGEPAGE);
    return memory;
}

char *copy_text(const char *text)
{
    return or_abort(strdup(text));
}

static char *format_list(const char *format, va_list arguments)
{
    char *text;
    return or_abort(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *format_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

char *join_texts(const char *const *texts, size_t count)
{
    size_t size = 1;
    slice_each (text, texts, count)
        size += strlen(*text);
    char *joined = reallocate(NULL, size, 1), *end = joined;
    *end = '\0';
    slice_each (text, texts, count)
        end = stpcpy(end, *text);
    return joined;
}

char *digits_before(char *end, uint64_t number)
{
    do
        *--end = (char)('0' + number % 10);
    while (number /= 10);
    return end;
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

size_t byte_order_mark_size(const char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    return starts_with(text, mark) ? strlen(mark) : 0;
}

void append_text(char *buffer, size_t size, const char *format, ...)
{
    size_t used = strlen(buffer);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer + used, size - used, format, arguments);
    va_end(arguments);
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

uint64_t monotonic_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t time_since_boot(void)
{
    return read_clock(CLOCK_BOOTTIME);
}

uint64_t process_cpu_time(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

uint64_t thread_cpu_time(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    *capacity = MAX(needed, MAX(*capacity * 2, 4));
    return reallocate(items, *capacity, item_size);
}

void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}

/* Takes over `text`. */
static void keep_note(struct notes *notes, char *text)
{
    bool keep = notes->count < MAX_NOTES;
    array_each (note, notes)
        keep = keep && strcmp(*note, text) != 0;
    if (keep)
        *array_push(notes) = text;
    else
        free(text);
}

void notes_add(struct notes *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keep_note(notes, format_list(format, arguments));
    va_end(arguments);
}

void notes_add_minor(struct notes *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keep_note(notes, notes->count < MAX_MINOR_NOTES ? format_list(format, arguments)
                                                    : copy_text("Further notes may be left out."));
    va_end(arguments);
}

void notes_add_all(struct notes *notes, const struct notes *more)
{
    array_each (note, more)
        notes_add(notes, "%s", *note);
}

void notes_deinit(struct notes *notes)
{
    array_each (note, notes)
        free(*note);
    array_free(notes);
}
