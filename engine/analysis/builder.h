/* Makes a snapshot from a pass. */
#pragma once

#include "engine/analysis/pass.h"
#include "engine/symbols/namer.h"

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
struct code_name name_code(struct builder *builder, uint64_t address, struct place place);
struct data_name name_data(struct builder *builder, struct place place, const struct object *region,
                           uint64_t address);
/* Turns symbol+offset into a member's path, where the variable's type is known. */
const struct field *name_global_field(struct builder *builder, struct place place, uint16_t size,
                                      struct data_name *data);
