// induction.h: values that change by a fixed amount in each iteration of a canonical loop, and counting iterations.
//
// An *affine* value is first + stride * iteration, in the wrapping arithmetic of its own type.
#pragma once

#include "jit/opt/loops.h"

typedef struct {
    const Loop *loop;
    // Nodes of the loop that count as invariant, because they will have been hoisted; or NULL.
    const NodeTable *hoisted;
} Induction;

static inline bool is_invariant(const Induction *induction, const Node *value) {
    return loop_is_invariant(induction->loop, value) ||
           (induction->hoisted != NULL && node_table_get(induction->hoisted, value) != NULL);
}

// Invariant values are affine too.
bool is_affine(const Induction *induction, Node *value);
// Whether the value is affine with a constant stride.
bool has_constant_stride(const Induction *induction, Node *value, int64_t *stride);

// These build before the loop. Pure invariant nodes that are still inside it are copied.
Node *build_first_value(const Induction *induction, Builder *builder, Node *value);
Node *build_stride(const Induction *induction, Builder *builder, Node *value);

// A branch that leaves the loop once an I32 or I64 with a constant stride passes an invariant limit.
typedef struct {
    Block *block;
    Node *counter, *limit;
    Condition stays; // counter `stays` limit, while the loop goes on.
    int64_t stride;
} CountedExit;

bool find_counted_exit(const Induction *induction, Block *block, CountedExit *result);

// Builds, as an I64, how many times the exit is passed before it is taken. That is right only if the I32 `*is_valid`
// is not zero, which also makes it non-negative and below 2^32.
Node *build_pass_count(const Induction *induction, Builder *builder, const CountedExit *exit, Node **is_valid);
