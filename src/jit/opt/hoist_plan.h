// hoist_plan.h: decides what can leave a loop.
//
// Pure nodes can always leave. A load can if nothing in the loop may change it and it is safe before the loop. A check
// can if it is the first thing that an iteration does. *Versioning* lifts that limit: a check, or a branch that nearly
// always goes one way, becomes a test before the loop, and a plain copy of the loop runs if a test fails. So an index
// that goes out of range still throws in the same iteration, after the same side effects.
#pragma once

#include "jit/opt/facts.h"
#include "jit/opt/induction.h"

typedef enum {
    HOIST_MOVE,        // The node moves before the loop.
    HOIST_TEST_APART,  // The node and another are tested to be different arrays.
    HOIST_TEST,        // An invariant check or branch becomes a test.
    HOIST_TEST_AT_ENDS // One on an affine value is tested for the first and the last iteration.
} HoistKind;

typedef struct {
    HoistKind kind;
    Node *node;
    Node *other;  // The second of two arrays.
    uint32_t way; // Of a branch: the successor that the fast loop takes.
} HoistStep;

// It names no value of another innermost loop, since that loop may be copied before this plan is carried out.
typedef struct {
    Induction induction;
    LIST_OF(HoistStep) steps; // In the order that they must be taken.
    float tests_saved;        // For each iteration.
} HoistPlan;

// `hoisted` is scratch, shared by the plans for different loops and kept until they have been carried out.
HoistPlan plan_hoisting(Facts *facts, NodeTable *hoisted, const Loop *loop, bool may_version);

// A check or branch, as the comparison that lets the loop go on.
typedef struct {
    Condition condition;
    Node *left, *right; // Without `right`, the comparison is with zero.
    int64_t divisor;    // If not zero, it is `left` divided by this that must be below `right`.
} Requirement;

Requirement requirement_of(const Induction *induction, const HoistStep *step);
