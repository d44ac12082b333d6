/* Which processes belong to the target. */
#pragma once

#include "engine/capture.h"
#include "engine/record/census.h"
#include "engine/record/sampler.h"

struct roster {
    bool everyone;
    char *cgroup_folder;
    struct id_list pids;
    struct id_list departed; /* kept for one more census, as their last records are on the way */
    struct id_list earlier_children; /* of the named processes; they are left out */
    uint32_t own_pid, launched;
    uint64_t exec_done_by; /* of the launched command, until the record of its exec has come */
    char title[96];
    struct census census; /* the last */
};

/* `launched` is the command's pid, or 0. The roster needs its deinit after a failure too. */
bool roster_init(struct roster *roster, const struct target *target, uint32_t launched,
                 struct error *error);
void roster_deinit(struct roster *roster);
size_t roster_thread_count(const struct roster *roster);
bool roster_attach_all(const struct roster *roster, struct sampler *sampler, struct error *error);
/* Catches up with the children and threads that have started while the sampler was detached. */
void roster_attach_again(struct roster *roster, struct sampler *sampler);
/* Whether the record is the target's. A fork adds the child. */
bool roster_admits(struct roster *roster, const struct record *record, struct sampler *sampler);
void roster_take_census(struct roster *roster, struct sampler *sampler);
/* Adds those of its processes that are running now. */
void roster_living(const struct roster *roster, struct id_list *pids);
bool roster_has_ended(const struct roster *roster);
