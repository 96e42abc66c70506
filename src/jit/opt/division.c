// Divides by constants with multiplications and shifts (Granlund and Montgomery, "Division by invariant integers using
// multiplication", 1994). A 32-bit quotient comes from one 64-bit product.
#include "jit/opt/division.h"

#include "jit/opt/passes.h"
#include "jit/opt/rewrite.h"

typedef unsigned __int128 Wide;

Reciprocal find_reciprocal(uint64_t divisor, int bits, int least) {
    for (int shift = least;; shift++) {
        Wide multiplier = ((Wide)1 << shift) / divisor + 1;
        if (multiplier * divisor - ((Wide)1 << shift) <= (Wide)1 << (shift - bits))
            return (Reciprocal){multiplier, shift};
    }
}

static Node *divide_unsigned(Builder *builder, Node *dividend, uint64_t divisor) {
    if ((divisor & (divisor - 1)) == 0)
        return build_with_constant(builder, OP_SHIFT_RIGHT_UNSIGNED, dividend, __builtin_ctzll(divisor));
    if (dividend->type == SCALAR_I32) {
        Node *wide = build_unary(builder, OP_ZERO_EXTEND, SCALAR_I64, dividend);
        Reciprocal reciprocal = find_reciprocal(divisor, 32, 32);
        if (reciprocal.multiplier > UINT32_MAX)
            wide = build_with_constant(builder, OP_MULTIPLY_HIGH_UNSIGNED, wide, (int64_t)(UINT64_MAX / divisor + 1));
        else
            wide = build_with_constant(builder, OP_SHIFT_RIGHT_UNSIGNED,
                                       build_with_constant(builder, OP_MULTIPLY, wide, (int64_t)reciprocal.multiplier),
                                       reciprocal.shift);
        return build_unary(builder, OP_TRUNCATE, SCALAR_I32, wide);
    }
    Reciprocal reciprocal = find_reciprocal(divisor, 64, 64);
    Node *high = build_with_constant(builder, OP_MULTIPLY_HIGH_UNSIGNED, dividend, (int64_t)reciprocal.multiplier);
    if (reciprocal.multiplier <= UINT64_MAX)
        return build_with_constant(builder, OP_SHIFT_RIGHT_UNSIGNED, high, reciprocal.shift - 64);
    // The multiplier's 65th bit adds the dividend, which is done in halves so that the sum fits.
    Node *half =
        build_with_constant(builder, OP_SHIFT_RIGHT_UNSIGNED, build_binary(builder, OP_SUBTRACT, dividend, high), 1);
    return build_with_constant(builder, OP_SHIFT_RIGHT_UNSIGNED, build_binary(builder, OP_ADD, half, high),
                               reciprocal.shift - 65);
}

static Node *divide_signed(Builder *builder, Node *dividend, uint64_t divisor) {
    int bits = scalar_bits(dividend->type);
    Node *sign = build_with_constant(builder, OP_SHIFT_RIGHT, dividend, bits - 1);
    if ((divisor & (divisor - 1)) == 0) {
        int shift = __builtin_ctzll(divisor);
        Node *bias = build_with_constant(builder, OP_SHIFT_RIGHT_UNSIGNED, shift == 1 ? dividend : sign, bits - shift);
        return build_with_constant(builder, OP_SHIFT_RIGHT, build_binary(builder, OP_ADD, dividend, bias), shift);
    }
    Reciprocal reciprocal = find_reciprocal(divisor, bits - 1, bits);
    Node *floor;
    if (bits == 32) {
        Node *wide = build_unary(builder, OP_SIGN_EXTEND, SCALAR_I64, dividend);
        wide = build_with_constant(builder, OP_MULTIPLY, wide, (int64_t)reciprocal.multiplier);
        floor = build_unary(builder, OP_TRUNCATE, SCALAR_I32,
                            build_with_constant(builder, OP_SHIFT_RIGHT, wide, reciprocal.shift));
    } else {
        floor = build_with_constant(builder, OP_MULTIPLY_HIGH, dividend, (int64_t)reciprocal.multiplier);
        if (reciprocal.multiplier > INT64_MAX)
            floor = build_binary(builder, OP_ADD, floor, dividend);
        floor = build_with_constant(builder, OP_SHIFT_RIGHT, floor, reciprocal.shift - 64);
    }
    return build_binary(builder, OP_SUBTRACT, floor, sign);
}

