/* What the files of this folder share while they work out the findings of one snapshot. */
#pragma once

#include "engine/findings/findings.h"
#include "engine/findings/place_names.h"
#include "engine/findings/ranking.h"
#include "engine/layout/layout_plan.h"

enum { MAX_ROWS_OF_A_LINE = 1 << 14, RECENT_PLACES = 128 };
#define SHORTEN_LOCKS "Its threads wait for a lock. Hold that for less time, and then look again."
#define WIDEN "Widen the pid, tid, cpu or time range."

struct builder {
    struct snapshot *snapshot;
    const struct pass *pass;
    struct namer *namer;
    ARRAY(const struct line_detail *) details; /* of the snapshot's lines */
    struct judgement *judgements;              /* likewise */
    struct layout_plan plan;
    struct map named_chains, call_paths;
    struct recent_place {
        struct place place;
        bool is_in_variable;
    } recent_places[RECENT_PLACES]; /* of data, since a line has many sites on each */
    size_t rows_left;
    uint64_t omitted_rows;
};

struct line_names;
/* All but the verdict. It inits `names`, which that needs too. */
void build_line(struct builder *builder, const struct ranked_line *ranked, struct line *line,
                struct line_names *names);
void build_verdict(const struct line_names *names, const struct judgement *judgement,
                   struct line *line);
/* Sets the labels and region from the line's accesses and collisions. */
void build_label(struct builder *builder, struct line *line);
void line_access_deinit(struct line_access *access);
void line_deinit(struct line *line);

/* Shares on another basis than the worst line's would not add up with its own. */
static inline bool adds_up_with_worst(const struct snapshot *snapshot, const struct line *line)
{
    return (line->basis == BASIS_CONCURRENCY) ==
           (snapshot->lines.items[0].basis == BASIS_CONCURRENCY);
}

const struct overlap *overlap_of_evidence(const struct pass *pass);
/* Whether the recorded CPU time is that of the very threads whose samples are counted. */
bool time_spent_applies(const struct pass *pass);

/* These come after the lines. */
void build_findings(struct snapshot *snapshot);
void build_remedies(struct builder *builder);
void build_coverage(struct builder *builder);
void build_functions(struct builder *builder);
void build_sources(struct builder *builder);
void build_addresses(struct builder *builder, size_t limit);
void build_machine_facts(struct builder *builder);
void build_event_results(struct builder *builder);
void build_annotation(struct builder *builder);
void annotation_deinit(struct annotation *annotation);
