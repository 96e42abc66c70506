#include "jit/opt/loops.h"

static Loop *outermost(Loop *loop) {
    while (loop->parent != NULL)
        loop = loop->parent;
    return loop;
}

// Walks backwards from the back edges, stepping over the inner loops found before.
static void claim_body(Graph *graph, Loop *loop, BlockList *pending) {
    loop->header->loop = loop;
    while (pending->count > 0) {
        Block *block = pending->items[--pending->count];
        if (block->loop == NULL) {
            block->loop = loop;
        } else {
            Loop *inner = outermost(block->loop);
            if (inner == loop)
                continue;
            inner->parent = loop;
            loop->is_innermost = false;
            block = inner->header;
        }
        for (uint32_t index = 0; index < block->predecessors.count; index++)
            LIST_PUSH(graph->arena, *pending, block_predecessor(block, index));
    }
}

// A handler that leaves into the middle of its own protected region closes a cycle, but no block can be put before it.
static bool closes_loop(const Block *latch, const Block *header) {
    return block_dominates(header, latch) && header->first->opcode != OP_CAUGHT_EXCEPTION;
}

static void discover_loop(Graph *graph, LoopForest *forest, Block *header, BlockList *pending) {
    Block *entry = NULL;
    for (uint32_t index = 0; index < header->predecessors.count; index++) {
        Block *predecessor = block_predecessor(header, index);
        if (predecessor->order < header->order)
            entry = predecessor;
        else if (closes_loop(predecessor, header))
            LIST_PUSH(graph->arena, *pending, predecessor);
    }
    if (pending->count == 0)
        return;
    Loop *loop = ARENA_NEW(graph->arena, Loop);
    *loop = (Loop){.header = header, .index = forest->loops.count, .is_innermost = true};
    if (pending->count == 1)
        loop->latch = pending->items[0];
    if (header->predecessors.count == pending->count + 1 && entry != NULL && entry->last->opcode == OP_JUMP &&
        entry->region == header->region)
        loop->preheader = entry;
    LIST_PUSH(graph->arena, forest->loops, loop);
    claim_body(graph, loop, pending);
}

static bool enters_irreducible_cycle(const Block *block) {
    for (uint32_t index = 0; index < block->predecessors.count; index++) {
        const Block *predecessor = block_predecessor(block, index);
        if (predecessor->order >= block->order && !closes_loop(predecessor, block))
            return true;
    }
    return false;
}

static LoopForest build_forest(Graph *graph) {
    FOR_EACH_BLOCK (graph, block) {
        block->loop = NULL;
        block->loop_depth = 0;
    }
    LoopForest forest = {0};
    if (!graph->has_cycle)
        return forest;
    BlockList pending = {0};
    for (uint32_t index = graph->blocks.count; index-- > 0;)
        discover_loop(graph, &forest, graph->blocks.items[index], &pending);
    FOR_EACH_BLOCK (graph, block) {
        bool is_irreducible = block->loop != NULL && enters_irreducible_cycle(block);
        for (Loop *loop = block->loop; loop != NULL; loop = loop->parent) {
            LIST_PUSH(graph->arena, loop->blocks, block);
            loop->has_regions |= block->last->opcode == OP_ENTER_TRY || block->region != loop->header->region;
            loop->is_irreducible |= is_irreducible;
            block->loop_depth++;
        }
    }
    return forest;
}

LoopForest find_loops(Graph *graph) {
    if (graph->analyzed < ANALYZED_LOOPS) {
        graph_compute_dominators(graph);
        graph->forest = ARENA_NEW(graph->arena, LoopForest);
        *graph->forest = build_forest(graph);
        graph->analyzed = ANALYZED_LOOPS;
    }
    return *graph->forest;
}

// Leads the back edges, or the entry edges, through one new block.
static void gather_edges(Graph *graph, Loop *loop, bool back_edges) {
    Block *header = loop->header;
    Block *gathered = block_create(graph, header->region, 0);
    gathered->loop = back_edges ? loop : loop->parent;
    Builder builder = builder_before(graph, header->first);
    builder.block = gathered;
    builder.before = NULL;
    FOR_EACH_PHI (header, phi)
        BUILD_LEAF(&builder, OP_PHI, phi->type);
    for (uint32_t index = 0; index < header->predecessors.count;) {
        Block *predecessor = block_predecessor(header, index);
        if (loop_contains(loop, predecessor) != back_edges) {
            index++;
            continue;
        }
        uint32_t edge = block_successor_index(predecessor, header);
        Node *partial = gathered->first;
        FOR_EACH_PHI (header, phi) {
            node_add_input(graph, partial, node_input(phi, edge_predecessor_index(predecessor, edge)));
            partial = partial->next;
        }
        gathered->frequency += edge_frequency(predecessor, edge);
        edge_redirect(graph, predecessor, edge, gathered);
    }
    build_jump(&builder, header);
    FOR_EACH_PHI (header, phi)
        node_add_input(graph, phi, NULL);
    Node *phi = header->first;
    FOR_EACH_PHI (gathered, partial) {
        phi->inputs[phi->input_count - 1] = partial;
        if (partial->input_count == 1)
            node_replace(partial, partial->inputs[0]);
        phi = phi->next;
    }
}

LoopForest find_canonical_loops(Graph *graph) {
    LoopForest forest = find_loops(graph);
    bool changed = false;
    for (uint32_t index = 0; index < forest.loops.count; index++) {
        Loop *loop = forest.loops.items[index];
        if (loop->preheader == NULL)
            gather_edges(graph, loop, false);
        if (loop->latch == NULL)
            gather_edges(graph, loop, true);
        changed |= loop->preheader == NULL || loop->latch == NULL;
    }
    return changed ? find_loops(graph) : forest;
}

uint32_t loop_cost(const Loop *loop) {
    uint32_t cost = 0;
    for (uint32_t index = 0; index < loop->blocks.count; index++)
        cost += block_cost(loop->blocks.items[index]);
    return cost;
}

float loop_expected_trips(const Loop *loop) {
    return loop->header->frequency / MAXIMUM(loop->preheader->frequency, 1e-9F);
}

bool loop_is_worth_tuning(const Loop *loop) {
    return loop->is_innermost && !loop->is_irreducible && !loop->has_regions &&
           (loop->latch->last->flags & NODE_IN_FALLBACK) == 0 && loop->header->frequency > COLD_FREQUENCY &&
           loop_expected_trips(loop) >= 2;
}

int loop_exit_index(const Loop *loop, const Block *block) {
    if (block->last->opcode != OP_BRANCH)
        return -1;
    for (int index = 0; index < 2; index++) {
        if (!loop_contains(loop, block_successor(block, index)))
            return index;
    }
    return -1;
}
