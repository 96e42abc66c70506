// vector_reductions.h: sums and bitwise combinations of integers, and minima and maxima, gathered in each lane and
// merged after the vector loop.
#pragma once

#include "jit/opt/vector_lanes.h"

// The first step from a header phi to its next value, if all steps are of that kind and nothing else sees their partial
// results; otherwise NULL. `uses` counts by node id.
Node *find_reduction(const Loop *loop, const uint32_t *uses, Node *phi);
void begin_reduction(Vectorizer *vectorizer, Node *phi, const Node *step);
void finish_reduction(Vectorizer *vectorizer, Node *phi, Node *step);
