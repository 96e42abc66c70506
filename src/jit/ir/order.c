// order.c: reverse postorder and dominators (Cooper, Harvey and Kennedy's iterative algorithm).
#include "jit/ir/graph.h"

// Values of `order` during the walk.
enum { ON_PATH, LEFT, UNVISITED = UINT32_MAX };

typedef struct {
    Block *block;
    uint32_t remaining;
} Visit;

typedef struct {
    Graph *graph;
    Visit *stack;
    Block **postorder;
    uint32_t count;
    BlockList roots;
} Ordering;

// Successors are visited last first, so that the first comes first in reverse postorder.
static void order_from(Ordering *ordering, Block *root) {
    uint32_t first = ordering->count, depth = 0;
    root->order = ON_PATH;
    ordering->stack[depth++] = (Visit){root, root->successors.count};
    while (depth > 0) {
        Visit *top = &ordering->stack[depth - 1];
        if (top->remaining == 0) {
            Block *block = ordering->postorder[ordering->count++] = top->block;
            block->order = LEFT;
            if (block->last->opcode == OP_ENTER_TRY && block->last->region->filter != NULL)
                LIST_PUSH(ordering->graph->arena, ordering->roots, block->last->region->filter);
            depth--;
            continue;
        }
        Block *successor = top->block->successors.items[--top->remaining];
        ordering->graph->has_cycle |= successor->order == ON_PATH;
        if (successor->order == UNVISITED) {
            successor->order = ON_PATH;
            ordering->stack[depth++] = (Visit){successor, successor->successors.count};
        }
    }
    for (uint32_t index = ordering->count; index-- > first;)
        ordering->postorder[index]->order = first + (ordering->count - 1 - index);
}

static void detach_unreachable(Block *block) {
    for (uint32_t index = block->successors.count; index-- > 0;) {
        if (block->successors.items[index]->order != UNVISITED)
            edge_remove(block, index);
    }
    for (Node *node = block->first; node != NULL; node = node->next)
        node->block = NULL;
}

void graph_order_blocks(Graph *graph) {
    if (graph->analyzed >= ANALYZED_ORDER)
        return;
    graph->has_cycle = false;
    Arena scratch = {0};
    uint32_t capacity = graph->blocks.count;
    Ordering ordering = {
        graph, ARENA_ZEROED(&scratch, Visit, capacity), ARENA_ZEROED(&scratch, Block *, capacity), 0, {0}};
    FOR_EACH_BLOCK (graph, block)
        block->order = UNVISITED;
    order_from(&ordering, graph->entry);
    for (uint32_t index = 0; index < ordering.roots.count; index++) {
        if (ordering.roots.items[index]->order == UNVISITED)
            order_from(&ordering, ordering.roots.items[index]);
    }

    for (uint32_t index = 0; ordering.count != capacity && index < capacity; index++) {
        if (graph->blocks.items[index]->order == UNVISITED)
            detach_unreachable(graph->blocks.items[index]);
    }
    graph->blocks.count = ordering.count;
    graph->analyzed = ANALYZED_ORDER;
    for (uint32_t index = 0; index < ordering.count; index++)
        graph->blocks.items[ordering.postorder[index]->order] = ordering.postorder[index];
    arena_release(&scratch);
}

// While dominators are being found, `dominator_entry` holds the latest search that passed a block. Whatever this search
// has passed lies below `left` already, which keeps a join of very many edges linear.
static Block *common_dominator(Block *left, Block *right, uint32_t search) {
    while (left != right) {
        ASSERT(left != NULL && right != NULL);
        if (right->dominator_entry == search)
            break;
        Block **lower = left->order > right->order ? &left : &right;
        (*lower)->dominator_entry = search;
        *lower = (*lower)->dominator;
    }
    return left;
}

static bool refine_dominator(Block *block, uint32_t search) {
    Block *dominator = NULL;
    for (uint32_t index = 0; index < block->predecessors.count; index++) {
        Block *predecessor = block->predecessors.items[index];
        if (predecessor->dominator != NULL || predecessor->predecessors.count == 0)
            dominator = dominator == NULL ? predecessor : common_dominator(dominator, predecessor, search);
    }
    bool changed = dominator != block->dominator;
    block->dominator = dominator;
    return changed;
}

// A dominator precedes what it dominates, so one backward pass sizes the subtrees and one forward pass numbers them.
static void number_dominator_tree(Graph *graph) {
    for (uint32_t index = graph->blocks.count; index-- > 0;) {
        Block *block = graph->blocks.items[index];
        if (block->dominator == NULL)
            continue;
        block->next_dominated = block->dominator->first_dominated;
        block->dominator->first_dominated = block;
        block->dominator->dominator_exit += block->dominator_exit;
    }
    uint32_t next_root = 0;
    FOR_EACH_BLOCK (graph, block) {
        if (block->dominator == NULL) {
            block->dominator_entry = next_root;
            next_root += block->dominator_exit;
        }
        uint32_t next = block->dominator_entry + 1;
        for (Block *child = block->first_dominated; child != NULL; child = child->next_dominated) {
            child->dominator_entry = next;
            next += child->dominator_exit;
        }
        block->dominator_exit = next;
    }
}

static bool refine_dominators(Graph *graph, uint32_t *searches) {
    bool changed = false;
    FOR_EACH_BLOCK (graph, block) {
        block->first_dominated = block->next_dominated = NULL;
        block->dominator_exit = 1;
        changed |= refine_dominator(block, ++*searches);
    }
    return changed;
}

static bool is_reducible(const Graph *graph) {
    FOR_EACH_BLOCK (graph, block) {
        for (uint32_t edge = 0; edge < block->successors.count; edge++) {
            const Block *successor = block->successors.items[edge];
            TRY(successor->order > block->order || block_dominates(successor, block));
        }
    }
    return true;
}

// The first round sees no back edges, which add nothing unless a cycle has two entries.
void graph_compute_dominators(Graph *graph) {
    if (graph->analyzed >= ANALYZED_DOMINATORS)
        return;
    graph_order_blocks(graph);
    graph->analyzed = ANALYZED_DOMINATORS;
    FOR_EACH_BLOCK (graph, block) {
        block->dominator = NULL;
        block->dominator_entry = 0;
    }
    // Above the numbers of the tree, which share the field.
    uint32_t searches = graph->blocks.count;
    refine_dominators(graph, &searches);
    number_dominator_tree(graph);
    if (!graph->has_cycle || is_reducible(graph))
        return;
    while (refine_dominators(graph, &searches)) {
    }
    number_dominator_tree(graph);
}
