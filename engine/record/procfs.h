/* What /proc says about a process. Any of these fails when the process has gone. */
#pragma once

#include "engine/perfdata/record.h"
#include "engine/processes.h"

/* Fills in what /proc/PID/stat has. Fails too when all of its threads have exited. */
bool procfs_summary(uint32_t pid, struct process_summary *summary);
/* Also true if the id now belongs to a thread of another process. */
bool thread_has_gone(uint32_t pid, uint32_t tid);
bool procfs_threads(uint32_t pid, struct id_list *tids);
/* A number from /proc/PID/status, or -1. */
long procfs_status_number(uint32_t pid, const char *label);
bool procfs_context_switches(uint32_t pid, uint32_t tid, uint64_t *switches);
void procfs_children(uint32_t pid, struct id_list *children);
/* Calls `emit` with the records that name the process's threads and describe its mappings. */
void procfs_describe(uint32_t pid, void (*emit)(void *context, struct record *record),
                     void *context);
