// arithmetic.c: numeric instructions, comparisons and conversions.
#include "jit/import/importer.h"

#include <math.h>

// How an int32 beside a native int is extended. Stock uses zeros in unsigned overflow checks, and in unsigned branches
// unless it is a constant.
typedef enum { EXTEND_SIGN, EXTEND_ZEROS_UNLESS_CONSTANT, EXTEND_ZEROS } Extension;

// Brings both operands to one type.
static void pop_operands(Importer *importer, Extension extension, Node **left, Node **right) {
    *right = pop_node(importer);
    *left = pop_node(importer);
    Node **narrow = scalar_size((*left)->type) < scalar_size((*right)->type) ? left : right;
    Scalar wide = (narrow == left ? *right : *left)->type;
    bool has_zeros =
        extension == EXTEND_ZEROS || (extension == EXTEND_ZEROS_UNLESS_CONSTANT && !node_is_constant(*narrow));
    if (has_zeros && (*narrow)->type == SCALAR_I32 && (wide == SCALAR_I64 || wide == SCALAR_REF))
        *narrow = build_unary(&importer->builder, OP_ZERO_EXTEND, SCALAR_I64, *narrow);
    else
        *narrow = coerce(importer, *narrow, wide);
}

static Node *require_integer(Importer *importer, Node *node) {
    return scalar_is_float(node->type) ? invalid(importer, "it uses a floating-point number as an integer") : node;
}

static Node *emit_division(Importer *importer, Opcode opcode, Node *left, Node *right) {
    Builder *builder = &importer->builder;
    if (scalar_is_float(left->type) && opcode == OP_REMAINDER)
        return BUILD_HELPER(builder, left->type == SCALAR_F32 ? HELPER_FLOAT_REMAINDER : HELPER_DOUBLE_REMAINDER,
                            left->type, left, right);
    bool is_safe = node_is_constant(right) && right->integer != 0 && right->integer != -1;
    if (!scalar_is_float(left->type) && !is_safe)
        BUILD(builder, OP_CHECK_DIVISION, SCALAR_NONE, left, right)->is_unsigned =
            opcode == OP_DIVIDE_UNSIGNED || opcode == OP_REMAINDER_UNSIGNED;
    return build_binary(builder, opcode, left, right);
}

// The runtime's own stubs for arrays add only offsets that stay inside the array.
static bool is_array_stub_address(const Importer *importer, const Node *node) {
    return importer->method->token == 0 && type_is_array(importer->method->owner) &&
           node->opcode == OP_OFFSET_ADDRESS && node->memory.alias == ALIAS_ELEMENT;
}

void import_binary(Importer *importer, Opcode opcode) {
    Node *left, *right, *result;
    pop_operands(importer, EXTEND_SIGN, &left, &right);
    if (opcode != OP_ADD && opcode != OP_SUBTRACT && opcode != OP_MULTIPLY && opcode != OP_DIVIDE &&
        opcode != OP_REMAINDER)
        require_integer(importer, left);
    if (opcode >= OP_DIVIDE && opcode <= OP_REMAINDER_UNSIGNED) {
        result = emit_division(importer, opcode, left, right);
    } else if (opcode == OP_ADD && is_array_stub_address(importer, left)) {
        result = BUILD(&importer->builder, OP_ELEMENT_ADDRESS, SCALAR_I64, left->inputs[0], right);
        result->memory = (MemoryAccess){.offset = left->memory.offset, .alias = ALIAS_ELEMENT, .scale = 1};
        result->flags = NODE_NOT_NULL;
    } else {
        result = build_binary(&importer->builder, opcode, left, right);
    }
    push_node(importer, result);
}

void import_checked(Importer *importer, Opcode opcode, bool is_unsigned) {
    Node *left, *right;
    pop_operands(importer, is_unsigned ? EXTEND_ZEROS : EXTEND_SIGN, &left, &right);
    Node *result = BUILD(&importer->builder, opcode, left->type == SCALAR_I32 ? SCALAR_I32 : SCALAR_I64,
                         require_integer(importer, left), right);
    result->is_unsigned = is_unsigned;
    push_node(importer, build_folded(result));
}

