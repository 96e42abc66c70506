// intrinsics_vectors.c: the portable vector classes. One table serves Vector128, Vector256, Vector<T> and Vector4.
//
// What is not listed, or is declined, runs its IL, which is written in terms of the rest. So does all of Vector64 and
// Vector512, and Vector256 without AVX2.
#include "jit/import/intrinsics/vector_call.h"

#include "arch/x64/cpu.h"

// VectorIntrinsic.flags.
enum {
    TAKES_COUNT = 1 << 0,   // Its second argument stays a scalar.
    INTEGERS_ONLY = 1 << 1, // The IL deals with NaN and the signs of zeros.
    ALL_HOLD = 1 << 2,
    ANY_HOLDS = 1 << 3,
    NEGATES = 1 << 4,
    IS_UNSAFE = 1 << 5, // The lanes that it does not set may hold anything.
    IS_ESTIMATE = 1 << 6,
};

static bool has_flag(const VectorCall *call, uint16_t flag) {
    return (call->intrinsic->flags & flag) != 0;
}

static Node *as_vector(VectorCall *call, Node *value) {
    return value->type >= SCALAR_V128 ? value : build_splat(call->builder, call->size, lane_size(call->lane), value);
}

// The variant is the count of arguments.
Node *build_lane_operation(VectorCall *call) {
    if ((int)call->count != call->intrinsic->variant || (has_flag(call, INTEGERS_ONLY) && lane_is_float(call->lane)))
        return NULL;
    Node *left = as_vector(call, call->arguments[0]), *right = call->arguments[1];
    if (right != NULL && !has_flag(call, TAKES_COUNT))
        right = as_vector(call, right);
    return call->intrinsic->operation(call->builder, call->lane, left, right);
}

static Node *any_lane_of(VectorCall *call, Node *mask) {
    return lanes_sign_bits(call->builder, LANE_U8, mask, NULL);
}

static Node *lanes_equal_to(VectorCall *call, Node *vector, int32_t number) {
    return lanes_compare(call->builder, LANE_I32, CONDITION_EQUAL, vector,
                         build_repeated_bits(call->builder, call->size, 4, number));
}

// A double holds the quotient of two ints closely enough to be cut to the right int.
static Node *divide_as_doubles(Builder *builder, Node *left, Node *right, uint32_t half) {
    left = build_vector(builder, X64_CVTDQ2PD, SCALAR_V256, build_lane(builder, left, SCALAR_V128, half), NULL);
    right = build_vector(builder, X64_CVTDQ2PD, SCALAR_V256, build_lane(builder, right, SCALAR_V128, half), NULL);
    Node *quotient = lanes_divide(builder, LANE_F64, left, right);
    return build_vector_node(builder, (VectorForm){X64_CVTTPD2DQ, SCALAR_V128, SCALAR_V256, NO_IMMEDIATE}, &quotient,
                             1);
}

static Node *build_division(VectorCall *call) {
    Builder *builder = call->builder;
    if (call->lane != LANE_I32 || !cpu_has(CPU_AVX2))
        return build_lane_operation(call);
    Node *left = call->arguments[0], *right = as_vector(call, call->arguments[1]);
    emit_throw_if(call->importer, any_lane_of(call, lanes_equal_to(call, right, 0)), ERROR_DIVIDE_BY_ZERO);
    Node *overflows =
        lanes_and(builder, LANE_I32, lanes_equal_to(call, left, INT32_MIN), lanes_equal_to(call, right, -1));
    emit_throw_if(call->importer, any_lane_of(call, overflows), ERROR_OVERFLOW);
    Node *lower = divide_as_doubles(builder, left, right, 0);
    return call->size == SCALAR_V128 ? lower
                                     : lanes_concatenate(builder, lower, divide_as_doubles(builder, left, right, 1));
}

static Node *build_shift_left(VectorCall *call) {
    Node *vector = call->arguments[0], *count = call->arguments[1];
    if (count->type == SCALAR_I32)
        return lanes_shift_left(call->builder, call->lane, vector, count);
    if (!cpu_has(CPU_AVX2))
        return NULL;
    return build_vector(call->builder, lane_size(call->lane) == 4 ? X64_PSLLVD : X64_PSLLVQ, call->size, vector, count);
}

