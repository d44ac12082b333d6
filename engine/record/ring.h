/* The buffer through which the kernel hands over records. */
#pragma once

#include "engine/perfdata/order.h"

struct ring {
    struct perf_event_mmap_page *control; /* NULL when not mapped */
    size_t pages;
};

/* `pages` is a power of two. Sets errno on failure. */
bool ring_init(struct ring *ring, int fd, size_t pages);
void ring_deinit(struct ring *ring);
/* Gives the number of samples that it held or lost. */
uint64_t ring_drain(struct ring *ring, const struct recording_info *layout, struct order *order);
