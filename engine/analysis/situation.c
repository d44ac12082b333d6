/* Says why there is nothing to list, and what to do next. */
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

#define WIDEN "Widen the pid, tid, cpu or time range."

static void explain_sleep(struct snapshot *snapshot)
{
    uint64_t samples = snapshot->totals.all.counts[COUNT_SAMPLES];
    bool is_stopped = snapshot->capture.is_stopped;
    const char *state = is_stopped ? "stopped" : "asleep";
    set_situation(
        snapshot, SITUATION_ASLEEP,
        samples
            ? format_text("The target is %s, and no sharing is seen in its %" PRIu64
                          " sample%s so far.",
                          state, samples, plural(samples))
            : format_text("The target is %s: it uses no CPU time, so there are no samples.", state),
        is_stopped ? "Let it go on, with `kill -CONT` or in its debugger."
                   : "Put it under load; only running threads can fight over a line.");
}

static void explain_no_samples(struct snapshot *snapshot, const struct pass *pass)
{
    const struct capture_status *capture = &snapshot->capture;
    bool goes_on = snapshot->phase == PHASE_LIVE || snapshot->phase == PHASE_STREAMING;
    bool has_samples = snapshot->is_live ? capture->samples : pass->workspace->span.last;
    if (snapshot->phase == PHASE_LOADING)
        set_situation(snapshot, SITUATION_WAITING, copy_text("Loading: no samples yet."),
                      "They appear as they are read.");
    else if (is_asleep(snapshot))
        explain_sleep(snapshot);
    else if (has_samples && query_narrows(&snapshot->query))
        set_situation(snapshot, SITUATION_NO_SAMPLES,
                      copy_text("No samples are left after narrowing."), WIDEN);
    else if (capture->is_undersampled)
        set_situation(snapshot, SITUATION_NO_EVIDENCE,
                      copy_text("No samples, although the target runs."), NULL);
    else if (snapshot->is_live && capture->busy_cpus >= IDLE_CPUS &&
             capture->user_cpus < IDLE_CPUS && capture->elapsed > SECOND)
        set_situation(snapshot, SITUATION_NO_SAMPLES,
                      copy_text("No samples: the target spends its time in the kernel."),
                      "Timer evidence covers user code only; `perf top` shows the kernel's.");
    else if (goes_on)
        set_situation(snapshot, SITUATION_WAITING, copy_text("Waiting for samples."),
                      "They come as soon as the target runs.");
    else if (snapshot->is_live && capture->state == CAPTURE_TARGET_EXITED)
        set_situation(snapshot, SITUATION_NO_SAMPLES,
                      copy_text("No samples: the target exited before one was taken."),
                      "Let it run for a second or more under load.");
    else if (!snapshot->is_live && pass->workspace->recording.info.notes.count)
        set_situation(snapshot, SITUATION_NO_EVIDENCE,
                      copy_text("No samples could be read, so nothing can be said about sharing."),
                      "The notes say what was left unread.");
    else
        set_situation(snapshot, SITUATION_NO_SAMPLES,
                      copy_text("The recording holds no samples. Its target may have been asleep."),
                      "Record again for a second or more while the target is under load.");
}

static void explain_undecoded(struct snapshot *snapshot, const struct pass *pass)
{
    bool lacks_files = pass->workspace->decoder.notes.count;
    set_situation(snapshot, SITUATION_NO_EVIDENCE,
                  format_text("%" PRIu64 " of the %" PRIu64
                              " timer samples could not be decoded: %s.",
                              pass->attributions[CODE_UNKNOWN], pass->samples,
                              lacks_files ? "the binaries that they fall in are not at hand"
                                          : "their code is in no file that could be read, as with "
                                            "a JIT compiler or the kernel"),
                  lacks_files ? "Open the file where it was recorded, give --symfs, or record with "
                                "`linescope record`, whose files stand alone."
                              : "Nothing can be said about sharing there. Generated code is read "
                                "while `linescope record` runs, given the right to.");
}

static void explain_no_addresses(struct snapshot *snapshot)
{
    uint64_t samples = snapshot->totals.all.counts[COUNT_SAMPLES];
    set_situation(snapshot, SITUATION_NO_EVIDENCE,
                  format_text("The %" PRIu64 " sample%s in this recording show%s no memory "
                              "accesses, so nothing can be said about sharing.",
                              samples, plural(samples), samples == 1 ? "s" : ""),
                  "Record with `linescope record`, `perf c2c record` or `perf mem record`.");
}

static const char *advice_when_clean(const struct snapshot *snapshot)
{
    const struct query *query = &snapshot->query;
    if (query->pids.count || query->tids.count || query->cpus.count || *query->object)
        return "Narrowing may have left out the threads that share. " WIDEN;
    if (snapshot->totals.all.counts[COUNT_SAMPLES] < FEW_SAMPLES)
        return "That is too few to call the target clean; sample it for longer, under load.";
    return "If you expected some, check that the threads run on different CPUs at the same time.";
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
        explain_sleep(snapshot);
    else
        set_situation(snapshot,
                      snapshot->capture.is_undersampled ? SITUATION_NO_EVIDENCE
                                                        : SITUATION_NO_SHARING,
                      format_text("No sharing seen in %" PRIu64
                                  " sample%s: no line went back and forth between CPUs.",
                                  samples, plural(samples)),
                      advice_when_clean(snapshot));
}

void explain_situation(struct snapshot *snapshot, const struct pass *pass)
{
    if (snapshot->lines.count || snapshot->finding)
        return;
    if (!snapshot->totals.all.counts[COUNT_SAMPLES])
        explain_no_samples(snapshot, pass);
    /* A few samples in the C library must not make a program that is not decoded look clean. */
    else if (snapshot->evidence != EVIDENCE_HARDWARE &&
             pass->attributions[CODE_UNKNOWN] * 2 > pass->samples)
        explain_undecoded(snapshot, pass);
    else if (snapshot->evidence == EVIDENCE_NONE)
        explain_no_addresses(snapshot);
    else
        explain_no_sharing(snapshot, pass);
}
