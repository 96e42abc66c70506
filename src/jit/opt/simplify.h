// simplify.h: rewrites that look at one node and the nodes that it uses.
//
// What every rule obeys:
//   - It builds only before its node, and returns a replacement, the node itself if it changed, or NULL.
//   - It moves towards one normal form, so that applying rules ends: constants on the right, addition for subtraction.
//   - It leaves floating-point results bit-identical.
//   - It does not regroup 64-bit sums of variables: a partial sum could point outside its object, which the collector
//     would then move.
#pragma once

#include "jit/opt/rewrite.h"

// Applies one rule, which may remove or replace the node or edges of its block. Returns whether there was one.
bool simplify_node(Graph *graph, Node *node);

// Whether a folded branch has cut the block off. It then lets go of its successors, so that their phis can fold; the
// walk that asks must end with graph_order_blocks.
bool detach_if_unreachable(Graph *graph, Block *block);

Node *simplify_arithmetic(Builder *builder, Node *node);
Node *simplify_conversion(Builder *builder, Node *node);
Node *simplify_block_call(Builder *builder, Node *node);
Node *simplify_compare(Builder *builder, Node *node);
Node *simplify_select(Builder *builder, Node *node);

// The bits of an integer value that are certainly zero.
uint64_t node_zero_bits(Node *value);

static inline bool node_is_non_negative(Node *value) {
    return (node_zero_bits(value) >> (scalar_bits(value->type) - 1) & 1) != 0;
}
