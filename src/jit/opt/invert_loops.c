// Copies the test at the top of a loop to before the loop, which leaves the original at the bottom. The body then runs
// at least once, so what it does first may be done before it.
#include "jit/opt/duplicate.h"
#include "jit/opt/passes.h"

enum { MAXIMUM_HEADER_COST = 32, MAXIMUM_TESTS = 3 };

static bool has_warm_exit(const Loop *loop, const Block *block) {
    int exit = loop_exit_index(loop, block);
    return exit >= 0 && block_successor(block, exit)->last->opcode != OP_UNREACHABLE;
}

// The loop's real test may come after a few that only throw.
static bool is_tested_at_top(const Loop *loop) {
    const Block *block = loop->header;
    uint32_t cost = 0;
    for (int tests = 0; tests < MAXIMUM_TESTS && block != loop->latch; tests++) {
        int exit = loop_exit_index(loop, block);
        cost += block_cost(block);
        if (exit < 0 || cost > MAXIMUM_HEADER_COST || block_successor(block, 1 - exit)->region != block->region)
            return false;
        if (has_warm_exit(loop, block))
            return true;
        block = block_successor(block, 1 - exit);
    }
    return false;
}

bool invert_loops(Graph *graph) {
    LoopForest forest = find_canonical_loops(graph);
    FOR_EACH_BLOCK (graph, block)
        block->mark = 0;
    bool changed = false;
    for (uint32_t index = 0; index < forest.loops.count; index++) {
        const Loop *loop = forest.loops.items[index];
        if (loop->header->frequency > COLD_FREQUENCY && !has_warm_exit(loop, loop->latch) && is_tested_at_top(loop)) {
            loop->header->mark = index + 1;
            changed = true;
        }
    }
    if (!changed)
        return false;
    demote_leaving_values(graph, false);
    Arena scratch = {0};
    NodeTable copies = node_table_create(graph, &scratch);
    for (uint32_t index = 0; index < forest.loops.count; index++) {
        const Loop *loop = forest.loops.items[index];
        if (loop->header->mark == 0)
            continue;
        explain(graph, loop->header->last, REASON_LOOP_INVERTED, "%s", "");
        duplicate_on_edge(graph, loop->preheader, 0, ALL_SUCCESSORS, &copies);
    }
    arena_release(&scratch);
    restore_values(graph);
    return true;
}
