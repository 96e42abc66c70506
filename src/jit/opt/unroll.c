// Unrolls tiny counted loops, whose counting and branching would otherwise be much of their work.
#include "jit/opt/fast_loop.h"
#include "jit/opt/passes.h"

enum { MAXIMUM_UNROLLED_COST = 12, UNROLL_FACTOR = 4, MINIMUM_TRIPS = 16 };

static bool is_worth_unrolling(UNUSED Graph *graph, const Loop *loop) {
    for (const Node *node = loop->header->first; node != NULL; node = node->next) {
        if (node->opcode == OP_CALL || node->type >= SCALAR_V128 ||
            (node->opcode == OP_STORE && node->memory.scalar >= SCALAR_V128))
            return false;
    }
    return block_cost(loop->header) <= MAXIMUM_UNROLLED_COST && loop_expected_trips(loop) >= MINIMUM_TRIPS;
}

static Node *latest_copy(const FastLoop *fast, Node *value) {
    return loop_contains(fast->loop, value->block) ? node_table_get(&fast->results, value) : value;
}

// The phis take their next values all at once.
static void advance_phis(FastLoop *fast, Node **values) {
    uint32_t count = 0;
    FOR_EACH_PHI (fast->loop->header, phi)
        values[count++] = latest_copy(fast, loop_next_value(fast->loop, phi));
}

static void copy_iteration(FastLoop *fast, Node *const *phi_values) {
    Block *block = fast->loop->header;
    for (Node *node = block->first; node != block->last; node = node->next) {
        Node *copy = node->opcode == OP_PHI ? *phi_values++ : node_clone(fast->graph, node);
        if (node->opcode != OP_PHI) {
            for (uint32_t index = 0; index < copy->input_count; index++)
                copy->inputs[index] = latest_copy(fast, copy->inputs[index]);
            node_insert_before(fast->body.before, copy);
        }
        node_table_set(&fast->results, node, copy);
    }
}

static void unroll(Graph *graph, Arena *arena, Loop *loop) {
    FastLoop fast;
    fast_loop_begin(&fast, graph, arena, loop, UNROLL_FACTOR, false);
    NodeList phis = {0}, values = {0};
    FOR_EACH_PHI (loop->header, phi) {
        LIST_PUSH(arena, phis, fast_loop_add_phi(&fast, loop_entry_value(loop, phi)));
        LIST_PUSH(arena, values, phis.items[values.count]);
    }
    ASSERT(values.items != NULL); // The loop has a counter.
    for (int iteration = 0; iteration < UNROLL_FACTOR; iteration++) {
        copy_iteration(&fast, values.items);
        advance_phis(&fast, values.items);
    }
    for (uint32_t index = 0; index < phis.count; index++)
        phis.items[index]->inputs[1] = values.items[index];
    explain(graph, loop->header->last, REASON_LOOP_UNROLLED, "%d times", UNROLL_FACTOR);
    fast_loop_connect(&fast, false);
}

bool unroll_loops(Graph *graph) {
    LoopForest forest = find_simple_loops(graph, is_worth_unrolling);
    Arena scratch = {0};
    for (uint32_t index = 0; index < forest.loops.count; index++)
        unroll(graph, &scratch, forest.loops.items[index]);
    arena_release(&scratch);
    return forest.loops.count > 0;
}
