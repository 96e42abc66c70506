// The rules for comparisons and selections.
#include "jit/opt/simplify.h"

#include <math.h>

enum { SEARCH_DEPTH = 3, MOST_SEARCHED_INPUTS = 4 };

static bool holds_for_equal_values(Condition condition) {
    return condition == CONDITION_EQUAL || condition == CONDITION_LESS_OR_EQUAL ||
           condition == CONDITION_GREATER_OR_EQUAL || condition == CONDITION_BELOW_OR_EQUAL ||
           condition == CONDITION_ABOVE_OR_EQUAL;
}

static Condition as_unsigned(Condition condition) {
    switch (condition) {
    case CONDITION_LESS:
        return CONDITION_BELOW;
    case CONDITION_LESS_OR_EQUAL:
        return CONDITION_BELOW_OR_EQUAL;
    case CONDITION_GREATER:
        return CONDITION_ABOVE;
    case CONDITION_GREATER_OR_EQUAL:
        return CONDITION_ABOVE_OR_EQUAL;
    default:
        return condition;
    }
}

static Node *build_opposite(Builder *builder, Node *compare) {
    Node *left = node_input(compare, 0);
    return build_compare(builder, condition_negated(compare->condition, left->type), left, node_input(compare, 1));
}

static Node *simplify_test_of_zero(Builder *builder, Node *node, Node *left, Node *zero) {
    switch (node->condition) {
    case CONDITION_BELOW:
    case CONDITION_ABOVE_OR_EQUAL:
        return build_int32(builder, node->condition == CONDITION_ABOVE_OR_EQUAL);
    case CONDITION_ABOVE:
        return build_compare(builder, CONDITION_NOT_EQUAL, left, zero);
    case CONDITION_BELOW_OR_EQUAL:
        return build_compare(builder, CONDITION_EQUAL, left, zero);
    case CONDITION_LESS:
    case CONDITION_GREATER_OR_EQUAL:
        return node_is_non_negative(left) ? build_int32(builder, node->condition != CONDITION_LESS) : NULL;
    case CONDITION_EQUAL:
    case CONDITION_NOT_EQUAL:
        break;
    default:
        return NULL;
    }
    bool wants_zero = node->condition == CONDITION_EQUAL;
    // A derived address is left alone: Unsafe.IsNullRef may be asked about one that was never checked.
    if (left->opcode != OP_OFFSET_ADDRESS && left->opcode != OP_ELEMENT_ADDRESS && node_is_never_null(left))
        return build_int32(builder, !wants_zero);
    if (left->opcode == OP_COMPARE)
        return wants_zero ? build_opposite(builder, left) : left;
    if (!wants_zero && left->opcode == OP_IS_INSTANCE)
        return left;
    int64_t divisor;
    if (node_has_constant(left, OP_REMAINDER, &divisor) && divisor > 0 && (divisor & (divisor - 1)) == 0)
        return build_compare(builder, node->condition,
                             build_with_constant(builder, OP_AND, node_input(left, 0), divisor - 1), zero);
    if (left->opcode == OP_XOR || left->opcode == OP_SUBTRACT)
        return build_compare(builder, node->condition, node_input(left, 0), node_input(left, 1));
    return NULL;
}

// Compares what each side of a selection gives, where that is known.
static Node *compare_selected(Builder *builder, Node *node, Node *select, Node *constant) {
    for (uint32_t side = 1; side <= 2; side++) {
        if (!node_is_constant(node_input(select, side)) && !node_is_allocation(select->inputs[side]))
            return NULL;
    }
    return BUILD(builder, OP_SELECT, SCALAR_I32, node_input(select, 0),
                 build_compare(builder, node->condition, select->inputs[1], constant),
                 build_compare(builder, node->condition, select->inputs[2], constant));
}

static Node *simplify_test_of_constant(Builder *builder, Node *node, Node *left, Node *right) {
    Condition condition = node->condition;
    int64_t value = right->integer, inner;
    if (left->opcode == OP_SELECT) {
        Node *selected = compare_selected(builder, node, left, right);
        if (selected != NULL)
            return selected;
    }
    if (left->opcode == OP_SIGN_EXTEND && fits_int32(value))
        return build_compare(builder, condition, node_input(left, 0), build_int32(builder, (int32_t)value));
    if (left->opcode == OP_ZERO_EXTEND && value == (uint32_t)value)
        return build_compare(builder, as_unsigned(condition), node_input(left, 0),
                             build_int32(builder, (int32_t)value));
    if (value == 0)
        return simplify_test_of_zero(builder, node, left, right);
    if (!condition_is_equality(condition))
        return NULL;
    if (value == 1 && left->opcode == OP_COMPARE)
        return condition == CONDITION_EQUAL ? left : build_opposite(builder, left);
    if (node_has_constant(left, OP_XOR, &inner))
        return build_compare(builder, condition, node_input(left, 0),
                             build_integer(builder, left->type, value ^ inner));
    return NULL;
}

static bool are_different_objects(const Node *one, const Node *other) {
    if (node_is_allocation(one))
        return node_is_allocation(other) || other->opcode == OP_PARAMETER || node_is_constant(other);
    return one->opcode == OP_LOCAL_ADDRESS && one->memory.local->is_object &&
           (other->opcode == OP_LOCAL_ADDRESS
                ? other->memory.local != one->memory.local && other->memory.offset == 0 && one->memory.offset == 0
                : node_is_allocation(other) || node_is_constant(other));
}

