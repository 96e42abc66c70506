// fold.c: evaluates operations on constants, exactly as the machine code would.
#include "jit/ir/builder.h"

#include <math.h>

double node_real(const Node *constant) {
    if (constant->type == SCALAR_F32) {
        float single;
        memcpy(&single, &constant->integer, sizeof single);
        return single;
    }
    double real;
    memcpy(&real, &constant->integer, sizeof real);
    return real;
}

int64_t real_bits(Scalar type, double value) {
    int64_t bits = 0;
    float single = (float)value;
    if (type == SCALAR_F32)
        memcpy(&bits, &single, sizeof single);
    else
        memcpy(&bits, &value, sizeof value);
    return bits;
}

static int64_t narrowed(int64_t value, Scalar scalar) {
    switch (scalar) {
    case SCALAR_I8:
        return (int8_t)value;
    case SCALAR_U8:
        return (uint8_t)value;
    case SCALAR_I16:
        return (int16_t)value;
    case SCALAR_U16:
        return (uint16_t)value;
    case SCALAR_I32:
        return (int32_t)value;
    default:
        return value;
    }
}

static uint64_t unsigned_value(const Node *constant) {
    return constant->type == SCALAR_I32 ? (uint32_t)constant->integer : (uint64_t)constant->integer;
}

static bool scalar_range_within(Scalar inner, Scalar outer) {
    return inner == outer || (inner == SCALAR_U8 && outer != SCALAR_I8) || (inner == SCALAR_I8 && outer == SCALAR_I16);
}

bool node_fits(const Node *value, Scalar scalar) {
    switch (value->opcode) {
    case OP_CONSTANT:
        return value->integer == narrowed(value->integer, scalar);
    case OP_COMPARE:
    case OP_IS_INSTANCE:
        return true;
    case OP_NARROW:
        return scalar_range_within(value->narrow_to, scalar);
    case OP_LOAD:
    case OP_LOAD_LOCAL:
        return scalar_range_within(value->memory.scalar, scalar);
    default:
        return false;
    }
}

static bool fold_compare(Condition condition, const Node *left, const Node *right) {
    bool is_less, is_greater, is_unordered = false;
    if (scalar_is_float(left->type)) {
        is_less = node_real(left) < node_real(right);
        is_greater = node_real(left) > node_real(right);
        is_unordered = isunordered(node_real(left), node_real(right));
    } else if (condition >= CONDITION_BELOW) {
        is_less = unsigned_value(left) < unsigned_value(right);
        is_greater = unsigned_value(left) > unsigned_value(right);
    } else {
        is_less = left->integer < right->integer;
        is_greater = left->integer > right->integer;
    }
    if (is_unordered)
        return condition == CONDITION_NOT_EQUAL || condition >= CONDITION_BELOW;
    switch (condition) {
    case CONDITION_EQUAL:
        return !is_less && !is_greater;
    case CONDITION_NOT_EQUAL:
        return is_less || is_greater;
    case CONDITION_LESS:
    case CONDITION_BELOW:
        return is_less;
    case CONDITION_LESS_OR_EQUAL:
    case CONDITION_BELOW_OR_EQUAL:
        return !is_greater;
    case CONDITION_GREATER:
    case CONDITION_ABOVE:
        return is_greater;
    default:
        return !is_less;
    }
}

// Single precision is exact here: for these operations, rounding to double and then to float equals rounding once.
static bool fold_real(Node *node, int64_t *bits) {
    double left = node_real(node->inputs[0]);
    double right = node->input_count > 1 ? node_real(node->inputs[1]) : 0;
    double result;
    switch (node->opcode) {
    case OP_ADD:
        result = left + right;
        break;
    case OP_SUBTRACT:
        result = left - right;
        break;
    case OP_MULTIPLY:
        result = left * right;
        break;
    case OP_DIVIDE:
        result = left / right;
        break;
    case OP_NEGATE:
        result = -left;
        break;
    case OP_ABSOLUTE:
        result = fabs(left);
        break;
    case OP_SQUARE_ROOT:
        result = sqrt(left);
        break;
    case OP_FLOAT_TO_FLOAT:
        result = left;
        break;
    default:
        return false;
    }
    *bits = real_bits(node->type, result);
    // Which NaN comes out is the machine's business.
    return !isnan(result);
}

static int64_t fold_integer_to_real(const Node *node) {
    const Node *value = node->inputs[0];
    if (node->type == SCALAR_F32)
        return real_bits(SCALAR_F32, node->is_unsigned ? (float)unsigned_value(value) : (float)value->integer);
    return real_bits(SCALAR_F64, node->is_unsigned ? (double)unsigned_value(value) : (double)value->integer);
}

static int64_t fold_real_to_integer(const Node *node) {
    double value = node_real(node->inputs[0]);
    int value_bits = (int)scalar_size(node->type) * 8 - !node->is_unsigned;
    uint64_t maximum = UINT64_MAX >> (64 - value_bits);
    double limit = ldexp(1, value_bits);
    if (isnan(value) || (node->is_unsigned && value < 0))
        return 0;
    if (value >= limit)
        return (int64_t)maximum;
    if (value <= -limit)
        return (int64_t)~maximum;
    return node->is_unsigned ? (int64_t)(uint64_t)value : (int64_t)value;
}

