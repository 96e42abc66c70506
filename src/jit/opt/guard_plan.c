#include "jit/opt/guard_plan.h"

#include "base/options.h"
#include "code/facts.h"

enum {
    FEWEST_SIGHTINGS = 4,
    FEWEST_TRUSTED_SIGHTINGS = 50,
    // A guard saves some ten instructions, which must be a percent or so of what the method does.
    MOST_WORK_PER_CALL = 800,
    SHORT_CHAIN = 4,
    MAXIMUM_STRAGGLERS = 4,
    LONG_CHAIN_IL_SIZE = 64, // Of each target beyond a short chain.
    FEWEST_CLASSES_FOR_METHOD_TEST = 3,
};

// In a short chain a guard must win this share of the calls that reach it, and in any chain the guards together this
// share of all.
#define LEAST_GUARD_SHARE 0.2F
#define LEAST_TOTAL_SHARE 0.45F
#define LEAST_SHARE 0.02F
#define STRAGGLER_SHARE 0.03F
// A long chain is for a call in a loop.
#define LEAST_LONG_CHAIN_FREQUENCY 4.0F
// With this share, a class is worth knowing exactly even if others have the same target.
#define DOMINANT_SHARE 0.3F
#define PREDICTABLE_CHANGE_SHARE 0.08F

static float total_sightings(const ValueProfile *profile) {
    float total = (float)profile->others;
    for (uint32_t index = 0; index < VALUE_PROFILE_SIZE; index++)
        total += (float)profile->entries[index].count;
    return total;
}