Node *simplify_compare(Builder *builder, Node *node) {
    Node *left = node_input(node, 0), *right = node_input(node, 1);
    if (node_is_constant(left) && !node_is_constant(right)) {
        node->inputs[0] = right;
        node->inputs[1] = left;
        node->condition = condition_swapped(node->condition);
        return node;
    }
    if (!scalar_is_integer(left->type))
        return NULL;
    Node *one = node_origin(left), *other = node_origin(right);
    if (one == other)
        return build_int32(builder, holds_for_equal_values(node->condition));
    if (condition_is_equality(node->condition) &&
        (are_different_objects(one, other) || are_different_objects(other, one)))
        return build_int32(builder, node->condition == CONDITION_NOT_EQUAL);
    if (node_is_constant(right))
        return simplify_test_of_constant(builder, node, left, right);
    if (left->opcode == right->opcode && (left->opcode == OP_SIGN_EXTEND || left->opcode == OP_ZERO_EXTEND)) {
        Condition condition = left->opcode == OP_ZERO_EXTEND ? as_unsigned(node->condition) : node->condition;
        return build_compare(builder, condition, node_input(left, 0), node_input(right, 0));
    }
    return NULL;
}

static bool is_step_from(Node *value, const Node *base) {
    return value == base || ((value->opcode == OP_ADD || value->opcode == OP_SUBTRACT) && node_input(value, 0) == base);
}

static Node *build_step(Builder *builder, Node *value, const Node *base) {
    if (value == base)
        return build_integer(builder, base->type, 0);
    Node *step = node_input(value, 1);
    return value->opcode == OP_ADD ? step : build_unary(builder, OP_NEGATE, step->type, step);
}

// x + (c ? y : z) keeps the selection off the path from one x to the next, and is a sum that can be vectorized.
static Node *select_addend(Builder *builder, Node *node, uint32_t side) {
    Node *sum = node_input(node, side);
    if ((sum->opcode != OP_ADD && sum->opcode != OP_SUBTRACT) || !scalar_is_integer(sum->type))
        return NULL;
    Node *base = node_input(sum, 0);
    if (base->opcode != OP_PHI || !is_step_from(node_input(node, 3 - side), base))
        return NULL;
    Node *if_true = build_step(builder, node->inputs[1], base), *if_false = build_step(builder, node->inputs[2], base);
    return build_binary(builder, OP_ADD, base,
                        BUILD(builder, OP_SELECT, sum->type, node_input(node, 0), if_true, if_false));
}

// Arithmetic gives no signalling NaN.
static bool is_quiet(Node *value, const Node *assumed, int depth) {
    if (value->opcode != OP_PHI && value->opcode != OP_SELECT)
        return value->opcode == OP_ADD || value->opcode == OP_SUBTRACT || value->opcode == OP_MULTIPLY ||
               value->opcode == OP_DIVIDE || (node_is_constant(value) && !isnan(node_real(value)));
    TRY(depth > 0 && value->input_count <= MOST_SEARCHED_INPUTS);
    for (uint32_t index = value->opcode == OP_SELECT; index < value->input_count; index++)
        TRY(node_input(value, index) == assumed || is_quiet(value->inputs[index], assumed, depth - 1));
    return true;
}

// The same for floats. Adding -0, or subtracting +0, changes nothing but a signalling NaN.
static Node *select_real_addend(Builder *builder, Node *node, uint32_t side) {
    Node *sum = node_input(node, side), *base = node_input(node, 3 - side);
    if ((sum->opcode != OP_ADD && sum->opcode != OP_SUBTRACT) || base->opcode != OP_PHI || node_input(sum, 0) != base ||
        (node->flags & NODE_PREDICTABLE) != 0 || !is_quiet(base, base, SEARCH_DEPTH))
        return NULL;
    Node *term = node_input(sum, 1), *zero = build_real(builder, sum->type, sum->opcode == OP_ADD ? -0.0 : 0.0);
    Node *chosen =
        BUILD(builder, OP_SELECT, sum->type, node_input(node, 0), side == 1 ? term : zero, side == 1 ? zero : term);
    return build_binary(builder, sum->opcode, base, chosen);
}

Node *simplify_select(Builder *builder, Node *node) {
    Node *condition = node_input(node, 0), *if_true = node_input(node, 1), *if_false = node_input(node, 2);
    if (node_is_constant(condition))
        return condition->integer != 0 ? if_true : if_false;
    if (if_true == if_false)
        return if_true;
    for (uint32_t side = 1; side <= 2; side++) {
        Node *sum = (scalar_is_float(node->type) ? select_real_addend : select_addend)(builder, node, side);
        if (sum != NULL)
            return sum;
    }
    if (node->type != SCALAR_I32 || !node_is_constant(if_true) || !node_is_constant(if_false))
        return NULL;
    if (if_true->integer == if_false->integer)
        return if_true;
    int64_t step = if_true->integer - if_false->integer;
    if (step != 1 && step != -1)
        return NULL;
    Node *bit =
        build_compare(builder, step == 1 ? CONDITION_NOT_EQUAL : CONDITION_EQUAL, condition, build_int32(builder, 0));
    return build_binary(builder, OP_ADD, bit, step == 1 ? if_false : if_true);
}
