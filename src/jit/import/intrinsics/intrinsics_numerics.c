// intrinsics_numerics.c: what the vector classes say about themselves, and Vector2 and Vector3.
//
// These two travel as their floats. Their arithmetic stays scalar, which needs no shuffles to load, store or sum; the
// rest goes through a Vector128.
#include "jit/import/intrinsics/vector_call.h"

#include "arch/x64/cpu.h"

static bool is_short_vector(const Type *type) {
    return type_is_struct(type) && (text_equals(type->name, "Vector2") || text_equals(type->name, "Vector3")) &&
           type_has(type, TRAIT_CORELIB);
}

static uint32_t float_count(const Type *type) {
    return type->size / sizeof(float);
}

// A number stands for itself in every lane.
static Node *component(const Value *value, uint32_t index) {
    return value->nodes[value->type != NULL ? index : 0];
}

// The variants of expand_componentwise are these, and opcodes.
enum { MULTIPLY_ADD = OPCODE_COUNT, INTERPOLATE, CROSS };

static Node *compute_component(Builder *builder, int variant, const Value *values, uint32_t count, uint32_t index) {
    Node *first = component(&values[0], index), *last = component(&values[count - 1], index);
    switch (variant) {
    case MULTIPLY_ADD:
        return emit_multiply_add(builder, first, component(&values[1], index), last);
    case INTERPOLATE: {
        Node *rest = build_binary(builder, OP_SUBTRACT, build_real(builder, SCALAR_F32, 1), last);
        return emit_multiply_add(builder, first, rest,
                                 build_binary(builder, OP_MULTIPLY, component(&values[1], index), last));
    }
    case CROSS:
        first = build_binary(builder, OP_MULTIPLY, values[0].nodes[(index + 1) % 3], values[1].nodes[(index + 2) % 3]);
        last = build_binary(builder, OP_MULTIPLY, values[0].nodes[(index + 2) % 3], values[1].nodes[(index + 1) % 3]);
        return build_binary(builder, OP_SUBTRACT, first, last);
    default:
        return count == 1 ? build_unary(builder, (Opcode)variant, SCALAR_F32, first)
                          : build_binary(builder, (Opcode)variant, first, last);
    }
}

static bool expand_componentwise(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Type *type = expansion->signature->result;
    uint32_t count = expansion->signature->parameters.count;
    if (!type_is_struct(type))
        return decline(expansion);
    Value result = {.type = type, .leaf_count = float_count(type)};
    for (uint32_t index = 0; index < result.leaf_count; index++)
        result.nodes[index] =
            compute_component(expansion->builder, expansion->variant, stack_at(importer, count - 1), count, index);
    importer->depth -= count;
    push(importer, result);
    return true;
}

// In the order of a Vector128 whose other lanes are zero.
static bool expand_dot(Expansion *expansion) {
    Builder *builder = expansion->builder;
    Value right = pop(expansion->importer), left = pop(expansion->importer);
    Node *products[3], *zero = build_real(builder, SCALAR_F32, 0);
    for (uint32_t index = 0; index < COUNT_OF(products); index++)
        products[index] =
            index < left.leaf_count ? build_binary(builder, OP_MULTIPLY, left.nodes[index], right.nodes[index]) : zero;
    Node *first_two = build_binary(builder, OP_ADD, products[0], products[1]);
    push_node(expansion->importer,
              build_binary(builder, OP_ADD, first_two, build_binary(builder, OP_ADD, products[2], zero)));
    return true;
}

static bool expand_short_creation(Expansion *expansion) {
    Type *type = expansion->signature->result;
    const TypeList parameters = expansion->signature->parameters;
    if (parameters.types[0]->kind != KIND_R4)
        return decline(expansion);
    Value result = {.type = type, .leaf_count = float_count(type)};
    for (uint32_t index = 0; index < result.leaf_count; index++)
        result.nodes[index] = stack_at(expansion->importer, parameters.count - 1 - index % parameters.count)->nodes[0];
    expansion->importer->depth -= parameters.count;
    push(expansion->importer, result);
    return true;
}

static bool expand_to_short_vector(Expansion *expansion) {
    Type *type = expansion->signature->result;
    Node *vector = pop(expansion->importer).nodes[0];
    Value result = {.type = type, .leaf_count = float_count(type)};
    for (uint32_t index = 0; index < result.leaf_count; index++)
        result.nodes[index] = build_lane(expansion->builder, vector, SCALAR_F32, index);
    push(expansion->importer, result);
    return true;
}

// The variant says whether the other lanes are zero.
static bool expand_from_short_vector(Expansion *expansion) {
    enum { CLEARS_FOURTH = 8, CLEARS_THIRD_AND_FOURTH = 12 };
    Builder *builder = expansion->builder;
    Value value = pop(expansion->importer);
    Node *vector = build_first_lane(builder, value.nodes[0]);
    for (uint32_t index = 1; index < value.leaf_count; index++) {
        bool clears = expansion->variant != 0 && index == value.leaf_count - 1;
        uint8_t cleared = !clears ? 0 : index == 2 ? CLEARS_FOURTH : CLEARS_THIRD_AND_FOURTH;
        vector =
            build_vector_with(builder, X64_INSERTPS, SCALAR_V128, vector, value.nodes[index], index << 4 | cleared);
    }
    push(expansion->importer, (Value){expansion->signature->result, 1, {vector}});
    return true;
}

