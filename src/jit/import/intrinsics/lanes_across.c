// lanes_across.c: the operations of lanes.h that gather, spread or reorder lanes.
#include "jit/import/intrinsics/lanes.h"

// Immediates of PSHUFD, SHUFPS and PERMQ, which name four sources with two bits each.
enum {
    SWAP_NEIGHBOURS = 0xB1,
    SWAP_HALVES = 0x4E,
    SWAP_MIDDLE = 0xD8,
    EVEN_ONES = 0x88,
    LOWER_TWICE = 0x44,
    UPPER_TWICE = 0xEE,
};
// An index for PSHUFB that gives zero.
enum { NO_BYTE = 0x80 };

static Node *permuted(Builder *builder, Mnemonic mnemonic, Node *vector, uint8_t order) {
    return build_vector_with(builder, mnemonic, vector->type, vector, NULL, order);
}

static Node *half_of(Builder *builder, Node *vector, uint32_t half) {
    return build_lane(builder, vector, SCALAR_V128, half);
}

Node *lanes_concatenate(Builder *builder, Node *lower, Node *upper) {
    return build_with_lane(builder, build_resized(builder, SCALAR_V256, lower), SCALAR_V128, 1, upper);
}

Node *lanes_create(Builder *builder, Scalar type, Lane lane, Node *const *values) {
    uint32_t size = lane_size(lane), count = scalar_size(type) / size, constant_count = 0, same_count = 0;
    VectorBits bits = {0};
    for (uint32_t index = 0; index < count; index++) {
        if (node_is_constant(values[index]))
            memcpy(&bits.bytes[(size_t)index * size], &values[index]->integer, size);
        constant_count += node_is_constant(values[index]);
        same_count += values[index] == values[0];
    }
    if (same_count == count)
        return build_splat(builder, type, size, values[0]);
    if (type == SCALAR_V256 && constant_count != count) {
        Node *lower = lanes_create(builder, SCALAR_V128, lane, values);
        return lanes_concatenate(builder, lower, lanes_create(builder, SCALAR_V128, lane, values + count / 2));
    }
    Node *vector = constant_count != 0 ? build_from_bits(builder, type, &bits) : build_first_lane(builder, values[0]);
    for (uint32_t index = constant_count == 0; index < count; index++) {
        if (!node_is_constant(values[index]))
            vector = build_with_lane(builder, vector, lane_scalar(lane), index, values[index]);
    }
    return vector;
}

// The wide packing instructions work on each half by itself.
static Node *in_order(Builder *builder, Node *packed) {
    return packed->type == SCALAR_V256 ? permuted(builder, X64_PERMQ, packed, SWAP_MIDDLE) : packed;
}

static Node *narrow_doubles(Builder *builder, Node *lower, Node *upper) {
    VectorForm form = {X64_CVTPD2PS, SCALAR_V128, lower->type, NO_IMMEDIATE};
    lower = build_vector_node(builder, form, &lower, 1);
    upper = build_vector_node(builder, form, &upper, 1);
    return form.size == SCALAR_V256 ? lanes_concatenate(builder, lower, upper)
                                    : build_vector(builder, X64_UNPCKLPD, SCALAR_V128, lower, upper);
}

// Packs lanes that fit already, or with `saturates`, signed ones of at most 32 bits.
static Node *pack(Builder *builder, Lane lane, Node *lower, Node *upper, bool saturates) {
    if (lane_size(lane) == 8)
        return in_order(builder, build_vector_with(builder, X64_SHUFPS, lower->type, lower, upper, EVEN_ONES));
    static const Mnemonic mnemonics[2][2] = {{X64_PACKUSWB, X64_PACKUSDW}, {X64_PACKSSWB, X64_PACKSSDW}};
    return in_order(builder,
                    build_vector(builder, mnemonics[saturates][lane_size(lane) == 4], lower->type, lower, upper));
}

static Node *largest_narrow(Builder *builder, Lane lane, Scalar type) {
    return build_repeated_bits(builder, type, lane_size(lane), (INT64_C(1) << lane_size(lane) * 4) - 1);
}

Node *lanes_narrow(Builder *builder, Lane lane, Node *left, Node *right) {
    if (lane == LANE_F64)
        return narrow_doubles(builder, left, right);
    if (lane_size(lane) != 8) {
        Node *kept = largest_narrow(builder, lane, left->type);
        left = lanes_and(builder, lane, left, kept);
        right = lanes_and(builder, lane, right, kept);
    }
    return pack(builder, lane, left, right, false);
}

