/*
 * The results at one moment. A snapshot never changes, and must be destroyed before its session,
 * whose names it borrows. A text that is not known is NULL.
 */
#pragma once

#include "engine/capture.h"
#include "engine/query.h"

enum evidence { EVIDENCE_NONE, EVIDENCE_TIMER, EVIDENCE_HARDWARE };
enum verdict { VERDICT_UNKNOWN, VERDICT_FALSE, VERDICT_TRUE, VERDICT_MIXED };
/* What shows that a line is shared. */
enum basis { BASIS_CONCURRENCY, BASIS_HITM, BASIS_PEER };

/* Timer evidence has only the first four. */
enum count {
    COUNT_SAMPLES,
    COUNT_LOADS,
    COUNT_STORES,
    COUNT_LOCKED,
    COUNT_LOCAL_HITM,
    COUNT_REMOTE_HITM,
    COUNT_LOCAL_PEER,
    COUNT_REMOTE_PEER,
    COUNT_LOAD_FILL_BUFFER,
    COUNT_LOAD_L1,
    COUNT_LOAD_L2,
    COUNT_LOAD_LLC,
    COUNT_REMOTE_HIT,
    COUNT_LOCAL_DRAM,
    COUNT_REMOTE_DRAM,
    COUNT_LOAD_SHARED,
    COUNT_LOAD_EXCLUSIVE,
    COUNT_LOAD_MISS,
    COUNT_LOAD_IO,
    COUNT_LOAD_UNCACHED,
    COUNT_LOAD_NO_ADDRESS,
    COUNT_BLOCKED_BY_DATA,
    COUNT_BLOCKED_BY_ADDRESS,
    COUNT_STORE_L1_HIT,
    COUNT_STORE_L1_MISS,
    COUNT_STORE_NO_LEVEL,
    COUNT_STORE_UNCACHED,
    COUNT_STORE_NO_ADDRESS,
    COUNT_NO_MAPPING,
    COUNT_NOT_MEMORY,
    COUNT_KINDS,
};

/* A load feeds the first of these that fits it. */
enum latency {
    LATENCY_REMOTE_HITM,
    LATENCY_LOCAL_HITM,
    LATENCY_REMOTE_PEER,
    LATENCY_LOCAL_PEER,
    LATENCY_LOAD,
    LATENCY_KINDS
};

struct sums {
    uint64_t counts[COUNT_KINDS];
    uint64_t time; /* nanoseconds of timer samples */
    struct {
        uint64_t cycles, loads;
    } latencies[LATENCY_KINDS];
};

/* The count that a display mode ranks by. */
uint64_t displayed_count(const struct sums *sums, enum display display);

struct code_name {
    uint64_t address;
    const char *object;
    uint64_t object_offset;
    const char *symbol;
    const char *function; /* the one that the source line is in, which may be inlined */
    const char *source;   /* "file.c:12" */
    const char *source_path;
    int source_line;
};

struct data_name {
    const char *region; /* the base name of a file, "[heap]", "[anon]" and so on */
    uint64_t object_offset;
    const char *variable;
    const char *field;  /* the most exact name that is known */
    const char *owner;  /* the variable, or else a type such as "struct queue" */
    const char *member; /* the end of `field` that lies within the owner: ".head", "[3].count" */
};

/* Who touched some bytes, and how often. */
struct usage {
    struct sums sums;
    struct id_list pids, tids, cpus;
    const char *thread_name; /* NULL when there are several */
    /* NUMA nodes of the physical addresses, and how often that address changed. */
    struct id_list memory_nodes;
    uint64_t physical_changes;
};

struct node_usage {
    uint32_t node;
    struct id_list cpus;
    uint64_t displayed, stores;
};

struct chain {
    double share; /* of its row's samples */
    uint64_t samples;
    ARRAY(struct code_name) frames; /* innermost first */
};

/* One row of a line's pareto. */
struct line_access {
    uint64_t id;
    uint16_t offset, size; /* a size of 0 is unknown */
    struct code_name code;
    struct data_name data;
    struct usage usage;
    double share, cumulative_share; /* of the line; negative when the line has nothing to share */
    bool is_minor;                  /* perf c2c leaves it out: no store, and no displayed count */
    ARRAY(struct node_usage) nodes;
    ARRAY(struct chain) chains;
};

enum { BYTE_READ = 1, BYTE_WRITTEN = 2 };

struct line_thread {
    uint32_t pid, tid;
    const char *name;
    uint64_t accesses;
    uint8_t *bytes; /* one for each byte of the line */
};

