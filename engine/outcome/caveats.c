/* Notes what limits the results: losses, what the recording lacks, and what was evicted. */
#include "engine/api/thresholds.h"
#include "engine/findings/builder.h"
#include "engine/outcome/outcome.h"

#include <inttypes.h>

static bool tracks_data_mappings(const struct recording_info *info)
{
    array_each (event, &info->events)
        if ((*event)->attr.mmap_data)
            return true;
    return false;
}

static void note_gaps(struct snapshot *snapshot, const struct pass *pass)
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
    if (pass->beyond_cpus)
        notes_add(notes, "CPUs beyond the first %d are not listed; samples on them still count.",
                  MAX_CPUS);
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
        notes_add(notes,
                  "The samples do not name their CPU, so only HITM and peer loads show "
                  "sharing. %s",
                  pass->reader.spe ? "Record without --per-thread."
                                   : "Add --sample-cpu to perf record.");
    if (pass->evidence == EVIDENCE_TIMER &&
        (double)totals->unattributed > MOST_UNATTRIBUTED * (double)pass->samples &&
        snapshot->outcome == OUTCOME_CONTENTION)
        notes_add(notes, "Over half of the samples could not be tied to an address, so shares are "
                         "too low and lines may be missing.");
    if (snapshot->is_live && snapshot->capture.command_status > 0)
        notes_add(notes, "The command exited with status %d.", snapshot->capture.command_status);
    if (snapshot->phase == PHASE_CANCELLED)
        notes_add(notes, "Loading was cancelled at %.0f%%; the results are partial.",
                  snapshot->progress * 100);
}

static void note_spe_gaps(struct notes *notes, const struct spe *spe)
{
    uint64_t damaged = spe->queues.store.damaged_chunks;
    uint64_t unsorted = spe->queues.mistimed + (spe_would_sort_better(spe) ? 0 : spe->late);
    if (damaged)
        notes_add(notes,
                  "%" PRIu64 " buffer%s of Arm SPE data %s damaged or cut short. All whole "
                  "records were read.",
                  damaged, plural(damaged), damaged == 1 ? "is" : "are");
    if (spe->overflows)
        notes_add(notes,
                  "Arm SPE data was lost %" PRIu64 " time%s, when the kernel truncated a buffer. "
                  "Give perf a longer period with -c, or larger buffers with -m ,PAGES.",
                  spe->overflows, plural(spe->overflows));
    if (unsorted)
        notes_add(notes, "%" PRIu64 " record%s among the Arm SPE data came out of order in time.",
                  unsorted, plural(unsorted));
    if (spe->untimed)
        notes_add(notes, "%" PRIu64 " Arm SPE sample%s no time. %s", spe->untimed,
                  spe->untimed == 1 ? " has" : "s have",
                  spe->setup.factor ? "Record with ts_enable=1."
                                    : "The recording does not say how to convert their clock.");
    if (spe->without_thread)
        notes_add(notes,
                  "No context packet or switch record names the thread of %" PRIu64
                  " Arm SPE sample%s. Such samples count for the target's first thread, if any.",
                  spe->without_thread, plural(spe->without_thread));
}

static void note_counter_gaps(struct notes *notes, const struct counter_sums *sums)
{
    if (sums->damaged_samples)
        notes_add(notes, "The counter sets of %" PRIu64 " sample%s are damaged, and were left out.",
                  sums->damaged_samples, plural(sums->damaged_samples));
    if (sums->has_unnumbered)
        notes_add(notes, "Counters whose set or number is unknown to this version were left out.");
}

static void note_coverage(struct snapshot *snapshot)
{
    const struct coverage *coverage = &snapshot->coverage;
    struct notes *notes = &snapshot->notes;
    if (coverage->kernel > MOSTLY_KERNEL && snapshot->evidence != EVIDENCE_HARDWARE &&
        !coverage->samples_kernel)
        notes_add(notes,
                  "The target spends %.0f%% of its CPU time in the kernel. The timer's samples, "
                  "and so the shares, are of its user time only; `perf top` shows the rest.",
                  coverage->kernel * 100);
    if (mostly_sleeps_on_locks(coverage))
        notes_add(notes,
                  "The target mostly sleeps on locks: its threads waited some %.1f s for them, and "
                  "ran for %.1f s. Sleep gives no samples, and padding will not shorten it.",
                  coverage->lock_seconds, coverage->cpu_seconds);
    if (snapshot->outcome == OUTCOME_CONTENTION && snapshot->blind_spot == BLIND_LITTLE_OVERLAP)
        notes_add(notes, "Shares may be too low, and lines missing. %s", snapshot->blind_cause);
}

static void note_evictions(struct notes *notes, const struct pass *pass)
{
    if (pass->tally.lines.evicted)
        notes_add(notes, "%" PRIu64 " cold lines were forgotten to bound memory.",
                  pass->tally.lines.evicted);
    if (pass->tally.folded_samples)
        notes_add(notes,
                  "To bound memory, the threads and callers of %" PRIu64
                  " older accesses were forgotten. They still count for their lines and rows.",
                  pass->tally.folded_samples);
    if (pass->tally.unplaced_samples)
        notes_add(
            notes,
            "On lines or tables that very many instructions use, %" PRIu64
            " of those accesses have lost their instruction too, and count in rows without code.",
            pass->tally.unplaced_samples);
    if (pass->tally.unchained_samples)
        notes_add(notes,
                  "To bound memory, the rarest callers under rows, of %" PRIu64
                  " accesses, were forgotten.",
                  pass->tally.unchained_samples);
    if (pass->machine.dropped_mappings)
        notes_add(notes,
                  "To bound memory, %" PRIu64 " mappings were forgotten. What they hold has no "
                  "names, and may not be seen as shared between processes.",
                  pass->machine.dropped_mappings);
    if (pass->machine.dropped_names)
        notes_add(notes,
                  "To bound memory, %" PRIu64
                  " new names of threads were not kept. Those go by the name of their process.",
                  pass->machine.dropped_names);
    if (machine_is_overrun(&pass->machine))
        notes_add(notes,
                  "Reading stopped: the recording has over half a million threads alive at once.");
    if (pass->addresses.evicted_samples)
        notes_add(notes,
                  "To bound memory, the list of addresses leaves out %" PRIu64
                  " samples on the rarest.",
                  pass->addresses.evicted_samples);
}

void note_caveats(struct snapshot *snapshot, const struct pass *pass)
{
    note_coverage(snapshot);
    note_gaps(snapshot, pass);
    if (pass->reader.spe)
        note_spe_gaps(&snapshot->notes, pass->reader.spe);
    note_counter_gaps(&snapshot->notes, &pass->counter_sums);
    note_evictions(&snapshot->notes, pass);
}
