// Replaces a branch whose sides only compute a few cheap values with selects, which cannot be mispredicted.
#include "jit/opt/passes.h"
#include "jit/opt/rewrite.h"

enum { MAXIMUM_SIDE_COST = 4, MAXIMUM_SELECTS = 3 };

// A branch that goes its rarer way less often than this costs less than waiting for both sides.
#define PREDICTABLE_SHARE 0.08F

typedef struct {
    Block *head, *join;
    Block *sides[2];       // NULL where the edge goes straight to the join.
    uint32_t positions[2]; // Among the join's predecessors.
} Diamond;

static bool is_cheap_side(const Block *side, const Block *head) {
    if (side->predecessors.count != 1 || side->last->opcode != OP_JUMP || side->region != head->region ||
        block_cost(side) > MAXIMUM_SIDE_COST)
        return false;
    for (const Node *node = side->first; node != side->last; node = node->next) {
        bool is_slow = node->opcode == OP_SQUARE_ROOT || node->opcode == OP_IS_INSTANCE || node->opcode == OP_LOAD_LAZY;
        if (!node_is_pure(node) || is_slow)
            return false;
    }
    return true;
}

static bool find_diamond(Block *head, Diamond *diamond) {
    *diamond = (Diamond){.head = head};
    Block *ends[2];
    for (uint32_t edge = 0; edge < 2; edge++) {
        Block *side = block_successor(head, edge);
        diamond->sides[edge] = is_cheap_side(side, head) ? side : NULL;
        ends[edge] = diamond->sides[edge] != NULL ? block_successor(side, 0) : side;
        diamond->positions[edge] =
            diamond->sides[edge] != NULL ? edge_predecessor_index(side, 0) : edge_predecessor_index(head, edge);
    }
    diamond->join = ends[0];
    return ends[0] == ends[1] && (diamond->sides[0] != NULL || diamond->sides[1] != NULL);
}

// A minimum, a maximum or a count takes as few instructions as the branch did, and lets a loop be vectorized.
static bool is_always_worthwhile(Node *condition, Node *one, Node *other) {
    int64_t step;
    if (!scalar_is_integer(one->type) || one->type == SCALAR_REF || condition->opcode != OP_COMPARE)
        return false;
    Node *left = node_input(condition, 0), *right = node_input(condition, 1);
    if ((one == left && other == right) || (one == right && other == left))
        return true;
    if (node_is_constant(one) && node_is_constant(other))
        return true;
    return (node_has_constant(one, OP_ADD, &step) && node_input(one, 0) == other && step == 1) ||
           (node_has_constant(other, OP_ADD, &step) && node_input(other, 0) == one && step == 1);
}

static bool pays(Graph *graph, const Diamond *diamond) {
    Node *branch = diamond->head->last;
    uint32_t selects = 0;
    bool is_worthwhile = true;
    FOR_EACH_PHI (diamond->join, phi) {
        Node *one = node_input(phi, diamond->positions[0]), *other = node_input(phi, diamond->positions[1]);
        if (one == other)
            continue;
        if (phi->type >= SCALAR_V128)
            return false;
        selects += scalar_is_float(phi->type) ? 2 : 1;
        is_worthwhile &= is_always_worthwhile(node_input(branch, 0), one, other);
    }
    if (selects > MAXIMUM_SELECTS)
        return false;
    bool is_mixed = MINIMUM(branch->probability, 1 - branch->probability) >= PREDICTABLE_SHARE;
    if (is_worthwhile || (is_mixed && (branch->flags & NODE_PREDICTABLE) == 0))
        return true;
    explain(graph, branch, REASON_SELECT_PREDICTABLE, "%s", "");
    return false;
}

static void convert(Graph *graph, const Diamond *diamond) {
    Node *branch = diamond->head->last;
    explain(graph, branch, REASON_SELECT_MADE, "%s", "");
    for (uint32_t edge = 0; edge < 2; edge++) {
        for (Block *side = diamond->sides[edge]; side != NULL && side->first != side->last;)
            node_move_before(branch, side->first);
    }
    Builder builder = builder_before(graph, branch);
    FOR_EACH_PHI (diamond->join, phi) {
        Node *one = node_input(phi, diamond->positions[0]), *other = node_input(phi, diamond->positions[1]);
        if (one == other)
            continue;
        Node *select = BUILD(&builder, OP_SELECT, phi->type, node_input(branch, 0), one, other);
        phi->inputs[diamond->positions[0]] = phi->inputs[diamond->positions[1]] = select;
    }
    block_keep_successor(diamond->head, 0);
    if (diamond->sides[0] != NULL)
        diamond->sides[0]->frequency = diamond->head->frequency;
}

bool convert_to_selects(Graph *graph) {
    bool changed = false;
    FOR_EACH_BLOCK (graph, block) {
        Diamond diamond;
        if (block->last->opcode == OP_BRANCH && block->frequency > 0 && find_diamond(block, &diamond) &&
            pays(graph, &diamond)) {
            convert(graph, &diamond);
            changed = true;
        }
    }
    graph_order_blocks(graph);
    return changed;
}
