// Uses range analysis: removes the checks and comparisons that it decides, and picks the cheaper unsigned form of an
// operation whose input cannot be negative.
#include "jit/opt/facts.h"
#include "jit/opt/passes.h"

static bool remove_bounds_check(Graph *graph, Facts *facts, Place at, Node *check) {
    Node *index = node_input(check, 0);
    if (!range_proves_non_negative(facts, at, index) || !range_proves_order(facts, at, index, 1, node_input(check, 1)))
        return false;
    explain(graph, check, REASON_RANGE_CHECK_PROVED, "%s", "");
    node_remove(check);
    return true;
}

static bool leads_to_throw(const Block *block) {
    return block_successor(block, 0)->last->opcode == OP_UNREACHABLE ||
           block_successor(block, 1)->last->opcode == OP_UNREACHABLE;
}

static bool decide_branch(Graph *graph, Facts *facts, Place at, Node *node) {
    Node *compare = node_input(node, 0);
    if (compare->opcode != OP_COMPARE || !scalar_is_integer(node_input(compare, 0)->type) ||
        compare->inputs[0]->type == SCALAR_REF)
        return false;
    Verdict verdict = range_compare(facts, at, compare->condition, compare->inputs[0], node_input(compare, 1));
    if (verdict == VERDICT_UNKNOWN)
        return false;
    if (node->opcode == OP_THROW_IF || leads_to_throw(node->block))
        explain(graph, node, REASON_RANGE_CHECK_PROVED, "%s", "");
    Builder builder = builder_before(graph, node);
    node->inputs[0] = build_int32(&builder, verdict == VERDICT_TRUE);
    return true;
}

static bool remove_division_check(Facts *facts, Place at, Node *check) {
    if (range_of(facts, at, node_input(check, 1)).low <= 0)
        return false;
    node_remove(check);
    return true;
}

// The new form is equal to the old only below the facts that justify it, but it is a valid operation anywhere.
static bool replace_opcode(Graph *graph, Node *node, Opcode opcode) {
    Builder builder = builder_before(graph, node);
    node_replace(node, build_node(&builder, opcode, node->type, node->inputs, node->input_count));
    return true;
}

// A shift rounds down and a division toward zero, which is the same where the branch before has found no remainder.
static bool shift_exactly(Graph *graph, Facts *facts, Place at, Node *division) {
    int64_t divisor, mask;
    const Block *before = division->block->dominator;
    TRY(node_has_constant(division, OP_DIVIDE, &divisor) && divisor > 1 && (divisor & (divisor - 1)) == 0);
    TRY(before != NULL && before->last->opcode == OP_BRANCH);
    Node *tested = node_input(before->last, 0);
    tested = tested->opcode == OP_COMPARE ? node_input(tested, 0) : tested;
    TRY(node_has_constant(tested, OP_AND, &mask) && mask == divisor - 1 &&
        node_operand(tested, 0) == node_operand(division, 0));
    TRY(range_of(facts, at, tested).high == 0);
    Builder builder = builder_before(graph, division);
    node_replace(division,
                 build_with_constant(&builder, OP_SHIFT_RIGHT, node_input(division, 0), __builtin_ctzll(divisor)));
    return true;
}

static bool remove_overflow_check(Graph *graph, Facts *facts, Place at, Node *node) {
    Range left = range_of(facts, at, node_input(node, 0)), right = range_of(facts, at, node_input(node, 1));
    bool adds = node->opcode == OP_ADD_CHECKED;
    __int128 low = adds ? (__int128)left.low + right.low : (__int128)left.low - right.high;
    __int128 high = adds ? (__int128)left.high + right.high : (__int128)left.high - right.low;
    int64_t limit = node->type == SCALAR_I32 ? INT32_MAX : INT64_MAX;
    if (high > limit || low < -limit - 1 || (node->is_unsigned && (left.low < 0 || right.low < 0 || low < 0)))
        return false;
    return replace_opcode(graph, node, adds ? OP_ADD : OP_SUBTRACT);
}