/* One side of a collision. */
struct party {
    uint32_t tid;
    const char *thread_name;
    uint16_t offset, size;
    bool writes;
    struct code_name code;
    struct data_name data;
};

struct collision {
    bool exists;
    struct party writer, other;
};

enum remedy_kind {
    REMEDY_GENERIC,
    REMEDY_SPLIT_FIELDS,
    REMEDY_MOVE_READ_MOSTLY,
    REMEDY_PAD_ELEMENTS,
    REMEDY_SEPARATE_VARIABLES,
    REMEDY_SEPARATE_OBJECTS,
};

/* The change of layout that ends a false sharing. */
struct remedy {
    enum remedy_kind kind;
    struct remedy_subject {
        const char *name, *declaration;
    } subjects[2];         /* what to align; the second only when two things are separated */
    uint64_t element_size; /* 0 is unknown */
    bool is_allocated;     /* it is no variable, so its allocator has to align it too */
};

enum { TREND_LENGTH = 8 };

struct line {
    uint64_t id; /* the same in every snapshot */
    uint64_t address;
    enum verdict verdict;
    enum basis basis;
    bool only_smt_siblings;
    uint64_t bounces;
    double share, cumulative_share;
    const char *region;
    const char *label; /* the variables or fields on it */
    struct usage usage;
    uint8_t trend_length;
    float trend[TREND_LENGTH]; /* its share of the samples over time; negative without any */
    ARRAY(struct line_access) accesses; /* by offset, then worst first */
    ARRAY(struct line_thread) threads;
    struct collision false_sharing, true_sharing;
    struct remedy remedy;
};

/* A tree in reading order: a reader, the functions that write its lines, and those lines. */
enum function_role { FUNCTION_READS, FUNCTION_WRITES, FUNCTION_LINE };

struct function_row {
    uint64_t id;
    enum function_role role;
    struct code_name code;
    const struct line *line;
    double share; /* of all that the readers lose */
    uint64_t loads, stores;
};

struct address_row {
    uint64_t id;
    uint64_t keys[ADDRESS_KEY_COUNT];
    bool file_is_known; /* its device and inode are */
    struct code_name code;
    struct data_name data;
    const char *thread_name;
    uint64_t samples, loads, stores;
    double share;
};

/* Bucket n holds latencies from 2^n up to twice that; the last one also all above. */
enum { LATENCY_BUCKETS = 14 };

struct totals {
    struct sums all;
    struct sums shared; /* over the lines with a HITM or peer load */
    uint64_t shared_lines;
    uint64_t lost, throttled;
    uint64_t unattributed; /* timer samples that may have waited for memory, at no known address */
    uint64_t evicted_lines;
    uint64_t duration;
    uint64_t latency_histogram[LATENCY_BUCKETS];
    /* The sum of the shares of the listed lines with a false or mixed verdict. */
    double false_sharing_share;
};

struct fact {
    const char *key, *label, *text;
};

enum phase {
    PHASE_LIVE,
    PHASE_STREAMING, /* from a pipe */
    PHASE_LOADING,
    PHASE_CANCELLED,
    PHASE_ENDED,
    PHASE_FAILED,
};

/* Why no line is listed. */
enum situation {
    SITUATION_FINDINGS,
    SITUATION_FAILED,
    SITUATION_REFUSED,
    SITUATION_WAITING,
    SITUATION_ASLEEP,
    SITUATION_NO_SAMPLES,
    SITUATION_NO_EVIDENCE, /* something ran, but what it touched is not known */
    SITUATION_NO_SHARING,
};

struct snapshot {
    const char *title;
    enum phase phase;
    double progress; /* of a load or a re-scan; else 1 */
    bool is_final;   /* nothing more will change: counts are exact, and names are in */
    bool is_live;
    struct capture_status capture; /* when live */
    const char *command_output;

    struct query query; /* with the display mode filled in */
    enum evidence evidence;
    uint32_t rate; /* of timer samples, or 0 */
    uint32_t line_size;
    bool has_latencies;
    struct totals totals;
    ARRAY(struct fact) machine;

    ARRAY(struct line) lines; /* worst first */
    ARRAY(struct function_row) functions;
    ARRAY(struct address_row) addresses;
    uint64_t address_count;

    enum situation situation;
    const char *finding, *next_step; /* for a situation other than SITUATION_FINDINGS */
    const char *message;             /* the answer to the last command */
    uint64_t message_number;
    struct notes notes;
    ARRAY(char *) owned_texts;
};

void snapshot_destroy(struct snapshot *snapshot);
const char *verdict_name(enum verdict verdict);
const char *evidence_name(enum evidence evidence);
const char *basis_name(enum basis basis);
