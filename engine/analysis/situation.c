/* Says why there is nothing to list, what to do next, and what else limits the results. */
#include "engine/analysis/builder.h"

#include <inttypes.h>

#define IDLE_CPUS 0.02
enum { FEW_SAMPLES = 200 };

static void set_situation(struct snapshot *snapshot, enum situation situation, char *finding,
                          const char *next_step)
{
    snapshot->situation = situation;
    snapshot->finding = snapshot_own(snapshot, finding);
    snapshot->next_step = next_step;
}

static bool is_asleep(const struct snapshot *snapshot)
{
    const struct capture_status *capture = &snapshot->capture;
    return snapshot->is_live && capture->state != CAPTURE_TARGET_EXITED &&
           capture->busy_cpus >= 0 && capture->busy_cpus < IDLE_CPUS;
}

static void explain_no_samples(struct snapshot *snapshot, const struct pass *pass)
{
    const struct capture_status *capture = &snapshot->capture;
    bool goes_on = snapshot->phase == PHASE_LIVE || snapshot->phase == PHASE_STREAMING;
    if (snapshot->phase == PHASE_LOADING)
        set_situation(snapshot, SITUATION_WAITING, copy_text("Loading: no samples yet."),
                      "They appear as they are read.");
    else if (is_asleep(snapshot))
        set_situation(
            snapshot, SITUATION_ASLEEP,
            copy_text("The target is asleep: it uses no CPU time, so there are no samples."),
            "Put it under load; only running threads can fight over a line.");
    else if (snapshot->is_live && capture->busy_cpus >= IDLE_CPUS &&
             capture->user_cpus < IDLE_CPUS && capture->elapsed > SECOND)
        set_situation(snapshot, SITUATION_NO_SAMPLES,
                      copy_text("No samples: the target spends its time in the kernel."),
                      "Timer evidence covers user code only; `perf top` shows the kernel's.");
    else if (goes_on)
        set_situation(snapshot, SITUATION_WAITING, copy_text("Waiting for samples."),
                      "They come as soon as the target runs.");
    else if (query_narrows(&snapshot->query) && pass->workspace->span.last)
        set_situation(snapshot, SITUATION_NO_SAMPLES,
                      copy_text("No samples are left after narrowing."),
                      "Widen the pid, tid, cpu or time range.");
    else if (snapshot->is_live && capture->state == CAPTURE_TARGET_EXITED)
        set_situation(snapshot, SITUATION_NO_SAMPLES,
                      copy_text("No samples: the target exited before one was taken."),
                      "Let it run for a second or more under load.");
    else if (!snapshot->is_live && pass->workspace->recording.info.notes.count)
        set_situation(snapshot, SITUATION_NO_SAMPLES,
                      copy_text("No samples could be read, so nothing can be said about sharing."),
                      "The notes say what was left unread.");
    else
        set_situation(
            snapshot, SITUATION_NO_SAMPLES,
            copy_text("The recording holds no samples: its target was asleep or ended at once."),
            "Record again for a second or more while the target is under load.");
}

static void explain_no_addresses(struct snapshot *snapshot, const struct pass *pass)
{
    uint64_t samples = snapshot->totals.all.counts[COUNT_SAMPLES];
    if (pass->attributions[CODE_UNKNOWN])
        set_situation(
            snapshot, SITUATION_NO_ADDRESSES,
            format_text("%" PRIu64 " of the %" PRIu64
                        " timer samples could not be decoded: the binaries "
                        "that they fall in are not at hand.",
                        pass->attributions[CODE_UNKNOWN], samples),
            "Open the file where it was recorded, give --symfs, or record with `linescope record`, "
            "whose files stand alone.");
    else
        set_situation(snapshot, SITUATION_NO_ADDRESSES,
                      format_text("The %" PRIu64 " sample%s in this recording show%s no memory "
                                  "accesses, so nothing can be said about sharing.",
                                  samples, plural(samples), samples == 1 ? "s" : ""),
                      "Record with `linescope record`, `perf c2c record` or `perf mem record`.");
}

