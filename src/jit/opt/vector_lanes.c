#include "jit/opt/vector_lanes.h"

#include "jit/opt/division.h"
#include "jit/opt/vector_recurrences.h"

Node *build_upper_half(Builder *builder, Node *vector) {
    return build_lane(builder, vector, SCALAR_V128, 1);
}

Node *build_lane_numbers(Builder *builder, uint64_t bytes) {
    return build_vector(builder, X64_PMOVZXBD, SCALAR_V256, build_constant(builder, SCALAR_V128, (int64_t)bytes), NULL);
}

static Node *build_repeated(Builder *builder, Scalar type, int64_t bits) {
    return build_constant(builder, SCALAR_V256,
                          scalar_size(type) == 8 ? bits : (int64_t)((uint32_t)bits * UINT64_C(0x100000001)));
}

Node *build_broadcast(Builder *builder, Node *scalar) {
    bool is_wide = scalar_size(scalar->type) == 8;
    if (node_is_constant(scalar))
        return build_repeated(builder, scalar->type, scalar->integer);
    if (!scalar_is_float(scalar->type))
        scalar = build_unary(builder, OP_BIT_CAST, is_wide ? SCALAR_F64 : SCALAR_F32, scalar);
    return build_vector(builder, is_wide ? X64_PBROADCASTQ : X64_PBROADCASTD, SCALAR_V256, scalar, NULL);
}

static Node *combine(Builder *builder, Mnemonic mnemonic, Node *left, Node *right) {
    return build_vector(builder, mnemonic, SCALAR_V256, left, right);
}

static Node *shift(Builder *builder, Mnemonic mnemonic, Node *vector, int64_t count) {
    return build_vector_with(builder, mnemonic, SCALAR_V256, vector, NULL, (uint8_t)count);
}

static Mnemonic extremum_mnemonic(Node *select) {
    Condition keeps_first;
    if (select->type != SCALAR_I32 || !select_is_extremum(select, &keeps_first))
        return X64_NONE;
    if (condition_is_unsigned(keeps_first))
        return keeps_first == CONDITION_BELOW ? X64_PMINUD : X64_PMAXUD;
    return keeps_first == CONDITION_LESS ? X64_PMINSD : X64_PMAXSD;
}

Mnemonic lane_mnemonic(Node *node) {
    // Columns: I32, I64, REF, F32, F64.
    static const Mnemonic mnemonics[OPCODE_COUNT][5] = {
        [OP_ADD] = {X64_PADDD, X64_PADDQ, X64_NONE, X64_ADDPS, X64_ADDPD},
        [OP_SUBTRACT] = {X64_PSUBD, X64_PSUBQ, X64_NONE, X64_SUBPS, X64_SUBPD},
        [OP_MULTIPLY] = {X64_PMULLD, X64_NONE, X64_NONE, X64_MULPS, X64_MULPD},
        [OP_DIVIDE] = {X64_NONE, X64_NONE, X64_NONE, X64_DIVPS, X64_DIVPD},
        [OP_AND] = {X64_PAND, X64_PAND},
        [OP_OR] = {X64_POR, X64_POR},
        [OP_XOR] = {X64_PXOR, X64_PXOR},
    };
    if (node->opcode == OP_SELECT)
        return extremum_mnemonic(node);
    return node->type >= SCALAR_I32 && node->type <= SCALAR_F64 ? mnemonics[node->opcode][node->type - SCALAR_I32]
                                                                : X64_NONE;
}

static Node *give_up(Vectorizer *vectorizer, const Node *node) {
    if (vectorizer->obstacle == NULL)
        vectorizer->obstacle = node;
    return build_constant(&vectorizer->fast.body, SCALAR_V256, 0);
}

static Node *part_of(Vectorizer *vectorizer, Node *node, uint32_t input, uint32_t part) {
    return lanes_of(vectorizer, node_input(node, input)).parts[part];
}

static Node *compare_floats(Builder *builder, Scalar type, Condition condition, Node *left, Node *right) {
    return build_vector_with(builder, type == SCALAR_F32 ? X64_CMPPS : X64_CMPPD, SCALAR_V256, left, right,
                             float_predicate(condition));
}

