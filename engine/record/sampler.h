/* The clock events and rings of a capture, in the layout that its plan chose. */
#pragma once

#include "engine/capture.h"
#include "engine/record/plan.h"
#include "engine/record/ring.h"

/* Either descriptor may be -1, and the ring unmapped. */
struct source {
    int clock, tracker;
    uint32_t tid; /* 0 when it serves a whole CPU */
    struct ring ring;
};

struct sampler {
    struct plan_input limits;
    struct plan plan;
    struct id_list cpus, attached_tids;
    ARRAY(struct source) sources; /* those of the CPUs come first */
    struct recording_info layout; /* how the kernel's records are laid out */
    enum call_graph call_graph;
    bool enabled;
    bool is_detached; /* no thread is attached, or gets attached, for now */
    struct notes notes;
};

void sampler_init(struct sampler *sampler);
void sampler_deinit(struct sampler *sampler);
/* Plans, and opens what each CPU needs. Raises the descriptor limit. */
bool sampler_open(struct sampler *sampler, size_t threads, const struct capture_options *options,
                  struct error *error);
/* A thread that is attached already, has gone, or exceeds the plan is no failure. */
bool sampler_attach(struct sampler *sampler, uint32_t pid, uint32_t tid, struct error *error);
void sampler_enable(struct sampler *sampler, bool enabled);
void sampler_drain(struct sampler *sampler, struct order *order);
/* Drains and closes the sources whose threads, and all their heirs, have exited. */
void sampler_release_exited(struct sampler *sampler, struct order *order);
/* Drains and closes the sources of all threads, until sampler_resume. */
void sampler_detach(struct sampler *sampler, struct order *order);
void sampler_resume(struct sampler *sampler, size_t threads);
/* Stops all events and drains what is left. */
void sampler_close(struct sampler *sampler, struct order *order);
