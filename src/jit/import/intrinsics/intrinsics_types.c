// intrinsics_types.c: questions about types, which generic code asks all the time and which fold to constants.
#include "jit/import/intrinsics/intrinsics.h"

#include "heap/object.h"
#include "types/activation.h"

// The type of a `typeof` on the stack, or NULL. Open types are left to reflection.
static Type *constant_type(Expansion *expansion, uint32_t distance) {
    Type *type = node_represented_type(stack_at(expansion->importer, distance)->nodes[0]);
    return type != NULL && !type_has(type, TRAIT_OPEN) ? type : NULL;
}

static bool answer(Expansion *expansion, int result) {
    expansion->variant = result;
    return expand_to_constant(expansion);
}

static bool answer_with_type(Expansion *expansion, Type *type) {
    TRY(type_load(type, expansion->importer->error));
    *stack_at(expansion->importer, 0) = scalar_value(emit_type_object(expansion->importer, type));
    return true;
}

static bool expand_type_from_handle(Expansion *expansion) {
    Value *handle = stack_at(expansion->importer, 0);
    *handle = scalar_value(handle->nodes[0]);
    return true;
}

static bool expand_get_type(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Node *class = emit_load_class(importer, pop_node(importer));
    if (node_is_constant(class)) {
        push_node(importer, emit_type_object(importer, (Type *)class->integer));
        return true;
    }
    Node *object = BUILD_HELPER(expansion->builder, HELPER_TYPE_OBJECT_OF_CLASS, SCALAR_REF, class);
    object->known_class = known_type(KNOWN_RUNTIME_TYPE);
    object->flags = NODE_NOT_NULL | NODE_EXACT_CLASS;
    push_node(importer, object);
    return true;
}

static bool expand_method_table(Expansion *expansion) {
    push_node(expansion->importer, emit_load_class(expansion->importer, pop_node(expansion->importer)));
    return true;
}

// The address of the Type behind a `typeof` or a GetType, or NULL.
static Node *class_behind(Expansion *expansion, Node *object) {
    Type *type = node_represented_type(object);
    if (type != NULL)
        return build_pointer(expansion->builder, type);
    object = node_origin(object);
    Node *call = object->opcode == OP_CALL_RESULT ? node_input(object, 0) : NULL;
    return call != NULL && call->call->kind == CALL_HELPER && call->call->helper == HELPER_TYPE_OBJECT_OF_CLASS
               ? node_input(call, 0)
               : NULL;
}

static bool expand_type_comparison(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Node *left = stack_at(importer, 1)->nodes[0], *right = stack_at(importer, 0)->nodes[0];
    Node *left_class = class_behind(expansion, left), *right_class = class_behind(expansion, right);
    // A RuntimeType equals only itself, and null only null.
    if (left_class == NULL && right_class == NULL && !node_is_constant(left) && !node_is_constant(right))
        return decline(expansion);
    if (left_class != NULL && right_class != NULL) {
        *stack_at(importer, 1) = scalar_value(left_class);
        *stack_at(importer, 0) = scalar_value(right_class);
    }
    push_node(importer, import_comparison(importer, expansion->variant));
    return true;
}

static bool expand_has_trait(Expansion *expansion) {
    Type *type = constant_type(expansion, 0);
    return type != NULL ? answer(expansion, type_has(type, (uint32_t)expansion->variant)) : decline(expansion);
}

static bool is_primitive(const Type *type) {
    return (type->kind >= KIND_BOOL && type->kind <= KIND_R8) || type->kind == KIND_NINT || type->kind == KIND_NUINT;
}

static bool expand_is_primitive(Expansion *expansion) {
    Type *type = constant_type(expansion, 0);
    return type != NULL ? answer(expansion, is_primitive(type)) : decline(expansion);
}

static bool expand_is_generic(Expansion *expansion) {
    Type *type = constant_type(expansion, 0);
    return type != NULL ? answer(expansion, type->generic_definition != NULL) : decline(expansion);
}

static bool expand_generic_definition(Expansion *expansion) {
    Type *type = constant_type(expansion, 0);
    return type != NULL && type->generic_definition != NULL ? answer_with_type(expansion, type->generic_definition)
                                                            : decline(expansion);
}

