// loops.h: the natural loops of a graph.
//
// A block of a protected region may run inside a loop without belonging to it, if it only returns there by throwing.
// The handler then belongs to the loop, so whoever sums up a loop's effects treats a handler as doing anything.
#pragma once

#include "jit/opt/rewrite.h"

struct Loop {
    Block *header;
    Block *preheader; // The only way in, ending in a jump; or NULL.
    Block *latch;     // The source of the only back edge, or NULL.
    Loop *parent;
    BlockList blocks; // In reverse postorder, those of inner loops included.
    uint32_t index;   // In LoopForest.loops.
    bool is_innermost;
    bool is_irreducible; // It holds a cycle with two entries, which is no Loop.
    bool has_regions;    // It enters a protected region, or lies in more than one.
};

struct LoopForest {
    LIST_OF(Loop *) loops; // Inner loops come before the loops around them.
};

// Orders the blocks, computes dominators, and sets each block's `loop` and `loop_depth`.
LoopForest find_loops(Graph *graph);
// The same, after giving every loop a preheader and a single latch.
LoopForest find_canonical_loops(Graph *graph);

static inline bool loop_contains(const Loop *loop, const Block *block) {
    const Loop *inner = block->loop;
    while (inner != NULL && inner != loop)
        inner = inner->parent;
    return inner == loop;
}

#define FOR_EACH_NODE_IN_LOOP(loop, node)                                                \
    for (uint32_t node##_block = 0; node##_block < (loop)->blocks.count; node##_block++) \
        for (Node *node = (loop)->blocks.items[node##_block]->first; node != NULL; node = node->next)

static inline bool block_is_loop_header(const Block *block) {
    return block->loop != NULL && block->loop->header == block;
}

static inline bool loop_is_invariant(const Loop *loop, const Node *value) {
    return node_is_free(value) || !loop_contains(loop, value->block);
}

// The inputs of a header phi in a canonical loop.
static inline uint32_t loop_entry_index(const Loop *loop) {
    return block_predecessor(loop->header, 0) == loop->latch ? 1 : 0;
}

static inline Node *loop_entry_value(const Loop *loop, Node *phi) {
    return node_input(phi, loop_entry_index(loop));
}

static inline Node *loop_next_value(const Loop *loop, Node *phi) {
    return node_input(phi, 1 - loop_entry_index(loop));
}

uint32_t loop_cost(const Loop *loop);
// The expected iterations per entry of a canonical loop.
float loop_expected_trips(const Loop *loop);
// Whether a canonical loop is an innermost one that runs, and is not the plain copy of a faster one.
bool loop_is_worth_tuning(const Loop *loop);
// If the block ends in a branch with one side outside the loop, that side's index; otherwise -1.
int loop_exit_index(const Loop *loop, const Block *block);
