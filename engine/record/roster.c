#include "engine/record/roster.h"

#include "engine/record/cgroup.h"
#include "engine/record/procfs.h"

#include <stdio.h>
#include <unistd.h>

enum { MAX_ATTACH_ROUNDS = 8 };

static bool add_named_process(struct roster *roster, uint32_t id, struct error *error)
{
    long pid = procfs_status_number(id, "Tgid"); /* the id may be a thread's */
    struct process_summary process;
    if (pid <= 0 || !procfs_summary((uint32_t)pid, &process))
        return fail(error,
                    "There is no such process: pid %u is not running. Run linescope without "
                    "arguments to pick one",
                    id);
    if (!roster->pids.count)
        snprintf(roster->title, sizeof(roster->title), "%s (%ld)", process.name, pid);
    id_list_add(&roster->pids, (uint32_t)pid);
    return true;
}

bool roster_init(struct roster *roster, const struct target *target, uint32_t launched,
                 struct error *error)
{
    *roster = (struct roster){.own_pid = (uint32_t)getpid(), .launched = launched};
    census_init(&roster->census);

    if (target->pids.count) {
        snprintf(roster->title, sizeof(roster->title), "pid %u", target->pids.items[0]);
        array_each (id, &target->pids)
            if (!add_named_process(roster, *id, error))
                return false;
        array_each (pid, &roster->pids)
            procfs_children(*pid, &roster->earlier_children);
        array_each (pid, &roster->pids)
            id_list_remove(&roster->earlier_children, *pid);
        id_list_remove(&roster->earlier_children, roster->own_pid);
        if (roster->pids.count > 1)
            append_text(roster->title, sizeof(roster->title), " +%zu", roster->pids.count - 1);
    } else if (target->cgroup) {
        snprintf(roster->title, sizeof(roster->title), "cgroup %s", target->cgroup);
        roster->cgroup_folder = cgroup_find(target->cgroup, error);
        if (!roster->cgroup_folder)
            return false;
        cgroup_processes(roster->cgroup_folder, &roster->pids);
    } else if (target->all_processes) {
        snprintf(roster->title, sizeof(roster->title), "all processes");
        roster->everyone = true;
    } else {
        snprintf(roster->title, sizeof(roster->title), "%.64s (%u)", base_name(target->command[0]),
                 launched);
        id_list_add(&roster->pids, launched);
    }
    return true;
}

void roster_deinit(struct roster *roster)
{
    free(roster->cgroup_folder);
    array_free(&roster->pids);
    array_free(&roster->departed);
    array_free(&roster->earlier_children);
    census_deinit(&roster->census);
}

size_t roster_thread_count(const struct roster *roster)
{
    size_t count = 0;
    struct process_summary process;
    array_each (pid, &roster->pids)
        count += procfs_summary(*pid, &process) ? process.threads : 0;
    return count;
}

static bool attach_process(uint32_t pid, struct sampler *sampler, struct error *error)
{
    bool attached = true;
    /* A thread may start another before its own events are open, so look until none is new. */
    size_t before = SIZE_MAX;
    for (int round = 0;
         attached && round < MAX_ATTACH_ROUNDS && before != sampler->attached_tids.count; round++) {
        before = sampler->attached_tids.count;
        struct id_list tids = {0};
        procfs_threads(pid, &tids);
        array_each (tid, &tids)
            attached = attached && sampler_attach(sampler, pid, *tid, error);
        array_free(&tids);
    }
    return attached;
}

static void note_unsampled(struct sampler *sampler, const struct error *error)
{
    notes_add(&sampler->notes, "Part of the target is not sampled. %s.", error->message);
}

static void attach_unless_inherited(struct sampler *sampler, uint32_t pid, uint32_t tid)
{
    struct error error;
    if (sampler->plan.layout == LAYOUT_PER_THREAD && !sampler_attach(sampler, pid, tid, &error))
        note_unsampled(sampler, &error);
}

bool roster_attach_all(const struct roster *roster, struct sampler *sampler, struct error *error)
{
    bool all_attached = true;
    array_each (pid, &roster->pids) {
        if (*pid == roster->own_pid || attach_process(*pid, sampler, error))
            continue;
        if (!roster->cgroup_folder)
            return false;
        all_attached = false;
    }
    if (!all_attached && sampler->attached_tids.count)
        note_unsampled(sampler, error);
    return all_attached || sampler->attached_tids.count;
}