// Pointer arithmetic with an index that is not negative takes the form that the loop passes know from spans.
static bool make_element_address(Facts *facts, Node *sum) {
    Node *bytes = node_operand(sum, 1);
    int64_t shift = 0;
    if (node_has_constant(bytes, OP_SHIFT_LEFT, &shift))
        bytes = node_operand(bytes, 0);
    TRY(sum->type == SCALAR_I64 && (uint64_t)shift <= 3 &&
        (bytes->opcode == OP_SIGN_EXTEND || bytes->opcode == OP_ZERO_EXTEND));
    TRY(range_of(facts, (Place){.block = sum->block}, node_input(bytes, 0)).low >= 0);
    sum->opcode = OP_ELEMENT_ADDRESS;
    sum->inputs[1] = bytes->inputs[0];
    sum->memory = (MemoryAccess){.scale = (uint16_t)(1 << shift)};
    return true;
}

static bool use_ranges(Graph *graph, Facts *facts, Place at, Node *node) {
    switch (node->opcode) {
    case OP_CHECK_BOUNDS:
        return remove_bounds_check(graph, facts, at, node);
    case OP_LOAD:
    case OP_STORE:
        return node_input(node, 0)->opcode == OP_ADD && make_element_address(facts, node->inputs[0]);
    case OP_CHECK_DIVISION:
        return remove_division_check(facts, at, node);
    case OP_BRANCH:
    case OP_THROW_IF:
        return decide_branch(graph, facts, at, node);
    case OP_ADD_CHECKED:
    case OP_SUBTRACT_CHECKED:
        return remove_overflow_check(graph, facts, at, node);
    case OP_SIGN_EXTEND:
        return range_of(facts, at, node_input(node, 0)).low >= 0 && replace_opcode(graph, node, OP_ZERO_EXTEND);
    case OP_DIVIDE:
    case OP_REMAINDER:
        if (shift_exactly(graph, facts, at, node))
            return true;
        return scalar_is_integer(node->type) && range_of(facts, at, node_input(node, 0)).low >= 0 &&
               range_of(facts, at, node_input(node, 1)).low >= 0 &&
               replace_opcode(graph, node, node->opcode == OP_DIVIDE ? OP_DIVIDE_UNSIGNED : OP_REMAINDER_UNSIGNED);
    default:
        return false;
    }
}

bool remove_range_checks(Graph *graph) {
    graph_compute_dominators(graph);
    Arena scratch = {0};
    Facts facts = facts_collect(graph, &scratch);
    range_note_definitions(&facts, graph);
    bool changed = false;
    FOR_EACH_BLOCK (graph, block) {
        if (block->last->opcode == OP_UNREACHABLE && block->frequency == 0 && block != graph->entry)
            continue;
        Place place = {.block = block};
        FOR_EACH_NODE (block, node) {
            Place before = place;
            place_advance(&place, node);
            changed |= use_ranges(graph, &facts, before, node);
        }
    }
    arena_release(&scratch);
    return changed;
}

void explain_range_checks(Graph *graph) {
    graph_compute_dominators(graph);
    Arena scratch = {0};
    Facts facts = facts_collect(graph, &scratch);
    FOR_EACH_BLOCK (graph, block) {
        Place place = {.block = block};
        for (Node *node = block->first; node != NULL; place_advance(&place, node), node = node->next) {
            if (node->opcode != OP_CHECK_BOUNDS || (node->flags & NODE_IN_FALLBACK) != 0)
                continue;
            Node *index = node_input(node, 0);
            Reason reason = index->opcode == OP_LOAD                          ? REASON_RANGE_CHECK_KEPT_LOADED
                            : range_proves_non_negative(&facts, place, index) ? REASON_RANGE_CHECK_KEPT_HIGH
                                                                              : REASON_RANGE_CHECK_KEPT_LOW;
            explain(graph, node, reason, "%s", "");
        }
    }
    arena_release(&scratch);
}
