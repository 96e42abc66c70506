// profiling.c: makes baseline code record a profile, and reads that profile when the same IL is optimized.
#include "jit/import/importer.h"

#include "base/options.h"
#include "base/region.h"
#include "base/zone.h"
#include "code/saved_profile.h"

// What a continuation expects of its loop, for one entry.
enum { CONTINUATION_TRIP_COUNT = 100 };
// How often a branch must have run before it means something that one side has not.
enum { TELLING_RUN_COUNT = 150 };
enum { MOST_COUNTED_BLOCKS = 10000 };

static bool is_instrumenting(const Importer *importer) {
    return !importer->is_optimizing && importer->profile != NULL;
}

// The copies of `finally` blocks that exceptions run are cold, and share the IL of the copy that is measured.
static bool is_measured(const Importer *importer) {
    return importer->profile != NULL && (importer->copy == NULL || importer->copy->parent == NULL);
}

static uint32_t *run_count(const Importer *importer, uint32_t il_block) {
    return &importer->profile->counts[2 * (size_t)il_block];
}

static uint32_t *entry_count(const Importer *importer) {
    return run_count(importer, importer->il_blocks[0].predecessor_count == 1 ? 0 : importer->il_block_count);
}

static bool will_be_optimized(const Importer *importer) {
    const Method *method = importer->method;
    bool runs_once = !importer->has_loops && (method->attributes & METHOD_RUNTIME_SPECIAL_NAME) != 0 &&
                     text_equals(method->name, ".cctor");
    return options.jit == JIT_TIERED && !runs_once &&
           (method->implementation_attributes & METHOD_IMPL_NO_OPTIMIZATION) == 0;
}

static void prepare_for_loop_sites(Importer *importer) {
    if (!importer->has_loops || importer->native_entry_frame != NULL)
        return;
    LoopHost *host = importer->graph->loop_host = NEW_BESIDE(importer->method, LoopHost);
    host->resume_offsets = ZEROED_BESIDE(host, uint32_t, importer->il_block_count);
    host->is_indirect = importer->is_resumption ? ZEROED_BESIDE(host, bool, importer->variable_count) : NULL;
    for (uint32_t index = 0; importer->is_resumption && index < importer->variable_count; index++)
        host->is_indirect[index] = importer->variables[index].is_indirect;
}

static void lay_out_profile(Importer *importer) {
    if (!will_be_optimized(importer))
        return;
    Profile *profile = method_code(importer->method)->profile = importer->profile =
        NEW_BESIDE(importer->method, Profile);
    BUILD_LEAF(&importer->builder, OP_COUNT_CALL, SCALAR_NONE);
    if (importer->il_block_count == 1 && !importer->has_loops)
        return;
    profile->counter_count = 2 * importer->il_block_count + 1;
    profile->counts = region_state_beside(profile, profile->counter_count * sizeof(uint32_t), sizeof(uint32_t));
    if (entry_count(importer) != run_count(importer, 0))
        BUILD_LEAF(&importer->builder, OP_COUNT, SCALAR_NONE)->counter = entry_count(importer);
    prepare_for_loop_sites(importer);
}

void profile_begin_resumption(Importer *importer) {
    importer->profile = method_code(importer->method)->profile;
    prepare_for_loop_sites(importer);
}

void profile_count_resumed_block(Importer *importer) {
    if (importer->profile->counts != NULL)
        BUILD_LEAF(&importer->builder, OP_COUNT, SCALAR_NONE)->counter = run_count(importer, importer->il_block);
}

void profile_begin(Importer *importer, uint32_t first_il_block, float frequency) {
    if (!importer->is_optimizing) {
        lay_out_profile(importer);
        return;
    }
    MethodCode *code = LOAD_ACQUIRE(importer->method->code);
    if (code == NULL || LOAD_ACQUIRE(code->baseline) == NULL || code->profile == NULL)
        return;
    saved_profile_merge(code);
    importer->profile = code->profile;
    importer->graph->has_profile |= importer->inlinee == NULL;
    if (code->profile->counts == NULL)
        return;
    uint32_t count = importer->loop != NULL ? *run_count(importer, first_il_block) : *entry_count(importer);
    if (count != 0)
        importer->frequency_per_count =
            frequency * (importer->loop != NULL ? CONTINUATION_TRIP_COUNT : 1) / (float)count;
}