static Node *compare_integers(Builder *builder, Scalar type, Condition condition, Node *left, Node *right) {
    if (condition_is_unsigned(condition)) {
        Node *sign = build_repeated(builder, type, type == SCALAR_I32 ? INT32_MIN : INT64_MIN);
        return compare_integers(builder, type, condition - (CONDITION_BELOW - CONDITION_LESS),
                                combine(builder, X64_PXOR, left, sign), combine(builder, X64_PXOR, right, sign));
    }
    switch (condition) {
    case CONDITION_EQUAL:
        return combine(builder, type == SCALAR_I32 ? X64_PCMPEQD : X64_PCMPEQQ, left, right);
    case CONDITION_GREATER:
        return combine(builder, type == SCALAR_I32 ? X64_PCMPGTD : X64_PCMPGTQ, left, right);
    case CONDITION_LESS:
        return compare_integers(builder, type, CONDITION_GREATER, right, left);
    default:
        return combine(builder, X64_PXOR,
                       compare_integers(builder, type, condition_negated(condition, type), left, right),
                       build_repeated(builder, type, -1));
    }
}

static Node *widen(Builder *builder, Mnemonic mnemonic, Node *vector, uint32_t part) {
    return combine(builder, mnemonic, part == 0 ? vector : build_upper_half(builder, vector), NULL);
}

static Node *low_halves(Builder *builder, Node *first, Node *second) {
    Node *mixed = build_vector_with(builder, X64_SHUFPS, SCALAR_V256, first, second, 0x88);
    return build_vector_with(builder, X64_PERMQ, SCALAR_V256, mixed, NULL, 0xD8);
}

// Converts two vectors of doubles into one with lanes of 32 bits.
static Node *narrow_doubles(Builder *builder, Mnemonic mnemonic, Lanes doubles) {
    VectorForm form = {mnemonic, SCALAR_V128, SCALAR_V256, NO_IMMEDIATE};
    Node *first = build_resized(builder, SCALAR_V256, build_vector_node(builder, form, &doubles.parts[0], 1));
    return build_with_lane(builder, first, SCALAR_V128, 1, build_vector_node(builder, form, &doubles.parts[1], 1));
}

// All ones in the lanes where the condition holds, in lanes of the size of `type`.
static Node *mask_of(Vectorizer *vectorizer, Node *condition, Scalar type, uint32_t part) {
    Builder *body = &vectorizer->fast.body;
    bool is_compare = condition->opcode == OP_COMPARE;
    Scalar compared = is_compare ? node_input(condition, 0)->type : SCALAR_I32;
    if (scalar_size(compared) > scalar_size(type)) {
        Node *first = mask_of(vectorizer, condition, compared, 0);
        return low_halves(body, first, mask_of(vectorizer, condition, compared, 1));
    }
    if (scalar_size(compared) < scalar_size(type))
        return widen(body, X64_PMOVSXDQ, mask_of(vectorizer, condition, compared, 0), part);
    if (!is_compare)
        return compare_integers(body, compared, CONDITION_NOT_EQUAL, lanes_of(vectorizer, condition).parts[0],
                                build_repeated(body, compared, 0));
    return (scalar_is_float(compared) ? compare_floats : compare_integers)(body, compared, condition->condition,
                                                                           part_of(vectorizer, condition, 0, part),
                                                                           part_of(vectorizer, condition, 1, part));
}

static Node *build_select(Vectorizer *vectorizer, Node *node, uint32_t part) {
    Builder *body = &vectorizer->fast.body;
    Node *mask = mask_of(vectorizer, node_input(node, 0), node->type, part);
    Node *chosen = combine(body, X64_PAND, mask, part_of(vectorizer, node, 1, part));
    if (node_is_integer(node_input(node, 2), 0))
        return chosen;
    return combine(body, X64_POR, chosen, combine(body, X64_PANDN, mask, part_of(vectorizer, node, 2, part)));
}

