#include "engine/count/frames.h"

enum { BRANCH_FROM, BRANCH_TO, BRANCH_FLAGS, BRANCH_WORDS };
enum { DEEPEST_LBR_STACK = 32, SEEN_WORDS = 32 };

static bool has_lbr_stacks(const struct event *event)
{
    return (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK) &&
           (event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

bool event_has_call_chains(const struct event *event)
{
    return (event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)) ||
           has_lbr_stacks(event);
}

bool event_has_branch_streams(const struct event *event)
{
    return (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK) && !has_lbr_stacks(event);
}

static inline uint64_t branch_word(const struct words *branches, size_t index, size_t word)
{
    return words_at(branches, index * BRANCH_WORDS + word);
}

/* The user's mapping that the last address was in, which the next is mostly in too. */
struct nearby {
    uint64_t start, size;
    struct place first;
};

/* False in the kernel. Where that is not the upper half, it is what only the kernel maps. */
static bool search_place(struct machine *machine, struct process *process, uint64_t address,
                         struct place *place, struct nearby *nearby)
{
    const struct mapping *user = process_mapping(process, address, FOR_CODE),
                         *kernel =
                             user ? NULL : process_mapping(&machine->kernel, address, FOR_CODE);
    *place = mapping_place(user ? user : kernel, address);
    if (user)
        *nearby =
            (struct nearby){user->start, user->end - user->start, mapping_place(user, user->start)};
    return user || (!kernel && !(address >> 63));
}

static inline bool locate(struct machine *machine, struct process *process, uint64_t address,
                          struct chain_frame *frame, struct nearby *nearby)
{
    uint64_t distance = address - nearby->start;
    *frame = (struct chain_frame){address, {nearby->first.object, nearby->first.offset + distance}};
    return distance < nearby->size ||
           search_place(machine, process, address, &frame->place, nearby);
}

struct chain_walk {
    struct machine *machine;
    struct process *process;
    struct sampled_chain *chain;
    bool is_user_only, in_kernel;
    bool has_user_frames;
    struct nearby nearby;
};

__attribute__((always_inline)) static inline void add_call(struct chain_walk *walk,
                                                           uint64_t address, bool is_return_address)
{
    struct sampled_chain *chain = walk->chain;
    struct chain_frame frame;
    bool is_user = locate(walk->machine, walk->in_kernel ? &walk->machine->kernel : walk->process,
                          address, &frame, &walk->nearby) &&
                   !walk->in_kernel;
    walk->has_user_frames |= is_user;
    frame.place.offset -= is_return_address && frame.place.object;
    if (!is_user && walk->is_user_only)
        chain->kernel_addresses++;
    else if (chain->count < MAX_CHAIN_DEPTH)
        chain->frames[chain->count++] = frame;
}

/* A short way for the callers that are in the same mapping as the last frame. Gives their number.
 */
static inline size_t add_nearby_callers(struct chain_walk *walk, struct words addresses,
                                        size_t first)
{
    const struct nearby nearby = walk->nearby;
    struct chain_frame *frames = walk->chain->frames + walk->chain->count;
    size_t count = 0,
           most = MIN(addresses.count - first, (size_t)MAX_CHAIN_DEPTH - walk->chain->count);
    if (walk->in_kernel || !nearby.start || !nearby.first.object || addresses.swapped)
        return 0;
    for (; count < most; count++) {
        uint64_t address = words_at(&addresses, first + count);
        if (address - nearby.start >= nearby.size || address >= PERF_CONTEXT_MAX)
            break;
        frames[count] = (struct chain_frame){
            address, {nearby.first.object, nearby.first.offset + (address - nearby.start) - 1}};
    }
    walk->has_user_frames |= count > 0;
    walk->chain->count += (uint32_t)count;
    return count;
}

static void walk_addresses(struct chain_walk *walk, const struct words *addresses, bool only_kernel)
{
    /* Each part starts with the place that was interrupted. */
    bool is_return_address = false;
    for (size_t index = 0; index < addresses->count; index++) {
        uint64_t address = words_at(addresses, index);
        if (address == CHAIN_DEFERRED) { /* a cookie follows, not an address */
            walk->chain->is_cut = true;
            return;
        }
        if (address >= PERF_CONTEXT_MAX) {
            walk->in_kernel = address == PERF_CONTEXT_KERNEL;
            walk->nearby.size = 0;
            walk->chain->is_cut = address == CHAIN_CUT;
            is_return_address = false;
        } else if (address && (walk->in_kernel || !only_kernel)) {
            walk->chain->is_cut = false;
            add_call(walk, address, is_return_address);
            index += add_nearby_callers(walk, *addresses, index + 1);
            is_return_address = true;
        }
    }
}

/* The LBR holds the calls that have not yet returned. */
static void walk_lbr_stack(struct chain_walk *walk, const struct record *record)
{
    const struct words *calls = &record->sample.branches;
    size_t count = calls->count / BRANCH_WORDS;
    walk->in_kernel = false;
    walk->nearby.size = 0;
    if (!record_is_from_kernel_mode(record))
        add_call(walk, record->sample.ip, false);
    else if (count)
        add_call(walk, branch_word(calls, 0, BRANCH_TO), false);
    for (size_t index = 0; index < count; index++)
        add_call(walk, branch_word(calls, index, BRANCH_FROM), false);
    walk->chain->is_cut = count >= DEEPEST_LBR_STACK;
}

static void start_chain(struct sampled_chain *chain)
{
    chain->count = chain->kernel_addresses = 0;
    chain->is_cut = chain->has_predictions = false;
}

void resolve_call_chain(struct machine *machine, struct process *process,
                        const struct record *record, struct sampled_chain *chain)
{
    const struct sample *sample = &record->sample;
    bool is_lbr = has_lbr_stacks(sample->event);
    struct chain_walk walk = {machine, process, chain,
                              .is_user_only = sample->event->attr.exclude_kernel,
                              .in_kernel = record_is_from_kernel_mode(record)};
    start_chain(chain);
    walk_addresses(&walk, &sample->chain, is_lbr && sample->branches.count);
    if (is_lbr && !walk.has_user_frames)
        walk_lbr_stack(&walk, record);
    chain->is_cut |= chain->count == MAX_CHAIN_DEPTH;
}

/* A big-endian compiler fills the bit fields of the flags from the top. */
static inline void read_flags(uint64_t flags, bool swapped, struct branch_sums *branch,
                              bool *has_predictions)
{
    bool from_top = swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    *branch = (struct branch_sums){.cycles = (uint16_t)(flags >> (from_top ? 44 : 4)),
                                   .mispredicted = (flags >> (from_top ? 63 : 0)) & 1};
    *has_predictions |= (flags >> (from_top ? 62 : 0)) & 3;
}

static inline uint64_t source_of(const struct sampled_chain *stream, size_t branch)
{
    return stream->frames[2 * branch + 1].address;
}

/*
 * How many branches from `next` on repeat the last ones kept, and from which of those. The oldest
 * turn of a loop may be cut short by the end of the record.
 */
static size_t find_repeat(const struct sampled_chain *stream, size_t kept, size_t next,
                          size_t total, size_t *start)
{
    uint64_t source = source_of(stream, next);
    for (size_t first = kept; first-- > 0;) {
        if (source_of(stream, first) != source)
            continue;
        size_t length = MIN(kept - first, total - next), same = 1;
        while (same < length && source_of(stream, first + same) == source_of(stream, next + same))
            same++;
        if (same == length) {
            *start = first;
            return length;
        }
    }
    return 0;
}

/* False for an address that is surely new, which spares most searches. */
static inline bool mark_seen(uint64_t seen[SEEN_WORDS], uint64_t address)
{
    uint64_t hash = hash_mix(0, address) >> 32, *word = &seen[hash / 64 % SEEN_WORDS];
    bool was_seen = *word >> hash % 64 & 1;
    *word |= UINT64_C(1) << hash % 64;
    return was_seen;
}

static void fold_loops(struct sampled_chain *stream)
{
    uint64_t seen[SEEN_WORDS] = {0};
    size_t total = stream->count / 2, kept = 0;
    for (size_t next = 0, start = 0; next < total;) {
        size_t length = mark_seen(seen, source_of(stream, next))
                            ? find_repeat(stream, kept, next, total, &start)
                            : 0;
        if (length) {
            stream->branches[start].repeats += length == kept - start;
            next += length;
            continue;
        }
        if (kept != next) {
            memcpy(&stream->frames[2 * kept], &stream->frames[2 * next],
                   2 * sizeof(struct chain_frame));
            stream->branches[kept] = stream->branches[next];
        }
        kept++, next++;
    }
    stream->count = (uint32_t)(2 * kept);
}

static bool wants_only_user_branches(const struct perf_event_attr *attr)
{
    return attr->branch_sample_type & PERF_SAMPLE_BRANCH_PLM_ALL
               ? !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL)
               : attr->exclude_kernel;
}