static Node *build_integer_equality(VectorCall *call) {
    Node *difference = lanes_xor(call->builder, call->lane, call->arguments[0], call->arguments[1]);
    return build_vector_node(call->builder, (VectorForm){X64_PTEST, SCALAR_I32, call->size, TEST_NONE_SHARED},
                             (Node *const[]){difference, difference}, 2);
}

// The variant is the condition.
Node *build_lane_comparison(VectorCall *call) {
    Builder *builder = call->builder;
    Condition condition = (Condition)call->intrinsic->variant;
    if (call->count != 2)
        return NULL;
    if (condition == CONDITION_EQUAL && has_flag(call, ALL_HOLD) && !lane_is_float(call->lane)) {
        Node *is_equal = build_integer_equality(call);
        return has_flag(call, NEGATES) ? build_compare(builder, CONDITION_EQUAL, is_equal, build_int32(builder, 0))
                                       : is_equal;
    }
    Node *mask = lanes_compare(builder, call->lane, condition, call->arguments[0], call->arguments[1]);
    if (!has_flag(call, ALL_HOLD | ANY_HOLDS))
        return mask;
    Node *bits = lanes_sign_bits(builder, LANE_U8, mask, NULL);
    int32_t compared = has_flag(call, ANY_HOLDS) ? 0 : call->size == SCALAR_V256 ? -1 : UINT16_MAX;
    return build_compare(builder, has_flag(call, ANY_HOLDS | NEGATES) ? CONDITION_NOT_EQUAL : CONDITION_EQUAL, bits,
                         build_int32(builder, compared));
}

static Node *build_selection(VectorCall *call) {
    return lanes_select(call->builder, call->arguments[0], call->arguments[1], call->arguments[2]);
}

// The variant is the immediate.
static Node *build_unary_instruction(VectorCall *call) {
    VectorForm form = {call->intrinsic->mnemonics[call->lane], call->size, call->size, call->intrinsic->variant};
    return call->count == 1 && form.mnemonic != X64_NONE ? build_vector_node(call->builder, form, call->arguments, 1)
                                                         : NULL;
}

// The processor gives the smallest integer for whatever is out of range.
static Node *build_saturating_conversion(VectorCall *call) {
    Builder *builder = call->builder;
    Node *value = call->arguments[0];
    Node *limit = build_repeated_bits(builder, call->size, 4, real_bits(SCALAR_F32, 0x1p31));
    Node *is_number = lanes_compare(builder, LANE_F32, CONDITION_EQUAL, value, value);
    Node *converted =
        build_vector(builder, X64_CVTTPS2DQ, call->size, lanes_and(builder, LANE_F32, value, is_number), NULL);
    return lanes_xor(builder, LANE_I32, converted,
                     lanes_compare(builder, LANE_F32, CONDITION_GREATER_OR_EQUAL, value, limit));
}

static Node *build_multiply_add(VectorCall *call) {
    Node *const *arguments = call->arguments;
    if (cpu_has(CPU_FMA) && lane_is_float(call->lane)) {
        VectorForm form = {call->lane == LANE_F32 ? X64_FMADD231PS : X64_FMADD231PD, call->size, call->size,
                           NO_IMMEDIATE};
        return build_vector_node(call->builder, form, (Node *const[]){arguments[2], arguments[0], arguments[1]}, 3);
    }
    if (!has_flag(call, IS_ESTIMATE))
        return NULL;
    return lanes_add(call->builder, call->lane, lanes_multiply(call->builder, call->lane, arguments[0], arguments[1]),
                     arguments[2]);
}

static uint32_t lane_count(const VectorCall *call) {
    return scalar_size(call->size) / lane_size(call->lane);
}

static Node *build_creation(VectorCall *call) {
    Node *first = call->arguments[0];
    if (first->type == SCALAR_V128)
        return lanes_concatenate(call->builder, first, call->arguments[call->count - 1]);
    return call->count == 1 ? as_vector(call, first)
                            : lanes_create(call->builder, call->size, call->lane, call->arguments);
}

static Node *zero_extended(VectorCall *call, Node *vector) {
    if (vector->type == call->result || call->result == SCALAR_V128 || has_flag(call, IS_UNSAFE))
        return build_resized(call->builder, call->result, vector);
    return build_vector_node(call->builder, (VectorForm){X64_MOVUPS, SCALAR_V256, SCALAR_V128, NO_IMMEDIATE}, &vector,
                             1);
}