static Node *build_shift_by_lanes(Vectorizer *vectorizer, Node *node, uint32_t part) {
    static const Mnemonic mnemonics[OPCODE_COUNT][2] = {[OP_SHIFT_LEFT] = {X64_PSLLVD, X64_PSLLVQ},
                                                        [OP_SHIFT_RIGHT] = {X64_PSRAVD},
                                                        [OP_SHIFT_RIGHT_UNSIGNED] = {X64_PSRLVD, X64_PSRLVQ}};
    Builder *body = &vectorizer->fast.body;
    bool is_wide = node->type != SCALAR_I32;
    if (mnemonics[node->opcode][is_wide] == X64_NONE)
        return give_up(vectorizer, node);
    Node *counts = combine(body, X64_PAND, part_of(vectorizer, node, 1, 0),
                           build_repeated(body, SCALAR_I32, scalar_bits(node->type) - 1));
    return combine(body, mnemonics[node->opcode][is_wide], part_of(vectorizer, node, 0, part),
                   is_wide ? widen(body, X64_PMOVZXDQ, counts, part) : counts);
}

static Node *build_shift(Vectorizer *vectorizer, Node *node, uint32_t part) {
    Builder *body = &vectorizer->fast.body;
    bool is_wide = node->type != SCALAR_I32;
    int64_t count;
    if (!node_has_constant(node, node->opcode, &count))
        return build_shift_by_lanes(vectorizer, node, part);
    count &= scalar_bits(node->type) - 1;
    Node *value = part_of(vectorizer, node, 0, part);
    Mnemonic up = is_wide ? X64_PSLLQ : X64_PSLLD, down = is_wide ? X64_PSRLQ : X64_PSRLD;
    if (is_wide && node->opcode == OP_SHIFT_RIGHT) {
        Node *sign = combine(body, X64_PCMPGTQ, build_repeated(body, node->type, 0), value);
        return combine(body, X64_PXOR, shift(body, down, combine(body, X64_PXOR, value, sign), count), sign);
    }
    if (node->opcode == OP_ROTATE_LEFT)
        return combine(body, X64_POR, shift(body, up, value, count),
                       shift(body, down, value, scalar_bits(node->type) - count));
    return shift(body,
                 node->opcode == OP_SHIFT_LEFT    ? up
                 : node->opcode == OP_SHIFT_RIGHT ? X64_PSRAD
                                                  : down,
                 value, count);
}

static Node *multiply_high(Builder *builder, Mnemonic mnemonic, Node *vector, uint32_t multiplier) {
    Node *factor = build_repeated(builder, SCALAR_I32, multiplier);
    Node *even = combine(builder, mnemonic, vector, factor),
         *odd = combine(builder, mnemonic, shift(builder, X64_PSRLQ, vector, 32), factor);
    return combine(builder, X64_POR, shift(builder, X64_PSRLQ, even, 32),
                   combine(builder, X64_PAND, odd, build_repeated(builder, SCALAR_I64, -(INT64_C(1) << 32))));
}

static Node *build_quotient(Builder *builder, Node *dividend, uint32_t divisor, bool is_signed) {
    Reciprocal reciprocal = find_reciprocal(divisor, is_signed ? 31 : 32, 32);
    Node *high =
        multiply_high(builder, is_signed ? X64_PMULDQ : X64_PMULUDQ, dividend, (uint32_t)reciprocal.multiplier);
    if (is_signed) {
        if (reciprocal.multiplier > INT32_MAX)
            high = combine(builder, X64_PADDD, high, dividend);
        return combine(builder, X64_PSUBD, shift(builder, X64_PSRAD, high, reciprocal.shift - 32),
                       shift(builder, X64_PSRAD, dividend, 31));
    }
    if (reciprocal.multiplier <= UINT32_MAX)
        return shift(builder, X64_PSRLD, high, reciprocal.shift - 32);
    Node *half = shift(builder, X64_PSRLD, combine(builder, X64_PSUBD, dividend, high), 1);
    return shift(builder, X64_PSRLD, combine(builder, X64_PADDD, half, high), reciprocal.shift - 33);
}

