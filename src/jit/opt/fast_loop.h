// fast_loop.h: puts a loop that does several iterations at once in front of a counted loop of one block, which is left
// to do the remainder.
//
// The new blocks are built off to the side, so a pass may give up at any point before fast_loop_connect.
#pragma once

#include "jit/opt/induction.h"

typedef struct {
    Graph *graph;
    Loop *loop;
    Induction induction;
    CountedExit exit;
    uint32_t factor; // Iterations per pass.
    // Code that runs in any case; once if the fast loop will run; in each pass; and after the last pass.
    Builder tests, setup, body, after;
    NodeList conditions; // Built in `tests`. All must hold for the fast loop to run.
    Node *total;         // I64, in `tests`: the iterations that the fast loop may do.
    Node *done;          // I64, in `body`: the iterations of earlier passes.
    Node *finished;      // I64, in `setup`: the iterations of all passes.
    NodeTable results;   // For nodes of the loop, their values in the fast loop's last iteration.
} FastLoop;

// Whether a canonical loop qualifies.
bool loop_is_simple(const Loop *loop);
// Finds the loops that qualify and that `is_wanted` accepts. Each gets an exit block of its own, whose phis are the
// only outside uses of its values.
LoopForest find_simple_loops(Graph *graph, bool (*is_wanted)(Graph *, const Loop *));

// With `leaves_one`, the last iteration is always the original loop's, so only its phis need results.
void fast_loop_begin(FastLoop *fast, Graph *graph, Arena *arena, Loop *loop, uint32_t factor, bool leaves_one);
void fast_loop_require(FastLoop *fast, Node *condition);
// A phi of the fast loop. The caller sets its second input, the value for the next pass.
Node *fast_loop_add_phi(FastLoop *fast, Node *first);
// `results` must hold what the original's phis and its exit use, unless that is affine.
void fast_loop_connect(FastLoop *fast, bool leaves_one);

static inline Block *simple_loop_exit(const Loop *loop) {
    return block_successor(loop->header, block_successor(loop->header, 0) == loop->header ? 1 : 0);
}