static bool fold_checked(const Node *node, int64_t *bits) {
    const Node *first = node->inputs[0], *second = node->inputs[1];
    __int128 left = node->is_unsigned ? (__int128)unsigned_value(first) : first->integer;
    __int128 right = node->is_unsigned ? (__int128)unsigned_value(second) : second->integer;
    __int128 exact = node->opcode == OP_ADD_CHECKED ? left + right : left - right;
    if (node->opcode == OP_MULTIPLY_CHECKED && __builtin_mul_overflow(left, right, &exact))
        return false;
    *bits = (int64_t)exact;
    if (node->type == SCALAR_I32)
        return exact == (node->is_unsigned ? (__int128)(uint32_t)exact : (int32_t)exact);
    return exact == (node->is_unsigned ? (__int128)(uint64_t)exact : (int64_t)exact);
}

static bool fold_division(const Node *node, int64_t *bits) {
    const Node *left = node->inputs[0], *right = node->inputs[1];
    if (right->integer == 0 || right->integer == -1)
        return false;
    switch (node->opcode) {
    case OP_DIVIDE:
        *bits = left->integer / right->integer;
        return true;
    case OP_REMAINDER:
        *bits = left->integer % right->integer;
        return true;
    case OP_DIVIDE_UNSIGNED:
        *bits = (int64_t)(unsigned_value(left) / unsigned_value(right));
        return true;
    default:
        *bits = (int64_t)(unsigned_value(left) % unsigned_value(right));
        return true;
    }
}

// In wrapping 64-bit arithmetic; the caller cuts the result to the node's width.
static bool fold_integer(const Node *node, uint64_t *bits) {
    const Node *first = node->inputs[0];
    uint64_t left = unsigned_value(first), right = node->input_count > 1 ? unsigned_value(node->inputs[1]) : 0;
    unsigned width = scalar_size(first->type) * 8, count = right & (width - 1);
#define RESULT(opcode, value)      \
    case opcode:                   \
        *bits = (uint64_t)(value); \
        return true
    switch (node->opcode) {
        RESULT(OP_ADD, left + right);
        RESULT(OP_SUBTRACT, left - right);
        RESULT(OP_MULTIPLY, left * right);
        RESULT(OP_MULTIPLY_HIGH, (__int128)(int64_t)left * (int64_t)right >> 64);
        RESULT(OP_MULTIPLY_HIGH_UNSIGNED, (unsigned __int128)left * right >> 64);
        RESULT(OP_NEGATE, -left);
        RESULT(OP_AND, left & right);
        RESULT(OP_OR, left | right);
        RESULT(OP_XOR, left ^ right);
        RESULT(OP_NOT, ~left);
        RESULT(OP_SHIFT_LEFT, left << count);
        RESULT(OP_SHIFT_RIGHT, first->integer >> count);
        RESULT(OP_SHIFT_RIGHT_UNSIGNED, left >> count);
        RESULT(OP_ROTATE_LEFT, count == 0 ? left : left << count | left >> (width - count));
        RESULT(OP_POPULATION_COUNT, __builtin_popcountll(left));
        RESULT(OP_LEADING_ZEROS, left == 0 ? width : __builtin_clzll(left) - (64 - width));
        RESULT(OP_TRAILING_ZEROS, left == 0 ? width : (unsigned)__builtin_ctzll(left));
        RESULT(OP_BYTE_SWAP, __builtin_bswap64(left) >> (64 - width));
        RESULT(OP_NARROW, narrowed(first->integer, node->narrow_to));
        RESULT(OP_SIGN_EXTEND, first->integer);
        RESULT(OP_ZERO_EXTEND, left);
        RESULT(OP_TRUNCATE, left);
    default:
        return false;
    }
#undef RESULT
}

static bool fold_any(Node *node, int64_t *bits) {
    switch (node->opcode) {
    case OP_COMPARE:
        *bits = fold_compare(node->condition, node->inputs[0], node->inputs[1]);
        return true;
    case OP_BIT_CAST:
        *bits = (int64_t)unsigned_value(node->inputs[0]);
        return true;
    case OP_INTEGER_TO_FLOAT:
        *bits = fold_integer_to_real(node);
        return true;
    case OP_FLOAT_TO_INTEGER:
        *bits = fold_real_to_integer(node);
        return true;
    case OP_ADD_CHECKED:
    case OP_SUBTRACT_CHECKED:
    case OP_MULTIPLY_CHECKED:
        return fold_checked(node, bits);
    default:
        break;
    }
    if (scalar_is_float(node->inputs[0]->type))
        return fold_real(node, bits);
    if (node->opcode >= OP_DIVIDE && node->opcode <= OP_REMAINDER_UNSIGNED)
        return fold_division(node, bits);
    return fold_integer(node, (uint64_t *)bits);
}

bool node_fold(Node *node, int64_t *bits) {
    if (node->input_count == 0 || node->type == SCALAR_NONE || node->type > SCALAR_F64)
        return false;
    for (uint32_t index = 0; index < node->input_count; index++) {
        if (!node_is_constant(node_input(node, index)))
            return false;
    }
    TRY(fold_any(node, bits));
    *bits = narrowed(*bits, node->type);
    return true;
}
