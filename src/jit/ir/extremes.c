#include "jit/ir/extremes.h"

#include "jit/ir/vectors.h"

static Node *build_instruction(Builder *builder, bool is_maximum, Node *left, Node *right) {
    VectorForm form = {is_maximum ? X64_MAXS : X64_MINS, left->type, left->type, NO_IMMEDIATE};
    return build_vector_node(builder, form, (Node *const[]){left, right}, 2);
}

static bool is_plain_number(const Node *node) {
    return node_is_constant(node) && (node_real(node) < 0 || node_real(node) > 0);
}

// The instructions give their second operand if either is NaN, or if both are zeros. Trying both orders and merging the
// bits settles the sign of a zero, and the sum is whichever NaN there is.
Node *build_real_extreme(Builder *builder, RealExtreme extreme) {
    Node *left = extreme.left, *right = extreme.right;
    if (is_plain_number(left))
        return build_instruction(builder, extreme.is_maximum, left, right);
    if (is_plain_number(right))
        return build_instruction(builder, extreme.is_maximum, right, left);
    Node *one = build_instruction(builder, extreme.is_maximum, left, right);
    Node *other = build_instruction(builder, extreme.is_maximum, right, left);
    Node *merged = build_vector(builder, extreme.is_maximum ? X64_ANDPS : X64_ORPS, left->type, one, other);
    Node *are_numbers = build_compare(builder, CONDITION_EQUAL, one, other);
    Node *result =
        BUILD(builder, OP_SELECT, left->type, are_numbers, merged, build_binary(builder, OP_ADD, left, right));
    result->flags |= result->opcode == OP_SELECT ? NODE_PREDICTABLE : 0;
    return result;
}

static bool is_instruction(const Node *node, Mnemonic mnemonic) {
    return node->opcode == OP_VECTOR && node->vector.mnemonic == mnemonic;
}

static bool has_operands(Node *node, const Node *one, const Node *other) {
    Node *first = node_input(node, 0), *second = node_input(node, 1);
    return (first == one && second == other) || (first == other && second == one);
}

bool match_real_extreme(Node *node, RealExtreme *extreme) {
    TRY(node->opcode == OP_SELECT && node_input(node, 0)->opcode == OP_COMPARE);
    Node *test = node_input(node, 0), *merged = node_input(node, 1), *sum = node_input(node, 2);
    Node *one = node_input(test, 0), *other = node_input(test, 1);
    bool is_maximum = is_instruction(merged, X64_ANDPS);
    Mnemonic mnemonic = is_maximum ? X64_MAXS : X64_MINS;
    TRY(test->condition == CONDITION_EQUAL && is_instruction(one, mnemonic) && is_instruction(other, mnemonic));
    *extreme = (RealExtreme){is_maximum, node_input(one, 0), node_input(one, 1)};
    return (is_maximum || is_instruction(merged, X64_ORPS)) && has_operands(merged, one, other) &&
           node_input(other, 0) == extreme->right && node_input(other, 1) == extreme->left && sum->opcode == OP_ADD &&
           has_operands(sum, extreme->left, extreme->right);
}