void resolve_branch_stream(struct machine *machine, struct process *process,
                           const struct record *record, struct sampled_chain *stream)
{
    const struct words *branches = &record->sample.branches;
    bool is_user_only = wants_only_user_branches(&record->sample.event->attr);
    size_t count = branches->count / BRANCH_WORDS;
    struct nearby nearby = {0};
    start_chain(stream);
    stream->is_cut = count > MAX_STREAM_BRANCHES;
    for (size_t index = 0; index < MIN(count, (size_t)MAX_STREAM_BRANCHES); index++) {
        uint64_t from = branch_word(branches, index, BRANCH_FROM),
                 to = branch_word(branches, index, BRANCH_TO);
        if (!from && !to) /* an unused slot */
            continue;
        struct chain_frame *frames = &stream->frames[stream->count];
        uint32_t in_kernel = !locate(machine, process, to, &frames[0], &nearby);
        in_kernel += !locate(machine, process, from, &frames[1], &nearby);
        /* The user's end of such a branch is only where an interrupt happened to strike. */
        if (in_kernel && is_user_only) {
            stream->kernel_addresses += in_kernel;
            continue;
        }
        read_flags(branch_word(branches, index, BRANCH_FLAGS), branches->swapped,
                   &stream->branches[stream->count / 2], &stream->has_predictions);
        stream->count += 2;
    }
    fold_loops(stream);
}

