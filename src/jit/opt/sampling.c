// Makes code that was optimized in a hurry tell how much it runs, so that what turns out to matter is done properly.
//
// It takes its work off a countdown that belongs to the thread, and whichever method empties that is sampled. Unlike a
// counter for each method, that costs no cache miss, and no line is shared between cores.
#include "jit/opt/passes.h"
#include "jit/opt/rewrite.h"

// In node_cost units.
enum { WORK_OF_ENTRY = 8, WORK_OF_TRIP = 24, LARGEST_WORK = 1000 };

static bool is_loop_header(const Block *block) {
    for (uint32_t index = 0; index < block->predecessors.count; index++) {
        if (block_predecessor(block, index)->order >= block->order)
            return !block_is_handler(block);
    }
    return false;
}

static void add_sample(Graph *graph, Block *block, uint32_t work) {
    Builder builder = builder_before(graph, block_first_ordinary(block));
    BUILD_LEAF(&builder, OP_SAMPLE, SCALAR_NONE)->index = work;
}

bool add_samples(Graph *graph) {
    float work = WORK_OF_ENTRY;
    graph_order_blocks(graph);
    FOR_EACH_BLOCK (graph, block) {
        for (const Node *node = block->first; node != NULL; node = node->next)
            work += (float)node_cost(node) * MINIMUM(block->frequency, 1);
        if (is_loop_header(block))
            add_sample(graph, block, WORK_OF_TRIP);
    }
    add_sample(graph, graph->entry, (uint32_t)MINIMUM(work, LARGEST_WORK));
    return true;
}
