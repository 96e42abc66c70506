// lanes.c: the operations of lanes.h that keep each lane in its place.
#include "jit/import/intrinsics/lanes.h"

#include "arch/x64/cpu.h"

// What CMPPS and CMPPD test.
enum { PREDICATE_EQUAL, PREDICATE_LESS, PREDICATE_LESS_OR_EQUAL };

static Node *combine(Builder *builder, Mnemonic mnemonic, Node *left, Node *right) {
    return mnemonic != X64_NONE ? build_vector(builder, mnemonic, left->type, left, right) : NULL;
}

static Node *repeated(Builder *builder, Lane lane, const Node *like, int64_t bits) {
    return build_repeated_bits(builder, like->type, lane_size(lane), bits);
}

static Node *signs(Builder *builder, Lane lane, const Node *like) {
    return repeated(builder, lane, like, (int64_t)(UINT64_C(1) << (lane_size(lane) * 8 - 1)));
}

static Node *shifted(Builder *builder, Mnemonic mnemonic, Node *vector, uint8_t count) {
    return build_vector_with(builder, mnemonic, vector->type, vector, NULL, count);
}

Node *lanes_and(Builder *builder, UNUSED Lane lane, Node *left, Node *right) {
    return combine(builder, X64_PAND, left, right);
}

Node *lanes_or(Builder *builder, UNUSED Lane lane, Node *left, Node *right) {
    return combine(builder, X64_POR, left, right);
}

Node *lanes_xor(Builder *builder, UNUSED Lane lane, Node *left, Node *right) {
    return combine(builder, X64_PXOR, left, right);
}

Node *lanes_and_not(Builder *builder, UNUSED Lane lane, Node *left, Node *right) {
    return combine(builder, X64_PANDN, right, left);
}

Node *lanes_not(Builder *builder, Lane lane, Node *left, UNUSED Node *right) {
    return combine(builder, X64_PXOR, left, repeated(builder, lane, left, -1));
}

Node *lanes_add(Builder *builder, Lane lane, Node *left, Node *right) {
    static const LaneMnemonics mnemonics = {INTEGER_LANES(PADDB, PADDW, PADDD, PADDQ), FLOAT_LANES(ADDPS, ADDPD)};
    return combine(builder, mnemonics[lane], left, right);
}

Node *lanes_subtract(Builder *builder, Lane lane, Node *left, Node *right) {
    static const LaneMnemonics mnemonics = {INTEGER_LANES(PSUBB, PSUBW, PSUBD, PSUBQ), FLOAT_LANES(SUBPS, SUBPD)};
    return combine(builder, mnemonics[lane], left, right);
}

static Node *multiply_bytes(Builder *builder, Node *left, Node *right) {
    Node *low_bytes = repeated(builder, LANE_U16, left, 0x00FF);
    Node *even = combine(builder, X64_PAND, combine(builder, X64_PMULLW, left, right), low_bytes);
    Node *odd_left = shifted(builder, X64_PSRLW, left, 8);
    Node *odd = combine(builder, X64_PMULLW, odd_left, combine(builder, X64_PANDN, low_bytes, right));
    return combine(builder, X64_POR, even, odd);
}

static Node *multiply_quadwords(Builder *builder, Node *left, Node *right) {
    Node *first = combine(builder, X64_PMULUDQ, shifted(builder, X64_PSRLQ, left, 32), right);
    Node *second = combine(builder, X64_PMULUDQ, left, shifted(builder, X64_PSRLQ, right, 32));
    Node *upper = shifted(builder, X64_PSLLQ, combine(builder, X64_PADDQ, first, second), 32);
    return combine(builder, X64_PADDQ, upper, combine(builder, X64_PMULUDQ, left, right));
}

Node *lanes_multiply(Builder *builder, Lane lane, Node *left, Node *right) {
    static const LaneMnemonics mnemonics = {LANES_OF(16, PMULLW), LANES_OF(32, PMULLD), FLOAT_LANES(MULPS, MULPD)};
    if (mnemonics[lane] != X64_NONE)
        return combine(builder, mnemonics[lane], left, right);
    return lane_size(lane) == 1 ? multiply_bytes(builder, left, right) : multiply_quadwords(builder, left, right);
}

Node *lanes_divide(Builder *builder, Lane lane, Node *left, Node *right) {
    static const LaneMnemonics mnemonics = {FLOAT_LANES(DIVPS, DIVPD)};
    return combine(builder, mnemonics[lane], left, right);
}

static Node *negative_lanes(Builder *builder, Lane lane, Node *vector) {
    return lanes_compare(builder, lane, CONDITION_LESS, vector, repeated(builder, lane, vector, 0));
}