static size_t recent_chain_slot(const struct sampled_chain *chain)
{
    uint64_t sum = 0;
    slice_each (frame, chain->frames, chain->count)
        sum = sum * 5 + frame->address;
    return hash_mix(0, sum) >> (64 - RECENT_CHAINS_LOG);
}

const struct call_chain *intern_chain(struct call_chains *chains, struct machine *machine,
                                      struct process *process, const struct record *record,
                                      struct place access)
{
    struct sampled_chain sampled;
    resolve_call_chain(machine, process, record, &sampled);
    if (!sampled.count)
        return NULL;
    if (sampled.frames[0].address == record->sample.ip &&
        sampled.frames[0].place.object == access.object)
        sampled.frames[0].place = access;
    size_t size = sampled.count * sizeof(struct chain_frame);
    const struct call_chain **recent = &chains->recent[recent_chain_slot(&sampled)];
    if (*recent && (*recent)->count == sampled.count && (*recent)->is_cut == sampled.is_cut &&
        memcmp((*recent)->frames, sampled.frames, size) == 0)
        return *recent;
    union {
        struct call_chain chain;
        uint8_t room[sizeof(struct call_chain) + MAX_CHAIN_DEPTH * sizeof(struct chain_frame)];
    } built;
    built.chain = (struct call_chain){sampled.count, sampled.is_cut};
    memcpy(built.chain.frames, sampled.frames, size);
    return *recent = intern_bytes(&chains->copies, &built, sizeof(built.chain) + size);
}
