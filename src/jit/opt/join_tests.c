// Joins two tests that bound one value, as in `c >= 'a' && c <= 'z'`, into one unsigned comparison, and any two
// that are cheap and unpredictable into `&` or `|`. That leaves one branch, which may then become a select.
#include "jit/opt/passes.h"
#include "jit/opt/rewrite.h"

enum { LARGEST_SECOND_TEST = 5 };

// For each run of the first test.
#define LEAST_SAVED_MISPREDICTIONS 0.2F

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

// `first` goes on to `second`, which goes inside. Their other edges lead to one block, and bring it the same values.
typedef struct {
    Block *first, *second;
    uint32_t onward, inside;
} TestPair;

static bool find_pair(Block *first, uint32_t onward, TestPair *pair) {
    Block *second = block_successor(first, onward), *outside = block_successor(first, 1 - onward);
    TRY(second->predecessors.count == 1 && second->last->opcode == OP_BRANCH && second->region == first->region);
    uint32_t inside = block_successor(second, 0) == outside ? 1 : 0;
    *pair = (TestPair){first, second, onward, inside};
    return block_successor(second, 1 - inside) == outside && block_successor(second, inside) != outside &&
           bring_same_values(first, 1 - onward, second, 1 - inside);
}

static float share_inside(const TestPair *pair) {
    return probability_of(pair->first, pair->onward) * probability_of(pair->second, pair->inside);
}

// The condition holds on the first's edge 0.
static void leave_one_test(const TestPair *pair, Node *condition) {
    float within = share_inside(pair);
    pair->first->last->inputs[0] = condition;
    pair->first->last->probability = pair->onward == 0 ? within : 1 - within;
    pair->second->frequency = pair->first->frequency * within;
    block_keep_successor(pair->second, pair->inside);
}

static bool join_bounds(Graph *graph, const TestPair *pair) {
    Block *second = pair->second;
    Bounds bounds = {NULL, INT32_MIN, INT32_MAX};
    TRY(second->first == second->last->previous && second->first == node_input(second->last, 0));
    TRY(add_bound(&bounds, pair->first, pair->onward) && add_bound(&bounds, second, pair->inside) &&
        bounds.low <= bounds.high);
    Builder builder = builder_at_end(graph, pair->first);
    Node *distance = build_with_constant(&builder, OP_ADD, bounds.value, -bounds.low);
    leave_one_test(pair, build_compare(&builder, pair->onward == 0 ? CONDITION_BELOW_OR_EQUAL : CONDITION_ABOVE,
                                       distance, build_integer(&builder, SCALAR_I32, bounds.high - bounds.low)));
    explain(graph, pair->first->last, REASON_RANGE_TESTS_JOINED, "%s", "");
    return true;
}

static bool is_division_by_constant(Node *node) {
    int64_t divisor;
    return node->opcode >= OP_DIVIDE && node->opcode <= OP_REMAINDER_UNSIGNED &&
           node_has_constant(node, node->opcode, &divisor) && divisor > 0;
}

static bool is_cheap(const Block *block) {
    for (Node *node = block->first; node != block->last; node = node->next)
        TRY(node_is_cheap_anywhere(node) || is_division_by_constant(node));
    return block_cost(block) <= LARGEST_SECOND_TEST;
}

static float rarer_share(float probability) {
    return MINIMUM(probability, 1 - probability);
}

static bool only_selects(const Block *side) {
    return side->last->opcode == OP_JUMP && side->first->opcode != OP_PHI && is_cheap(side);
}

static bool combining_pays(const TestPair *pair) {
    const Node *first = pair->first->last, *second = pair->second->last;
    TRY(branch_is_mixed(first, LEAST_SAVED_MISPREDICTIONS) && branch_is_mixed(second, 0) &&
        pair->first->frequency >= 0.5F && is_cheap(pair->second));
    float before =
        rarer_share(first->probability) + probability_of(pair->first, pair->onward) * rarer_share(second->probability);
    return before - rarer_share(share_inside(pair)) >= LEAST_SAVED_MISPREDICTIONS ||
           only_selects(block_successor(pair->second, pair->inside)) ||
           only_selects(block_successor(pair->second, 1 - pair->inside));
}

static bool combine_tests(Graph *graph, const TestPair *pair) {
    TRY(graph->has_profile && combining_pays(pair));
    Node *branch = pair->first->last;
    while (pair->second->first != pair->second->last)
        node_move_before(branch, pair->second->first);
    Builder builder = builder_before(graph, branch);
    Node *zero = build_int32(&builder, 0);
    Node *one = build_compare(&builder, CONDITION_NOT_EQUAL, node_input(branch, 0), zero);
    Node *other = build_compare(&builder, pair->inside == pair->onward ? CONDITION_NOT_EQUAL : CONDITION_EQUAL,
                                node_input(pair->second->last, 0), zero);
    leave_one_test(pair, build_binary(&builder, pair->onward == 0 ? OP_AND : OP_OR, one, other));
    explain(graph, branch, REASON_TESTS_COMBINED, "%s", "");
    return true;
}

bool join_tests(Graph *graph) {
    bool changed = false;
    FOR_EACH_BLOCK (graph, block) {
        TestPair pair;
        for (uint32_t onward = 0; onward < 2 && block->last->opcode == OP_BRANCH; onward++) {
            if (find_pair(block, onward, &pair))
                changed |= join_bounds(graph, &pair) || combine_tests(graph, &pair);
        }
    }
    return changed;
}