static Node *clamp_to_narrow(Builder *builder, Lane lane, Node *vector) {
    if (lane_is_unsigned(lane))
        return lanes_minimum(builder, lane, vector, largest_narrow(builder, lane, vector->type));
    if (lane != LANE_I64)
        return vector;
    vector = lanes_minimum(builder, lane, vector, build_constant(builder, vector->type, INT32_MAX));
    return lanes_maximum(builder, lane, vector, build_constant(builder, vector->type, INT32_MIN));
}

Node *lanes_narrow_saturating(Builder *builder, Lane lane, Node *left, Node *right) {
    if (lane == LANE_F64)
        return narrow_doubles(builder, left, right);
    left = clamp_to_narrow(builder, lane, left);
    return pack(builder, lane, left, clamp_to_narrow(builder, lane, right), !lane_is_unsigned(lane));
}

static Node *widen(Builder *builder, Lane lane, Scalar type, Node *source) {
    static const LaneMnemonics mnemonics = {SIGNED_LANES(PMOVSXBW, PMOVSXWD, PMOVSXDQ),
                                            UNSIGNED_LANES(PMOVZXBW, PMOVZXWD, PMOVZXDQ), FLOAT_LANES(CVTPS2PD, NONE)};
    return build_vector(builder, mnemonics[lane], type, source, NULL);
}

Node *lanes_widen_lower(Builder *builder, Lane lane, Node *left, UNUSED Node *right) {
    return widen(builder, lane, left->type, half_of(builder, left, 0));
}

Node *lanes_widen_upper(Builder *builder, Lane lane, Node *left, UNUSED Node *right) {
    bool is_wide = left->type == SCALAR_V256;
    return widen(builder, lane, left->type,
                 is_wide ? half_of(builder, left, 1) : permuted(builder, X64_PSHUFD, left, UPPER_TWICE));
}

// `order` holds the source of each byte, or NO_BYTE.
static Node *shuffle_bytes_by_constant(Builder *builder, Node *vector, const VectorBits *order) {
    VectorBits sources[2]; // From the same half, and from the other.
    bool is_used[2] = {false, false};
    memset(sources, NO_BYTE, sizeof sources);
    for (uint32_t at = 0; at < scalar_size(vector->type); at++) {
        uint8_t source = order->bytes[at];
        bool crosses = source != NO_BYTE && source / NARROW_VECTOR_BYTES != at / NARROW_VECTOR_BYTES;
        sources[crosses].bytes[at] = source;
        is_used[crosses] |= source != NO_BYTE;
    }
    Node *result = build_constant(builder, vector->type, 0);
    for (uint32_t crosses = 0; crosses < 2; crosses++) {
        if (!is_used[crosses])
            continue;
        Node *source = crosses != 0 ? permuted(builder, X64_PERMQ, vector, SWAP_HALVES) : vector;
        Node *indices = build_from_bits(builder, vector->type, &sources[crosses]);
        result = lanes_or(builder, LANE_U8, build_vector(builder, X64_PSHUFB, vector->type, source, indices), result);
    }
    return result;
}

static Node *shuffle_by_constant(Builder *builder, Lane lane, Node *vector, Node *indices, const VectorBits *bits) {
    uint32_t size = lane_size(lane), length = vector->type == SCALAR_V256 ? WIDE_VECTOR_BYTES : NARROW_VECTOR_BYTES,
             quarter = length / 4;
    VectorBits order = {0};
    bool clears = false;
    for (uint32_t at = 0; at < length; at++) {
        uint64_t index = 0;
        memcpy(&index, &bits->bytes[at - at % size], size);
        clears |= index >= length / size;
        order.bytes[at] = index < length / size ? (uint8_t)(index * size + at % size) : NO_BYTE;
    }
    if (clears || size < 4)
        return shuffle_bytes_by_constant(builder, vector, &order);
    if (size < quarter)
        return build_vector(builder, X64_PERMD, SCALAR_V256, indices, vector);
    uint8_t immediate = 0;
    for (size_t index = 0; index < 4; index++)
        immediate |= (order.bytes[index * quarter] / quarter) << (2 * index);
    return permuted(builder, vector->type == SCALAR_V256 ? X64_PERMQ : X64_PSHUFD, vector, immediate);
}

// Gives each byte of a lane the position of its source.
static Node *byte_indices(Builder *builder, Lane lane, Node *indices) {
    uint32_t size = lane_size(lane);
    if (size == 1)
        return indices;
    VectorBits first_bytes;
    for (uint32_t at = 0; at < WIDE_VECTOR_BYTES; at++)
        first_bytes.bytes[at] = (uint8_t)(at - at % size);
    Node *scaled = lanes_shift_left(builder, lane, indices, build_int32(builder, __builtin_ctz(size)));
    Node *spread =
        build_vector(builder, X64_PSHUFB, indices->type, scaled, build_from_bits(builder, indices->type, &first_bytes));
    return lanes_or(builder, lane, spread, build_repeated_bits(builder, indices->type, size, 0x0706050403020100));
}

