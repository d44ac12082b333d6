#include "engine/record/ring.h"

#include <sys/mman.h>
#include <unistd.h>

enum { LOST_COUNT_OFFSET = RECORD_HEADER_SIZE + 8 };

static size_t mapped_size(size_t pages)
{
    return (pages + 1) * (size_t)sysconf(_SC_PAGESIZE);
}

bool ring_init(struct ring *ring, int fd, size_t pages)
{
    void *memory = mmap(NULL, mapped_size(pages), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    *ring = (struct ring){memory == MAP_FAILED ? NULL : memory, pages};
    return ring->control;
}

void ring_deinit(struct ring *ring)
{
    if (ring->control)
        munmap(ring->control, mapped_size(ring->pages));
    ring->control = NULL;
}

uint64_t ring_drain(struct ring *ring, const struct recording_info *layout, struct order *order)
{
    struct perf_event_mmap_page *control = ring->control;
    if (!control)
        return 0;
    const uint8_t *data = (const uint8_t *)control + control->data_offset;
    uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE),
             size = control->data_size;
    uint8_t joined[MAX_RECORD_SIZE];
    uint64_t samples = 0;

    for (uint64_t tail = control->data_tail; tail < head;) {
        /* Records are multiples of 8 bytes, so a header never wraps. */
        size_t at = tail % size, before_end = size - at;
        struct raw_record raw = raw_record_at(data + at, false);
        if (raw.size < RECORD_HEADER_SIZE || raw.size > head - tail)
            break;
        if (raw.size > before_end) {
            memcpy(mempcpy(joined, data + at, before_end), data, raw.size - before_end);
            raw.bytes = joined;
        }
        order_push(order, &raw, record_time(layout, &raw));
        samples += raw.type == PERF_RECORD_LOST ? load_u64(raw.bytes + LOST_COUNT_OFFSET, false)
                                                : raw.type == PERF_RECORD_SAMPLE;
        tail += raw.size;
    }
    __atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
    return samples;
}
