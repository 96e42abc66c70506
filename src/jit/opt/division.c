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

bool lower_division(Graph *graph) {
    bool changed = false;
    FOR_EACH_BLOCK (graph, block) {
        FOR_EACH_NODE (block, node)
            changed |= lower(graph, node);
    }
    return changed;
}
