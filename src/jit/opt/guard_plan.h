// guard_plan.h: which likely targets a dynamic call is tested for, chosen from its profile.
#pragma once

#include "jit/opt/calls.h"

typedef struct {
    Target target;
    float share;
    // Classes or code addresses. If there are several, they are classes that share the target.
    uint32_t values[VALUE_PROFILE_SIZE], value_count;
    bool tests_method; // It compares the vtable's entry, so classes that have not been seen pass too.
} Guard;

typedef struct {
    Guard guards[VALUE_PROFILE_SIZE];
    uint32_t count;
    float unguarded;     // The share that is left for the fallback.
    bool is_complete;    // The profile is long enough to trust, and has nothing for the fallback.
    bool is_predictable; // The receiver seldom differs from the one before.
} GuardPlan;

MUST_USE bool plan_guards(Graph *graph, Node *call, GuardPlan *plan, Reason *refusal);
