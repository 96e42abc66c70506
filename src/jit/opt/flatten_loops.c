// Replaces a loop of a few known trips with that many copies of its body. Folding then removes the tests and the
// original, and the loop around it may become one that can be versioned and vectorized.
#include "jit/opt/duplicate.h"
#include "jit/opt/induction.h"
#include "jit/opt/passes.h"

enum { MAXIMUM_TRIPS = 8, MAXIMUM_FLAT_COST = 260, FLATTENING_BUDGET = 600 };

static bool find_first_constant(const Loop *loop, Node *value, int64_t *result) {
    int64_t step = 0;
    if (loop_contains(loop, value->block) && node_has_constant(value, OP_ADD, &step))
        value = node_input(value, 0);
    if (value->opcode == OP_PHI && value->block == loop->header)
        value = loop_entry_value(loop, value);
    *result = (int32_t)((uint64_t)value->integer + (uint64_t)step);
    return node_is_constant(value);
}

// Zero if they are unknown or many.
static uint32_t count_trips(const Loop *loop) {
    CountedExit exit;
    Node counter = {.opcode = OP_CONSTANT, .type = SCALAR_I32};
    if (!find_counted_exit(&(Induction){.loop = loop}, loop->latch, &exit) || exit.counter->type != SCALAR_I32 ||
        !node_is_constant(exit.limit) || !find_first_constant(loop, exit.counter, &counter.integer))
        return 0;
    Node test = {.opcode = OP_COMPARE, .type = SCALAR_I32, .input_count = 2, .condition = exit.stays};
    test.inputs = (Node *[]){&counter, exit.limit};
    for (uint32_t trips = 1; trips <= MAXIMUM_TRIPS; trips++) {
        int64_t stays;
        if (node_fold(&test, &stays) && stays == 0)
            return trips;
        counter.integer = (int32_t)(counter.integer + exit.stride);
    }
    return 0;
}

static uint32_t trips_to_flatten(const Loop *loop, uint32_t *spent) {
    if (!loop->is_innermost || loop->has_regions || loop->is_irreducible || loop->header->frequency < 1)
        return 0;
    uint32_t trips = count_trips(loop), cost = trips * loop_cost(loop);
    if (cost > MAXIMUM_FLAT_COST || *spent + cost > FLATTENING_BUDGET)
        return 0;
    *spent += cost;
    return trips;
}

bool flatten_loops(Graph *graph) {
    LoopForest forest = find_canonical_loops(graph);
    Arena scratch = {0};
    uint32_t *trips = ARENA_ZEROED(&scratch, uint32_t, forest.loops.count), spent = 0;
    for (uint32_t index = 0; index < forest.loops.count; index++)
        trips[index] = trips_to_flatten(forest.loops.items[index], &spent);
    if (spent > 0) {
        FOR_EACH_BLOCK (graph, block)
            block->mark = block->loop != NULL && trips[block->loop->index] > 0 ? block->loop->index + 1 : 0;
        demote_leaving_values(graph, true);
        NodeTable copies = node_table_create(graph, &scratch);
        for (uint32_t index = 0; index < forest.loops.count; index++) {
            Loop *loop = forest.loops.items[index];
            if (trips[index] > 0)
                explain(graph, loop->latch->last, REASON_LOOP_FLATTENED, "%u times", trips[index]);
            for (uint32_t trip = 0; trip < trips[index]; trip++)
                peel_iteration(graph, loop, 1 / (float)trips[index], &copies);
        }
        restore_values(graph);
    }
    arena_release(&scratch);
    return spent > 0;
}
