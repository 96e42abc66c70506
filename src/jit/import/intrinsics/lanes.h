// lanes.h: arithmetic on every lane of a V128 or a V256, for each type of element, from what SSE4.2 or AVX2 has.
#pragma once

#include "jit/ir/vectors.h"

typedef enum __attribute__((packed)) {
    LANE_I8,
    LANE_U8,
    LANE_I16,
    LANE_U16,
    LANE_I32,
    LANE_U32,
    LANE_I64,
    LANE_U64,
    LANE_F32,
    LANE_F64,
    LANE_COUNT,
    NO_LANE = LANE_COUNT,
} Lane;

// An instruction for each type of lane, or X64_NONE. The macros fill parts of one.
typedef Mnemonic LaneMnemonics[LANE_COUNT];
#define LANES_OF(size, name) [LANE_I##size] = X64_##name, [LANE_U##size] = X64_##name
#define INTEGER_LANES(byte, word, doubleword, quadword) \
    LANES_OF(8, byte), LANES_OF(16, word), LANES_OF(32, doubleword), LANES_OF(64, quadword)
#define SIGNED_LANES(byte, word, doubleword) \
    [LANE_I8] = X64_##byte, [LANE_I16] = X64_##word, [LANE_I32] = X64_##doubleword
#define UNSIGNED_LANES(byte, word, doubleword) \
    [LANE_U8] = X64_##byte, [LANE_U16] = X64_##word, [LANE_U32] = X64_##doubleword
#define FLOAT_LANES(single, double) [LANE_F32] = X64_##single, [LANE_F64] = X64_##double
#define ALL_LANES(name) INTEGER_LANES(name, name, name, name), FLOAT_LANES(name, name)

static inline Scalar lane_scalar(Lane lane) {
    static const Scalar scalars[LANE_COUNT] = {SCALAR_I8,  SCALAR_U8,  SCALAR_I16, SCALAR_U16, SCALAR_I32,
                                               SCALAR_I32, SCALAR_I64, SCALAR_I64, SCALAR_F32, SCALAR_F64};
    return scalars[lane];
}

static inline uint32_t lane_size(Lane lane) {
    return scalar_size(lane_scalar(lane));
}

static inline bool lane_is_float(Lane lane) {
    return lane >= LANE_F32;
}

static inline bool lane_is_unsigned(Lane lane) {
    return !lane_is_float(lane) && lane % 2 != 0;
}

// The unsigned integer of the same size.
static inline Lane lane_as_bits(Lane lane) {
    return (Lane)(2 * __builtin_ctz(lane_size(lane)) + 1);
}

// Each of these gives NULL for lanes that only scalar code can do. The unary ones ignore `right`.
typedef Node *LaneOperation(Builder *builder, Lane lane, Node *left, Node *right);
LaneOperation lanes_add, lanes_subtract, lanes_multiply, lanes_divide, lanes_add_saturating, lanes_subtract_saturating;
LaneOperation lanes_and, lanes_or, lanes_xor, lanes_and_not, lanes_not, lanes_negate, lanes_absolute;
// On floats these are the processor's, which give `right` if either is NaN.
LaneOperation lanes_minimum, lanes_maximum;
// `right` is an I32 count, which is masked. The second is arithmetic unless the lanes are unsigned.
LaneOperation lanes_shift_left, lanes_shift_right, lanes_shift_right_unsigned;
// From two vectors of the lane to one of lanes half as wide, and the reverse.
LaneOperation lanes_narrow, lanes_narrow_saturating, lanes_widen_lower, lanes_widen_upper;
// `right` holds indices. One that is out of range gives zero; in the second, anything.
LaneOperation lanes_shuffle, lanes_shuffle_natively;
// These give scalars.
LaneOperation lanes_sum, lanes_dot, lanes_sign_bits;

// A mask of the lanes for which one of the signed conditions other than NOT_EQUAL holds.
Node *lanes_compare(Builder *builder, Lane lane, Condition condition, Node *left, Node *right);
Node *lanes_select(Builder *builder, Node *mask, Node *if_set, Node *if_clear);
// A vector with as many of these values as it has lanes.
Node *lanes_create(Builder *builder, Scalar type, Lane lane, Node *const *values);
Node *lanes_concatenate(Builder *builder, Node *lower, Node *upper);