uint32_t read_value_profile(const ValueProfile *profile, Sighting sightings[VALUE_PROFILE_SIZE]) {
    if (profile == NULL)
        return 0;
    // Baseline code may be counting as this reads.
    ValueProfile seen = *profile;
    float total = total_sightings(&seen);
    uint32_t count = 0;
    for (; total > 0 && count < VALUE_PROFILE_SIZE && seen.entries[count].value != 0; count++) {
        Sighting sighting = {seen.entries[count].value, (float)seen.entries[count].count / total};
        fact_note_guess(sighting.value);
        uint32_t position = count;
        for (; position > 0 && sightings[position - 1].share < sighting.share; position--)
            sightings[position] = sightings[position - 1];
        sightings[position] = sighting;
    }
    return count;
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

// Whether the method's own code could use its receiver's exact class.
static bool has_dynamic_sites(Method *method) {
    const MethodCode *code = LOAD_ACQUIRE(method->code);
    return code == NULL || code->profile == NULL || code->profile->sites != NULL;
}

static Guard *guard_to_join(GuardPlan *candidates, Target target, float share) {
    bool wants_exact_class = has_dynamic_sites(target.method);
    for (uint32_t index = 0; index < candidates->count && !(wants_exact_class && share >= DOMINANT_SHARE); index++) {
        Guard *guard = &candidates->guards[index];
        bool is_dominant = wants_exact_class && guard->value_count == 1 && guard->share >= DOMINANT_SHARE;
        if (guard->target.method == target.method && guard->target.unboxes == target.unboxes && !is_dominant)
            return guard;
    }
    Guard *guard = &candidates->guards[candidates->count++];
    *guard = (Guard){.target = target};
    return guard;
}

// Groups the sightings by target, likeliest first. The classes that did not fit in the profile are taken to be like the
// rest, which matters to the guards that let them pass.
static void find_candidates(Node *node, const Sighting *sightings, uint32_t count, GuardPlan *candidates) {
    const Call *call = node->call;
    float seen = 0;
    candidates->count = 0;
    for (uint32_t index = 0; index < count; index++) {
        Target target;
        seen += sightings[index].share;
        if (call->kind == CALL_INDIRECT ? !target_at_address(node, sightings[index].value, &target)
                                        : !target_for_class(node, (Type *)(uintptr_t)sightings[index].value, &target))
            continue;
        Guard *guard = guard_to_join(candidates, target, sightings[index].share);
        guard->values[guard->value_count++] = sightings[index].value;
        guard->share += sightings[index].share;
    }
    for (uint32_t index = 0; index < candidates->count; index++) {
        Guard guard = candidates->guards[index];
        guard.tests_method = call->kind == CALL_VIRTUAL && guard.value_count >= FEWEST_CLASSES_FOR_METHOD_TEST;
        guard.share /= guard.tests_method ? seen : 1;
        uint32_t position = index;
        for (; position > 0 && candidates->guards[position - 1].share < guard.share; position--)
            candidates->guards[position] = candidates->guards[position - 1];
        candidates->guards[position] = guard;
    }
}

// A failed comparison that was predicted costs a fraction of a cycle, and an unpredictable receiver costs a chain one
// misprediction, as it does the call. So a chain pays for as long as the bodies are small enough to gain from inlining.
static bool earns_its_place(const Node *call, const GuardPlan *plan, const Guard *guard) {
    if (plan->count < SHORT_CHAIN && guard->share >= plan->unguarded * LEAST_GUARD_SHARE)
        return guard->share >= LEAST_SHARE;
    MethodBody *body;
    Error ignored;
    return guard->share >= LEAST_SHARE && call->block->frequency >= LEAST_LONG_CHAIN_FREQUENCY &&
           method_body(guard->target.method, &body, &ignored) && body != NULL && body->il_size <= LONG_CHAIN_IL_SIZE;
}

// A result's exact class may be worth far more than the call, to a loop that goes on to use it.
static bool may_feed_loop(const Graph *graph, const Node *call) {
    return call->call->result_count == 1 && call->call->results[0] == SCALAR_REF && graph->has_loops &&
           call->block->frequency >= 0.1F;
}

static bool matters(const Graph *graph, const Node *call) {
    return may_feed_loop(graph, call) || call->block->frequency * MOST_WORK_PER_CALL >= graph->work ||
           options.stress_deopt || options.stress_tier;
}

static bool plan_for_cached_lambda(Graph *graph, Node *call, GuardPlan *plan) {
    uint32_t address = cached_lambda_target(call);
    Target target;
    TRY(address != 0 && target_at_address(call, address, &target) && matters(graph, call));
    *plan = (GuardPlan){.count = 1, .is_complete = true, .is_predictable = true};
    plan->guards[0] = (Guard){.target = target, .share = 1, .values = {address}, .value_count = 1};
    return true;
}

bool plan_guards(Graph *graph, Node *node, GuardPlan *plan, Reason *refusal) {
    const Call *call = node->call;
    *refusal = call->is_guard_fallback ? REASON_NOT_GUARDED_FALLBACK : REASON_NOT_GUARDED_NO_PROFILE;
    TRY(!call->is_guard_fallback && node->block->frequency > COLD_FREQUENCY);
    if (plan_for_cached_lambda(graph, node, plan))
        return true;
    Sighting sightings[VALUE_PROFILE_SIZE];
    uint32_t count = drop_impossible_classes(node, sightings, read_value_profile(call->profile, sightings)),
             guarded = 0;
    TRY(count != 0 && (total_sightings(call->profile) >= FEWEST_SIGHTINGS || may_feed_loop(graph, node)));
    *refusal = REASON_NOT_GUARDED_RARE;
    TRY(matters(graph, node));
    GuardPlan candidates;
    find_candidates(node, sightings, count, &candidates);
    *refusal = REASON_NOT_GUARDED_SPREAD;
    plan->count = 0;
    plan->unguarded = 1;
    for (uint32_t index = 0; index < candidates.count; index++) {
        const Guard *guard = &candidates.guards[index];
        // Even without inlining, a direct call to the one class that a site sees beats its dispatch cell.
        bool is_only = count == 1 && call->kind != CALL_VIRTUAL;
        // Guards for the last few stragglers let an exit take the fallback's place, so the next change is noticed too.
        bool completes = plan->unguarded < STRAGGLER_SHARE && candidates.count - plan->count <= MAXIMUM_STRAGGLERS &&
                         call->profile->others == 0 && call->frame != NULL &&
                         node->block->frequency >= LEAST_LONG_CHAIN_FREQUENCY;
        if (!completes && !earns_its_place(node, plan, guard))
            continue;
        if (!completes && !is_only &&
            !might_inline(graph, node, guard->target.method, node->block->frequency * guard->share)) {
            *refusal = REASON_NOT_GUARDED_NO_GAIN;
            continue;
        }
        plan->guards[plan->count++] = *guard;
        plan->unguarded = MAXIMUM(plan->unguarded - guard->share, 0);
        guarded += guard->value_count;
    }
    float total = total_sightings(call->profile);
    bool covers_all = guarded == count && call->profile->others == 0;
    plan->is_complete = covers_all && (total >= FEWEST_TRUSTED_SIGHTINGS || options.stress_deopt);
    plan->is_predictable = (float)call->profile->changes < total * PREDICTABLE_CHANGE_SHARE;
    plan->unguarded = covers_all ? 0 : plan->unguarded;
    return 1 - plan->unguarded >= LEAST_TOTAL_SHARE;
}

Reason why_not_guarded(Graph *graph, Node *call) {
    GuardPlan plan;
    Reason reason;
    return plan_guards(graph, call, &plan, &reason) ? REASON_NOT_INLINED_BUDGET : reason;
}
