#include "engine/findings/builder.h"
#include "engine/pmu/recorded.h"
#include "engine/pmu/tables.h"

enum { MAX_LISTED_EVENTS = 256 };

static const char *own_copy(struct snapshot *snapshot, const char *text)
{
    return text ? snapshot_own(snapshot, copy_text(text)) : NULL;
}

/* From the recorded CPU's table alone, so the machine that reads the file plays no part. */
static void name_counters(struct snapshot *snapshot, const char *cpu_id)
{
    struct tables tables = {0};
    if (cpu_id && starts_with(cpu_id, "IBM"))
        tables_add_built_in(&tables, cpu_id);
    if (!tables.events.count)
        notes_add(&snapshot->notes, "The counters have no names, since %s.",
                  cpu_id ? "there is no table for the recorded CPU"
                         : "the recording does not name its CPU");
    array_each (counter, &snapshot->events.counters) {
        const struct table_event *event = tables_s390_counter(&tables, counter->number);
        counter->name = own_copy(snapshot, event ? event->name : NULL);
        counter->description = own_copy(snapshot, event ? event->description : NULL);
    }
    tables_deinit(&tables);
}

static void build_counters(struct snapshot *snapshot, const struct pass *pass)
{
    for (unsigned number = 0; number < COUNTER_NUMBERS; number++) {
        const struct counter_sum *sum = &pass->counter_sums.counters[number];
        if (sum->is_present)
            *array_push(&snapshot->events.counters) =
                (struct counter_report){.set = sum->set,
                                        .number = number,
                                        .set_name = counter_set_name(sum->set),
                                        .value = sum->value};
    }
    if (snapshot->events.counters.count)
        name_counters(snapshot, pass->workspace->recording.info.texts[INFO_CPU_ID]);
}

void build_event_results(struct builder *builder)
{
    const struct recording_info *info = &builder->pass->workspace->recording.info;
    struct event_results *results = &builder->snapshot->events;
    report_recorded_events(info, MAX_LISTED_EVENTS, results);
    for (size_t index = 0; index < results->events.count; index++) {
        struct event_report *report = &results->events.items[index];
        const struct event_counts *counts = index < builder->pass->event_counts.count
                                                ? &builder->pass->event_counts.items[index]
                                                : NULL;
        report->has_counts = true;
        if (counts) {
            report->samples = counts->samples;
            report->lost = event_counts_lost(counts);
            report->throttled = counts->throttled;
        }
    }
    build_counters(builder->snapshot, builder->pass);
}
