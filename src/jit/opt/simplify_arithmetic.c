// The rules for arithmetic and conversions.
#include "jit/opt/simplify.h"

enum { ZERO_BITS_DEPTH = 4 };

static uint64_t width_mask(Scalar type) {
    return type == SCALAR_I32 ? UINT32_MAX : UINT64_MAX;
}

static uint64_t possible_bits_of_scalar(Scalar scalar) {
    return scalar == SCALAR_U8 ? UINT8_MAX : scalar == SCALAR_U16 ? UINT16_MAX : UINT64_MAX;
}

static uint64_t possible_bits(Node *value, int depth);

static uint64_t possible_bits_of_operation(Node *value, int depth) {
    int64_t count;
    switch (value->opcode) {
    case OP_AND:
        return possible_bits(node_input(value, 0), depth) & possible_bits(node_input(value, 1), depth);
    case OP_OR:
    case OP_XOR:
        return possible_bits(node_input(value, 0), depth) | possible_bits(node_input(value, 1), depth);
    case OP_SELECT:
        return possible_bits(node_input(value, 1), depth) | possible_bits(node_input(value, 2), depth);
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT_UNSIGNED:
        if (!node_has_constant(value, value->opcode, &count))
            return UINT64_MAX;
        count &= scalar_bits(value->type) - 1;
        return value->opcode == OP_SHIFT_LEFT ? possible_bits(node_input(value, 0), depth) << count
                                              : possible_bits(node_input(value, 0), depth) >> count;
    case OP_ASSUME:
    case OP_ZERO_EXTEND:
    case OP_TRUNCATE:
        return possible_bits(node_input(value, 0), depth);
    case OP_PHI: {
        uint64_t bits = value->input_count <= 4 ? 0 : UINT64_MAX;
        for (uint32_t index = 0; index < value->input_count && bits < UINT32_MAX; index++)
            bits |= possible_bits(node_input(value, index), depth - 1);
        return bits < UINT32_MAX ? bits : UINT64_MAX;
    }
    default:
        return UINT64_MAX;
    }
}

static uint64_t possible_bits(Node *value, int depth) {
    uint64_t mask = width_mask(value->type);
    switch (value->opcode) {
    case OP_CONSTANT:
        return (uint64_t)value->integer & mask;
    case OP_COMPARE:
    case OP_IS_INSTANCE:
        return 1;
    case OP_LENGTH:
        return INT32_MAX;
    case OP_POPULATION_COUNT:
    case OP_LEADING_ZEROS:
    case OP_TRAILING_ZEROS:
        return INT8_MAX;
    case OP_NARROW:
        return possible_bits_of_scalar(value->narrow_to) & mask;
    case OP_LOAD:
    case OP_LOAD_LOCAL:
        return possible_bits_of_scalar(value->memory.scalar) & mask;
    default:
        return depth > 0 ? possible_bits_of_operation(value, depth - 1) & mask : mask;
    }
}

uint64_t node_zero_bits(Node *value) {
    return ~possible_bits(value, ZERO_BITS_DEPTH);
}

static bool is_power_of_two(uint64_t value) {
    return value != 0 && (value & (value - 1)) == 0;
}

static Node *zero_like(Builder *builder, const Node *node) {
    return build_integer(builder, node->type, 0);
}

// (x op a) op b is x op (a op b).
static Node *merge_constants(Builder *builder, Node *node, Node *left, Node *right) {
    int64_t inner;
    if (!node_has_constant(left, node->opcode, &inner))
        return NULL;
    return build_binary(builder, node->opcode, node_input(left, 0),
                        build_binary(builder, node->opcode, left->inputs[1], right));
}

