// Joins two tests that bound one value, as in `c >= 'a' && c <= 'z'`, into one unsigned comparison. That leaves one
// branch, which may then become a select.
#include "jit/opt/passes.h"
#include "jit/opt/rewrite.h"

typedef struct {
    Node *value;
    int64_t low, high;
} Bounds;

// Narrows the bounds to what holds on one of the block's edges.
static bool add_bound(Bounds *bounds, Block *block, uint32_t edge) {
    Node *compare = node_input(block->last, 0);
    TRY(compare->opcode == OP_COMPARE && node_input(compare, 0)->type == SCALAR_I32 &&
        node_is_constant(node_input(compare, 1)));
    TRY(bounds->value == NULL || bounds->value == compare->inputs[0]);
    bounds->value = compare->inputs[0];
    Condition condition = edge == 0 ? compare->condition : condition_negated(compare->condition, SCALAR_I32);
    int64_t limit = compare->inputs[1]->integer;
    if (condition == CONDITION_GREATER || condition == CONDITION_GREATER_OR_EQUAL)
        bounds->low = MAXIMUM(bounds->low, limit + (condition == CONDITION_GREATER));
    else if (condition == CONDITION_LESS || condition == CONDITION_LESS_OR_EQUAL)
        bounds->high = MINIMUM(bounds->high, limit - (condition == CONDITION_LESS));
    else
        return false;
    return true;
}

static bool bring_same_values(Block *one, uint32_t one_edge, Block *other, uint32_t other_edge) {
    uint32_t first = edge_predecessor_index(one, one_edge), second = edge_predecessor_index(other, other_edge);
    FOR_EACH_PHI (block_successor(one, one_edge), phi)
        TRY(node_input(phi, first) == node_input(phi, second));
    return true;
}

static float probability_of(const Block *block, uint32_t edge) {
    return edge == 0 ? block->last->probability : 1 - block->last->probability;
}

static bool join(Graph *graph, Block *first, uint32_t onward) {
    Block *second = block_successor(first, onward), *outside = block_successor(first, 1 - onward);
    TRY(second->predecessors.count == 1 && second->last->opcode == OP_BRANCH &&
        second->first == second->last->previous && second->first == node_input(second->last, 0));
    uint32_t inside = block_successor(second, 0) == outside ? 1 : 0;
    Bounds bounds = {NULL, INT32_MIN, INT32_MAX};
    TRY(block_successor(second, 1 - inside) == outside && block_successor(second, inside) != outside);
    TRY(add_bound(&bounds, first, onward) && add_bound(&bounds, second, inside) && bounds.low <= bounds.high);
    TRY(bring_same_values(first, 1 - onward, second, 1 - inside));

    Builder builder = builder_at_end(graph, first);
    first->last->inputs[0] = build_compare(&builder, onward == 0 ? CONDITION_BELOW_OR_EQUAL : CONDITION_ABOVE,
                                           build_with_constant(&builder, OP_ADD, bounds.value, -bounds.low),
                                           build_integer(&builder, SCALAR_I32, bounds.high - bounds.low));
    float within = probability_of(first, onward) * probability_of(second, inside);
    first->last->probability = onward == 0 ? within : 1 - within;
    block_keep_successor(second, inside);
    explain(graph, first->last, REASON_RANGE_TESTS_JOINED, "%s", "");
    return true;
}

bool join_tests(Graph *graph) {
    bool changed = false;
    FOR_EACH_BLOCK (graph, block) {
        if (block->last->opcode == OP_BRANCH)
            changed |= join(graph, block, 0) || join(graph, block, 1);
    }
    return changed;
}