static bool expand_underlying_type(Expansion *expansion) {
    Type *type = constant_type(expansion, 0);
    return type != NULL && type_has(type, TRAIT_ENUM) ? answer_with_type(expansion, type_underlying(type))
                                                      : decline(expansion);
}

static bool expand_type_handle(Expansion *expansion) {
    if (constant_type(expansion, 0) == NULL)
        return decline(expansion);
    stack_at(expansion->importer, 0)->type = known_type(KNOWN_RUNTIME_TYPE_HANDLE);
    return true;
}

static bool expand_handle_value(Expansion *expansion) {
    Type *type = constant_type(expansion, 0);
    if (type == NULL)
        return decline(expansion);
    *stack_at(expansion->importer, 0) = scalar_value(build_pointer(expansion->builder, (void *)type_handle(type)));
    return true;
}

// The variant is the distance of the source type from the top of the stack.
static bool expand_assignable(Expansion *expansion) {
    Type *source = constant_type(expansion, (uint32_t)expansion->variant),
         *target = constant_type(expansion, 1 - (uint32_t)expansion->variant);
    if (source == NULL || target == NULL || type_is_description(source) || type_is_description(target) ||
        source->kind == KIND_VOID)
        return decline(expansion);
    bool is_assignable;
    TRY(type_check_instance(source, target, &is_assignable, expansion->importer->error));
    return answer(expansion, is_assignable);
}

static bool expand_contains_references(Expansion *expansion) {
    Type *type = expansion->method->arguments.types[0];
    TRY(prepare_type(expansion->importer, type));
    return answer(expansion, type_is_reference(type) || (type_is_struct(type) && (type->reference_count != 0 ||
                                                                                  type_has(type, TRAIT_HAS_BYREFS))));
}

// Whether Equals is the same as comparing the bytes. To say no is always safe.
static bool expand_is_bitwise_equatable(Expansion *expansion) {
    Type *type = expansion->method->arguments.types[0];
    TRY(prepare_type(expansion->importer, type));
    bool is_integer = (is_primitive(type) || type_has(type, TRAIT_ENUM)) && !scalar_is_float(type->scalar);
    return answer(expansion, is_integer || (type_has(type, TRAIT_CORELIB) && type_is_struct(type) &&
                                            text_equals(type->name, "Rune")));
}

static bool expand_is_known_constant(Expansion *expansion) {
    const Value *value = stack_at(expansion->importer, 0);
    return answer(expansion,
                  expansion->importer->is_optimizing && value->type == NULL && node_is_constant(value->nodes[0]));
}

static bool expand_enum_equals(Expansion *expansion) {
    push_node(expansion->importer, import_comparison(expansion->importer, CONDITION_EQUAL));
    return true;
}

// Types smaller than int compare by subtracting, as their own CompareTo does.
static bool expand_enum_comparison(Expansion *expansion) {
    Builder *builder = expansion->builder;
    Type *type = type_underlying(expansion->signature->parameters.types[0]);
    Node *right = pop_node(expansion->importer), *left = pop_node(expansion->importer);
    if (type->size >= 4) {
        bool is_unsigned = type->kind == KIND_U4 || type->kind == KIND_U8 || type->kind == KIND_NUINT;
        Node *is_greater = build_compare(builder, is_unsigned ? CONDITION_ABOVE : CONDITION_GREATER, left, right);
        right = build_compare(builder, is_unsigned ? CONDITION_BELOW : CONDITION_LESS, left, right);
        left = is_greater;
    }
    push_node(expansion->importer, build_binary(builder, OP_SUBTRACT, left, right));
    return true;
}

// Reads the two boxes, which then have no other use.
static bool expand_has_flag(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Node *value = stack_at(importer, 1)->nodes[0], *flag = stack_at(importer, 0)->nodes[0];
    if (value->opcode != OP_NEW_OBJECT || flag->opcode != OP_NEW_OBJECT || value->class_type != flag->class_type ||
        !type_has(value->class_type, TRAIT_ENUM) || scalar_is_float(value->class_type->scalar))
        return decline(expansion);
    MemoryAccess payload = {.offset = OBJECT_FIELDS_OFFSET, .scalar = value->class_type->scalar, .alias = ALIAS_FIELD};
    flag = build_load(expansion->builder, pop_node(importer), payload);
    value = build_load(expansion->builder, pop_node(importer), payload);
    push_node(importer, build_compare(expansion->builder, CONDITION_EQUAL,
                                      build_binary(expansion->builder, OP_AND, value, flag), flag));
    return true;
}