bool method_has_seldom_run(Method *method) {
    enum { FEW_RUNS = 8 };
    MethodCode *code = LOAD_ACQUIRE(method->code);
    if (code == NULL || LOAD_ACQUIRE(code->baseline) == NULL)
        return code == NULL || !code->state->is_optimized;
    TRY(code->profile != NULL && code->profile->counts != NULL && !code->state->is_optimized);
    saved_profile_merge(code);
    for (uint32_t index = 0; index < code->profile->counter_count; index++)
        TRY(code->profile->counts[index] < FEW_RUNS);
    return true;
}

// Outside its loops, a huge method is bound by fetching its code, of which counters would be half.
static bool is_counted(const Importer *importer) {
    return is_instrumenting(importer) && is_measured(importer) && importer->profile->counts != NULL &&
           (importer->il_block_count <= MOST_COUNTED_BLOCKS || importer->il_blocks[importer->il_block].loop_depth > 0);
}

void profile_count_block(Importer *importer) {
    if (!is_instrumenting(importer) || !is_measured(importer) || importer->profile->counts == NULL)
        return;
    Builder *builder = &importer->builder;
    const IlBlock *block = &importer->il_blocks[importer->il_block];
    const LoopHost *host = importer->graph->loop_host;
    bool can_change_tier = host != NULL && importer->depth == 0 && block->handler_clause == NO_CLAUSE;
    if (can_change_tier)
        BUILD_LEAF(builder, OP_RESUME_POINT, SCALAR_NONE)->counter = &host->resume_offsets[importer->il_block];
    if (can_change_tier && block->loop_end != 0 && !block->needs_own_frame)
        BUILD_LEAF(builder, OP_COUNT_LOOP, SCALAR_NONE)->loop = loop_site_create(importer->method, host, block->start);
    if (is_counted(importer))
        BUILD_LEAF(builder, OP_COUNT, SCALAR_NONE)->counter = run_count(importer, importer->il_block);
}

static bool is_reached_only_one_way(const Importer *importer, uint32_t il_block) {
    return importer->il_blocks[il_block].predecessor_count == 1;
}

// Whether the count of a branch's target is that of the edge. Once a loop has a continuation, baseline code no longer
// counts its header, but still counts the blocks at which the continuation leaves.
static bool count_tells(const Importer *importer, uint32_t target) {
    const IlBlock *block = &importer->il_blocks[target];
    return is_reached_only_one_way(importer, target) && block->loop_end == 0 &&
           block->loop_depth >= importer->il_blocks[importer->il_block].loop_depth;
}

uint32_t *profile_fall_through_counter(Importer *importer, uint32_t taken, uint32_t following) {
    if (!is_counted(importer) || count_tells(importer, following) || count_tells(importer, taken))
        return NULL;
    return run_count(importer, importer->il_block) + 1;
}

static uint32_t measured_runs(const Importer *importer, uint32_t il_block) {
    return is_measured(importer) && importer->frequency_per_count != 0 ? *run_count(importer, il_block) : 0;
}

// A block that has never run can still be reached by a warm edge, when constants have decided the branch to it.
float profile_block_frequency(Importer *importer, uint32_t il_block, float incoming) {
    uint32_t count = measured_runs(importer, il_block);
    return count != 0 ? (float)count * importer->frequency_per_count : incoming;
}

// Once a loop has been left, an exit would not make it any faster.
float profile_unseen_origin_frequency(const Importer *importer, uint32_t il_block) {
    if (importer->graph->speculation != SPECULATE_ON_PATHS || !is_measured(importer) ||
        importer->frequency_per_count == 0 || *run_count(importer, il_block) != 0 ||
        importer->il_blocks[il_block].loop_depth < importer->il_blocks[importer->il_block].loop_depth)
        return 0;
    uint32_t runs = measured_runs(importer, importer->il_block);
    if (runs == 0)
        return importer->unseen_origin_frequency;
    return runs >= TELLING_RUN_COUNT || options.stress_deopt ? importer->builder.block->frequency : 0;
}

