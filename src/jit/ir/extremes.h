// extremes.h: Math.Min and Math.Max of floats, for which x86 has no instruction. Either is NaN if an operand is, and
// takes -0 to be below +0.
#pragma once

#include "jit/ir/builder.h"

// The nodes of the general form: two instructions, their merger and comparison, a sum, and the select.
enum { REAL_EXTREME_NODES = 6 };

typedef struct {
    bool is_maximum;
    Node *left, *right;
} RealExtreme;

Node *build_real_extreme(Builder *builder, RealExtreme extreme);
// Whether the node is the result of the general form.
bool match_real_extreme(Node *node, RealExtreme *extreme);