static bool lower(Graph *graph, Node *node) {
    bool is_signed = node->opcode == OP_DIVIDE || node->opcode == OP_REMAINDER;
    bool is_quotient = node->opcode == OP_DIVIDE || node->opcode == OP_DIVIDE_UNSIGNED;
    int64_t divisor;
    if ((!is_signed && !is_quotient && node->opcode != OP_REMAINDER_UNSIGNED) ||
        !node_has_constant(node, node->opcode, &divisor) || divisor < 2)
        return false;
    Builder builder = builder_before(graph, node);
    Node *dividend = node_input(node, 0);
    Node *result = (is_signed ? divide_signed : divide_unsigned)(&builder, dividend, (uint64_t)divisor);
    if (!is_quotient)
        result =
            build_binary(&builder, OP_SUBTRACT, dividend, build_with_constant(&builder, OP_MULTIPLY, result, divisor));
    explain(graph, node, REASON_DIVISION_BY_CONSTANT, "%lld", (long long)divisor);
    node_replace(node, result);
    return true;
}

// Each step of Newton's iteration doubles the correct low bits, from three.
static uint64_t inverse_of_odd(uint64_t odd) {
    uint64_t inverse = odd;
    for (int step = 0; step < 5; step++)
        inverse *= 2 - odd * inverse;
    return inverse;
}

// Multiplying by the inverse of a divisor's odd part takes its multiples to their quotients, and all else further out.
// The rotation then moves any low bit that the even part forbids to the top.
static bool lower_divisibility_test(Graph *graph, Node *test) {
    TRY(test->opcode == OP_COMPARE && test->condition <= CONDITION_NOT_EQUAL &&
        node_is_integer(node_input(test, 1), 0));
    Node *remainder = node_input(test, 0);
    int64_t divisor;
    bool is_signed = node_has_constant(remainder, OP_REMAINDER, &divisor);
    TRY((is_signed || node_has_constant(remainder, OP_REMAINDER_UNSIGNED, &divisor)) && divisor > 0 &&
        (divisor & (divisor - 1)) != 0);
    int bits = scalar_bits(remainder->type), twos = __builtin_ctzll(divisor);
    uint64_t largest = UINT64_MAX >> (64 - bits);
    uint64_t each_side = (largest >> is_signed) / (uint64_t)divisor;
    Builder builder = builder_before(graph, test);
    Node *value = build_with_constant(&builder, OP_MULTIPLY, node_input(remainder, 0),
                                      (int64_t)inverse_of_odd((uint64_t)divisor >> twos));
    if (is_signed)
        value = build_with_constant(&builder, OP_ADD, value, (int64_t)(each_side << twos));
    if (twos != 0)
        value = build_with_constant(&builder, OP_ROTATE_LEFT, value, bits - twos);
    explain(graph, remainder, REASON_DIVISION_BY_CONSTANT, "%lld", (long long)divisor);
    node_replace(test, build_compare(&builder,
                                     test->condition == CONDITION_EQUAL ? CONDITION_BELOW_OR_EQUAL : CONDITION_ABOVE,
                                     value, build_integer(&builder, value->type, (int64_t)(each_side << is_signed))));
    return true;
}

bool lower_division(Graph *graph) {
    bool changed = false;
    FOR_EACH_BLOCK (graph, block) {
        FOR_EACH_NODE (block, node)
            changed |= lower_divisibility_test(graph, node);
    }
    if (changed)
        remove_dead_code(graph);
    FOR_EACH_BLOCK (graph, block) {
        FOR_EACH_NODE (block, node)
            changed |= lower(graph, node);
    }
    return changed;
}
