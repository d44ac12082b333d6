/* Files, threads, and the end of the program. */
#pragma once

#include "engine/api/support.h"

#include <pthread.h>
#include <sys/types.h>

/* The whole file as a string to free, or NULL with errno set. */
char *read_text_file(const char *path_format, ...) PRINTF_LIKE(1);
/* Adds the ids that a text from read_text_file lists, and frees it. It may be NULL. */
void take_listed_ids(struct id_list *ids, char *text);
/* The number that the file starts with. */
long read_number_file(const char *path, long fallback);
/* What follows `label` where it starts a line of `text`, past blanks and a colon; or NULL. */
const char *labelled_value(const char *text, const char *label);
long number_after_label(const char *text, const char *label, long fallback);
/* Adds the entries of a directory that are named by a number after `prefix`. */
bool list_numbered_entries(const char *directory, const char *prefix, struct id_list *numbers);

/* Refuses anything else before opening it, since opening a FIFO or a device can hang or act. */
int open_regular_file(const char *path);
/* An empty file without a name, in TMPDIR; or -1. */
int open_temporary_file(struct error *error);
/* Fewer than `size` bytes only at the end of the file. */
ssize_t read_at(int fd, void *bytes, size_t size, uint64_t offset);
bool write_all(int fd, const void *bytes, size_t size);
/* It leaves the file's position alone, so threads can share the descriptor. */
bool write_all_at(int fd, const void *bytes, size_t size, uint64_t offset);
void close_if_open(int *fd);
/* Gives the new limit. A command must be launched first, or it would inherit that. */
size_t raise_descriptor_limit(void);

/* The thread takes no signals, which belong to the application. */
bool start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                  struct error *error);

/* False if the program is ending, and the thread has not ended within that time. */
bool join_unless_ending(pthread_t thread, uint64_t patience);

/*
 * The program is ending, and no wait may be long, while a blocked SIGTERM is pending. So whoever
 * takes that signal, or quits for another reason, calls begin_ending.
 */
bool is_ending(void);
void begin_ending(void);
/* Counts from the first call that finds it ending, which `since` remembers. That starts as 0. */
bool has_been_ending_for(uint64_t time, uint64_t *since);

/* A doorbell is an eventfd that one thread rings and another waits for. */
int doorbell_open(void);
void doorbell_ring(int doorbell);
/* Returns when it rings, `other_fd` (or -1) is readable, or the time (or -1) is up. */
void doorbell_wait(int doorbell, int other_fd, int timeout_ms);
void doorbell_wait_with_two(int doorbell, int first_fd, int second_fd, int timeout_ms);
