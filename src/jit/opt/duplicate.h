// duplicate.h: copies blocks and loops.
//
// A copy would give a value two definitions, so a pass works in three steps. It marks the groups of blocks that it will
// copy and calls demote_leaving_values; it copies; then restore_values rebuilds SSA form, for all its copies at once.
#pragma once

#include "jit/opt/loops.h"

// Each block's `mark` is its group, or 0. Values used outside their group are passed through new Locals. If the groups
// are innermost loops, what was invariant in one stays so.
void demote_leaving_values(Graph *graph, bool groups_are_loops);
void restore_values(Graph *graph);

bool block_can_be_duplicated(const Block *block);

enum { ALL_SUCCESSORS = -1 };

// Gives an edge its own copy of its target, a group by itself. The copy keeps all of the target's outgoing edges, or
// jumps along one. `copies` maps each node to its latest copy.
Block *duplicate_on_edge(Graph *graph, Block *from, uint32_t edge, int only_successor, NodeTable *copies);

// Copies a canonical loop that is one group, with `share` of its frequency. Returns the preheader of the copy, which
// nothing reaches yet.
Block *duplicate_loop(Graph *graph, const Loop *loop, float share, NodeTable *copies);
// Puts a copy of one iteration, with `share` of the frequency, in front of such a loop.
void peel_iteration(Graph *graph, Loop *loop, float share, NodeTable *copies);
