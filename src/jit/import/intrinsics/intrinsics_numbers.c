// intrinsics_numbers.c: arithmetic that has an instruction of its own.
#include "jit/import/intrinsics/intrinsics.h"

#include "arch/x64/cpu.h"
#include "jit/ir/extremes.h"
#include "jit/ir/vectors.h"

static Type *first_parameter(const Expansion *expansion) {
    return expansion->signature->parameters.types[0];
}

static bool takes_one_real(const Expansion *expansion) {
    return expansion->signature->parameters.count == 1 && scalar_is_float(scalar_of(first_parameter(expansion)));
}

static bool expand_real_operation(Expansion *expansion) {
    if (!takes_one_real(expansion))
        return decline(expansion);
    import_unary(expansion->importer, expansion->variant);
    return true;
}

static bool expand_round(Expansion *expansion) {
    if (!takes_one_real(expansion))
        return decline(expansion);
    Node *value = pop_node(expansion->importer), *rounded = BUILD(expansion->builder, OP_ROUND, value->type, value);
    rounded->index = (uint32_t)expansion->variant;
    push_node(expansion->importer, rounded);
    return true;
}

// An estimate may be exact. The variant says whether it is of the square root's reciprocal.
static bool expand_reciprocal(Expansion *expansion) {
    Builder *builder = expansion->builder;
    Node *value = pop_node(expansion->importer);
    if (expansion->variant != 0)
        value = build_unary(builder, OP_SQUARE_ROOT, value->type, value);
    push_node(expansion->importer, build_binary(builder, OP_DIVIDE, build_real(builder, value->type, 1), value));
    return true;
}

Node *emit_multiply_add(Builder *builder, Node *left, Node *right, Node *addend) {
    if (!cpu_has(CPU_FMA))
        return build_binary(builder, OP_ADD, build_binary(builder, OP_MULTIPLY, left, right), addend);
    VectorForm form = {left->type == SCALAR_F32 ? X64_FMADD231SS : X64_FMADD231SD, left->type, left->type,
                       NO_IMMEDIATE};
    return build_vector_node(builder, form, (Node *const[]){addend, left, right}, 3);
}

// The variant says whether it is only an estimate, which without the instruction rounds twice.
static bool expand_multiply_add(Expansion *expansion) {
    if (!cpu_has(CPU_FMA) && expansion->variant == 0)
        return decline(expansion);
    Node *addend = pop_node(expansion->importer), *right = pop_node(expansion->importer),
         *left = pop_node(expansion->importer);
    push_node(expansion->importer, emit_multiply_add(expansion->builder, left, right, addend));
    return true;
}

static bool expand_native_conversion(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Type *target = expansion->signature->result;
    if (type_is_struct(target) || !type_has(target, TRAIT_VALUE_TYPE)) {
        Method *general = type_find_method(expansion->method->owner, "ConvertToInteger", 1);
        TRY(method_instantiate(general, expansion->method->arguments, &general, importer->error));
        return import_call_to(importer, general, false);
    }
    if (target->kind == KIND_U8 || target->kind == KIND_NUINT || target->kind == KIND_U4) {
        import_conversion(importer, target->kind);
        return true;
    }
    Node *converted =
        BUILD(expansion->builder, OP_FLOAT_TO_INTEGER_NATIVE, scalar_widened(target->scalar), pop_node(importer));
    push_node(importer, build_narrow(expansion->builder, target->scalar, converted));
    return true;
}

// The variant is the signed condition under which the first argument is the result.
static bool expand_minimum_or_maximum(Expansion *expansion) {
    Type *type = first_parameter(expansion);
    if (type_is_struct(type))
        return decline(expansion);
    if (scalar_is_float(type->scalar)) {
        Node *right = pop_node(expansion->importer), *left = pop_node(expansion->importer);
        RealExtreme extreme = {expansion->variant == CONDITION_GREATER_OR_EQUAL, left, right};
        push_node(expansion->importer, build_real_extreme(expansion->builder, extreme));
        return true;
    }
    bool is_unsigned = type->kind == KIND_U4 || type->kind == KIND_U8 || type->kind == KIND_NUINT;
    Condition condition = (Condition)(expansion->variant + (is_unsigned ? CONDITION_BELOW - CONDITION_LESS : 0));
    Node *right = pop_node(expansion->importer), *left = pop_node(expansion->importer);
    Node *is_left = build_compare(expansion->builder, condition, left, right);
    if (node_is_constant(is_left))
        push_node(expansion->importer, is_left->integer != 0 ? left : right);
    else
        push_node(expansion->importer,
                  BUILD(expansion->builder, OP_SELECT, scalar_widened(type->scalar), is_left, left, right));
    return true;
}

