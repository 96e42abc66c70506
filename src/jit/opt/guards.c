// Guarded devirtualization: tests a call for the classes or targets that its profile names, most likely first, and
// calls those directly so that they can be inlined. The ordinary call stays as the fallback.
#include "code/facts.h"
#include "jit/opt/calls.h"
#include "jit/opt/passes.h"

enum { MAXIMUM_GUARDS = 4, FEWEST_SIGHTINGS = 4, DEPENDENCE_DEPTH = 4 };

// A guard must win this share of the calls that reach it, and the guards together this share of all.
#define LEAST_GUARD_SHARE 0.2F
#define LEAST_TOTAL_SHARE 0.45F

typedef struct {
    Sighting sighting;
    Target target;
} Guard;

typedef struct {
    Guard guards[VALUE_PROFILE_SIZE];
    uint32_t count;
    float unguarded; // The share that is left for the fallback.
} Plan;

uint32_t read_value_profile(const ValueProfile *profile, Sighting sightings[VALUE_PROFILE_SIZE]) {
    if (profile == NULL)
        return 0;
    // Baseline code may be counting as this reads.
    ValueProfile seen = *profile;
    float total = (float)seen.others;
    uint32_t count = 0;
    for (; count < VALUE_PROFILE_SIZE && seen.entries[count].value != 0; count++) {
        Sighting sighting = {seen.entries[count].value, (float)seen.entries[count].count};
        fact_note_guess(seen.entries[count].value);
        uint32_t position = count;
        for (; position > 0 && sightings[position - 1].share < sighting.share; position--)
            sightings[position] = sightings[position - 1];
        sightings[position] = sighting;
        total += sighting.share;
    }
    for (uint32_t index = 0; index < count; index++)
        sightings[index].share /= total;
    return total >= FEWEST_SIGHTINGS ? count : 0;
}

// What the compiler knows of the receiver rules out classes that other callers put in a shared profile.
static uint32_t drop_impossible_classes(Node *call, Sighting *sightings, uint32_t count) {
    Type *known = call->call->kind != CALL_INDIRECT ? call_selector(call)->known_class : NULL;
    uint32_t kept = 0;
    float possible = 1;
    for (uint32_t index = 0; index < count; index++) {
        if (known == NULL || type_is_instance_of((Type *)(uintptr_t)sightings[index].value, known))
            sightings[kept++] = sightings[index];
        else
            possible -= sightings[index].share;
    }
    for (uint32_t index = 0; index < kept; index++)
        sightings[index].share = MINIMUM(sightings[index].share / MAXIMUM(possible, 0.001F), 1);
    return kept;
}

static bool make_plan(Graph *graph, Node *node, Plan *plan, Reason *refusal) {
    const Call *call = node->call;
    Sighting sightings[VALUE_PROFILE_SIZE];
    uint32_t count = drop_impossible_classes(node, sightings, read_value_profile(call->profile, sightings));
    *refusal = call->is_guard_fallback ? REASON_NOT_GUARDED_FALLBACK : REASON_NOT_GUARDED_NO_PROFILE;
    TRY(!call->is_guard_fallback && count != 0 && node->block->frequency > COLD_FREQUENCY);
    *refusal = REASON_NOT_GUARDED_SPREAD;
    *plan = (Plan){.unguarded = 1};
    for (uint32_t index = 0; index < count && plan->count < MAXIMUM_GUARDS; index++) {
        Guard guard = {.sighting = sightings[index]};
        if (guard.sighting.share < plan->unguarded * LEAST_GUARD_SHARE || guard.sighting.share < 0.02F)
            break;
        bool is_found = call->kind == CALL_INDIRECT
                            ? target_at_address(node, guard.sighting.value, &guard.target)
                            : target_for_class(node, (Type *)(uintptr_t)guard.sighting.value, &guard.target);
        // Even without inlining, a direct call to the one class that a site sees beats its dispatch cell.
        bool is_only = count == 1 && call->kind != CALL_VIRTUAL;
        if (!is_found || !(is_only || might_inline(graph, node, guard.target.method,
                                                   node->block->frequency * guard.sighting.share))) {
            *refusal = REASON_NOT_GUARDED_NO_GAIN;
            continue;
        }
        plan->guards[plan->count++] = guard;
        plan->unguarded = MAXIMUM(plan->unguarded - guard.sighting.share, 0);
    }
    if (plan->unguarded < 0.0001F)
        plan->unguarded = 0;
    return 1 - plan->unguarded >= LEAST_TOTAL_SHARE;
}

Reason why_not_guarded(Graph *graph, Node *call) {
    Plan plan;
    Reason reason;
    return make_plan(graph, call, &plan, &reason) ? REASON_NOT_INLINED_BUDGET : reason;
}