// The conversions are signed, so an unsigned number is moved down by 2^31 for them.
static Node *to_doubles(Builder *builder, Node *integers, uint32_t part, bool is_signed) {
    if (is_signed)
        return widen(builder, X64_CVTDQ2PD, integers, part);
    Node *moved = combine(builder, X64_PXOR, integers, build_repeated(builder, SCALAR_I32, INT32_MIN));
    return combine(builder, X64_ADDPD, to_doubles(builder, moved, part, true),
                   build_broadcast(builder, build_real(builder, SCALAR_F64, 0x1p31)));
}

// Each half becomes the low bits of a double, from which a known amount is taken exactly. Only their sum rounds.
static Node *longs_to_doubles(Builder *builder, Node *longs, bool is_signed) {
    const double low_base = 0x1p52, high_base = 0x1p84 + (is_signed ? 0x1p63 : 0);
    Node *low =
        combine(builder, X64_POR, combine(builder, X64_PAND, longs, build_repeated(builder, SCALAR_I64, UINT32_MAX)),
                build_broadcast(builder, build_real(builder, SCALAR_F64, low_base)));
    Node *high = combine(builder, X64_PXOR, shift(builder, X64_PSRLQ, longs, 32),
                         build_broadcast(builder, build_real(builder, SCALAR_F64, high_base)));
    high = combine(builder, X64_SUBPD, high,
                   build_broadcast(builder, build_real(builder, SCALAR_F64, high_base + low_base)));
    return combine(builder, X64_ADDPD, high, low);
}

// A quotient of 32-bit integers that is not whole lies too far from the next one for a double to round to it.
static Node *divide_as_doubles(Builder *builder, Node *dividends, Node *divisors, bool is_signed) {
    enum { ROUND_DOWN = 1 };
    Lanes quotients;
    for (uint32_t part = 0; part < 2; part++) {
        Node *dividend = to_doubles(builder, dividends, part, is_signed);
        Node *quotient = combine(builder, X64_DIVPD, dividend, to_doubles(builder, divisors, part, is_signed));
        if (!is_signed) {
            quotient = build_vector_with(builder, X64_ROUNDPD, SCALAR_V256, quotient, NULL,
                                         ROUND_DOWN | ROUND_WITHOUT_EXCEPTION);
            quotient = combine(builder, X64_SUBPD, quotient,
                               build_broadcast(builder, build_real(builder, SCALAR_F64, 0x1p31)));
        }
        quotients.parts[part] = quotient;
    }
    Node *narrow = narrow_doubles(builder, X64_CVTTPD2DQ, quotients);
    return is_signed ? narrow : combine(builder, X64_PXOR, narrow, build_repeated(builder, SCALAR_I32, INT32_MIN));
}

static Node *build_division(Vectorizer *vectorizer, Node *node) {
    Builder *body = &vectorizer->fast.body;
    int64_t divisor = 0;
    bool is_signed = node->opcode == OP_DIVIDE || node->opcode == OP_REMAINDER;
    bool is_constant = node_has_constant(node, node->opcode, &divisor) && divisor >= 2;
    if (node->type != SCALAR_I32)
        return give_up(vectorizer, node);
    Node *dividends = part_of(vectorizer, node, 0, 0), *divisors = part_of(vectorizer, node, 1, 0);
    Node *quotients = is_constant ? build_quotient(body, dividends, (uint32_t)divisor, is_signed)
                                  : divide_as_doubles(body, dividends, divisors, is_signed);
    if (node->opcode == OP_DIVIDE || node->opcode == OP_DIVIDE_UNSIGNED)
        return quotients;
    return combine(body, X64_PSUBD, dividends, combine(body, X64_PMULLD, quotients, divisors));
}

static bool is_extended(Node *value, Opcode extension) {
    if (node_is_constant(value))
        return extension == OP_SIGN_EXTEND ? fits_int32(value->integer) : value->integer == (uint32_t)value->integer;
    return value->opcode == extension;
}

