// Chooses the order of the blocks: likely successors follow their block, a loop's warm blocks stay together, and
// cold blocks go last. codegen/arrange.c refines it.
#include "jit/opt/loops.h"
#include "jit/opt/passes.h"

enum { WAITING, PLACED, COLD };

typedef struct {
    Graph *graph;
    BlockList placed;
    Block *last_placed;
} Layout;

// A block is cold if it ends by throwing, or is only reached by edges that are cold or almost never taken.
static bool is_cold(const Graph *graph, const Block *block) {
    if (block == graph->entry)
        return false;
    if (block->last->opcode == OP_UNREACHABLE || block_is_handler(block))
        return true;
    for (uint32_t index = 0; index < block->predecessors.count; index++) {
        const Block *predecessor = block_predecessor(block, index);
        if (predecessor->order >= block->order || predecessor->mark == COLD)
            continue;
        // Leaving a loop is rare for each iteration, yet certain in the end.
        bool leaves_loop = predecessor->loop != NULL && !loop_contains(predecessor->loop, block);
        if (predecessor->successors.count == 1 || (leaves_loop && block->frequency > 0) ||
            block->frequency > predecessor->frequency * COLD_FREQUENCY)
            return false;
    }
    return true;
}

// Whether the block may follow `previous`: no predecessor that is still waiting has a better claim to precede it. One
// that `previous` branches to must be about half as likely to win, since it would then take two jumps in place of none.
static bool is_ready(const Block *block, const Block *previous, float frequency) {
    float winning_frequency = frequency * (previous->successors.count == 1 ? 0.8F : 0.4F);
    for (uint32_t index = 0; index < block->predecessors.count; index++) {
        const Block *other = block_predecessor(block, index);
        if (other != previous && other->mark == WAITING && other->order < block->order &&
            (other->frequency > winning_frequency || block->predecessors.count > 8))
            return false;
    }
    return true;
}

static Block *best_successor(const Block *block, const Loop *loop) {
    Block *best = NULL;
    float best_frequency = -1;
    for (uint32_t edge = 0; edge < block->successors.count && edge < 16; edge++) {
        Block *successor = block_successor(block, edge);
        float frequency = edge_frequency(block, edge);
        if (successor->mark == WAITING && loop_contains(loop, successor) && frequency > best_frequency &&
            is_ready(successor, block, frequency)) {
            best = successor;
            best_frequency = frequency;
        }
    }
    return best;
}

// Places the warm blocks of a loop, or with NULL of the method.
static void place_loop(Layout *layout, const Loop *loop) {
    const BlockList *blocks = loop != NULL ? &loop->blocks : &layout->graph->blocks;
    for (uint32_t index = 0; index < blocks->count; index++) {
        Block *block = blocks->items[index];
        while (block != NULL && block->mark == WAITING) {
            if (block->loop != loop && block_is_loop_header(block)) {
                place_loop(layout, block->loop);
            } else {
                block->mark = PLACED;
                LIST_PUSH(layout->graph->arena, layout->placed, block);
                layout->last_placed = block;
            }
            block = best_successor(layout->last_placed, loop);
        }
    }
}

bool lay_out_blocks(Graph *graph) {
    find_loops(graph);
    FOR_EACH_BLOCK (graph, block)
        block->mark = is_cold(graph, block) ? COLD : WAITING;
    Layout layout = {.graph = graph, .last_placed = graph->entry};
    place_loop(&layout, NULL);
    uint32_t warm_count = layout.placed.count;
    FOR_EACH_BLOCK (graph, block) {
        if (block->mark == COLD)
            LIST_PUSH(graph->arena, layout.placed, block);
    }
    if (warm_count < layout.placed.count)
        explain(graph, layout.placed.items[warm_count]->last, REASON_COLD_BLOCKS_LAST, "%u of %u",
                layout.placed.count - warm_count, layout.placed.count);
    graph->blocks = layout.placed;
    graph->analyzed = ANALYZED_NOTHING;
    FOR_EACH_BLOCK (graph, block)
        block->order = block_index;
    return true;
}
