#include "engine/perfdata/order.h"

/* The bytes that even a tiny record counts for in a round's size, for its place in the queue. */
enum { LEAST_CHARGE = 80 };
enum { SAMPLES_IN_A_PIECE = 1024 };

/* These arrays reach hundreds of MiB, which is too much to double. */
#define reserve_sparingly(array, needed)                                                      \
    do {                                                                                      \
        if (__builtin_expect((needed) > (array)->capacity, 0)) {                              \
            (array)->capacity = (needed) + (needed) / 8 + KIB;                                \
            (array)->items = reallocate((array)->items, (array)->capacity, ITEM_SIZE(array)); \
        }                                                                                     \
    } while (0)

void order_deinit(struct order *order)
{
    array_free(&order->arenas[0]);
    array_free(&order->arenas[1]);
    array_free(&order->queue);
    array_free(&order->scratch);
    array_free(&order->run_ends);
    order->next = order->released = 0;
}

static void drop_delivered(struct order *order)
{
    order->queue.count -= order->next;
    order->released -= order->next;
    memmove(order->queue.items, order->queue.items + order->next,
            order->queue.count * ITEM_SIZE(&order->queue));
    order->next = 0;
}

void order_push(struct order *order, const struct raw_record *raw, uint64_t time)
{
    if (order->next)
        drop_delivered(order);
    struct buffer *arena = &order->arenas[order->filling];
    reserve_sparingly(&order->queue, order->queue.count + 1);
    reserve_sparingly(arena, arena->count + raw->size);
    order->queue.items[order->queue.count++] =
        (struct queued_record){time, (uint32_t)arena->count, order->filling};
    memcpy(arena->items + arena->count, raw->bytes, raw->size);
    arena->count += raw->size;
    order->round_size += MAX(raw->size, LEAST_CHARGE);
    order->unsorted |= time < order->newest;
    order->newest = MAX(order->newest, time);
}

size_t order_push_samples(struct order *order, struct sample_run run)
{
    if (run.size < RECORD_HEADER_SIZE || raw_record_at(run.bytes, false).type != PERF_RECORD_SAMPLE)
        return 0;
    if (order->next)
        drop_delivered(order);
    struct buffer *arena = &order->arenas[order->filling];
    size_t at = 0, shortest = run.time_offset + 8, round_size = order->round_size;
    uint64_t newest = order->newest, oldest = MAX(run.oldest, 1);
    bool unsorted = order->unsorted;
    reserve_sparingly(&order->queue, order->queue.count + SAMPLES_IN_A_PIECE);
    struct queued_record *next = order->queue.items + order->queue.count,
                         place = {0, (uint32_t)arena->count, order->filling};
    for (const struct queued_record *end = next + SAMPLES_IN_A_PIECE;
         next < end && at + shortest <= run.size; next++) {
        struct raw_record raw = raw_record_at(run.bytes + at, false);
        uint64_t time = load_u64(raw.bytes + run.time_offset, false);
        size_t charged = round_size + MAX(raw.size, LEAST_CHARGE);
        if (raw.type != PERF_RECORD_SAMPLE || raw.size < shortest || at + raw.size > run.size ||
            time < oldest || time == UINT64_MAX || charged >= run.round_limit)
            break;
        *next = (struct queued_record){time, place.offset + (uint32_t)at, place.arena};
        unsorted |= time < newest;
        newest = MAX(newest, time);
        round_size = charged;
        at += raw.size;
    }
    order->queue.count = (size_t)(next - order->queue.items);
    order->round_size = round_size;
    order->newest = newest;
    order->unsorted = unsorted;
    reserve_sparingly(arena, arena->count + at + 1);
    memcpy(arena->items + arena->count, run.bytes, at);
    arena->count += at;
    return at;
}

size_t order_pop_some(struct order *order, const uint8_t **records, size_t most)
{
    size_t count = MIN(order->released - order->next, most);
    if (!count)
        return 0;
    const struct queued_record *next = order->queue.items + order->next;
    const uint8_t *const arenas[] = {order->arenas[0].items, order->arenas[1].items};
    for (size_t index = 0; index < count; index++)
        records[index] = arenas[next[index].arena] + next[index].offset;
    order->next += count;
    return count;
}

static size_t end_of_run(const struct queued_record *records, size_t start, size_t count)
{
    size_t end = MIN(start + 1, count);
    while (end < count && records[end - 1].time <= records[end].time)
        end++;
    return end;
}

/* Merges from[left..middle) and from[middle..end) into the same places of `to`. */
static void merge_runs(const struct queued_record *from, struct queued_record *to, size_t left,
                       size_t middle, size_t end)
{
    const struct queued_record *first = from + left, *first_end = from + middle,
                               *second = first_end, *second_end = from + end;
    struct queued_record *front = to + left, *back = to + end;
    /*
     * From both ends at once, since each step waits for the one before. Neither end can use up a
     * run in so few steps. They go by arithmetic, since compilers would branch and guess wrong.
     */
    for (size_t steps; (steps = (size_t)MIN(first_end - first, second_end - second));) {
        for (; steps; steps--) {
            size_t take_second = second->time < first->time;
            size_t take_first = second_end[-1].time < first_end[-1].time;
            *front++ = first[(size_t)(second - first) & -take_second];
            second += take_second;
            first += 1 - take_second;
            *--back = (second_end - ((size_t)(second_end - first_end) & -take_first))[-1];
            first_end -= take_first;
            second_end -= 1 - take_first;
        }
    }
    front = mempcpy(front, first, (size_t)(first_end - first) * sizeof(*to));
    memcpy(front, second, (size_t)(second_end - second) * sizeof(*to));
}

/* A stable merge sort that starts from the runs which each ring already delivers. */
static void sort_queue(struct order *order)
{
    struct queued_record *queue = order->queue.items;
    size_t count = order->queue.count, start = end_of_run(queue, 0, count);
    if (start == count)
        return;
    /* Of the records that are in order already, only those newer than a later one must move. */
    uint64_t oldest = UINT64_MAX;
    order->run_ends.count = 0;
    for (size_t at = start; at < count; at = end_of_run(queue, at, count)) {
        oldest = MIN(oldest, queue[at].time);
        *array_push(&order->run_ends) = at;
    }
    *array_push(&order->run_ends) = count;
    while (start > 0 && queue[start - 1].time > oldest)
        start--;

    reserve_sparingly(&order->scratch, count);
    struct queued_record *from = queue, *to = order->scratch.items;
    size_t *ends = order->run_ends.items;
    for (size_t runs = order->run_ends.count; runs > 1; runs = (runs + 1) / 2) {
        for (size_t run = 0, left = start; run < runs; run += 2) {
            size_t end = ends[MIN(run + 1, runs - 1)];
            merge_runs(from, to, left, ends[run], end);
            left = ends[run / 2] = end;
        }
        struct queued_record *merged = to;
        to = from;
        from = merged;
    }
    if (from != queue)
        memcpy(queue + start, from + start, (count - start) * sizeof(*queue));
}

void order_end_round(struct order *order)
{
    if (order->next)
        drop_delivered(order);
    if (order->unsorted)
        sort_queue(order);
    order->unsorted = false;
    while (order->released < order->queue.count &&
           order->queue.items[order->released].time <= order->newest_of_last_round)
        order->released++;
    order->released_time = order->newest_of_last_round;
    order->newest_of_last_round = order->newest;
    /* All of the round before is released now, and is popped before its arena is written. */
    order->filling ^= 1;
    order->arenas[order->filling].count = order->round_size = 0;
}

void order_release_all(struct order *order)
{
    order->newest_of_last_round = order->newest;
    order_end_round(order);
}