// `overflow` is negative where `wrapped` is wrong, and the right result then lies on the side of `left`.
static Node *saturate_signed(Builder *builder, Lane lane, Node *left, Node *wrapped, Node *overflow) {
    Node *largest = lanes_not(builder, lane, signs(builder, lane, left), NULL);
    Node *limit = combine(builder, X64_PXOR, negative_lanes(builder, lane, left), largest);
    return lanes_select(builder, negative_lanes(builder, lane, overflow), limit, wrapped);
}

Node *lanes_add_saturating(Builder *builder, Lane lane, Node *left, Node *right) {
    static const LaneMnemonics mnemonics = {SIGNED_LANES(PADDSB, PADDSW, NONE), UNSIGNED_LANES(PADDUSB, PADDUSW, NONE),
                                            FLOAT_LANES(ADDPS, ADDPD)};
    if (mnemonics[lane] != X64_NONE)
        return combine(builder, mnemonics[lane], left, right);
    if (lane_is_unsigned(lane))
        return lanes_add(builder, lane, left,
                         lanes_minimum(builder, lane, right, lanes_not(builder, lane, left, NULL)));
    Node *sum = lanes_add(builder, lane, left, right), *differ = combine(builder, X64_PXOR, left, right);
    return saturate_signed(builder, lane, left, sum,
                           combine(builder, X64_PANDN, differ, combine(builder, X64_PXOR, left, sum)));
}

Node *lanes_subtract_saturating(Builder *builder, Lane lane, Node *left, Node *right) {
    static const LaneMnemonics mnemonics = {SIGNED_LANES(PSUBSB, PSUBSW, NONE), UNSIGNED_LANES(PSUBUSB, PSUBUSW, NONE),
                                            FLOAT_LANES(SUBPS, SUBPD)};
    if (mnemonics[lane] != X64_NONE)
        return combine(builder, mnemonics[lane], left, right);
    if (lane_is_unsigned(lane))
        return lanes_subtract(builder, lane, left, lanes_minimum(builder, lane, left, right));
    Node *difference = lanes_subtract(builder, lane, left, right), *differ = combine(builder, X64_PXOR, left, right);
    return saturate_signed(builder, lane, left, difference,
                           combine(builder, X64_PAND, differ, combine(builder, X64_PXOR, left, difference)));
}

Node *lanes_negate(Builder *builder, Lane lane, Node *left, UNUSED Node *right) {
    return lane_is_float(lane) ? combine(builder, X64_PXOR, left, signs(builder, lane, left))
                               : lanes_subtract(builder, lane, repeated(builder, lane, left, 0), left);
}

Node *lanes_absolute(Builder *builder, Lane lane, Node *left, UNUSED Node *right) {
    static const LaneMnemonics mnemonics = {SIGNED_LANES(PABSB, PABSW, PABSD)};
    if (lane_is_unsigned(lane))
        return left;
    if (lane_is_float(lane))
        return combine(builder, X64_PAND, left, lanes_not(builder, lane, signs(builder, lane, left), NULL));
    if (lane != LANE_I64)
        return combine(builder, mnemonics[lane], left, NULL);
    Node *is_negative = negative_lanes(builder, lane, left);
    return lanes_subtract(builder, lane, combine(builder, X64_PXOR, left, is_negative), is_negative);
}

Node *lanes_minimum(Builder *builder, Lane lane, Node *left, Node *right) {
    static const LaneMnemonics mnemonics = {SIGNED_LANES(PMINSB, PMINSW, PMINSD),
                                            UNSIGNED_LANES(PMINUB, PMINUW, PMINUD), FLOAT_LANES(MINPS, MINPD)};
    return mnemonics[lane] != X64_NONE
               ? combine(builder, mnemonics[lane], left, right)
               : lanes_select(builder, lanes_compare(builder, lane, CONDITION_LESS, left, right), left, right);
}

Node *lanes_maximum(Builder *builder, Lane lane, Node *left, Node *right) {
    static const LaneMnemonics mnemonics = {SIGNED_LANES(PMAXSB, PMAXSW, PMAXSD),
                                            UNSIGNED_LANES(PMAXUB, PMAXUW, PMAXUD), FLOAT_LANES(MAXPS, MAXPD)};
    return mnemonics[lane] != X64_NONE
               ? combine(builder, mnemonics[lane], left, right)
               : lanes_select(builder, lanes_compare(builder, lane, CONDITION_GREATER, left, right), left, right);
}

