// A search asks "less, else greater, else found". Asking "found" first leaves a choice of two, which can be selected.
#include "jit/opt/passes.h"
#include "jit/opt/rewrite.h"

enum { LARGEST_STEP = 4 };

// Of the runs of the first test: the most that may find, and the least that must go each of the other ways.
#define MOST_FOUND_SHARE 0.3F
#define LEAST_STEP_SHARE 0.25F

// The way out of a block that only compares the same two values as `test`, if going there means that they are equal.
// What is known on entry is that `test` failed or held, as `known` says.
static int find_equal_way(Block *block, Node *test, Condition known) {
    if (block->predecessors.count != 1 || block->last->opcode != OP_BRANCH || block->first->next != block->last)
        return -1;
    Node *second = node_input(block->last, 0);
    if (second != block->first || second->opcode != OP_COMPARE || node_input(second, 0) != node_input(test, 0) ||
        node_input(second, 1) != node_input(test, 1) || condition_is_strict(known))
        return -1;
    for (int way = 0; way < 2; way++) {
        Condition holds = way == 0 ? second->condition : condition_negated(second->condition, SCALAR_I32);
        if (holds == CONDITION_EQUAL || holds == condition_swapped(known))
            return way;
    }
    return -1;
}

static bool reorder_tests(Graph *graph, Block *head, uint32_t edge) {
    Node *branch = head->last, *test = node_input(branch, 0);
    Block *second = block_successor(head, edge), *first_target = block_successor(head, 1 - edge);
    TRY(test->opcode == OP_COMPARE && test->condition > CONDITION_NOT_EQUAL &&
        scalar_is_integer(node_input(test, 0)->type) && second->region == head->region);
    int way =
        find_equal_way(second, test, edge == 0 ? test->condition : condition_negated(test->condition, SCALAR_I32));
    TRY(way >= 0 && first_target->predecessors.count == 1 && first_target->first->opcode != OP_PHI &&
        block_cost(first_target) <= LARGEST_STEP);
    float equal_share = edge_frequency(second, way) / head->frequency;
    TRY(equal_share < MOST_FOUND_SHARE);
    float first_share = MINIMUM(edge_frequency(head, 1 - edge) / (head->frequency * (1 - equal_share)), 1);
    explain(graph, branch, REASON_EQUALITY_FIRST, "%s", "");
    node_move_before(branch, second->first);
    Block *found = edge_split(graph, second, way);
    edge_redirect(graph, head, 1 - edge, found);
    edge_redirect(graph, second, way, first_target);
    Builder builder = builder_before(graph, branch);
    branch->inputs[0] =
        build_compare(&builder, edge == 0 ? CONDITION_NOT_EQUAL : CONDITION_EQUAL, test->inputs[0], test->inputs[1]);
    branch->probability = edge == 0 ? 1 - equal_share : equal_share;
    builder = builder_at_end(graph, second);
    bool keeps_condition = (uint32_t)way != edge;
    second->last->inputs[0] =
        build_compare(&builder, keeps_condition ? test->condition : condition_negated(test->condition, SCALAR_I32),
                      test->inputs[0], test->inputs[1]);
    second->last->probability = way == 0 ? first_share : 1 - first_share;
    second->frequency = head->frequency * (1 - equal_share);
    return true;
}

bool test_equality_first(Graph *graph) {
    bool changed = false;
    for (uint32_t index = 0, count = graph->has_profile ? graph->blocks.count : 0; index < count; index++) {
        Block *block = graph->blocks.items[index];
        if (block->frequency >= 1 && branch_is_mixed(block->last, LEAST_STEP_SHARE))
            changed |= reorder_tests(graph, block, 0) || reorder_tests(graph, block, 1);
    }
    if (changed)
        graph_order_blocks(graph);
    return changed;
}