static Node *multiply_longs(Builder *builder, Node *left, Node *right) {
    Node *low = combine(builder, X64_PMULUDQ, left, right);
    Node *cross = combine(builder, X64_PADDQ, combine(builder, X64_PMULUDQ, shift(builder, X64_PSRLQ, left, 32), right),
                          combine(builder, X64_PMULUDQ, left, shift(builder, X64_PSRLQ, right, 32)));
    return combine(builder, X64_PADDQ, low, shift(builder, X64_PSLLQ, cross, 32));
}

static Node *build_wide_product(Vectorizer *vectorizer, Node *node, uint32_t part) {
    Builder *body = &vectorizer->fast.body;
    Node *left = part_of(vectorizer, node, 0, part), *right = part_of(vectorizer, node, 1, part);
    if (is_extended(node->inputs[0], OP_SIGN_EXTEND) && is_extended(node->inputs[1], OP_SIGN_EXTEND))
        return combine(body, X64_PMULDQ, left, right);
    if (is_extended(node->inputs[0], OP_ZERO_EXTEND) && is_extended(node->inputs[1], OP_ZERO_EXTEND))
        return combine(body, X64_PMULUDQ, left, right);
    return multiply_longs(body, left, right);
}

// The instruction gives the minimum for anything out of range, where .NET wants 0 for NaN and the maximum from 2^31 up.
static Node *saturate_floats(Builder *builder, Node *floats) {
    Node *numbers =
        combine(builder, X64_PAND, floats, compare_floats(builder, SCALAR_F32, CONDITION_EQUAL, floats, floats));
    Node *too_large = compare_floats(builder, SCALAR_F32, CONDITION_GREATER_OR_EQUAL, floats,
                                     build_broadcast(builder, build_real(builder, SCALAR_F32, 0x1p31)));
    return combine(builder, X64_PXOR, combine(builder, X64_CVTTPS2DQ, numbers, NULL), too_large);
}

static Node *saturate_doubles(Builder *builder, Lanes doubles) {
    Node *largest = build_broadcast(builder, build_real(builder, SCALAR_F64, INT32_MAX));
    for (uint32_t part = 0; part < 2; part++) {
        Node *value = doubles.parts[part];
        value = combine(builder, X64_PAND, value, compare_floats(builder, SCALAR_F64, CONDITION_EQUAL, value, value));
        doubles.parts[part] = combine(builder, X64_MINPD, value, largest);
    }
    return narrow_doubles(builder, X64_CVTTPD2DQ, doubles);
}

static Node *build_narrowing(Vectorizer *vectorizer, Node *node) {
    Builder *body = &vectorizer->fast.body;
    Lanes wide = lanes_of(vectorizer, node_input(node, 0));
    if (node->opcode == OP_TRUNCATE)
        return low_halves(body, wide.parts[0], wide.parts[1]);
    if (node->opcode == OP_FLOAT_TO_FLOAT && node->type == SCALAR_F32)
        return narrow_doubles(body, X64_CVTPD2PS, wide);
    if (node->opcode == OP_FLOAT_TO_INTEGER && node->type == SCALAR_I32 && !node->is_unsigned)
        return saturate_doubles(body, wide);
    return give_up(vectorizer, node);
}

static Node *build_conversion(Vectorizer *vectorizer, Node *node, uint32_t part) {
    Builder *body = &vectorizer->fast.body;
    Scalar from = node_input(node, 0)->type;
    if (from == SCALAR_I64 && node->type == SCALAR_F64)
        return longs_to_doubles(body, part_of(vectorizer, node, 0, part), !node->is_unsigned);
    if (scalar_size(from) != 4)
        return build_narrowing(vectorizer, node);
    if (node->opcode != OP_NARROW && node->is_unsigned)
        return give_up(vectorizer, node);
    Node *value = part_of(vectorizer, node, 0, 0);
    switch (node->opcode) {
    case OP_NARROW: {
        int unused = 32 - scalar_bits(node->narrow_to);
        if (node->narrow_to == SCALAR_U8 || node->narrow_to == SCALAR_U16)
            return combine(body, X64_PAND, value, build_repeated(body, SCALAR_I32, UINT32_MAX >> unused));
        return shift(body, X64_PSRAD, shift(body, X64_PSLLD, value, unused), unused);
    }
    case OP_SIGN_EXTEND:
        return widen(body, X64_PMOVSXDQ, value, part);
    case OP_ZERO_EXTEND:
        return widen(body, X64_PMOVZXDQ, value, part);
    case OP_INTEGER_TO_FLOAT:
        return node->type == SCALAR_F32 ? combine(body, X64_CVTDQ2PS, value, NULL)
                                        : widen(body, X64_CVTDQ2PD, value, part);
    case OP_FLOAT_TO_FLOAT:
        return widen(body, X64_CVTPS2PD, value, part);
    default:
        return node->type == SCALAR_I32 ? saturate_floats(body, value) : give_up(vectorizer, node);
    }
}

