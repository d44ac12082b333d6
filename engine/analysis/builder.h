/* Makes a snapshot from a pass. */
#pragma once

#include "engine/analysis/pass.h"
#include "engine/analysis/place_names.h"

struct builder {
    struct snapshot *snapshot;
    const struct pass *pass;
    struct namer *namer;
    ARRAY(const struct line_detail *) details; /* of the snapshot's lines */
};

/* The caller fills in the source's part of the snapshot, and then calls explain_situation. */
struct snapshot *snapshot_build(const struct pass *pass, struct namer *namer, size_t max_addresses);
void explain_situation(struct snapshot *snapshot, const struct pass *pass);
/* Hands `text` over to the snapshot. */
const char *snapshot_own(struct snapshot *snapshot, char *text);

struct ranked_line {
    const struct line_detail *detail;
    struct sums sums;
    enum basis basis;
    double share;
    bool is_listed;
    bool may_reach_cut; /* with the samples that an incomplete line has missed */
};

struct ranking {
    struct ranked_line *items; /* every shared line, worst first */
    size_t count, capacity;
    enum display display;
    struct sums all, shared;
    uint64_t shared_lines;
};

/* Free it with array_free. */
void rank_lines(const struct pass *pass, struct ranking *ranking);
/* What a part of a line weighs, in the terms of the line's share. */
uint64_t line_weight(const struct snapshot *snapshot, const struct line *line,
                     const struct sums *sums);

void build_line(struct builder *builder, const struct ranked_line *ranked, struct line *line);
void build_functions(struct builder *builder);
void build_machine_facts(struct builder *builder);
void line_deinit(struct line *line);
/* These come after the lines. */

void chain_results_deinit(struct chain_results *results);
void build_event_results(struct builder *builder);
void build_annotation(struct builder *builder);
void annotation_deinit(struct annotation *annotation);