static bool instantiate_corelib_type(Importer *importer, const char *name, Type *argument, Type **result) {
    TRY(type_instantiate(corelib_type(name), (TypeList){&argument, 1}, result, importer->error));
    return type_load(*result, importer->error);
}

// Picks the class of a default comparer as ComparerHelpers does by reflection. The variant says whether it orders.
static bool expand_default_comparer(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Type *type = constant_type(expansion, 0), *interface, *comparer;
    bool orders = expansion->variant != 0;
    if (type == NULL || type_is_description(type) || type_has(type, TRAIT_BYREF_LIKE))
        return decline(expansion);
    TRY(instantiate_corelib_type(importer, orders ? "System.IComparable`1" : "System.IEquatable`1", type, &interface));
    bool implements;
    TRY(type_check_instance(type, interface, &implements, importer->error));
    const char *kind = implements                       ? "Generic"
                       : type_has(type, TRAIT_NULLABLE) ? "Nullable"
                       : type_has(type, TRAIT_ENUM)     ? "Enum"
                                                        : "Object";
    const char *name =
        arena_format(importer->arena, "System.Collections.Generic.%s%sComparer`1", kind, orders ? "" : "Equality");
    if (!orders && type == known_type(KNOWN_STRING))
        comparer = corelib_type("System.Collections.Generic.StringEqualityComparer");
    else
        TRY(instantiate_corelib_type(importer, name, type_has(type, TRAIT_NULLABLE) ? type->arguments.types[0] : type,
                                     &comparer));
    // These classes have no fields, so their constructors have nothing to do.
    *stack_at(importer, 0) = scalar_value(emit_new_object(importer, comparer));
    return true;
}

static bool expand_create_instance(Expansion *expansion) {
    Method *factory = NULL;
    if (expansion->method->arguments.count == 1)
        TRY(activation_stub(expansion->method->arguments.types[0], &factory, expansion->importer->error));
    return factory != NULL ? import_call_to(expansion->importer, factory, false) : decline(expansion);
}

// As type_underlying_kind.
static bool expand_underlying_kind(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Builder *builder = expansion->builder;
    Place type = address_place(pop_node(importer));
    Node *underlying = load_scalar(importer, type, offsetof(Type, underlying_kind), SCALAR_U8);
    Node *is_enum = build_compare(builder, CONDITION_NOT_EQUAL, underlying, build_int32(builder, 0));
    Node *kind = load_scalar(importer, type, offsetof(Type, kind), SCALAR_U8);
    push_node(importer, BUILD(builder, OP_SELECT, SCALAR_I32, is_enum, underlying, kind));
    return true;
}

// The IL reads the generic dictionary, which a Type does not have.
static bool expand_is_nullable_for(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Builder *builder = expansion->builder;
    Node *boxed = pop_node(importer);
    Place type = address_place(pop_node(importer));
    Node *traits = load_scalar(importer, type, offsetof(Type, traits), SCALAR_I32);
    Choice choice =
        choice_begin(importer, build_binary(builder, OP_AND, traits, build_int32(builder, TRAIT_NULLABLE)), 0.5F);
    Place arguments = address_place(load_scalar(importer, type, offsetof(Type, arguments.types), SCALAR_I64));
    choice_otherwise(importer, &choice,
                     build_compare(builder, CONDITION_EQUAL, load_scalar(importer, arguments, 0, SCALAR_I64), boxed));
    push_node(importer, choice_end(importer, &choice, build_int32(builder, 0)));
    return true;
}

static bool expand_is_instance_of_handle(Expansion *expansion) {
    Builder *builder = expansion->builder;
    Node *object = pop_node(expansion->importer), *handle = pop_node(expansion->importer);
    Node *is_instance = BUILD_HELPER(builder, HELPER_IS_INSTANCE_OF_HANDLE, SCALAR_I32, object, handle);
    push_node(expansion->importer,
              BUILD(builder, OP_SELECT, SCALAR_REF, is_instance, object, build_object(builder, NULL)));
    return true;
}