static float guess_branch_probability(const Importer *importer, uint32_t taken, uint32_t following) {
    int32_t taken_depth = importer->il_blocks[taken].loop_depth,
            following_depth = importer->il_blocks[following].loop_depth;
    if (taken_depth == following_depth)
        return 0.5F;
    return taken_depth > following_depth ? 0.875F : 0.125F;
}

float profile_branch_probability(Importer *importer, uint32_t taken, uint32_t following) {
    float runs = (float)measured_runs(importer, importer->il_block), probability;
    if (runs == 0)
        return guess_branch_probability(importer, taken, following);
    float fall_throughs = (float)run_count(importer, importer->il_block)[1], trips = (float)*run_count(importer, taken);
    if (count_tells(importer, following))
        probability = 1 - (float)*run_count(importer, following) / runs;
    else if (count_tells(importer, taken))
        probability = trips / runs;
    else if (is_reached_only_one_way(importer, taken) && importer->il_blocks[taken].loop_end != 0 && trips > 0)
        probability = trips / (trips + fall_throughs); // A run that goes on in the continuation adds to neither.
    else
        probability = 1 - fall_throughs / runs;
    // Baseline code goes on counting while the counts are read, and an exception ends a block early: a side that has
    // never run must not be given a share by that.
    if (*run_count(importer, taken) == 0 || *run_count(importer, following) == 0)
        probability = *run_count(importer, taken) == 0 ? 0 : 1;
    // Every loop ends some time, even if this one has not yet.
    bool leaves_loop = importer->il_blocks[taken].loop_depth > importer->il_blocks[following].loop_depth;
    float ceiling = leaves_loop ? 1 - 1 / (runs + 1) : 1;
    return MAXIMUM(0, MINIMUM(probability, ceiling));
}

// A value that was seen in a zone may be stale, or die before the code that is being compiled. It counts only if that
// code keeps its zone alive and, since addresses are used again, if it still is a class that objects can have.
// Whoever uses a code address looks it up anyway.
static bool may_rely_on(const Zone *compiled, Opcode opcode, uint32_t value) {
    if (zone_owner_at(value) == 0)
        return true;
    const Type *type = (const Type *)(uintptr_t)value;
    const Zone *zone = zone_of(type);
    TRY(zone != NULL && zone_covers(compiled, zone));
    return opcode != OP_PROFILE_CLASS || (table_find(&zone->tables[ZONE_CLASSES], value) != 0 &&
                                          type_has(type, TRAIT_LOADED) && !type_has(type, TRAIT_ABSTRACT));
}

// A copy, since baseline code goes on recording.
static ValueProfile *reliable_values(Importer *importer, Opcode opcode, const ValueProfile *live) {
    ValueProfile seen = *live, *kept = ARENA_NEW(importer->graph->arena, ValueProfile);
    *kept = (ValueProfile){.last = seen.last, .changes = seen.changes, .others = seen.others};
    for (int index = 0, count = 0; index < VALUE_PROFILE_SIZE && seen.entries[index].value != 0; index++) {
        if (may_rely_on(zone_of(importer->graph->method), opcode, seen.entries[index].value))
            kept->entries[count++] = seen.entries[index];
        else
            kept->others += seen.entries[index].count;
    }
    return kept;
}

static ValueProfile *add_site(Profile *profile, uint32_t il_offset) {
    ProfileSite *site = NEW_BESIDE(profile, ProfileSite);
    *site = (ProfileSite){.next = profile->sites, .il_offset = il_offset, .values = STATE_BESIDE(site, ValueProfile)};
    uint32_t *link = profile_site_link(profile, il_offset);
    if (*link == 0)
        *link = (uint32_t)(uintptr_t)site;
    profile->sites = site;
    return site->values;
}

ValueProfile *profile_observe(Importer *importer, Opcode opcode, Node *value) {
    if (!is_measured(importer))
        return NULL;
    uint32_t il_offset = importer->instruction.offset;
    if (importer->is_optimizing) {
        const ValueProfile *seen = profile_values_at(importer->profile, il_offset);
        return seen != NULL ? reliable_values(importer, opcode, seen) : NULL;
    }
    ValueProfile *values = importer->is_resumption ? profile_values_at(importer->profile, il_offset)
                                                   : add_site(importer->profile, il_offset);
    if (values != NULL)
        BUILD(&importer->builder, opcode, SCALAR_NONE, value)->profile = values;
    return NULL;
}