void import_shift(Importer *importer, Opcode opcode) {
    Node *count = pop_as(importer, SCALAR_I32);
    push_node(importer, build_binary(&importer->builder, opcode, require_integer(importer, pop_node(importer)), count));
}

void import_unary(Importer *importer, Opcode opcode) {
    Node *value = opcode == OP_NOT ? require_integer(importer, pop_node(importer)) : pop_node(importer);
    push_node(importer,
              build_unary(&importer->builder, opcode, value->type == SCALAR_REF ? SCALAR_I64 : value->type, value));
}

static bool is_zero(const Node *node) {
    return node_is_constant(node) && node->integer == 0 && !scalar_is_float(node->type);
}

// Comparisons with zero are how IL tests for null and negates a bool, so they fold here even in baseline code.
static Node *emit_comparison(Importer *importer, Condition condition, Node *left, Node *right) {
    Builder *builder = &importer->builder;
    if (is_zero(right) && (condition == CONDITION_ABOVE || condition == CONDITION_BELOW_OR_EQUAL))
        condition = condition == CONDITION_ABOVE ? CONDITION_NOT_EQUAL : CONDITION_EQUAL;
    if (!is_zero(right) || condition > CONDITION_NOT_EQUAL)
        return build_compare(builder, condition, left, right);
    if ((left->flags & NODE_NOT_NULL) != 0)
        return build_int32(builder, condition == CONDITION_NOT_EQUAL);
    if (condition == CONDITION_NOT_EQUAL && (left->opcode == OP_COMPARE || left->opcode == OP_IS_INSTANCE))
        return left;
    if (left->opcode == OP_COMPARE)
        return build_compare(builder, condition_negated(left->condition, node_input(left, 0)->type),
                             node_input(left, 0), node_input(left, 1));
    return build_compare(builder, condition, left, right);
}

Node *import_comparison(Importer *importer, Condition condition) {
    Node *left, *right;
    bool is_unsigned = condition >= CONDITION_BELOW || condition == CONDITION_NOT_EQUAL;
    pop_operands(importer,
                 is_unsigned && il_is_branch(importer->instruction.opcode) ? EXTEND_ZEROS_UNLESS_CONSTANT : EXTEND_SIGN,
                 &left, &right);
    return emit_comparison(importer, condition, left, right);
}

Node *import_truth(Importer *importer, Condition condition) {
    Node *value = require_integer(importer, pop_node(importer));
    return emit_comparison(importer, condition, value, build_constant(&importer->builder, value->type, 0));
}

static bool kind_is_unsigned(TypeKind kind) {
    return kind == KIND_U1 || kind == KIND_U2 || kind == KIND_U4 || kind == KIND_U8 || kind == KIND_NUINT;
}

static Node *emit_signed_conversion(Importer *importer, Opcode opcode, Scalar scalar, Node *value, bool is_unsigned) {
    Node *node = BUILD(&importer->builder, opcode, scalar, value);
    node->is_unsigned = is_unsigned;
    return build_folded(node);
}

// `extends_with_zeros` says how an int32 becomes 64 bits.
static Node *emit_conversion(Importer *importer, Node *value, TypeKind target, bool extends_with_zeros) {
    Builder *builder = &importer->builder;
    Scalar scalar = primitive_type(target)->scalar, wide = scalar_widened(scalar);
    if (scalar_is_float(scalar))
        return scalar_is_float(value->type)
                   ? coerce(importer, value, scalar)
                   : emit_signed_conversion(importer, OP_INTEGER_TO_FLOAT, scalar, value, false);
    if (scalar_is_float(value->type))
        value = emit_signed_conversion(importer, OP_FLOAT_TO_INTEGER, wide, value,
                                       kind_is_unsigned(target) && scalar == wide);
    else if (value->type == SCALAR_I32 && wide == SCALAR_I64 && extends_with_zeros)
        value = build_unary(builder, OP_ZERO_EXTEND, SCALAR_I64, value);
    // An array's length is widened by `ldlen` only to be cut again.
    else if (wide == SCALAR_I32 && (value->opcode == OP_ZERO_EXTEND || value->opcode == OP_SIGN_EXTEND))
        value = node_input(value, 0);
    return build_narrow(builder, scalar, coerce(importer, value, wide));
}

