// Works block frequencies out from branch probabilities (Wu and Larus, "Static branch frequency and program profile
// analysis", 1994), so that they stay consistent however the graph has been inlined into, folded and copied.
#include "jit/opt/loops.h"
#include "jit/opt/passes.h"

#define MAXIMUM_TRIPS 1e5F
#define MAXIMUM_FREQUENCY 1e20F

typedef struct {
    float **shares; // By block order, then by outgoing edge: the share of runs that take it.
    float *trips;   // By loop index.
    float *flow;    // By block order.
} Flow;

static bool is_doomed(const Block *block) {
    return block->mark != 0;
}

// A block is doomed if every way on from it ends in a throw.
static void mark_doomed_blocks(Graph *graph) {
    for (uint32_t order = graph->blocks.count; order-- > 0;) {
        Block *block = graph->blocks.items[order];
        block->mark = block->successors.count > 0 || block->last->opcode == OP_UNREACHABLE;
        for (uint32_t edge = 0; edge < block->successors.count; edge++)
            block->mark &= block_successor(block, edge)->order > order && is_doomed(block_successor(block, edge));
    }
}

// A switch has no probabilities of its own: the old frequencies of its targets stand for them.
static void share_by_targets(const Block *block, float *shares) {
    float total = 0;
    for (uint32_t edge = 0; edge < block->successors.count; edge++)
        total += shares[edge] = is_doomed(block_successor(block, edge)) ? 0 : edge_frequency(block, edge);
    for (uint32_t edge = 0; edge < block->successors.count; edge++)
        shares[edge] = total > 0 ? shares[edge] / total : 1 / (float)block->successors.count;
}

static float *shares_of(Arena *arena, Block *block) {
    float *shares = ARENA_ZEROED(arena, float, block->successors.count + 1);
    Node *terminator = block->last;
    shares[0] = 1;
    if (terminator->opcode == OP_SWITCH) {
        share_by_targets(block, shares);
    } else if (terminator->opcode == OP_BRANCH) {
        bool is_first_doomed = is_doomed(block_successor(block, 0));
        if (is_first_doomed != is_doomed(block_successor(block, 1)))
            terminator->probability = is_first_doomed ? 0 : 1;
        shares[0] = terminator->probability;
        shares[1] = 1 - terminator->probability;
    }
    return shares;
}

// Sends one run through the blocks, and returns how much of it comes back to the first.
static float send_flow(const Flow *flow, const BlockList *blocks, const Loop *loop) {
    for (uint32_t index = 0; index < blocks->count; index++)
        flow->flow[blocks->items[index]->order] = index == 0 ? 1 : 0;
    float returned = 0;
    for (uint32_t index = 0; index < blocks->count; index++) {
        const Block *block = blocks->items[index];
        float *runs = &flow->flow[block->order];
        if (block_is_loop_header(block) && block->loop != loop)
            *runs = MINIMUM(*runs * flow->trips[block->loop->index], MAXIMUM_FREQUENCY);
        for (uint32_t edge = 0; edge < block->successors.count; edge++) {
            const Block *successor = block_successor(block, edge);
            if (successor->order > block->order)
                flow->flow[successor->order] += *runs * flow->shares[block->order][edge];
            else if (successor == blocks->items[0])
                returned += *runs * flow->shares[block->order][edge];
        }
    }
    return returned;
}

bool update_frequencies(Graph *graph) {
    LoopForest forest = find_loops(graph);
    mark_doomed_blocks(graph);
    Arena scratch = {0};
    Flow flow = {ARENA_ZEROED(&scratch, float *, graph->blocks.count),
                 ARENA_ZEROED(&scratch, float, forest.loops.count), ARENA_ZEROED(&scratch, float, graph->blocks.count)};
    FOR_EACH_BLOCK (graph, block)
        flow.shares[block->order] = shares_of(&scratch, block);
    for (uint32_t index = 0; index < forest.loops.count; index++) {
        const Loop *loop = forest.loops.items[index];
        flow.trips[index] = 1 / MAXIMUM(1 - send_flow(&flow, &loop->blocks, loop), 1 / MAXIMUM_TRIPS);
    }
    send_flow(&flow, &graph->blocks, NULL);
    FOR_EACH_BLOCK (graph, block)
        block->frequency = flow.flow[block->order];
    arena_release(&scratch);
    return false;
}
