// calls.h: the steps of resolve_calls.
#pragma once

#include "jit/opt/rewrite.h"

// devirtualize.c

// What a call of one class or to one address really runs.
typedef struct {
    Method *method;
    bool unboxes; // The receiver is a box, and the method wants the value.
} Target;

// Each fails if the target cannot be found now, or does not take what the call passes.
MUST_USE bool target_for_class(Node *call, Type *receiver, Target *result);
MUST_USE bool target_at_address(Node *call, CodeAddress address, Target *result);
void call_make_direct(Graph *graph, Node *call, Target target);
// Makes the call direct if its target is certain.
bool devirtualize(Graph *graph, Node *call);

static inline bool call_is_dynamic(const Node *node) {
    if (node->opcode != OP_CALL)
        return false;
    return node->call->kind == CALL_VIRTUAL || node->call->kind == CALL_DISPATCH || node->call->kind == CALL_INDIRECT;
}

// The input that decides where a dynamic call goes.
static inline Node *call_selector(Node *call) {
    return node_input(call, call->call->kind == CALL_INDIRECT ? call->input_count - 1 : 0);
}

// By how much a call changes the count of times that its argument is locked: 1, -1, or 0 if it is no such call.
static inline int call_lock_change(const Node *node) {
    const Method *method = node->opcode == OP_CALL && node->call->kind == CALL_DIRECT ? node->call->method : NULL;
    if (method == NULL || node->input_count != 1 || !type_has(method->owner, TRAIT_CORELIB) ||
        !text_equals(method->owner->name, "Monitor"))
        return 0;
    return text_equals(method->name, "Enter") - text_equals(method->name, "Exit");
}

// inline.c

// Inlines what pays, and what pays within that in turn.
// Calls that take or release a lock can be left for last, since escape analysis may yet remove them.
bool inline_calls(Graph *graph, bool leaves_locks);
// A quick estimate, from the IL alone, of whether a call that runs this often would be inlined.
bool might_inline(Graph *graph, Node *call, Method *method, float frequency);

// cached_lambda.c

// The address that an indirect call will find in its delegate, barring reflection; or 0.
uint32_t cached_lambda_target(Node *call);

// split_paths.c

bool split_paths(Graph *graph);

// guards.c

bool guard_calls(Graph *graph);

// guard_plan.c

// One value of a profile, with its share of all that the site saw.
typedef struct {
    uint32_t value;
    float share;
} Sighting;

// Most frequent first. The count is zero if the profile, which may be NULL, says too little.
uint32_t read_value_profile(const ValueProfile *profile, Sighting sightings[VALUE_PROFILE_SIZE]);
// Why guard_calls has left a dynamic call alone.
Reason why_not_guarded(Graph *graph, Node *call);
