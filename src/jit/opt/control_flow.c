// Tidies the blocks: drops regions that have nothing to catch, steps over empty blocks, and joins straight lines.
#include "jit/opt/passes.h"
#include "jit/opt/rewrite.h"

enum { HAS_BACK_EDGE = 1 };
enum { REGION_QUIET, REGION_THROWS, REGION_REMOVED, MAXIMUM_RESUME_BLOCKS = 100 };

// Whether every way on from a block of a fault region's handler passes the exception on, and does nothing else.
static bool only_resumes(const Region *region, Block *block, int *fuel) {
    TRY(--*fuel >= 0 && block->region == region->parent);
    for (Node *node = block->first; node != block->last; node = node->next) {
        if (node->opcode == OP_CALL && node->call->kind == CALL_HELPER && node->call->helper == HELPER_RESUME_UNWIND)
            return node_operand(node, 0)->block == region->handler &&
                   node_operand(node, 0)->opcode == OP_CAUGHT_EXCEPTION;
        TRY(node->opcode == OP_CAUGHT_EXCEPTION || node_is_removable(node));
    }
    TRY(block->last->opcode == OP_JUMP || block->last->opcode == OP_BRANCH);
    for (uint32_t edge = 0; edge < block->successors.count; edge++)
        TRY(only_resumes(region, block_successor(block, edge), fuel));
    return true;
}

static bool has_idle_handler(const Region *region) {
    int fuel = MAXIMUM_RESUME_BLOCKS;
    return region->kind == REGION_FAULT && only_resumes(region, region->handler, &fuel);
}

static bool may_throw(const Block *block) {
    for (const Node *node = block->first; node != NULL; node = node->next) {
        if ((node_effects(node) & EFFECT_THROWS) != 0 || node->opcode == OP_NEW_OBJECT)
            return true;
    }
    return false;
}

static Region *surviving(Region *region) {
    while (region != NULL && region->mark == REGION_REMOVED)
        region = region->parent;
    return region;
}

static bool remove_needless_regions(Graph *graph) {
    for (uint32_t index = 0; index < graph->regions.count; index++)
        graph->regions.items[index]->mark = REGION_QUIET;
    FOR_EACH_BLOCK (graph, block) {
        if (block->region == NULL || block->region->mark == REGION_THROWS || !may_throw(block))
            continue;
        for (Region *region = block->region; region != NULL; region = region->parent)
            region->mark = REGION_THROWS;
    }
    bool changed = false;
    FOR_EACH_BLOCK (graph, block) {
        if (block->last->opcode != OP_ENTER_TRY)
            continue;
        Region *region = block->last->region;
        if (region->mark == REGION_THROWS && !has_idle_handler(region))
            continue;
        explain(graph, block->last, REASON_REGION_REMOVED, "%s", "");
        region->mark = REGION_REMOVED;
        block_keep_successor(block, 0);
        changed = true;
    }
    if (!changed)
        return false;
    FOR_EACH_BLOCK (graph, block)
        block->region = surviving(block->region);
    for (uint32_t index = 0; index < graph->regions.count; index++)
        graph->regions.items[index]->parent = surviving(graph->regions.items[index]->parent);
    graph_order_blocks(graph);
    return true;
}

// They are counted only once an empty block turns out to have phis.
typedef struct {
    Arena arena;
    uint32_t *counts;
} Uses;

static uint32_t use_count(Uses *uses, const Node *node) {
    if (uses->counts == NULL)
        uses->counts = count_uses(node->block->graph, &uses->arena);
    return uses->counts[node->id];
}

static void mark_targets_of_back_edges(Graph *graph) {
    FOR_EACH_BLOCK (graph, block) {
        block->mark = 0;
        for (uint32_t edge = 0; graph->has_cycle && edge < block->successors.count; edge++) {
            if (block_successor(block, edge)->order <= block->order)
                block_successor(block, edge)->mark = HAS_BACK_EDGE;
        }
    }
}