// Arithmetic that scales an index and adds it to the address of an element stays among that array's elements.
static Node *match_element_address(Builder *builder, Node *base, Node *bytes) {
    if (base->opcode != OP_OFFSET_ADDRESS || base->memory.alias != ALIAS_ELEMENT)
        return NULL;
    int64_t scale = 1;
    Node *index = bytes;
    if (node_has_constant(bytes, OP_SHIFT_LEFT, &scale) && (uint64_t)scale < 16) {
        scale = INT64_C(1) << scale;
        index = node_input(bytes, 0);
    } else if (node_has_constant(bytes, OP_MULTIPLY, &scale) && scale > 0 && scale <= UINT16_MAX) {
        index = node_input(bytes, 0);
    } else if (bytes->opcode != OP_ZERO_EXTEND && bytes->opcode != OP_SIGN_EXTEND) {
        return NULL;
    }
    Node *address = BUILD(builder, OP_ELEMENT_ADDRESS, SCALAR_I64, node_input(base, 0), index);
    address->memory = (MemoryAccess){.offset = base->memory.offset, .alias = ALIAS_ELEMENT, .scale = (uint16_t)scale};
    return address;
}

static Node *simplify_add(Builder *builder, Node *node, Node *left, Node *right) {
    if (node_is_constant(right)) {
        if (right->integer == 0)
            return left;
        int64_t offset = (int64_t)((uint64_t)right->integer + (uint64_t)left->memory.offset);
        if (left->opcode == OP_LOCAL_ADDRESS && fits_int32(offset))
            return build_local_address(builder, left->memory.local, (int32_t)offset);
        if (left->opcode == OP_OFFSET_ADDRESS && left->memory.alias == ALIAS_ELEMENT && right->integer > 0 &&
            fits_int32(offset))
            return build_offset_address(builder, left, (MemoryAccess){.offset = (int32_t)right->integer});
        return merge_constants(builder, node, left, right);
    }
    Node *address = match_element_address(builder, left, right);
    if (address != NULL)
        return address;
    if (right->opcode == OP_NEGATE)
        return build_binary(builder, OP_SUBTRACT, left, node_input(right, 0));
    if (node->type == SCALAR_I32 && left->opcode == OP_SUBTRACT && node_input(left, 1) == right)
        return node_input(left, 0);
    return NULL;
}

static Node *simplify_subtract(Builder *builder, Node *node, Node *left, Node *right) {
    if (left == right)
        return zero_like(builder, node);
    if (node_is_constant(right))
        return build_with_constant(builder, OP_ADD, left, (int64_t)(0 - (uint64_t)right->integer));
    if (node_is_integer(left, 0))
        return build_unary(builder, OP_NEGATE, node->type, right);
    if (left->opcode == OP_ADD && node_input(left, 0) == right)
        return node_input(left, 1);
    if (left->opcode == OP_ADD && node_input(left, 1) == right)
        return node_input(left, 0);
    if (right->opcode == OP_SUBTRACT && node_input(right, 0) == left && node->type == SCALAR_I32)
        return node_input(right, 1);
    return NULL;
}

static Node *simplify_multiply(Builder *builder, Node *node, Node *left, Node *right) {
    if (!node_is_constant(right))
        return NULL;
    if (right->integer == 0)
        return right;
    if (right->integer == -1)
        return build_unary(builder, OP_NEGATE, node->type, left);
    if (is_power_of_two((uint64_t)right->integer))
        return build_with_constant(builder, OP_SHIFT_LEFT, left, __builtin_ctzll(right->integer));
    return merge_constants(builder, node, left, right);
}

// Other constant divisors wait for lower_division, since range analysis reads a division more easily.
static Node *simplify_division(Builder *builder, Node *node, Node *left, Node *right) {
    bool is_signed = node->opcode == OP_DIVIDE || node->opcode == OP_REMAINDER;
    bool is_quotient = node->opcode == OP_DIVIDE || node->opcode == OP_DIVIDE_UNSIGNED;
    if (node_is_integer(right, 1))
        return is_quotient ? left : zero_like(builder, node);
    if (is_signed && node_is_non_negative(left) && node_is_non_negative(right))
        return build_binary(builder, is_quotient ? OP_DIVIDE_UNSIGNED : OP_REMAINDER_UNSIGNED, left, right);
    uint64_t divisor = (uint64_t)right->integer & width_mask(node->type);
    if (is_signed || !node_is_constant(right) || !is_power_of_two(divisor))
        return NULL;
    return is_quotient ? build_with_constant(builder, OP_SHIFT_RIGHT_UNSIGNED, left, __builtin_ctzll(divisor))
                       : build_with_constant(builder, OP_AND, left, (int64_t)(divisor - 1));
}