static bool has_process(const struct roster *roster, uint32_t pid)
{
    /* Processes outside our pid namespace all show as 0. */
    return pid != roster->own_pid && pid != 0 && pid != UNKNOWN_ID &&
           (roster->everyone || id_list_has(&roster->pids, pid));
}

static void adopt_children(struct roster *roster, uint32_t pid)
{
    struct id_list children = {0};
    procfs_children(pid, &children);
    array_each (child, &children) {
        if (*child == roster->own_pid || id_list_has(&roster->pids, *child) ||
            id_list_has(&roster->earlier_children, *child))
            continue;
        id_list_add(&roster->pids, *child);
        adopt_children(roster, *child);
    }
    array_free(&children);
}

void roster_attach_again(struct roster *roster, struct sampler *sampler)
{
    struct id_list living = {0};
    roster_living(roster, &living);
    array_each (pid, &living)
        adopt_children(roster, *pid);
    array_free(&living);

    sampler_resume(sampler, roster_thread_count(roster));
    array_each (pid, &roster->pids) {
        struct error error;
        if (has_process(roster, *pid) && !id_list_has(&roster->departed, *pid) &&
            !attach_process(*pid, sampler, &error))
            note_unsampled(sampler, &error);
    }
}

/* Until its exec, a launched command runs our own code. */
static bool is_sample_of_launch(struct roster *roster, const struct record *record)
{
    if (record->pid != roster->launched)
        return false;
    if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
        roster->exec_done_by = 0;
    return record->type == PERF_RECORD_SAMPLE && record->time < roster->exec_done_by;
}

bool roster_admits(struct roster *roster, const struct record *record, struct sampler *sampler)
{
    if (is_sample_of_launch(roster, record))
        return false;
    if (record->type != PERF_RECORD_FORK || roster->everyone)
        return has_process(roster, record->pid);

    if (!has_process(roster, record->parent.pid)) {
        id_list_remove(&roster->pids, record->pid); /* if it is there, a stranger has got its pid */
        return false;
    }
    id_list_add(&roster->pids, record->pid);
    id_list_remove(&roster->departed, record->pid);
    attach_unless_inherited(sampler, record->pid, record->tid);
    return true;
}

static void follow_cgroup(struct roster *roster, struct sampler *sampler, struct id_list *members)
{
    cgroup_processes(roster->cgroup_folder, members);
    array_each (pid, members) {
        struct error error;
        if (!id_list_has(&roster->pids, *pid) && *pid != roster->own_pid &&
            !attach_process(*pid, sampler, &error))
            note_unsampled(sampler, &error);
        id_list_add(&roster->pids, *pid);
    }
}

static void visit_threads(const struct roster *roster, uint32_t pid, struct sampler *sampler,
                          struct census *census)
{
    struct id_list tids = {0};
    procfs_threads(pid, &tids);
    array_each (tid, &tids)
        if (census_add_thread(census, &roster->census, pid, *tid))
            attach_unless_inherited(sampler, pid, *tid);
    array_free(&tids);
}

void roster_take_census(struct roster *roster, struct sampler *sampler)
{
    if (roster->everyone)
        return;
    struct id_list members = {0}, gone = roster->departed;
    if (roster->cgroup_folder)
        follow_cgroup(roster, sampler, &members);

    struct census census;
    census_init(&census);
    roster->departed = (struct id_list){0};
    for (size_t index = roster->pids.count; index-- > 0;) {
        uint32_t pid = roster->pids.items[index];
        struct process_summary process;
        if ((roster->cgroup_folder && !id_list_has(&members, pid)) ||
            !procfs_summary(pid, &process)) {
            if (id_list_has(&gone, pid))
                id_list_remove(&roster->pids, pid);
            else
                id_list_add(&roster->departed, pid);
            continue;
        }
        census_add_process(&census, &roster->census, &process);
        if (sampler->plan.layout != LAYOUT_PER_CPU)
            visit_threads(roster, pid, sampler, &census);
    }
    census_finish(&census, &roster->census);
    census_deinit(&roster->census);
    roster->census = census;
    array_free(&members);
    array_free(&gone);
}

void roster_living(const struct roster *roster, struct id_list *pids)
{
    struct process_summary process;
    array_each (pid, &roster->pids)
        if (!id_list_has(&roster->departed, *pid) && procfs_summary(*pid, &process))
            id_list_add(pids, *pid);
}

bool roster_has_ended(const struct roster *roster)
{
    return !roster->everyone && !roster->cgroup_folder && !roster->pids.count;
}