// Bytes move as words, and then lose the bits that came from their neighbours.
static Node *shift_bits(Builder *builder, Lane lane, Node *vector, Node *count, Opcode direction) {
    static const LaneMnemonics left = {INTEGER_LANES(PSLLW, PSLLW, PSLLD, PSLLQ), FLOAT_LANES(PSLLD, PSLLQ)},
                               right = {INTEGER_LANES(PSRLW, PSRLW, PSRLD, PSRLQ), FLOAT_LANES(PSRLD, PSRLQ)},
                               arithmetic = {SIGNED_LANES(NONE, PSRAW, PSRAD), FLOAT_LANES(PSRAD, NONE)};
    const Mnemonic *mnemonics = direction == OP_SHIFT_LEFT ? left : direction == OP_SHIFT_RIGHT ? arithmetic : right;
    count = build_binary(builder, OP_AND, count, build_int32(builder, (int32_t)lane_size(lane) * 8 - 1));
    Node *moved = combine(builder, mnemonics[lane], vector, build_first_lane(builder, count));
    if (lane_size(lane) != 1)
        return moved;
    Node *kept = build_binary(builder, direction, build_int32(builder, UINT8_MAX), count);
    return combine(builder, X64_PAND, moved, build_splat(builder, vector->type, 1, kept));
}

Node *lanes_shift_left(Builder *builder, Lane lane, Node *left, Node *right) {
    return shift_bits(builder, lane, left, right, OP_SHIFT_LEFT);
}

Node *lanes_shift_right_unsigned(Builder *builder, Lane lane, Node *left, Node *right) {
    return shift_bits(builder, lane, left, right, OP_SHIFT_RIGHT_UNSIGNED);
}

Node *lanes_shift_right(Builder *builder, Lane lane, Node *left, Node *right) {
    uint32_t size = lane_size(lane);
    if (lane_is_unsigned(lane))
        return lanes_shift_right_unsigned(builder, lane, left, right);
    if (size == 2 || size == 4)
        return shift_bits(builder, lane, left, right, OP_SHIFT_RIGHT);
    // Flipping the moved sign bit and subtracting it spreads it upward.
    Node *sign = size == 1 ? build_int32(builder, 0x80) : build_constant(builder, SCALAR_I64, INT64_MIN);
    Node *count = build_binary(builder, OP_AND, right, build_int32(builder, (int32_t)size * 8 - 1));
    sign = build_splat(builder, left->type, size, build_binary(builder, OP_SHIFT_RIGHT_UNSIGNED, sign, count));
    Node *moved = lanes_shift_right_unsigned(builder, lane, left, right);
    return lanes_subtract(builder, lane_as_bits(lane), combine(builder, X64_PXOR, moved, sign), sign);
}

Node *lanes_compare(Builder *builder, Lane lane, Condition condition, Node *left, Node *right) {
    static const LaneMnemonics equal = {INTEGER_LANES(PCMPEQB, PCMPEQW, PCMPEQD, PCMPEQQ), FLOAT_LANES(CMPPS, CMPPD)},
                               greater = {INTEGER_LANES(PCMPGTB, PCMPGTW, PCMPGTD, PCMPGTQ)};
    if (condition == CONDITION_GREATER || condition == CONDITION_GREATER_OR_EQUAL)
        return lanes_compare(builder, lane, condition_swapped(condition), right, left);
    if (lane_is_float(lane))
        return build_vector_with(builder, equal[lane], left->type, left, right,
                                 condition == CONDITION_EQUAL  ? PREDICATE_EQUAL
                                 : condition == CONDITION_LESS ? PREDICATE_LESS
                                                               : PREDICATE_LESS_OR_EQUAL);
    if (condition == CONDITION_EQUAL)
        return combine(builder, equal[lane], left, right);
    if (condition == CONDITION_LESS_OR_EQUAL && lane_size(lane) < 8)
        return combine(builder, equal[lane], lanes_minimum(builder, lane, left, right), left);
    if (condition == CONDITION_LESS_OR_EQUAL)
        return lanes_not(builder, lane, lanes_compare(builder, lane, CONDITION_LESS, right, left), NULL);
    if (lane_is_unsigned(lane)) {
        Node *sign = signs(builder, lane, left);
        left = combine(builder, X64_PXOR, left, sign);
        right = combine(builder, X64_PXOR, right, sign);
    }
    return combine(builder, greater[lane], right, left);
}

static bool is_comparison(const Node *node) {
    Mnemonic mnemonic = node->opcode == OP_VECTOR ? node->vector.mnemonic : X64_NONE;
    return (mnemonic >= X64_PCMPEQB && mnemonic <= X64_PCMPEQD) ||
           (mnemonic >= X64_PCMPGTB && mnemonic <= X64_PCMPGTD) || mnemonic == X64_PCMPEQQ || mnemonic == X64_PCMPGTQ ||
           mnemonic == X64_CMPPS || mnemonic == X64_CMPPD;
}

Node *lanes_select(Builder *builder, Node *mask, Node *if_set, Node *if_clear) {
    if (cpu_has(CPU_AVX2) && is_comparison(mask))
        return build_vector_node(builder, (VectorForm){X64_PBLENDVB, mask->type, mask->type, NO_IMMEDIATE},
                                 (Node *const[]){if_clear, if_set, mask}, 3);
    Node *kept = combine(builder, X64_PAND, if_set, mask);
    return combine(builder, X64_POR, kept, combine(builder, X64_PANDN, mask, if_clear));
}