static Node *simplify_and(Builder *builder, Node *node, Node *left, Node *right) {
    if (left == right)
        return left;
    if (!node_is_constant(right))
        return NULL;
    uint64_t possible = ~node_zero_bits(left);
    if ((possible & (uint64_t)right->integer) == 0)
        return zero_like(builder, node);
    if ((possible & ~(uint64_t)right->integer) == 0)
        return left;
    return merge_constants(builder, node, left, right);
}

// Whether the shift count `complement` is the width minus `count`, modulo the width.
static bool counts_add_up(Node *count, Node *complement, int bits) {
    if (node_is_constant(count) && node_is_constant(complement))
        return ((count->integer + complement->integer) & (bits - 1)) == 0;
    if (complement->opcode == OP_NEGATE)
        return node_input(complement, 0) == count;
    return complement->opcode == OP_SUBTRACT && node_is_integer(node_input(complement, 0), bits) &&
           node_input(complement, 1) == count;
}

static Node *match_rotation(Builder *builder, Node *up, Node *down) {
    if (up->opcode != OP_SHIFT_LEFT || down->opcode != OP_SHIFT_RIGHT_UNSIGNED ||
        node_input(up, 0) != node_input(down, 0))
        return NULL;
    Node *up_count = node_input(up, 1), *down_count = node_input(down, 1);
    int bits = scalar_bits(up->type);
    if (!counts_add_up(up_count, down_count, bits) && !counts_add_up(down_count, up_count, bits))
        return NULL;
    return build_binary(builder, OP_ROTATE_LEFT, up->inputs[0], up_count);
}

static Node *simplify_or(Builder *builder, Node *node, Node *left, Node *right) {
    if (left == right || node_is_integer(right, 0))
        return left;
    if (node_is_constant(right))
        return right->integer == -1 ? right : merge_constants(builder, node, left, right);
    Node *rotation = match_rotation(builder, left, right);
    return rotation != NULL ? rotation : match_rotation(builder, right, left);
}

static Node *simplify_xor(Builder *builder, Node *node, Node *left, Node *right) {
    if (left == right)
        return zero_like(builder, node);
    if (!node_is_constant(right))
        return NULL;
    if (right->integer == 0)
        return left;
    if (right->integer == -1)
        return build_unary(builder, OP_NOT, node->type, left);
    if (right->integer == 1 && left->opcode == OP_COMPARE)
        return build_compare(builder, CONDITION_EQUAL, left, build_int32(builder, 0));
    return merge_constants(builder, node, left, right);
}

static Node *simplify_shift(Builder *builder, Node *node, Node *left, Node *right) {
    int64_t limit = scalar_bits(node->type) - 1, inner;
    if (node_has_constant(right, OP_AND, &inner) && (inner & limit) == limit) {
        node->inputs[1] = node_input(right, 0);
        return node;
    }
    if (node->opcode == OP_SHIFT_RIGHT && node_is_non_negative(left))
        return build_binary(builder, OP_SHIFT_RIGHT_UNSIGNED, left, right);
    if (!node_is_constant(right))
        return NULL;
    int64_t count = right->integer & limit;
    if (count == 0)
        return left;
    if (count != right->integer)
        return build_with_constant(builder, node->opcode, left, count);
    if (node_zero_bits(node) == UINT64_MAX)
        return zero_like(builder, node);
    if (node_has_constant(left, node->opcode, &inner) && (inner & limit) + count <= limit)
        return build_with_constant(builder, node->opcode, node_input(left, 0), (inner & limit) + count);
    return NULL;
}