// A copy of the call and its results in the builder's block, which then jumps to `join` and feeds its phis.
static Node *copy_call(Builder *builder, Node *call, Block *join, Node *const *phis) {
    Node *results[MAXIMUM_REGISTER_LEAVES];
    Node *copy = build_call(builder, call->call, call->inputs, call->input_count, results);
    build_jump(builder, join);
    for (uint32_t index = 0; index < call->call->result_count; index++) {
        if (phis[index] == NULL)
            continue;
        results[index]->known_class = phis[index]->known_class;
        results[index]->flags = phis[index]->flags;
        node_add_input(builder->graph, phis[index], results[index]);
    }
    return copy;
}

// Leaves the call's block without the call and without a terminator, and returns the block that goes on after it.
static Block *cut_out_call(Graph *graph, Node *call, Node **phis) {
    Node *after = call->next;
    while (after->opcode == OP_CALL_RESULT)
        after = after->next;
    Block *join = block_split_before(graph, after);
    while (call->next != NULL) {
        Node *result = call->next, *phi = phis[result->index] = block_add_phi(graph, join, result->type);
        phi->known_class = result->known_class;
        phi->flags = result->flags;
        node_replace(result, phi);
    }
    node_remove(call);
    return join;
}

static void explain_guard(Graph *graph, Node *call, const Guard *guard) {
    bool is_class = call->call->kind != CALL_INDIRECT;
    explain(graph, call, is_class ? REASON_GUARDED_CLASS : REASON_GUARDED_TARGET, "%s%s%s (%.0f%%)",
            is_class ? type_display_name(graph->arena, (Type *)(uintptr_t)guard->sighting.value) : "",
            is_class ? " for " : "", method_display_name(graph->arena, guard->target.method),
            (double)guard->sighting.share * 100);
}

static void apply_plan(Graph *graph, Node *call, const Plan *plan) {
    Builder builder = builder_before(graph, call);
    bool tests_class = call->call->kind != CALL_INDIRECT;
    Node *selector = call_selector(call), *phis[MAXIMUM_REGISTER_LEAVES] = {0};
    Node *tested = tests_class ? BUILD(&builder, OP_LOAD_CLASS, SCALAR_I64, selector) : selector;
    Block *join = cut_out_call(graph, call, phis);
    float remaining = 1;
    builder.before = NULL;
    for (uint32_t index = 0; index < plan->count; index++) {
        const Guard *guard = &plan->guards[index];
        float share = guard->sighting.share,
              rest = index + 1 == plan->count ? plan->unguarded : MAXIMUM(remaining - share, 0);
        Block *hit = block_create(graph, join->region, join->frequency * share);
        Block *miss = block_create(graph, join->region, join->frequency * rest);
        Node *expected = build_constant(&builder, SCALAR_I64, guard->sighting.value);
        build_branch(&builder, build_compare(&builder, CONDITION_EQUAL, tested, expected), hit, miss,
                     share / (share + rest));
        explain_guard(graph, call, guard);

        builder.block = hit;
        Node *receiver = tests_class ? build_assumption(&builder, selector, NODE_NOT_NULL | NODE_EXACT_CLASS,
                                                        (Type *)(uintptr_t)guard->sighting.value)
                                     : NULL;
        Node *direct = copy_call(&builder, call, join, phis);
        if (receiver != NULL)
            direct->inputs[0] = receiver;
        call_make_direct(graph, direct, guard->target);
        builder.block = miss;
        remaining = rest;
    }
    copy_call(&builder, call, join, phis)->call->is_guard_fallback = true;
}

// Whether the value comes from a call that is about to be guarded, which may then reveal it.
static bool comes_from_candidate(const NodeTable *plans, Node *value, int depth) {
    value = node_origin(value);
    if (value->opcode == OP_CALL_RESULT)
        return node_table_get(plans, node_input(value, 0)) != NULL;
    for (uint32_t index = 0; value->opcode == OP_PHI && depth > 0 && index < MINIMUM(value->input_count, 4); index++) {
        if (comes_from_candidate(plans, node_input(value, index), depth - 1))
            return true;
    }
    return false;
}

bool guard_calls(Graph *graph) {
    enum { LARGEST_GROWING_GRAPH = 2500 };
    if (graph->blocks.count > LARGEST_GROWING_GRAPH)
        return false;
    Arena scratch = {0};
    NodeTable plans = node_table_create(graph, &scratch);
    NodeList ready = {0};
    FOR_EACH_BLOCK (graph, block) {
        for (Node *node = block->first; node != NULL; node = node->next) {
            Plan plan;
            Reason ignored;
            if (!call_is_dynamic(node) || !make_plan(graph, node, &plan, &ignored))
                continue;
            // Only earlier calls have plans yet, so calls that feed each other round a loop do not all wait.
            if (!comes_from_candidate(&plans, call_selector(node), DEPENDENCE_DEPTH))
                LIST_PUSH(&scratch, ready, node);
            node_table_set(&plans, node, memcpy(ARENA_NEW(&scratch, Plan), &plan, sizeof plan));
        }
    }
    for (uint32_t index = 0; index < ready.count; index++)
        apply_plan(graph, ready.items[index], node_table_get(&plans, ready.items[index]));
    arena_release(&scratch);
    return ready.count > 0;
}
