// vector_recurrences.h: values that each iteration computes from the one before, such as a floating-point sum. Their
// own operations stay scalar and in order, once for each lane, so they round as they did. What feeds them, and what
// they feed, is done in vectors.
#pragma once

#include "jit/opt/vector_lanes.h"

// `phis` are all the header's that are neither affine nor reductions. False if too little is left for the vectors.
bool begin_recurrences(Vectorizer *vectorizer, NodeList phis);
void finish_recurrences(Vectorizer *vectorizer, NodeList phis);

// Whether the value is one of those phis, or lies on a cycle through one.
bool is_recurrent(const Vectorizer *vectorizer, const Node *value);
Node *pack_recurrent_lanes(Vectorizer *vectorizer, Node *value, uint32_t part);