static Node *build_reinterpretation(VectorCall *call) {
    return zero_extended(call, call->arguments[0]);
}

// From a number, the number at an address, or the first lane of a vector.
Node *build_scalar_vector(VectorCall *call) {
    Builder *builder = call->builder;
    Scalar scalar = lane_scalar(call->lane);
    Node *value = call->arguments[0];
    if (call->signature->parameters.types[0]->kind == KIND_POINTER)
        value = load_scalar(call->importer, pointer_place(call->importer, value), 0, scalar);
    else if (value->type >= SCALAR_V128)
        value = build_lane(builder, value, scalar, 0);
    if (lane_is_float(call->lane) && !has_flag(call, IS_UNSAFE))
        return zero_extended(call, build_with_lane(builder, build_constant(builder, SCALAR_V128, 0), scalar, 0, value));
    value = build_narrow(builder, lane_scalar(lane_as_bits(call->lane)), value);
    return zero_extended(call, build_first_lane(builder, value));
}

// The variant is the number in each lane, where -1 stands for all bits.
static Node *build_uniform_constant(VectorCall *call) {
    int64_t number = call->intrinsic->variant;
    if (lane_is_float(call->lane) && number > 0)
        number = real_bits(lane_scalar(call->lane), (double)number);
    return build_repeated_bits(call->builder, call->size, lane_size(call->lane), number);
}

static Node *build_indices(VectorCall *call) {
    VectorBits bits;
    uint32_t size = lane_size(call->lane);
    for (size_t index = 0; index < lane_count(call); index++) {
        int64_t number = lane_is_float(call->lane) ? real_bits(lane_scalar(call->lane), (double)index) : (int64_t)index;
        memcpy(&bits.bytes[index * size], &number, size);
    }
    return build_from_bits(call->builder, call->size, &bits);
}

// With no index it is the first lane. The IL deals with an index that is unknown or wrong.
static Node *build_element_access(VectorCall *call) {
    Node *index = call->count > 1 ? call->arguments[1] : build_int32(call->builder, 0);
    if (!node_is_constant(index) || (uint32_t)index->integer >= lane_count(call))
        return NULL;
    Scalar scalar = lane_scalar(call->lane);
    return call->count == 3
               ? build_with_lane(call->builder, call->arguments[0], scalar, index->integer, call->arguments[2])
               : build_lane(call->builder, call->arguments[0], scalar, index->integer);
}

// The variant is the half.
static Node *build_half_access(VectorCall *call) {
    uint32_t half = (uint32_t)call->intrinsic->variant;
    return call->count == 2 ? build_with_lane(call->builder, call->arguments[0], SCALAR_V128, half, call->arguments[1])
                            : build_lane(call->builder, call->arguments[0], SCALAR_V128, half);
}

// `offset` counts lanes, and may be NULL.
static Place lanes_place(VectorCall *call, Node *address, Node *offset) {
    if (offset == NULL)
        return pointer_place(call->importer, address);
    Node *shift = build_int32(call->builder, __builtin_ctz(lane_size(call->lane)));
    if (shift->integer != 0)
        offset = build_binary(call->builder, OP_SHIFT_LEFT, offset, shift);
    return pointer_place(call->importer, build_binary(call->builder, OP_ADD, address, offset));
}

Node *build_vector_load(VectorCall *call) {
    return load_scalar(call->importer, lanes_place(call, call->arguments[0], call->arguments[1]), 0, call->size);
}

// The x86 classes take the address first.
Node *build_vector_store(VectorCall *call) {
    bool is_address_first = call->arguments[0]->type < SCALAR_V128;
    Node *vector = call->arguments[is_address_first];
    store_scalar(call->importer, lanes_place(call, call->arguments[!is_address_first], call->arguments[2]), 0,
                 call->size, vector);
    return vector;
}

#define UNARY(name, function) \
    { name, build_lane_operation, .operation = (function), 1, 0 }
#define BINARY(name, function, flags) \
    { name, build_lane_operation, .operation = (function), 2, flags }
#define PLAIN(name, function, number, traits) \
    { name, function, .variant = (number), .flags = (traits) }