static Node *simplify_checked(Node *node, Node *left, Node *right) {
    int64_t identity = node->opcode == OP_MULTIPLY_CHECKED ? 1 : 0;
    if (node_is_integer(right, identity))
        return left;
    return node->opcode != OP_SUBTRACT_CHECKED && node_is_integer(left, identity) ? right : NULL;
}

// Dividing by a power of two is multiplying by its exact reciprocal.
static Node *simplify_real(Builder *builder, Node *node, Node *left, Node *right) {
    if (node->opcode != OP_DIVIDE || !node_is_constant(right))
        return NULL;
    double divisor = node_real(right);
    if (!(divisor >= 2 && divisor <= 0x1p62) || (double)(uint64_t)divisor != divisor ||
        !is_power_of_two((uint64_t)divisor))
        return NULL;
    return build_binary(builder, OP_MULTIPLY, left, build_real(builder, node->type, 1 / divisor));
}

Node *simplify_arithmetic(Builder *builder, Node *node) {
    Node *left = node_input(node, 0), *right = node_input(node, 1);
    if (!scalar_is_integer(node->type))
        return scalar_is_float(node->type) ? simplify_real(builder, node, left, right) : NULL;
    if ((opcode_info[node->opcode].effects & EFFECT_COMMUTES) != 0 && node_is_constant(left) &&
        !node_is_constant(right)) {
        node->inputs[0] = right;
        node->inputs[1] = left;
        return node;
    }
    switch (node->opcode) {
    case OP_ADD:
        return simplify_add(builder, node, left, right);
    case OP_SUBTRACT:
        return simplify_subtract(builder, node, left, right);
    case OP_MULTIPLY:
        return simplify_multiply(builder, node, left, right);
    case OP_DIVIDE:
    case OP_DIVIDE_UNSIGNED:
    case OP_REMAINDER:
    case OP_REMAINDER_UNSIGNED:
        return simplify_division(builder, node, left, right);
    case OP_AND:
        return simplify_and(builder, node, left, right);
    case OP_OR:
        return simplify_or(builder, node, left, right);
    case OP_XOR:
        return simplify_xor(builder, node, left, right);
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
    case OP_SHIFT_RIGHT_UNSIGNED:
    case OP_ROTATE_LEFT:
        return simplify_shift(builder, node, left, right);
    default:
        return simplify_checked(node, left, right);
    }
}

static Node *simplify_narrow(Node *node, Node *value) {
    Scalar scalar = node->narrow_to;
    int magnitude_bits = scalar_bits(scalar) - (scalar == SCALAR_I8 || scalar == SCALAR_I16 ? 1 : 0);
    if (node_fits(value, scalar) || ~node_zero_bits(value) >> magnitude_bits == 0)
        return value;
    if (value->opcode != OP_NARROW || scalar_size(value->narrow_to) < scalar_size(scalar))
        return NULL;
    node->inputs[0] = node_input(value, 0);
    return node;
}

Node *simplify_conversion(Builder *builder, Node *node) {
    Node *value = node_input(node, 0);
    switch (node->opcode) {
    case OP_NARROW:
        return simplify_narrow(node, value);
    case OP_SIGN_EXTEND:
        return node_is_non_negative(value) ? build_unary(builder, OP_ZERO_EXTEND, node->type, value) : NULL;
    case OP_TRUNCATE:
        return value->opcode == OP_SIGN_EXTEND || value->opcode == OP_ZERO_EXTEND ? node_input(value, 0) : NULL;
    case OP_INTEGER_TO_FLOAT:
        if (!node->is_unsigned || !node_is_non_negative(value))
            return NULL;
        node->is_unsigned = false;
        return node;
    case OP_FLOAT_TO_FLOAT:
        return value->type == node->type ? value : NULL;
    default: // These undo themselves.
        return value->opcode == node->opcode && node_input(value, 0)->type == node->type ? value->inputs[0] : NULL;
    }
}
