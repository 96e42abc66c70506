// Takes the element accesses out of an unpredictable `if` in a loop, as in `if (keeps(x)) kept[count++] = x`. Each then
// always runs, on an address that is selected: its own, or a spare word of the frame. So no store is invented, and what
// is left of the branch can become selects.
#include "jit/opt/location.h"
#include "jit/opt/loops.h"
#include "jit/opt/passes.h"

enum { MAXIMUM_SIDE_COST = 12, MAXIMUM_CHANGED_VALUES = 2, LARGEST_LOOP_BLOCKS = 6 };

#define LEAST_RARER_SHARE 0.2F

static bool is_element_access(const Node *node) {
    return (node->opcode == OP_LOAD || node->opcode == OP_STORE) && is_plain_access(node) && node->memory.offset == 0 &&
           node->memory.alias == ALIAS_ELEMENT && node->memory.scalar != SCALAR_REF &&
           node->memory.scalar < SCALAR_V128;
}

// As in a bubble sort. The next comparison would then wait for this one.
static bool is_read_by_next_iteration(const Loop *loop, Node *store) {
    Location written = location_of(store);
    FOR_EACH_NODE_IN_LOOP (loop, node) {
        Location read = node->opcode == OP_LOAD ? location_of(node) : (Location){0};
        if (read.base == written.base && read.index == written.index && read.offset != written.offset)
            return true;
    }
    return false;
}

static bool is_convertible(const Block *side) {
    bool stores = false;
    for (Node *node = side->first; node != side->last; node = node->next) {
        TRY(is_element_access(node) || node->opcode == OP_CHECK_BOUNDS || node->opcode == OP_ELEMENT_ADDRESS ||
            node_is_cheap_anywhere(node));
        TRY(node->opcode != OP_STORE || !is_read_by_next_iteration(side->loop, node));
        stores |= node->opcode == OP_STORE;
    }
    return stores && block_cost(side) <= MAXIMUM_SIDE_COST;
}

// A side that changes none only improves on what is stored, and that grows rare after the profile has been taken.
static bool changes_few_values(Block *head, uint32_t edge) {
    Block *side = block_successor(head, edge);
    uint32_t count = 0, through = edge_predecessor_index(side, 0), past = edge_predecessor_index(head, 1 - edge);
    FOR_EACH_PHI (block_successor(side, 0), phi)
        count += node_input(phi, through) == node_input(phi, past) ? 0 : scalar_is_integer(phi->type) ? 1 : 2;
    return count > 0 && count <= MAXIMUM_CHANGED_VALUES;
}

static bool is_candidate(Block *head, uint32_t edge) {
    Block *side = block_successor(head, edge);
    return side->predecessors.count == 1 && side->last->opcode == OP_JUMP && side->loop == head->loop &&
           block_successor(side, 0) == block_successor(head, 1 - edge) && is_convertible(side) &&
           changes_few_values(head, edge);
}

static Node *build_if_taken(Builder *builder, uint32_t edge, Node *value, Node *otherwise) {
    return BUILD(builder, OP_SELECT, value->type, node_input(builder->before, 0), edge == 0 ? value : otherwise,
                 edge == 0 ? otherwise : value);
}

static void empty_side(Graph *graph, Block *head, uint32_t edge) {
    Block *side = block_successor(head, edge);
    Local *spare = local_create(graph, NULL, 2 * sizeof(uint64_t), sizeof(uint64_t));
    spare->stays_in_memory = true;
    explain(graph, head->last, REASON_STORES_SELECTED, "%s", "");
    while (side->first != side->last) {
        Node *node = side->first;
        Builder builder = builder_at_end(graph, head);
        if (node->opcode == OP_CHECK_BOUNDS) {
            Scalar type = node_input(node, 0)->type;
            node->inputs[0] = build_if_taken(&builder, edge, node->inputs[0], build_integer(&builder, type, 0));
            node->inputs[1] = build_if_taken(&builder, edge, node_input(node, 1), build_integer(&builder, type, 1));
        } else if (node->opcode == OP_ELEMENT_ADDRESS && node_input(node, 1)->type == SCALAR_I32) {
            // An I32 index promises not to be negative, which only the branch made sure of.
            node->inputs[1] = build_unary(&builder, OP_ZERO_EXTEND, SCALAR_I64, node->inputs[1]);
        } else if (is_element_access(node)) {
            // Loads have a word of their own, so that they never wait for a store.
            Node *word = build_local_address(&builder, spare, node->opcode == OP_LOAD ? sizeof(uint64_t) : 0);
            node->inputs[0] = build_if_taken(&builder, edge, node_input(node, 0), word);
        }
        node_move_before(head->last, node);
    }
}

bool select_stores(Graph *graph) {
    TRY(graph->has_profile);
    LoopForest forest = find_canonical_loops(graph);
    bool changed = false;
    for (uint32_t index = 0; index < forest.loops.count; index++) {
        const Loop *loop = forest.loops.items[index];
        for (uint32_t position = 0;
             loop->blocks.count <= LARGEST_LOOP_BLOCKS && position < loop->blocks.count && loop_is_worth_tuning(loop);
             position++) {
            Block *head = loop->blocks.items[position];
            for (uint32_t edge = 0; edge < 2 && branch_is_mixed(head->last, LEAST_RARER_SHARE); edge++) {
                if (is_candidate(head, edge)) {
                    empty_side(graph, head, edge);
                    changed = true;
                }
            }
        }
    }
    return changed;
}