// The runtime's answer is already the one that reflection wants for a Nullable.
static bool expand_can_cast(Expansion *expansion) {
    Importer *importer = expansion->importer;
    if (!node_is_constant(stack_at(importer, 0)->nodes[0]) || stack_at(importer, 0)->nodes[0]->integer == 0 ||
        stack_at(importer, 1)->leaf_count != 1 || stack_at(importer, 2)->leaf_count != 1)
        return decline(expansion);
    pop_node(importer);
    for (uint32_t distance = 0; distance < 2; distance++)
        *stack_at(importer, distance) = scalar_value(stack_at(importer, distance)->nodes[0]);
    return import_call_to(
        importer, corelib_method("System.Runtime.CompilerServices.TypeHandle", "CanCastTo_NoCacheLookup", 2), false);
}

// CastResult.MaybeCast sends CoreLib to the runtime, which has its own cache.
enum { MAYBE_CAST = 2 };

// clang-format off
const IntrinsicClass type_intrinsics[] = {
    {"System", "Type", INTRINSICS(
        {"GetTypeFromHandle", expand_type_from_handle, 0},
        {"op_Equality", expand_type_comparison, CONDITION_EQUAL},
        {"op_Inequality", expand_type_comparison, CONDITION_NOT_EQUAL},
        {"get_IsValueType", expand_has_trait, TRAIT_VALUE_TYPE},
        {"get_IsEnum", expand_has_trait, TRAIT_ENUM},
        {"get_IsByRefLike", expand_has_trait, TRAIT_BYREF_LIKE},
        {"get_IsPrimitive", expand_is_primitive, 0},
        {"get_IsGenericType", expand_is_generic, 0},
        {"get_TypeHandle", expand_type_handle, 0},
        {"GetGenericTypeDefinition", expand_generic_definition, 0},
        {"GetEnumUnderlyingType", expand_underlying_type, 0},
        {"IsAssignableFrom", expand_assignable, 0},
        {"IsAssignableTo", expand_assignable, 1})},
    {"System", "RuntimeType", INTRINSICS({"get_IsActualEnum", expand_has_trait, TRAIT_ENUM})},
    {"System", "RuntimeTypeHandle", INTRINSICS({"ToIntPtr", expand_handle_value, 0})},
    {"System", "Object", INTRINSICS({"GetType", expand_get_type, 0})},
    {"System", "Enum", INTRINSICS({"HasFlag", expand_has_flag, 0})},
    {"System", "Activator", INTRINSICS({"CreateInstance", expand_create_instance, 0})},
    {"System.Runtime.CompilerServices", "RuntimeHelpers", INTRINSICS(
        {"GetMethodTable", expand_method_table, 0},
        {"IsReferenceOrContainsReferences", expand_contains_references, 0},
        {"IsBitwiseEquatable", expand_is_bitwise_equatable, 0},
        {"IsKnownConstant", expand_is_known_constant, 0},
        {"EnumEquals", expand_enum_equals, 0},
        {"EnumCompareTo", expand_enum_comparison, 0})},
    {"System.Collections.Generic", "ComparerHelpers", INTRINSICS(
        {"CreateDefaultEqualityComparer", expand_default_comparer, 0},
        {"CreateDefaultComparer", expand_default_comparer, 1})},
    {"System.Runtime.CompilerServices", "CastCache", INTRINSICS({"TryGet", expand_to_constant, MAYBE_CAST})},
    {"System.Runtime.CompilerServices", "CastHelpers", INTRINSICS(
        {"IsInstanceOfAny", expand_is_instance_of_handle, 0},
        {"IsNullableForType", expand_is_nullable_for, 0})},
    {"System.Runtime.CompilerServices", "TypeHandle", INTRINSICS({"CanCastToWorker", expand_can_cast, 0})},
    {"System.Runtime.CompilerServices", "MethodTable", INTRINSICS(
        {"GetPrimitiveCorElementType", expand_underlying_kind, 0})},
    // Reflection's invoke stubs call it only to keep their callee from being inlined, and drop the result.
    {"System.StubHelpers", "StubHelpers", INTRINSICS({"NextCallReturnAddress", expand_to_constant, 0})},
    {NULL, NULL, NULL},
};
// clang-format on