bool expand_short_vector_conversion(Expansion *expansion) {
    const TypeList parameters = expansion->signature->parameters;
    if (!text_equals(expansion->method->name, "AsVector128") || !is_short_vector(parameters.types[0]))
        return decline(expansion);
    expansion->variant = 1;
    return expand_from_short_vector(expansion);
}

static Lane element_lane(const Expansion *expansion) {
    const Method *method = expansion->method;
    Type *element = (method->arguments.count != 0 ? method->arguments : method->owner->arguments).types[0];
    return type_has(element, TRAIT_VALUE_TYPE) && !type_is_struct(element) ? lane_of_type(element) : NO_LANE;
}

// The variant is the vector's size, or zero for the widest.
static bool expand_count(Expansion *expansion) {
    Lane lane = element_lane(expansion);
    if (lane == NO_LANE)
        return decline(expansion);
    uint32_t widest = cpu_has(CPU_AVX2) ? WIDE_VECTOR_BYTES : NARROW_VECTOR_BYTES;
    expansion->variant = (int)((expansion->variant != 0 ? (uint32_t)expansion->variant : widest) / lane_size(lane));
    return expand_to_constant(expansion);
}

static bool expand_is_supported(Expansion *expansion) {
    expansion->variant = element_lane(expansion) != NO_LANE;
    return expand_to_constant(expansion);
}

static bool expand_element_check(Expansion *expansion) {
    return element_lane(expansion) != NO_LANE || decline(expansion);
}

static bool expand_is_wide_accelerated(Expansion *expansion) {
    expansion->variant = cpu_has(CPU_AVX2);
    return expand_to_constant(expansion);
}

// clang-format off
#define SHORT_VECTOR_INTRINSICS INTRINSICS(                    \
    {"op_Addition", expand_componentwise, OP_ADD},             \
    {"op_Subtraction", expand_componentwise, OP_SUBTRACT},     \
    {"op_Multiply", expand_componentwise, OP_MULTIPLY},        \
    {"op_Division", expand_componentwise, OP_DIVIDE},          \
    {"op_UnaryNegation", expand_componentwise, OP_NEGATE},     \
    {"Abs", expand_componentwise, OP_ABSOLUTE},                \
    {"MultiplyAddEstimate", expand_componentwise, MULTIPLY_ADD}, \
    {"Lerp", expand_componentwise, INTERPOLATE},               \
    {"Cross", expand_componentwise, CROSS},                    \
    {"Dot", expand_dot, 0},                                    \
    {"Create", expand_short_creation, 0})

#define COUNT_INTRINSICS(size) INTRINSICS({"get_Count", expand_count, size}, {"get_IsSupported", expand_is_supported, 0})
#define ACCELERATED(answer) {"get_IsHardwareAccelerated", expand_to_constant, answer}

const IntrinsicClass vector_intrinsics[] = {
    {"System.Numerics", "Vector2", SHORT_VECTOR_INTRINSICS},
    {"System.Numerics", "Vector3", SHORT_VECTOR_INTRINSICS},
    {"System.Numerics", "Vector", INTRINSICS(ACCELERATED(true))},
    {"System.Numerics", "Vector`1", COUNT_INTRINSICS(0)},
    {"System.Runtime.Intrinsics", "Vector64", INTRINSICS(ACCELERATED(false))},
    {"System.Runtime.Intrinsics", "Vector128", INTRINSICS(
        ACCELERATED(true),
        {"AsVector2", expand_to_short_vector, 0},
        {"AsVector3", expand_to_short_vector, 0},
        {"AsVector128Unsafe", expand_from_short_vector, 0})},
    {"System.Runtime.Intrinsics", "Vector256", INTRINSICS({"get_IsHardwareAccelerated", expand_is_wide_accelerated, 0})},
    {"System.Runtime.Intrinsics", "Vector512", INTRINSICS(ACCELERATED(false))},
    {"System.Runtime.Intrinsics", "Vector64`1", COUNT_INTRINSICS(8)},
    {"System.Runtime.Intrinsics", "Vector128`1", COUNT_INTRINSICS(16)},
    {"System.Runtime.Intrinsics", "Vector256`1", COUNT_INTRINSICS(32)},
    {"System.Runtime.Intrinsics", "Vector512`1", COUNT_INTRINSICS(64)},
    {"System", "ThrowHelper", INTRINSICS(
        {"ThrowForUnsupportedNumericsVectorBaseType", expand_element_check, 0},
        {"ThrowForUnsupportedIntrinsicsVector64BaseType", expand_element_check, 0},
        {"ThrowForUnsupportedIntrinsicsVector128BaseType", expand_element_check, 0},
        {"ThrowForUnsupportedIntrinsicsVector256BaseType", expand_element_check, 0},
        {"ThrowForUnsupportedIntrinsicsVector512BaseType", expand_element_check, 0})},
    {NULL, NULL, NULL},
};
// clang-format on