static Node *build_sign_operation(Vectorizer *vectorizer, Node *node, uint32_t part) {
    Builder *body = &vectorizer->fast.body;
    Node *value = part_of(vectorizer, node, 0, part);
    int64_t sign = scalar_size(node->type) == 4 ? INT32_MIN : INT64_MIN;
    if (node->opcode == OP_ABSOLUTE)
        return combine(body, X64_PAND, value, build_repeated(body, node->type, ~sign));
    if (node->opcode == OP_NOT || scalar_is_float(node->type))
        return combine(body, X64_PXOR, value, build_repeated(body, node->type, node->opcode == OP_NOT ? -1 : sign));
    return combine(body, node->type == SCALAR_I32 ? X64_PSUBD : X64_PSUBQ, build_repeated(body, node->type, 0), value);
}

// Those that the minimum and maximum of floats are made of.
static Node *build_widened_instruction(Vectorizer *vectorizer, Node *node, uint32_t part) {
    static const Mnemonic forms[][3] = {
        {X64_MINS, X64_MINPS, X64_MINPD},  {X64_MAXS, X64_MAXPS, X64_MAXPD}, {X64_CMPS, X64_CMPPS, X64_CMPPD},
        {X64_ANDPS, X64_ANDPS, X64_ANDPS}, {X64_ORPS, X64_ORPS, X64_ORPS},   {X64_ANDNPS, X64_ANDNPS, X64_ANDNPS},
    };
    for (size_t row = 0; row < COUNT_OF(forms); row++) {
        if (forms[row][0] != node->vector.mnemonic || node_input(node, 0)->type != node->type ||
            node_input(node, 1)->type != node->type)
            continue;
        VectorForm form = {forms[row][node->type == SCALAR_F32 ? 1 : 2], SCALAR_V256, SCALAR_V256,
                           node->vector.has_immediate ? node->vector.immediate : NO_IMMEDIATE};
        Node *inputs[] = {part_of(vectorizer, node, 0, part), part_of(vectorizer, node, 1, part)};
        return build_vector_node(&vectorizer->fast.body, form, inputs, 2);
    }
    return give_up(vectorizer, node);
}

// An affine value becomes a vector that the fast loop steps.
static Node *build_sequence(FastLoop *fast, Node *value, uint32_t part) {
    Builder *setup = &fast->setup;
    bool is_wide = value->type == SCALAR_I64;
    Node *stride = build_stride(&fast->induction, setup, value);
    Node *offsets = build_lane_numbers(setup, UINT64_C(0x0706050403020100));
    if (is_wide)
        offsets = widen(setup, X64_PMOVZXDQ, offsets, part);
    if (!node_is_integer(stride, 1))
        offsets = is_wide ? multiply_longs(setup, offsets, build_broadcast(setup, stride))
                          : combine(setup, X64_PMULLD, offsets, build_broadcast(setup, stride));
    Mnemonic add = is_wide ? X64_PADDQ : X64_PADDD;
    Node *first = build_broadcast(setup, build_first_value(&fast->induction, setup, value));
    Node *phi = fast_loop_add_phi(fast, combine(setup, add, offsets, first));
    phi->inputs[1] = combine(&fast->body, add, phi,
                             build_broadcast(setup, build_with_constant(setup, OP_MULTIPLY, stride, fast->factor)));
    return phi;
}

