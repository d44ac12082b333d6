#include "engine/pmu/generic.h"

#include <stdio.h>
#include <strings.h>

/* clang-format off */
#define HARDWARE PERF_TYPE_HARDWARE
#define SOFTWARE PERF_TYPE_SOFTWARE
const struct generic_event generic_events[] = {
    {HARDWARE, 0,  "cycles", "cpu-cycles", "Core cycles while not halted"},
    {HARDWARE, 1,  "instructions", NULL, "Instructions retired"},
    {HARDWARE, 2,  "cache-references", NULL, "Accesses to a cache, usually the last level"},
    {HARDWARE, 3,  "cache-misses", NULL, "Misses of that cache"},
    {HARDWARE, 4,  "branches", "branch-instructions", "Branches retired"},
    {HARDWARE, 5,  "branch-misses", NULL, "Mispredicted branches"},
    {HARDWARE, 6,  "bus-cycles", NULL, "Cycles of the bus clock"},
    {HARDWARE, 7,  "stalled-cycles-frontend", "idle-cycles-frontend", "Cycles without an instruction to issue"},
    {HARDWARE, 8,  "stalled-cycles-backend", "idle-cycles-backend", "Cycles in which instructions wait for resources"},
    {HARDWARE, 9,  "ref-cycles", NULL, "Cycles at a constant rate, whatever the core's speed"},
    {SOFTWARE, 0,  "cpu-clock", NULL, "Nanoseconds by the CPU's timer; gives timer evidence"},
    {SOFTWARE, 1,  "task-clock", NULL, "Nanoseconds in which a thread runs"},
    {SOFTWARE, 2,  "page-faults", "faults", "Page faults of either kind"},
    {SOFTWARE, 3,  "context-switches", "cs", "Times that a thread leaves its CPU"},
    {SOFTWARE, 4,  "cpu-migrations", "migrations", "Moves of a thread to another CPU"},
    {SOFTWARE, 5,  "minor-faults", NULL, "Page faults that need no I/O"},
    {SOFTWARE, 6,  "major-faults", NULL, "Page faults that wait for I/O"},
    {SOFTWARE, 7,  "alignment-faults", NULL, "Unaligned accesses that the kernel completes"},
    {SOFTWARE, 8,  "emulation-faults", NULL, "Instructions that the kernel emulates"},
    {SOFTWARE, 9,  "dummy", NULL, "Counts nothing; it carries records of threads and mappings"},
    {SOFTWARE, 10, "bpf-output", NULL, "Records that a BPF program writes"},
    {SOFTWARE, 11, "cgroup-switches", NULL, "Context switches from one cgroup to another"},
};
/* clang-format on */
const size_t generic_event_count = COUNT_OF(generic_events);

/* Each is a list of spellings; the first is the one that we print. */
static const char *const caches[] = {"L1-dcache l1-d l1d L1-data",
                                     "L1-icache l1-i l1i L1-instruction",
                                     "LLC L2",
                                     "dTLB d-tlb Data-TLB",
                                     "iTLB i-tlb Instruction-TLB",
                                     "branch branches bpu btb bpc",
                                     "node"};
static const char *const operations[] = {"load loads read", "store stores write",
                                         "prefetch prefetches speculative-read speculative-load"};
static const char *const results[] = {"refs Reference ops access", "misses miss"};
static const uint8_t operations_of_cache[COUNT_OF(caches)] = {07, 05, 07, 07, 01, 01, 07};

/* Gives the index of the list with a spelling that the text starts with, and moves past it. */
static int take_spelling(const char **text, const char *const *lists, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        for (const char *word = lists[index]; *word; word += strspn(word, " ")) {
            size_t length = strcspn(word, " ");
            if (strncasecmp(*text, word, length) == 0 && strchr("-", (*text)[length])) {
                *text += length + ((*text)[length] && (*text)[length + 1]);
                return (int)index;
            }
            word += length;
        }
    }
    return -1;
}

static bool find_cache_event(const char *name, struct perf_event_attr *attr)
{
    int cache = take_spelling(&name, caches, COUNT_OF(caches));
    int operation = take_spelling(&name, operations, COUNT_OF(operations));
    int result = take_spelling(&name, results, COUNT_OF(results));
    if (operation < 0)
        operation = take_spelling(&name, operations, COUNT_OF(operations));
    operation = MAX(operation, 0);
    if (cache < 0 || *name || !(operations_of_cache[cache] >> operation & 1))
        return false;
    attr->type = PERF_TYPE_HW_CACHE;
    attr->config = (uint64_t)(cache | operation << 8 | (result > 0) << 16);
    return true;
}

bool generic_event_find(const char *name, struct perf_event_attr *attr)
{
    slice_each (event, generic_events, generic_event_count) {
        if (strcasecmp(name, event->name) == 0 ||
            (event->other_name && strcasecmp(name, event->other_name) == 0)) {
            attr->type = event->type;
            attr->config = event->config;
            return true;
        }
    }
    return find_cache_event(name, attr);
}

static bool name_cache_event(unsigned cache, unsigned operation, unsigned result, char *name,
                             size_t size)
{
    static const char *const plurals[] = {"s", "s", "es"};
    if (cache >= COUNT_OF(caches) || operation >= COUNT_OF(operations) || result > 1 ||
        !(operations_of_cache[cache] >> operation & 1))
        return false;
    snprintf(name, size, "%.*s-%.*s%s", (int)strcspn(caches[cache], " "), caches[cache],
             (int)strcspn(operations[operation], " "), operations[operation],
             result ? "-misses" : plurals[operation]);
    return true;
}

bool cache_event_name(unsigned slot, char *name, size_t size)
{
    return name_cache_event(slot / 6, slot / 2 % 3, slot % 2, name, size);
}

static void append_modifiers(const struct perf_event_attr *attr, char *name, size_t size)
{
    char letters[16] = "";
    bool has_levels = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
    if (has_levels)
        append_text(letters, sizeof(letters), "%s%s%s", attr->exclude_kernel ? "" : "k",
                    attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
    append_text(letters, sizeof(letters), "%.*s", (int)attr->precise_ip, "ppp");
    /* Readers of perf's names know this rule: guests are in or out by default, as above. */
    if (attr->exclude_host || attr->exclude_guest == (has_levels || attr->precise_ip))
        append_text(letters, sizeof(letters), "%s%s", attr->exclude_host ? "" : "H",
                    attr->exclude_guest ? "" : "G");
    if (*letters)
        append_text(name, size, ":%s", letters);
}

bool generic_event_name(const struct perf_event_attr *attr, char *name, size_t size)
{
    uint64_t config = attr->config;
    bool is_known = attr->type == PERF_TYPE_HW_CACHE && config >> 24 == 0 &&
                    name_cache_event(config & 0xff, config >> 8 & 0xff, config >> 16, name, size);
    slice_each (event, generic_events, generic_event_count) {
        if (event->type == attr->type && event->config == config) {
            snprintf(name, size, "%s", event->name);
            is_known = true;
        }
    }
    if (is_known)
        append_modifiers(attr, name, size);
    return is_known;
}
