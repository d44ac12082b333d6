#include "engine/outcome/suspicions.h"

#include "engine/api/thresholds.h"
#include "engine/count/pass.h"

#define WATCH_LONGER "Sample it for 5 seconds or more, or with sudo."

struct line_use {
    uint64_t samples, time;
    bool is_written, is_write_sampled;
};

static struct line_use use_of(const struct tally *tally, const struct line_detail *detail)
{
    struct line_use use = {0};
    line_sites_each (site, tally, detail) {
        uint16_t kind = tally_class(tally, site)->kind;
        use.is_written |= kind & ACCESS_WRITE;
        use.is_write_sampled |=
            (kind & ACCESS_WRITE) && (kind & (ACCESS_WATCHED | ACCESS_SURVEYED)) != ACCESS_WATCHED;
        use.samples += kind & ACCESS_STALLED ? site->samples : 0;
        use.time += site->amount;
    }
    return use;
}

/* A reader then mostly finds its line in the cache, so little of its time need be on the load. */
static bool were_often_apart(const struct pass *pass)
{
    double parallel = overlap_share(&pass->clock_overlap);
    return parallel >= 0 && parallel < PARALLEL_TO_CATCH_A_WRITER;
}

static bool is_written_beside_its_reader(const struct tally *tally,
                                         const struct line_detail *detail)
{
    const struct access_site *busiest = NULL;
    line_sites_each (site, tally, detail)
        busiest = !busiest || site->amount > busiest->amount ? site : busiest;
    if (!busiest || (tally_class(tally, busiest)->kind & ACCESS_WRITE))
        return false;
    line_sites_each (site, tally, detail)
        if (site->key.tid != busiest->key.tid && (tally_class(tally, site)->kind & ACCESS_WRITE))
            return true;
    return false;
}

/* Watchpoints settle these in time. */
static const char *doubt_about_line(const struct pass *pass, const struct line_detail *detail)
{
    struct line_use use = use_of(&pass->tally, detail);
    if (line_is_shared(detail) || use.time * MINOR_PART < pass->timer_time)
        return NULL;
    if (!use.is_written)
        return !pass->watch_hits && were_often_apart(pass)
                   ? "A thread spends much of its time reading one line. The others were often "
                     "off their CPUs, so one that writes it now and then may not have been caught "
                     "yet."
                   : NULL;
    if (!use.is_write_sampled ||
        (were_often_apart(pass) && is_written_beside_its_reader(&pass->tally, detail)))
        return "A thread was caught writing a line that another waits for, but too seldom to tell "
               "whether it keeps doing so.";
    if (pass->lost_addresses * MINOR_PART >= decoded_samples(pass) &&
        (uint64_t)detail->samples_beside_unknown * MINOR_PART >= use.samples)
        return "A thread spends much of its time writing one line, while another waits at an "
               "address that is not known yet, and may be on that line.";
    return NULL;
}

static bool has_met_too_seldom(const struct stream_counts *counts)
{
    return counts->on_other_bytes && counts->lines >= LINES_TO_SPREAD &&
           counts->revisits < (uint64_t)AVOIDING_FACTOR * MEETINGS_TO_SPREAD;
}

/* Its addresses come from surveys, far more slowly than its time does from samples. */
static bool is_hot_at_unknown_addresses(const struct pass *pass, const struct stream_counts *counts)
{
    double samples =
        (double)counts->time / (double)pass->timer_time * (double)decoded_samples(pass);
    return counts->time * MINOR_PART >= pass->timer_time &&
           (double)(counts->lines + counts->revisits) * AVOIDING_FACTOR < samples;
}

/* They may be paying for a store that the surveys have not come to yet. */
static bool are_fences_hot(const struct pass *pass)
{
    uint64_t time = 0;
    map_each (struct sample_class, class, &pass->tally.classes)
        time += (class->key & CLASS_TIMER) && (class->kind & ACCESS_LOCKED) ? class->amount : 0;
    return time * MINOR_PART >= pass->timer_time;
}

struct suspicion open_suspicion(const struct pass *pass)
{
    if (pass->evidence != EVIDENCE_TIMER)
        return (struct suspicion){0};
    bool is_short = pass->span.last - pass->span.first < TIME_TO_CONFIRM_A_WRITER;
    slice_each (detail, pass->tally.details.items, is_short ? pass->tally.details.count : 0) {
        const char *doubt = detail->pool ? NULL : doubt_about_line(pass, detail);
        if (doubt)
            return (struct suspicion){doubt, WATCH_LONGER};
    }
    bool may_hide_stores = is_short && are_fences_hot(pass);
    map_each (struct stream, stream, &pass->tally.spread.streams)
        if (has_met_too_seldom(&stream->counts) &&
            (is_hot_at_unknown_addresses(pass, &stream->counts) ||
             (may_hide_stores && stream->counts.page_conflicts >= MEETINGS_TO_SPREAD)))
            return (struct suspicion){"Threads have met on lines of one object, but too few of "
                                      "their addresses are known to tell how often they do.",
                                      "Breakpoints find more in a longer run."};
    return (struct suspicion){0};
}
