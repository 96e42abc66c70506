// Moves a store to a fixed place out of a counted loop of one block, which then stores only its last value. A sum in a
// field, or the version of a List, no longer keeps the loop from being vectorized.
//
// Nothing in the loop may throw or read the place. Another thread cannot tell this from being slow to look, since the
// loop ends and orders nothing.
#include "jit/opt/fast_loop.h"
#include "jit/opt/location.h"
#include "jit/opt/passes.h"

enum { LARGEST_LOOP = 150 };

// A store of a reference publishes whatever was stored before it.
static bool orders_nothing(Node *node) {
    if (is_plain_access(node))
        return node->opcode != OP_STORE || node->memory.scalar != SCALAR_REF;
    return (node_effects(node) & ~(unsigned)(EFFECT_GUARDED | EFFECT_COMMUTES)) == 0;
}

static bool can_sink(const Loop *loop, Node *store) {
    bool is_for_handler = store->opcode == OP_STORE_LOCAL && (store->flags & NODE_FOR_HANDLER) != 0;
    TRY(is_for_handler || (store->opcode == OP_STORE && loop_is_invariant(loop, node_input(store, 0))));
    Location written = location_of(store);
    for (Node *node = loop->header->first; node != NULL; node = node->next) {
        if (node == store || !is_plain_access(node))
            continue;
        Location other = location_of(node);
        TRY(!store_may_change(&written, &other));
    }
    return true;
}

static bool is_candidate(UNUSED Graph *graph, const Loop *loop) {
    TRY(block_cost(loop->header) <= LARGEST_LOOP);
    bool has_store = false;
    for (Node *node = loop->header->first; node != loop->header->last; node = node->next) {
        TRY(orders_nothing(node));
        has_store = has_store || can_sink(loop, node);
    }
    return has_store;
}

bool sink_stores(Graph *graph) {
    LoopForest forest = find_simple_loops(graph, is_candidate);
    for (uint32_t index = 0; index < forest.loops.count; index++) {
        const Loop *loop = forest.loops.items[index];
        FOR_EACH_NODE (loop->header, node) {
            if (!can_sink(loop, node))
                continue;
            explain(graph, node, REASON_STORE_SUNK, "%s",
                    node->opcode == OP_STORE && node->memory.field != NULL ? node->memory.field->name : "");
            node_move_before(simple_loop_exit(loop)->last, node);
        }
    }
    return forest.loops.count > 0;
}