// Whether the block holds only a jump, and phis that feed nothing but the phis of its target.
static bool is_empty(const Block *block, Uses *uses) {
    if (block->last->opcode != OP_JUMP || (block->last->previous != NULL && block->last->previous->opcode != OP_PHI))
        return false;
    Block *target = block_successor(block, 0);
    if (target == block || block->predecessors.count == 0)
        return false;
    // The block that gathers a loop's entries or back edges is worth keeping.
    if (block->predecessors.count > 1 && target->mark == HAS_BACK_EDGE)
        return false;
    uint32_t position = edge_predecessor_index(block, 0);
    FOR_EACH_PHI (block, phi) {
        uint32_t forwarded = 0;
        FOR_EACH_PHI (target, user)
            forwarded += node_input(user, position) == phi;
        if (use_count(uses, phi) != forwarded)
            return false;
    }
    return true;
}

static bool has_successor(const Block *block, const Block *successor) {
    for (uint32_t index = 0; index < block->successors.count; index++) {
        if (block_successor(block, index) == successor)
            return true;
    }
    return false;
}

// Two edges from one block into the same phis would have to be told apart by position, so they are not made.
static bool step_over(Graph *graph, Block *block, Uses *uses) {
    Block *target = block_successor(block, 0);
    bool has_phis = target->first->opcode == OP_PHI, changed = false;
    for (uint32_t index = block->predecessors.count; index-- > 0;) {
        Block *predecessor = block_predecessor(block, index);
        if (predecessor->last->opcode == OP_ENTER_TRY || predecessor->last->opcode == OP_SWITCH ||
            (has_phis && has_successor(predecessor, target)))
            continue;
        uint32_t edge = block_successor_index(predecessor, block);
        uint32_t incoming = edge_predecessor_index(predecessor, edge), outgoing = edge_predecessor_index(block, 0);
        FOR_EACH_PHI (target, phi) {
            Node *value = node_input(phi, outgoing);
            value = value->block == block ? node_input(value, incoming) : value;
            node_add_input(graph, phi, value);
            if (uses->counts != NULL)
                uses->counts[value->id]++;
        }
        block->frequency = MAXIMUM(block->frequency - edge_frequency(predecessor, edge), 0);
        edge_redirect(graph, predecessor, edge, target);
        target->mark |= predecessor->order >= target->order ? HAS_BACK_EDGE : 0;
        changed = true;
    }
    if (block->predecessors.count == 0)
        edge_remove(block, 0);
    return changed;
}

static bool can_absorb_successor(const Block *block) {
    if (block->successors.count != 1 || block->last->opcode != OP_JUMP)
        return false;
    const Block *next = block_successor(block, 0);
    return next != block && next->predecessors.count == 1 && next->region == block->region;
}

static void absorb_successor(Block *block) {
    Block *next = block_successor(block, 0);
    node_remove(block->last);
    FOR_EACH_NODE (next, node) {
        if (node->opcode == OP_PHI) {
            node_replace(node, node_input(node, 0));
        } else {
            node_remove(node);
            node_append(block, node);
        }
    }
    next->predecessors.count = 0;
    block_move_edges(next, block);
}

static bool join_straight_lines(Graph *graph) {
    bool changed = false;
    FOR_EACH_BLOCK (graph, block) {
        for (; can_absorb_successor(block); changed = true)
            absorb_successor(block);
    }
    return changed;
}

bool clean_control_flow(Graph *graph) {
    graph_order_blocks(graph);
    bool changed = graph->regions.count > 0 && remove_needless_regions(graph);
    changed |= join_straight_lines(graph);
    mark_targets_of_back_edges(graph);
    Uses uses = {0};
    FOR_EACH_BLOCK (graph, block) {
        if (block->successors.count == 1 && is_empty(block, &uses))
            changed |= step_over(graph, block, &uses);
    }
    arena_release(&uses.arena);
    if (changed) {
        join_straight_lines(graph);
        graph_order_blocks(graph);
    }
    return changed;
}