static Node *build_part(Vectorizer *vectorizer, Node *node, uint32_t part) {
    Builder *body = &vectorizer->fast.body;
    if (is_affine(&vectorizer->fast.induction, node))
        return build_sequence(&vectorizer->fast, node, part);
    if (is_recurrent(vectorizer, node))
        return pack_recurrent_lanes(vectorizer, node, part);
    Mnemonic mnemonic = lane_mnemonic(node);
    if (mnemonic != X64_NONE) {
        Node *left = part_of(vectorizer, node, node->input_count - 2, part);
        return combine(body, mnemonic, left, part_of(vectorizer, node, node->input_count - 1, part));
    }
    switch (node->opcode) {
    case OP_MULTIPLY:
        return build_wide_product(vectorizer, node, part);
    case OP_DIVIDE:
    case OP_DIVIDE_UNSIGNED:
    case OP_REMAINDER:
    case OP_REMAINDER_UNSIGNED:
        return build_division(vectorizer, node);
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
    case OP_SHIFT_RIGHT_UNSIGNED:
    case OP_ROTATE_LEFT:
        return build_shift(vectorizer, node, part);
    case OP_NEGATE:
    case OP_NOT:
    case OP_ABSOLUTE:
        return build_sign_operation(vectorizer, node, part);
    case OP_SQUARE_ROOT:
        return combine(body, node->type == SCALAR_F32 ? X64_SQRTPS : X64_SQRTPD, part_of(vectorizer, node, 0, part),
                       NULL);
    case OP_ROUND:
        return build_vector_with(body, node->type == SCALAR_F32 ? X64_ROUNDPS : X64_ROUNDPD, SCALAR_V256,
                                 part_of(vectorizer, node, 0, part), NULL, node->index | ROUND_WITHOUT_EXCEPTION);
    case OP_COMPARE:
        return shift(body, X64_PSRLD, mask_of(vectorizer, node, SCALAR_I32, 0), 31);
    case OP_SELECT:
        return build_select(vectorizer, node, part);
    case OP_VECTOR:
        return build_widened_instruction(vectorizer, node, part);
    case OP_BIT_CAST:
        return part_of(vectorizer, node, 0, part);
    case OP_NARROW:
    case OP_TRUNCATE:
    case OP_SIGN_EXTEND:
    case OP_ZERO_EXTEND:
    case OP_INTEGER_TO_FLOAT:
    case OP_FLOAT_TO_FLOAT:
    case OP_FLOAT_TO_INTEGER:
        return build_conversion(vectorizer, node, part);
    default:
        return give_up(vectorizer, node);
    }
}

void record_lanes(Vectorizer *vectorizer, const Node *value, Lanes lanes) {
    Lanes *recorded = ARENA_NEW(vectorizer->lanes.arena, Lanes);
    *recorded = lanes;
    node_table_set(&vectorizer->lanes, value, recorded);
}

Lanes lanes_of(Vectorizer *vectorizer, Node *value) {
    const Lanes *recorded = node_table_get(&vectorizer->lanes, value);
    if (recorded != NULL)
        return *recorded;
    FastLoop *fast = &vectorizer->fast;
    uint32_t parts = part_count(vectorizer, value->type);
    Lanes lanes;
    if (value->type == SCALAR_REF || value->type > SCALAR_F64 ||
        (parts == 0 && !is_invariant(&fast->induction, value))) {
        lanes.parts[0] = lanes.parts[1] = give_up(vectorizer, value);
    } else if (is_invariant(&fast->induction, value)) {
        lanes.parts[0] = lanes.parts[1] =
            build_broadcast(&fast->setup, build_first_value(&fast->induction, &fast->setup, value));
    } else {
        lanes.parts[0] = build_part(vectorizer, value, 0);
        lanes.parts[1] = parts == 2 ? build_part(vectorizer, value, 1) : lanes.parts[0];
    }
    record_lanes(vectorizer, value, lanes);
    return lanes;
}