// Only the overloads that return the high half and write the low one.
static bool expand_wide_multiply(Expansion *expansion) {
    Importer *importer = expansion->importer;
    const TypeList parameters = expansion->signature->parameters;
    if (parameters.count != 3 || parameters.types[0] != parameters.types[1])
        return decline(expansion);
    Node *low = pop_node(importer), *right = pop_node(importer), *left = pop_node(importer);
    store_scalar(importer, pointer_place(importer, low), 0, SCALAR_I64,
                 build_binary(expansion->builder, OP_MULTIPLY, left, right));
    Opcode opcode = parameters.types[0]->kind == KIND_U8 ? OP_MULTIPLY_HIGH_UNSIGNED : OP_MULTIPLY_HIGH;
    push_node(importer, build_binary(expansion->builder, opcode, left, right));
    return true;
}

static bool expand_bit_count(Expansion *expansion) {
    push_node(expansion->importer,
              build_unary(expansion->builder, expansion->variant, SCALAR_I32, pop_node(expansion->importer)));
    return true;
}

static bool expand_logarithm(Expansion *expansion) {
    Builder *builder = expansion->builder;
    Node *value = pop_node(expansion->importer);
    Node *not_zero = build_binary(builder, OP_OR, value, build_constant(builder, value->type, 1));
    Node *highest_bit = build_int32(builder, (int32_t)scalar_size(value->type) * 8 - 1);
    push_node(expansion->importer,
              build_binary(builder, OP_XOR, build_unary(builder, OP_LEADING_ZEROS, SCALAR_I32, not_zero), highest_bit));
    return true;
}

// The variant says whether it goes to the right.
static bool expand_rotate(Expansion *expansion) {
    if (expansion->variant != 0)
        import_unary(expansion->importer, OP_NEGATE);
    import_shift(expansion->importer, OP_ROTATE_LEFT);
    return true;
}

static bool expand_byte_swap(Expansion *expansion) {
    Scalar scalar = scalar_of(first_parameter(expansion));
    if (expansion->signature->parameters.count != 1 || (scalar != SCALAR_I32 && scalar != SCALAR_I64))
        return decline(expansion);
    import_unary(expansion->importer, OP_BYTE_SWAP);
    return true;
}

// clang-format off
#define MATH_INTRINSICS INTRINSICS(                                \
    {"Sqrt", expand_real_operation, OP_SQUARE_ROOT},               \
    {"Abs", expand_real_operation, OP_ABSOLUTE},                   \
    {"Round", expand_round, 0},                                    \
    {"Floor", expand_round, 1},                                    \
    {"Ceiling", expand_round, 2},                                  \
    {"Truncate", expand_round, 3},                                 \
    {"Min", expand_minimum_or_maximum, CONDITION_LESS_OR_EQUAL},   \
    {"Max", expand_minimum_or_maximum, CONDITION_GREATER_OR_EQUAL}, \
    {"FusedMultiplyAdd", expand_multiply_add, 0},                  \
    {"BigMul", expand_wide_multiply, 0},                           \
    {"ReciprocalEstimate", expand_reciprocal, 0},                  \
    {"ReciprocalSqrtEstimate", expand_reciprocal, 1})

#define REAL_INTRINSICS INTRINSICS(                          \
    {"ConvertToIntegerNative", expand_native_conversion, 0}, \
    {"MultiplyAddEstimate", expand_multiply_add, 1})

const IntrinsicClass number_intrinsics[] = {
    {"System", "Math", MATH_INTRINSICS},
    {"System", "MathF", MATH_INTRINSICS},
    {"System", "Double", REAL_INTRINSICS},
    {"System", "Single", REAL_INTRINSICS},
    {"System.Numerics", "BitOperations", INTRINSICS(
        {"PopCount", expand_bit_count, OP_POPULATION_COUNT},
        {"LeadingZeroCount", expand_bit_count, OP_LEADING_ZEROS},
        {"TrailingZeroCount", expand_bit_count, OP_TRAILING_ZEROS},
        {"Log2", expand_logarithm, 0},
        {"RotateLeft", expand_rotate, 0},
        {"RotateRight", expand_rotate, 1})},
    {"System.Buffers.Binary", "BinaryPrimitives", INTRINSICS({"ReverseEndianness", expand_byte_swap, 0})},
    {NULL, NULL, NULL},
};
// clang-format on