static void explain_no_sharing(struct snapshot *snapshot, const struct pass *pass)
{
    uint64_t samples = snapshot->totals.all.counts[COUNT_SAMPLES], shared = 0;
    array_each (detail, &pass->tally.details)
        shared += line_is_shared(detail);
    if (shared)
        set_situation(snapshot, SITUATION_NO_SHARING,
                      format_text("No sharing that matters in %" PRIu64 " samples: %" PRIu64
                                  " shared line%s below 0.1%%.",
                                  samples, shared, shared == 1 ? " is" : "s are"),
                      "--show-all lists them; on hardware evidence, so may another --display.");
    else if (is_asleep(snapshot))
        set_situation(snapshot, SITUATION_ASLEEP,
                      format_text("The target is asleep, and its %" PRIu64
                                  " sample%s so far show no sharing.",
                                  samples, plural(samples)),
                      "Put it under load; only running threads can fight over a line.");
    else
        set_situation(
            snapshot, SITUATION_NO_SHARING,
            format_text("No sharing seen in %" PRIu64
                        " sample%s: no line went back and forth between CPUs.",
                        samples, plural(samples)),
            samples < FEW_SAMPLES
                ? "That is too few to call the target clean; sample it for longer, under load."
                : "If you expected some, check that the threads run on different CPUs at the same "
                  "time.");
}

static bool tracks_data_mappings(const struct recording_info *info)
{
    array_each (event, &info->events)
        if ((*event)->attr.mmap_data)
            return true;
    return false;
}

static void note_limits(struct snapshot *snapshot, const struct pass *pass)
{
    const struct totals *totals = &snapshot->totals;
    struct notes *notes = &snapshot->notes;
    if (totals->lost)
        notes_add(notes,
                  "%" PRIu64 " samples or other records were lost because a buffer overflowed. "
                  "Lower the rate with -F, or raise `ulimit -l`.",
                  totals->lost);
    if (totals->throttled)
        notes_add(notes,
                  "The kernel throttled sampling %" PRIu64
                  " time%s, so some time went unsampled. Lower the rate with -F.",
                  totals->throttled, plural(totals->throttled));
    if (pass->reader.unreadable)
        notes_add(notes, "%" PRIu64 " damaged record%s left out.", pass->reader.unreadable,
                  pass->reader.unreadable == 1 ? " was" : "s were");
    if (pass->reader.misordered)
        notes_add(notes, "%" PRIu64 " records were too far out of order to be sorted.",
                  pass->reader.misordered);
    if (pass->too_new)
        notes_add(notes, "This file comes from a newer linescope, whose samples this one cannot "
                         "read. Upgrade to see them.");
    if (pass->without_cpu && pass->evidence == EVIDENCE_TIMER)
        notes_add(notes, "The samples do not name their CPU, so concurrency is inferred from their "
                         "times. Add --sample-cpu to perf record.");
    if (pass->evidence != EVIDENCE_NONE && !tracks_data_mappings(&pass->workspace->recording.info))
        notes_add(notes, "The recording has no data mappings, so variables have no names and "
                         "memory that processes share is not recognised. Add -d to perf record.");
    if (pass->without_cpu && pass->evidence == EVIDENCE_HARDWARE)
        notes_add(notes, "The samples do not name their CPU, so only HITM and peer loads show "
                         "sharing. Add --sample-cpu to perf record.");
    if (pass->evidence == EVIDENCE_TIMER && totals->unattributed * 2 > pass->samples)
        notes_add(notes, "Over half of the samples could not be tied to an address, so shares are "
                         "too low and lines may be missing.");
    if (totals->evicted_lines)
        notes_add(notes, "%" PRIu64 " cold lines were forgotten to bound memory.",
                  totals->evicted_lines);
    if (snapshot->phase == PHASE_CANCELLED)
        notes_add(notes, "Loading was cancelled at %.0f%%; the results are partial.",
                  snapshot->progress * 100);
}

void explain_situation(struct snapshot *snapshot, const struct pass *pass)
{
    note_limits(snapshot, pass);
    if (snapshot->lines.count || snapshot->finding)
        return;
    /* A few samples in the C library must not make a missing program look clean. */
    bool lacks_binaries = pass->workspace->decoder.notes.count &&
                          pass->attributions[CODE_UNKNOWN] * 2 > pass->samples;
    if (!snapshot->totals.all.counts[COUNT_SAMPLES])
        explain_no_samples(snapshot, pass);
    else if ((snapshot->evidence == EVIDENCE_NONE || lacks_binaries) && !snapshot->is_live)
        explain_no_addresses(snapshot, pass);
    else
        explain_no_sharing(snapshot, pass);
}
