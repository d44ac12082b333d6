#include "engine/perfdata/order.h"

void order_deinit(struct order *order)
{
    array_free(&order->arenas[0]);
    array_free(&order->arenas[1]);
    array_free(&order->queue);
    array_free(&order->scratch);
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
    array_reserve(&order->queue, order->queue.count + 1);
    order->queue.items[order->queue.count++] =
        (struct queued_record){time, (uint32_t)arena->count, order->filling};
    put_bytes(arena, raw->bytes, raw->size);
    order->unsorted |= time < order->newest;
    order->newest = MAX(order->newest, time);
}

static size_t end_of_run(const struct queued_record *records, size_t start, size_t count)
{
    size_t end = MIN(start + 1, count);
    while (end < count && records[end - 1].time <= records[end].time)
        end++;
    return end;
}

/* A stable merge sort that starts from the runs which each ring already delivers. */
static void sort_queue(struct order *order)
{
    size_t count = order->queue.count;
    array_reserve(&order->scratch, count);
    while (end_of_run(order->queue.items, 0, count) < count) {
        const struct queued_record *from = order->queue.items;
        struct queued_record *to = order->scratch.items;
        for (size_t left = 0, end; left < count; left = end) {
            size_t middle = end_of_run(from, left, count), right = middle;
            end = end_of_run(from, middle, count);
            while (left < middle && right < end) {
                bool take_right = from[right].time < from[left].time;
                *to++ = from[take_right ? right : left];
                right += take_right;
                left += !take_right;
            }
            to = mempcpy(to, from + left, (middle - left) * sizeof(*to));
            to = mempcpy(to, from + right, (end - right) * sizeof(*to));
        }
        __typeof__(order->queue) merged = order->scratch;
        order->scratch = order->queue;
        order->queue = merged;
        order->queue.count = count;
    }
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
    order->newest_of_last_round = order->newest;
    /* All of the round before is released now, and is popped before its arena is written. */
    order->filling ^= 1;
    order->arenas[order->filling].count = 0;
}

void order_release_all(struct order *order)
{
    order->newest_of_last_round = order->newest;
    order_end_round(order);
}
