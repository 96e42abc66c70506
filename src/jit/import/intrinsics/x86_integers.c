// x86_integers.c: the builders of x86_builders.h that work on general registers.
#include "jit/import/intrinsics/x86_builders.h"

static Node *widened(Builder *builder, Node *value, Scalar type) {
    return value->type == type ? value : build_unary(builder, OP_ZERO_EXTEND, type, value);
}

static Node *with_number(Builder *builder, Opcode opcode, Node *value, int64_t number) {
    bool shifts = opcode >= OP_SHIFT_LEFT && opcode <= OP_SHIFT_RIGHT_UNSIGNED;
    return build_binary(builder, opcode, value, build_constant(builder, shifts ? SCALAR_I32 : value->type, number));
}

static Node *compared(Builder *builder, Condition condition, Node *value, int64_t number) {
    return build_compare(builder, condition, value, build_constant(builder, value->type, number));
}

Node *x86_count_bits(VectorCall *call) {
    Node *count = build_unary(call->builder, (Opcode)call->intrinsic->variant, SCALAR_I32, call->arguments[0]);
    return widened(call->builder, count, call->result);
}

Node *x86_highest_bit(VectorCall *call) {
    return with_number(call->builder, OP_XOR, x86_count_bits(call), scalar_size(call->result) * 8 - 1);
}

Node *x86_lowest_bit(VectorCall *call) {
    Builder *builder = call->builder;
    Node *value = call->arguments[0];
    if (call->intrinsic->variant == OP_NEGATE)
        return build_binary(builder, OP_AND, value, build_unary(builder, OP_NEGATE, value->type, value));
    return build_binary(builder, (Opcode)call->intrinsic->variant, value, with_number(builder, OP_ADD, value, -1));
}

Node *x86_and_not(VectorCall *call) {
    if (call->size != SCALAR_NONE)
        return x86_instruction(call);
    Node *opposite = build_unary(call->builder, OP_NOT, call->result, call->arguments[0]);
    return build_binary(call->builder, OP_AND, opposite, call->arguments[1]);
}

// A checksum's size is that of the data that it takes in.
Node *x86_integer_instruction(VectorCall *call) {
    if (call->count != 2)
        return NULL;
    Mnemonic mnemonic = call->intrinsic->mnemonics[call->lane];
    Scalar size = mnemonic == X64_CRC32 ? scalar_of(call->signature->parameters.types[1]) : call->result;
    Node *first = call->arguments[0], *second = widened(call->builder, call->arguments[1], call->result);
    bool swaps = (call->intrinsic->flags & X86_SWAPS) != 0;
    return build_vector_node(call->builder, (VectorForm){mnemonic, call->result, size, NO_IMMEDIATE},
                             (Node *const[]){swaps ? second : first, swaps ? first : second}, 2);
}

Node *x86_multiply_wide(VectorCall *call) {
    Builder *builder = call->builder;
    Node *left = widened(builder, call->arguments[0], SCALAR_I64),
         *right = widened(builder, call->arguments[1], SCALAR_I64);
    Node *product = build_binary(builder, OP_MULTIPLY, left, right);
    if (call->count == 3)
        store_scalar(call->importer, pointer_place(call->importer, call->arguments[2]), 0, call->result, product);
    if (call->result == SCALAR_I64)
        return build_binary(builder, OP_MULTIPLY_HIGH_UNSIGNED, left, right);
    return build_unary(builder, OP_TRUNCATE, SCALAR_I32, with_number(builder, OP_SHIFT_RIGHT_UNSIGNED, product, 32));
}

static Node *divide_unsigned(VectorCall *call, Node *low, Node *high, Node *divisor) {
    Builder *builder = call->builder;
    emit_throw_if(call->importer, compared(builder, CONDITION_EQUAL, divisor, 0), ERROR_DIVIDE_BY_ZERO);
    emit_throw_if(call->importer, build_compare(builder, CONDITION_ABOVE_OR_EQUAL, high, divisor), ERROR_OVERFLOW);
    return BUILD(builder, OP_DIVIDE_WIDE, divisor->type, low, high, divisor);
}

// `sign` is zero or all ones.
static Node *negated_if(Builder *builder, Node *value, Node *sign) {
    return build_binary(builder, OP_SUBTRACT, build_binary(builder, OP_XOR, value, sign), sign);
}

static Node *divide_signed(VectorCall *call, Node *low, Node *high, Node *divisor) {
    Builder *builder = call->builder;
    int top = (int)scalar_size(low->type) * 8 - 1;
    Node *sign = with_number(builder, OP_SHIFT_RIGHT, high, top);
    Node *divisor_sign = with_number(builder, OP_SHIFT_RIGHT, divisor, top);
    Node *carry =
        build_binary(builder, OP_AND, widened(builder, compared(builder, CONDITION_EQUAL, low, 0), low->type), sign);
    high = build_binary(builder, OP_ADD, build_binary(builder, OP_XOR, high, sign), carry);
    low = negated_if(builder, low, sign);
    Node *magnitude = divide_unsigned(call, low, high, negated_if(builder, divisor, divisor_sign));
    sign = build_binary(builder, OP_XOR, sign, divisor_sign);
    Node *largest = build_constant(builder, low->type, (int64_t)((UINT64_C(1) << top) - 1));
    largest = build_binary(builder, OP_SUBTRACT, largest, sign);
    emit_throw_if(call->importer, build_compare(builder, CONDITION_ABOVE, magnitude, largest), ERROR_OVERFLOW);
    return negated_if(builder, magnitude, sign);
}

Node *x86_divide_wide(VectorCall *call) {
    Node *low = call->arguments[0], *high = call->arguments[1], *divisor = call->arguments[2];
    bool is_unsigned = lane_is_unsigned(lane_of_type(call->signature->parameters.types[2]));
    Node *quotient = (is_unsigned ? divide_unsigned : divide_signed)(call, low, high, divisor);
    call->second_result =
        build_binary(call->builder, OP_SUBTRACT, low, build_binary(call->builder, OP_MULTIPLY, quotient, divisor));
    return quotient;
}
