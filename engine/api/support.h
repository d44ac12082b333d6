/* What every layer shares: errors, allocation, growable arrays and the clock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define LINESCOPE_VERSION "0.1.0"

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)
#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

struct error {
    char message[768];
};

void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);
void error_set_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* For `return fail(...)`. fail_errno appends the text of errno. */
#define fail(error, ...) (error_set(error, __VA_ARGS__), false)
#define fail_errno(error, ...) (error_set_errno(error, __VA_ARGS__), false)

/* These never return NULL: running out of memory aborts. Only allocate() zeroes. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
/*
 * The same, for a table that is read before it is written. That would fault twice on each fresh
 * page, and the second time interrupt all other threads.
 */
void *allocate_written(size_t count, size_t size) __attribute__((returns_nonnull));
void *reallocate(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
void *allocate_aligned(size_t alignment, size_t size) __attribute__((returns_nonnull));
/* Not zeroed either. Only what is used takes memory, and that with few faults and TLB misses. */
void *allocate_on_huge_pages(size_t size) __attribute__((returns_nonnull));
char *copy_text(const char *text) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
/* The same for texts alone, at a fraction of the cost. */
char *join_texts(const char *const *texts, size_t count);
#define JOIN_TEXTS(...)                            \
    join_texts((const char *const[]){__VA_ARGS__}, \
               sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))
/* Gives their start. A table has numbers by the million, and printf would take most of its time. */
char *digits_before(char *end, uint64_t number);

const char *base_name(const char *path);
bool starts_with(const char *text, const char *prefix);
/* That of the UTF-8 mark that the text starts with, or 0. */
size_t byte_order_mark_size(const char *text);
/* Like snprintf at the end of what the buffer holds. */
void append_text(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3);
uint64_t monotonic_now(void);
uint64_t time_since_boot(void);
uint64_t process_cpu_time(void);
uint64_t thread_cpu_time(void);

static inline int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
    __attribute__((returns_nonnull));
void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#define ITEM_SIZE(array) sizeof(__typeof__(*(array)->items))
#define array_reserve(array, needed)                                                            \
    ((needed) > (array)->capacity || !(array)->items                                            \
         ? (void)((array)->items =                                                              \
                      array_grow((array)->items, &(array)->capacity, needed, ITEM_SIZE(array))) \
         : (void)0)
/* Appends a zeroed item and gives its address. */
#define array_push(array)                      \
    (array_reserve(array, (array)->count + 1), \
     (__typeof__((array)->items))memset(&(array)->items[(array)->count++], 0, ITEM_SIZE(array)))
/* Takes away the first items, but not all, and gives back the room to spare. */
#define array_drop_front(array, dropped)                                                     \
    ((array)->capacity = (array)->count -= (dropped),                                        \
     memmove((array)->items, (array)->items + (dropped), (array)->count * ITEM_SIZE(array)), \
     (array)->items = reallocate((array)->items, (array)->count, ITEM_SIZE(array)))
#define array_sort(array, compare) \
    sort_items((array)->items, (array)->count, ITEM_SIZE(array), compare)
#define array_free(array) (free((array)->items), memset(array, 0, sizeof(*(array))))
#define slice_each(item, first, count) \
    for (__typeof__(&*(first)) item = (first); (item) && (item) < (first) + (count); (item)++)
#define array_each(item, array) slice_each (item, (array)->items, (array)->count)

/* By bisection: how many of `count` items meet a condition on `index` that the first ones meet. */
#define count_leading(count, index, condition) \
    ({                                         \
        size_t low_ = 0, high_ = (count);      \
        while (low_ < high_) {                 \
            size_t index = (low_ + high_) / 2; \
            if (condition)                     \
                low_ = index + 1;              \
            else                               \
                high_ = index;                 \
        }                                      \
        low_;                                  \
    })

struct id_list {
    uint32_t *items;
    size_t count, capacity;
};

/* Keeps the list ascending and free of repeats. */
void id_list_add(struct id_list *list, uint32_t id);
void id_list_remove(struct id_list *list, uint32_t id);
bool id_list_has(const struct id_list *list, uint32_t id);
void id_list_copy(struct id_list *to, const struct id_list *from);
/* Adds the ids of a list such as "0-3,8". */
bool id_list_parse(struct id_list *list, const char *text, struct error *error);
/* The reverse; a list that does not fit ends in "...". */
void id_list_format(const struct id_list *list, char *buffer, size_t size);

/* Sentences for the user, each kept once. */
struct notes {
    char **items;
    size_t count, capacity;
};

void notes_add(struct notes *notes, const char *format, ...) PRINTF_LIKE(2);
/* For a kind that input can multiply, which must leave room for the others. */
void notes_add_minor(struct notes *notes, const char *format, ...) PRINTF_LIKE(2);
void notes_add_all(struct notes *notes, const struct notes *more);
void notes_deinit(struct notes *notes);
