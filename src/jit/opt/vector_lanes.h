// vector_lanes.h: computes a loop's scalar value for several iterations at once, with AVX2.
//
// A lane is 32 or 64 bits, as the scalar is. With eight lanes a 64-bit value takes two vectors.
#pragma once

#include "jit/ir/vectors.h"
#include "jit/opt/fast_loop.h"

typedef struct {
    Node *parts[2];
} Lanes;

typedef struct {
    FastLoop fast;
    NodeTable lanes;
    NodeTable dependences; // Of vector_recurrences.c; empty if the loop has none.
    const Node *obstacle;  // The first node that has no vector form.
} Vectorizer;

static inline uint32_t part_count(const Vectorizer *vectorizer, Scalar type) {
    return vectorizer->fast.factor * scalar_size(type) / WIDE_VECTOR_BYTES;
}

Node *build_upper_half(Builder *builder, Node *vector);
// Eight 32-bit lanes, from eight bytes.
Node *build_lane_numbers(Builder *builder, uint64_t bytes);
Node *build_broadcast(Builder *builder, Node *scalar);

// The instruction for an operation on two vectors whose lanes have the node's type, or X64_NONE. A select has one if it
// is a minimum or a maximum of its two values.
Mnemonic lane_mnemonic(Node *node);

// The lanes of a value that is invariant or affine, or was recorded, or is computed from such. On failure it sets
// `obstacle` and returns something that is safe to build on.
Lanes lanes_of(Vectorizer *vectorizer, Node *value);
void record_lanes(Vectorizer *vectorizer, const Node *value, Lanes lanes);