void import_conversion(Importer *importer, TypeKind target) {
    push_node(importer, emit_conversion(importer, pop_node(importer), target, kind_is_unsigned(target)));
}

// Bounds that lie just outside the target's range and are exact as doubles.
static void check_real_range(Importer *importer, Node *value, int value_bits, bool is_target_unsigned) {
    Builder *builder = &importer->builder;
    double upper = ldexp(1, value_bits), lower = is_target_unsigned ? -1 : nextafter(-upper, -INFINITY);
    if (!is_target_unsigned && value_bits < 63)
        lower = -upper - 1;
    value = coerce(importer, value, SCALAR_F64);
    emit_throw_if(importer,
                  build_compare(builder, CONDITION_BELOW_OR_EQUAL, value, build_real(builder, SCALAR_F64, lower)),
                  ERROR_OVERFLOW);
    emit_throw_if(importer,
                  build_compare(builder, CONDITION_GREATER_OR_EQUAL, value, build_real(builder, SCALAR_F64, upper)),
                  ERROR_OVERFLOW);
}

static void check_integer_range(Importer *importer, Node *value, bool is_source_unsigned, int value_bits,
                                bool is_target_unsigned) {
    Builder *builder = &importer->builder;
    Scalar type = value->type == SCALAR_I32 ? SCALAR_I32 : SCALAR_I64;
    int source_bits = (int)scalar_size(type) * 8 - !is_source_unsigned;
    if (is_source_unsigned || is_target_unsigned) {
        // The result is not negative, so one unsigned comparison covers both ends.
        if (is_source_unsigned && source_bits <= value_bits)
            return;
        uint64_t maximum = UINT64_MAX >> (64 - MINIMUM(source_bits, value_bits));
        emit_throw_if(importer,
                      build_compare(builder, CONDITION_ABOVE, value, build_constant(builder, type, (int64_t)maximum)),
                      ERROR_OVERFLOW);
    } else if (value_bits < source_bits) {
        Node *shifted = build_binary(builder, OP_ADD, value, build_constant(builder, type, 1LL << value_bits));
        emit_throw_if(
            importer,
            build_compare(builder, CONDITION_ABOVE, shifted, build_constant(builder, type, (2LL << value_bits) - 1)),
            ERROR_OVERFLOW);
    }
}

void import_checked_conversion(Importer *importer, TypeKind target, bool is_source_unsigned) {
    Node *value = pop_node(importer);
    bool is_target_unsigned = kind_is_unsigned(target);
    int value_bits = (int)primitive_type(target)->size * 8 - !is_target_unsigned;
    if (scalar_is_float(value->type))
        check_real_range(importer, value, value_bits, is_target_unsigned);
    else
        check_integer_range(importer, value, is_source_unsigned, value_bits, is_target_unsigned);
    push_node(importer, emit_conversion(importer, value, target, is_source_unsigned));
}

// Followed by conv.r4, it rounds only once.
void import_unsigned_to_real(Importer *importer) {
    Node *value = pop_node(importer);
    Scalar scalar = peek(importer, importer->instruction.next).opcode == IL_CONV_R4 ? SCALAR_F32 : SCALAR_F64;
    if (scalar_is_float(value->type))
        push_node(importer, coerce(importer, value, SCALAR_F64));
    else
        push_node(importer, emit_signed_conversion(importer, OP_INTEGER_TO_FLOAT, scalar, value, true));
}

void import_check_finite(Importer *importer) {
    Builder *builder = &importer->builder;
    Node *value = pop_node(importer);
    if (!scalar_is_float(value->type))
        value = coerce(importer, value, SCALAR_F64);
    Node *magnitude = build_unary(builder, OP_ABSOLUTE, value->type, value);
    emit_throw_if(
        importer,
        build_compare(builder, CONDITION_ABOVE_OR_EQUAL, magnitude, build_real(builder, value->type, INFINITY)),
        ERROR_OVERFLOW);
    push_node(importer, value);
}