#define COMPARISONS(name, condition)                                                                                 \
    PLAIN(name, build_lane_comparison, condition, 0), PLAIN(name "All", build_lane_comparison, condition, ALL_HOLD), \
        PLAIN(name "Any", build_lane_comparison, condition, ANY_HOLDS)
#define INSTRUCTION(name, immediate, ...) \
    { name, build_unary_instruction, .mnemonics = {__VA_ARGS__}, immediate, 0 }
// The fourth bit of the mode keeps an inexact result from being flagged.
#define ROUNDING(name, mode) INSTRUCTION(name, 8 | (mode), FLOAT_LANES(ROUNDPS, ROUNDPD))
#define REINTERPRETS(name) PLAIN(name, build_reinterpretation, 0, 0)
#define CASTS_TO(name) REINTERPRETS("As" name), REINTERPRETS("AsVector" name)

// clang-format off
static const VectorIntrinsic portable_intrinsics[] = {
    BINARY("op_Addition", lanes_add, 0), BINARY("Add", lanes_add, 0),
    BINARY("op_Subtraction", lanes_subtract, 0), BINARY("Subtract", lanes_subtract, 0),
    BINARY("op_Multiply", lanes_multiply, 0), BINARY("Multiply", lanes_multiply, 0),
    {"op_Division", build_division, .operation = lanes_divide, 2, 0},
    {"Divide", build_division, .operation = lanes_divide, 2, 0},
    BINARY("op_BitwiseAnd", lanes_and, 0), BINARY("BitwiseAnd", lanes_and, 0),
    BINARY("op_BitwiseOr", lanes_or, 0), BINARY("BitwiseOr", lanes_or, 0),
    BINARY("op_ExclusiveOr", lanes_xor, 0), BINARY("Xor", lanes_xor, 0),
    BINARY("AndNot", lanes_and_not, 0),
    UNARY("op_OnesComplement", lanes_not), UNARY("OnesComplement", lanes_not),
    UNARY("op_UnaryNegation", lanes_negate), UNARY("Negate", lanes_negate),
    UNARY("Abs", lanes_absolute),
    BINARY("AddSaturate", lanes_add_saturating, 0), BINARY("SubtractSaturate", lanes_subtract_saturating, 0),
    BINARY("Min", lanes_minimum, INTEGERS_ONLY), BINARY("MinNumber", lanes_minimum, INTEGERS_ONLY),
    BINARY("Max", lanes_maximum, INTEGERS_ONLY), BINARY("MaxNumber", lanes_maximum, INTEGERS_ONLY),
    BINARY("MinNative", lanes_minimum, 0), BINARY("MaxNative", lanes_maximum, 0),
    PLAIN("op_LeftShift", build_shift_left, 0, 0), PLAIN("ShiftLeft", build_shift_left, 0, 0),
    BINARY("op_RightShift", lanes_shift_right, TAKES_COUNT),
    BINARY("ShiftRightArithmetic", lanes_shift_right, TAKES_COUNT),
    BINARY("op_UnsignedRightShift", lanes_shift_right_unsigned, TAKES_COUNT),
    BINARY("ShiftRightLogical", lanes_shift_right_unsigned, TAKES_COUNT),
    PLAIN("FusedMultiplyAdd", build_multiply_add, 0, 0),
    PLAIN("MultiplyAddEstimate", build_multiply_add, 0, IS_ESTIMATE),
    INSTRUCTION("Sqrt", NO_IMMEDIATE, FLOAT_LANES(SQRTPS, SQRTPD)),
    INSTRUCTION("SquareRoot", NO_IMMEDIATE, FLOAT_LANES(SQRTPS, SQRTPD)),
    ROUNDING("Round", 0), ROUNDING("Floor", 1), ROUNDING("Ceiling", 2), ROUNDING("Truncate", 3),
    INSTRUCTION("ConvertToSingle", NO_IMMEDIATE, [LANE_I32] = X64_CVTDQ2PS),
    INSTRUCTION("ConvertToInt32Native", NO_IMMEDIATE, [LANE_F32] = X64_CVTTPS2DQ),
    PLAIN("ConvertToInt32", build_saturating_conversion, 0, 0),

    PLAIN("op_Equality", build_lane_comparison, CONDITION_EQUAL, ALL_HOLD),
    PLAIN("op_Inequality", build_lane_comparison, CONDITION_EQUAL, ALL_HOLD | NEGATES),
    COMPARISONS("Equals", CONDITION_EQUAL),
    COMPARISONS("LessThan", CONDITION_LESS), COMPARISONS("LessThanOrEqual", CONDITION_LESS_OR_EQUAL),
    COMPARISONS("GreaterThan", CONDITION_GREATER), COMPARISONS("GreaterThanOrEqual", CONDITION_GREATER_OR_EQUAL),
    PLAIN("ConditionalSelect", build_selection, 0, 0),

    BINARY("Narrow", lanes_narrow, 0), BINARY("NarrowWithSaturation", lanes_narrow_saturating, 0),
    UNARY("WidenLower", lanes_widen_lower), UNARY("WidenUpper", lanes_widen_upper),
    BINARY("Shuffle", lanes_shuffle, 0), BINARY("ShuffleNative", lanes_shuffle_natively, 0),
    UNARY("Sum", lanes_sum), BINARY("Dot", lanes_dot, 0), UNARY("ExtractMostSignificantBits", lanes_sign_bits),

    PLAIN("Create", build_creation, 0, 0),
    PLAIN("CreateScalar", build_scalar_vector, 0, 0), PLAIN("CreateScalarUnsafe", build_scalar_vector, 0, IS_UNSAFE),
    PLAIN("get_Zero", build_uniform_constant, 0, 0), PLAIN("get_One", build_uniform_constant, 1, 0),
    PLAIN("get_AllBitsSet", build_uniform_constant, -1, 0), PLAIN("get_Indices", build_indices, 0, 0),
    PLAIN("GetElement", build_element_access, 0, 0), PLAIN("WithElement", build_element_access, 0, 0),
    PLAIN("ToScalar", build_element_access, 0, 0),
    PLAIN("GetLower", build_half_access, 0, 0), PLAIN("WithLower", build_half_access, 0, 0),
    PLAIN("GetUpper", build_half_access, 1, 0), PLAIN("WithUpper", build_half_access, 1, 0),
    PLAIN("Load", build_vector_load, 0, 0), PLAIN("LoadUnsafe", build_vector_load, 0, 0),
    PLAIN("Store", build_vector_store, 0, 0), PLAIN("StoreUnsafe", build_vector_store, 0, 0),

    CASTS_TO(""), CASTS_TO("Byte"), CASTS_TO("SByte"), CASTS_TO("Int16"), CASTS_TO("UInt16"), CASTS_TO("Int32"),
    CASTS_TO("UInt32"), CASTS_TO("Int64"), CASTS_TO("UInt64"), CASTS_TO("NInt"), CASTS_TO("NUInt"), CASTS_TO("Single"),
    CASTS_TO("Double"), REINTERPRETS("op_Explicit"), REINTERPRETS("AsVector4"), REINTERPRETS("AsQuaternion"),
    REINTERPRETS("AsPlane"), REINTERPRETS("AsVector128"), REINTERPRETS("AsVector256"), REINTERPRETS("ToVector256"),
    PLAIN("ToVector256Unsafe", build_reinterpretation, 0, IS_UNSAFE),
    {0},
};
// clang-format on

// A method that implements ISimdVector has the meaning of its namesake.
int find_portable_intrinsic(const Method *method) {
    static const char *const classes[] = {"Vector128", "Vector128`1", "Vector256", "Vector256`1",
                                          "Vector",    "Vector`1",    "Vector4"};
    const char *last_dot = strrchr(method->name, '.');
    for (size_t index = 0; method->owner->name[0] == 'V' && index < COUNT_OF(classes); index++) {
        if (text_equals(classes[index], method->owner->name))
            return find_vector_intrinsic(portable_intrinsics, last_dot != NULL ? last_dot + 1 : method->name);
    }
    return -1;
}

bool expand_portable_intrinsic(Expansion *expansion) {
    const VectorIntrinsic *intrinsic = &portable_intrinsics[expansion->variant];
    VectorCall call;
    if (!vector_call_read(expansion, intrinsic, &call) || call.size == SCALAR_NONE ||
        (type_is_struct(expansion->signature->result) && call.result < SCALAR_V128))
        return expand_short_vector_conversion(expansion);
    Node *result = intrinsic->build(&call);
    if (result == NULL)
        return decline(expansion);
    vector_call_finish(&call, result);
    return true;
}