Node *lanes_shuffle_natively(Builder *builder, Lane lane, Node *left, Node *right) {
    VectorBits bits;
    if (left->type == SCALAR_V128 && lane_size(lane) == 1)
        return build_vector(builder, X64_PSHUFB, SCALAR_V128, left, right);
    if (node_bits(right, &bits))
        return shuffle_by_constant(builder, lane, left, right, &bits);
    if (left->type == SCALAR_V256 && lane_size(lane) == 4)
        return build_vector(builder, X64_PERMD, SCALAR_V256, right, left);
    Node *order = byte_indices(builder, lane_as_bits(lane), right);
    if (left->type == SCALAR_V128)
        return build_vector(builder, X64_PSHUFB, SCALAR_V128, left, order);
    // The fifth bit of a position chooses the half, and a blend reads the eighth.
    Node *inputs[3];
    inputs[0] = build_vector(builder, X64_PSHUFB, SCALAR_V256, permuted(builder, X64_PERMQ, left, LOWER_TWICE), order);
    inputs[1] = build_vector(builder, X64_PSHUFB, SCALAR_V256, permuted(builder, X64_PERMQ, left, UPPER_TWICE), order);
    inputs[2] = build_vector_with(builder, X64_PSLLW, SCALAR_V256, order, NULL, 3);
    return build_vector_node(builder, (VectorForm){X64_PBLENDVB, SCALAR_V256, SCALAR_V256, NO_IMMEDIATE}, inputs, 3);
}

Node *lanes_shuffle(Builder *builder, Lane lane, Node *left, Node *right) {
    VectorBits bits;
    if (node_bits(right, &bits))
        return shuffle_by_constant(builder, lane, left, right, &bits);
    uint32_t size = lane_size(lane), count = scalar_size(left->type) / size;
    if (size == 1) {
        // Saturation lifts the indices that are too large to NO_BYTE or beyond, and keeps the low bits of the others.
        Node *lift = build_repeated_bits(builder, left->type, 1, NO_BYTE - count);
        return lanes_shuffle_natively(builder, lane, left, lanes_add_saturating(builder, LANE_U8, right, lift));
    }
    Node *last = build_repeated_bits(builder, left->type, size, count - 1);
    Node *is_valid = lanes_compare(builder, lane_as_bits(lane), CONDITION_LESS_OR_EQUAL, right, last);
    return lanes_and(builder, lane, lanes_shuffle_natively(builder, lane, left, right), is_valid);
}

// Floats are added in the class library's order: neighbours first, and the halves of a wide vector last.
Node *lanes_sum(Builder *builder, Lane lane, Node *left, UNUSED Node *right) {
    uint32_t size = lane_size(lane);
    if (left->type == SCALAR_V256) {
        Node *lower = half_of(builder, left, 0), *upper = half_of(builder, left, 1);
        if (!lane_is_float(lane))
            return lanes_sum(builder, lane, lanes_add(builder, lane, lower, upper), NULL);
        lower = lanes_sum(builder, lane, lower, NULL);
        return build_binary(builder, OP_ADD, lower, lanes_sum(builder, lane, upper, NULL));
    }
    for (uint32_t distance = size; distance < NARROW_VECTOR_BYTES; distance *= 2) {
        Node *moved = distance < 4 ? permuted(builder, X64_PSRLDQ, left, (uint8_t)distance)
                                   : permuted(builder, X64_PSHUFD, left, distance == 4 ? SWAP_NEIGHBOURS : SWAP_HALVES);
        left = lanes_add(builder, lane, left, moved);
    }
    return build_lane(builder, left, lane_scalar(lane), 0);
}

Node *lanes_dot(Builder *builder, Lane lane, Node *left, Node *right) {
    return lanes_sum(builder, lane, lanes_multiply(builder, lane, left, right), NULL);
}

Node *lanes_sign_bits(Builder *builder, Lane lane, Node *left, UNUSED Node *right) {
    static const LaneMnemonics mnemonics = {INTEGER_LANES(PMOVMSKB, PMOVMSKB, MOVMSKPS, MOVMSKPD),
                                            FLOAT_LANES(MOVMSKPS, MOVMSKPD)};
    if (lane_size(lane) == 2) {
        Node *upper = left->type == SCALAR_V256 ? half_of(builder, left, 1) : build_constant(builder, SCALAR_V128, 0);
        left = build_vector(builder, X64_PACKSSWB, SCALAR_V128, half_of(builder, left, 0), upper);
    }
    return build_vector_node(builder, (VectorForm){mnemonics[lane], SCALAR_I32, left->type, NO_IMMEDIATE}, &left, 1);
}
