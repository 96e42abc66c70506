// type_handle.c: RuntimeTypeHandle's questions about a type, and the types made from it.
#include "corelib/reflection/internal.h"

#include "heap/handle.h"

enum { ARRAY_ATTRIBUTES = TYPE_PUBLIC | TYPE_SEALED | TYPE_SERIALIZABLE };

static Type *type_of(QCallTypeHandle handle) {
    return type_from_handle(handle.handle);
}

Assembly *type_home(const Type *type) {
    while (type->element != NULL)
        type = type->element;
    return type->kind == KIND_FUNCTION_POINTER ? assembly_corelib() : type->assembly;
}

bool type_token_is_exported(const Image *image, uint32_t token) {
    // The count of types bounds a cycle of nesting in a damaged image.
    for (uint32_t steps = metadata_row_count(image, TABLE_TYPE_DEF); steps != 0; steps--) {
        uint32_t visibility = metadata_cell(image, COLUMN_TYPE_DEF_FLAGS, token_row(token)) & TYPE_VISIBILITY_MASK;
        if (visibility != TYPE_NESTED_PUBLIC)
            return visibility == TYPE_PUBLIC;
        token = metadata_enclosing_type(image, token);
    }
    return false;
}

static bool is_visible(const Type *type) {
    while (type->element != NULL)
        type = type->element;
    if (type_is_variable(type))
        return true;
    TypeList parts = type->kind == KIND_FUNCTION_POINTER ? type->signature->parameters : type->arguments;
    for (uint32_t index = 0; index < parts.count; index++)
        if (!is_visible(parts.types[index]))
            return false;
    return type->kind == KIND_FUNCTION_POINTER ? is_visible(type->signature->result)
                                               : type_token_is_exported(type->assembly->image, type->token);
}

static int32_t get_is_visible(QCallTypeHandle handle) {
    return is_visible(type_of(handle));
}

static int32_t get_is_collectible(QCallTypeHandle handle) {
    return zone_of(type_of(handle)) != NULL;
}

static void get_runtime_type(uintptr_t handle, Object **result) {
    TRY_OR_RAISE(type_expose(type_from_handle(handle), result, error));
}

static Handle *create_cache_handle(QCallTypeHandle handle, int32_t kind) {
    return handle_new_in_zone(zone_of(type_of(handle)), kind, NULL);
}

static uintptr_t free_cache_handle(QCallTypeHandle handle, Handle *cache) {
    if (zone_of(type_of(handle)) == NULL)
        handle_free(cache);
    return 0;
}

static Object *get_assembly_if_exists(Object *type) {
    return LOAD_ACQUIRE(type_home(type_from_object(type))->state->runtime_assembly);
}

static Object *get_module_if_exists(Object *type) {
    return LOAD_ACQUIRE(type_home(type_from_object(type))->state->runtime_module);
}

static void get_assembly(Object **type, Object **result) {
    TRY_OR_RAISE(assembly_object(type_home(type_from_object(*type)), result, error));
}

static void get_module(Object **type, Object **result) {
    TRY_OR_RAISE(module_object(type_home(type_from_object(*type)), result, error));
}

static uint32_t get_attributes(Object *object) {
    Type *type = type_from_object(object);
    if (type_is_description(type))
        return TYPE_PUBLIC;
    return type_is_array(type) ? ARRAY_ATTRIBUTES : type_attributes(type);
}

static uint32_t get_token(Object *object) {
    Type *type = type_from_object(object);
    if (type_is_variable(type))
        return token_make(TABLE_GENERIC_PARAM, token_row(type->token));
    return type_is_description(type) || type_is_array(type) ? token_make(TABLE_TYPE_DEF, 0) : type->token;
}

static const char *get_name(Type *type) {
    return type->name;
}

static uintptr_t get_element(uintptr_t handle) {
    Type *element = type_from_handle(handle)->element;
    return element == NULL ? 0 : type_handle(element);
}

static int32_t get_rank(Object *object) {
    Type *type = type_from_object(object);
    return type->kind == KIND_VECTOR ? 1 : type->rank;
}

static bool are_same(Object *left, Object *right) {
    return left == right;
}

static bool contains_variables(Object *type) {
    return type_has(type_from_object(type), TRAIT_OPEN);
}

static bool is_variable(Object *type) {
    return type_is_variable(type_from_object(type));
}

static uint32_t get_variable_index(Object *type) {
    return type_from_object(type)->variable_index;
}

static uintptr_t get_enclosing(uintptr_t handle) {
    Type *type = type_from_handle(handle), *enclosing = NULL;
    if (!type_is_array(type))
        TRY_OR_RAISE(type_enclosing(type, &enclosing, error), 0);
    return (uintptr_t)enclosing;
}

static uintptr_t get_variable_type(uintptr_t handle) {
    Type *type;
    Method *method;
    TRY_OR_RAISE(variable_owner(type_from_handle(handle), &type, &method, error), 0);
    return (uintptr_t)type;
}

static void get_variable_method(QCallTypeHandle handle, Object **result) {
    Type *type;
    Method *method;
    TRY_OR_RAISE(variable_owner(type_of(handle), &type, &method, error));
    if (method != NULL)
        TRY_OR_RAISE(method_object(method, result, error));
}

static void get_constraints(QCallTypeHandle handle, Array **result) {
    TypeList constraints;
    TRY_OR_RAISE(variable_constraints(type_of(handle), &constraints, error) &&
                 types_expose(constraints, false, result, error));
}

static int32_t satisfies_constraints(QCallTypeHandle variable, QCallTypeHandle owner, Method *method,
                                     QCallTypeHandle argument) {
    Scope scope = {.assembly = type_home(type_of(variable))};
    if (method != NULL)
        scope = method_scope(method);
    else if (owner.handle != 0)
        scope = type_scope(type_of(owner));
    bool accepts;
    TRY_OR_RAISE(variable_accepts(type_of(variable), type_of(argument), &scope, &accepts, error), 0);
    return accepts;
}

static void get_instantiation(QCallTypeHandle handle, Array **result, int32_t as_runtime_types) {
    TypeList arguments = type_of(handle)->arguments;
    if (arguments.count != 0)
        TRY_OR_RAISE(types_expose(arguments, as_runtime_types, result, error));
}

static void get_generic_definition(QCallTypeHandle handle, Object **result) {
    TRY_OR_RAISE(type_expose(type_of(handle)->generic_definition, result, error));
}

static void instantiate(QCallTypeHandle handle, const uintptr_t *arguments, int32_t count, Object **result) {
    Arena arena = {0};
    Error error;
    Type *type;
    if (!type_instantiate(type_of(handle), types_from_handles(&arena, arguments, count), &type, &error) ||
        !type_check_constraints(type, &error) || !type_expose(type, result, &error))
        engine_raise(&error);
    arena_release(&arena);
}

static void make_array(QCallTypeHandle handle, uint32_t rank, Object **result) {
    TRY_OR_RAISE(type_expose(type_array_of(type_of(handle), rank), result, error));
}

static void make_vector(QCallTypeHandle handle, Object **result) {
    TRY_OR_RAISE(type_expose(type_vector_of(type_of(handle)), result, error));
}

// The format takes the type's name, then its assembly's.
static bool check_not_byref(const Type *element, const char *format, Error *error) {
    if (element->kind != KIND_BYREF)
        return true;
    Arena arena = {0};
    error_format(error, ERROR_TYPE_LOAD, format, type_full_name(&arena, element),
                 assembly_name_text(&arena, &type_home(element)->name));
    arena_release(&arena);
    return false;
}

static void make_byref(QCallTypeHandle handle, Object **result) {
    Type *element = type_of(handle);
    TRY_OR_RAISE(check_not_byref(element, "Could not create a ByRef of a ByRef. Type: '%s'. Assembly: '%s'.", error) &&
                 type_expose(type_byref_to(element), result, error));
}

static void make_pointer(QCallTypeHandle handle, Object **result) {
    Type *element = type_of(handle);
    TRY_OR_RAISE(
        check_not_byref(element, "Could not create a pointer to a ByRef. Type: '%s'. Assembly: '%s'.", error) &&
        type_expose(type_pointer_to(element), result, error));
}

static bool is_unmanaged_function_pointer(Object *object) {
    Type *type = type_from_object(object);
    return type->kind == KIND_FUNCTION_POINTER && type->signature->is_unmanaged;
}

static void get_function_pointer_types(QCallTypeHandle handle, Array **result) {
    const Signature *signature = type_of(handle)->signature;
    Type *types[signature->parameters.count + 1];
    types[0] = signature->result;
    for (uint32_t index = 0; index < signature->parameters.count; index++)
        types[index + 1] = signature->parameters.types[index];
    TRY_OR_RAISE(types_expose((TypeList){types, signature->parameters.count + 1}, false, result, error));
}

static void get_interfaces(Type *type, Array **result) {
    TypeList interfaces;
    TRY_OR_RAISE(type_interfaces(type, &interfaces, error));
    if (interfaces.count != 0)
        TRY_OR_RAISE(types_expose(interfaces, false, result, error));
}

NATIVE_ENTRIES(
    type_handle, {"QCall_FreeGCHandleForTypeHandle", free_cache_handle},
    {"QCall_GetGCHandleForTypeHandle", create_cache_handle}, {"RuntimeTypeHandle.CompareCanonicalHandles", are_same},
    {"RuntimeTypeHandle.ContainsGenericVariables", contains_variables}, {"RuntimeTypeHandle.GetArrayRank", get_rank},
    {"RuntimeTypeHandle.GetAssemblyIfExists", get_assembly_if_exists},
    {"RuntimeTypeHandle.GetAttributes", get_attributes}, {"RuntimeTypeHandle.GetElementTypeHandle", get_element},
    {"RuntimeTypeHandle.GetGenericVariableIndex", get_variable_index},
    {"RuntimeTypeHandle.GetModuleIfExists", get_module_if_exists}, {"RuntimeTypeHandle.GetToken", get_token},
    {"RuntimeTypeHandle.GetUtf8NameInternal", get_name}, {"RuntimeTypeHandle.IsGenericVariable", is_variable},
    {"RuntimeTypeHandle.IsUnmanagedFunctionPointer", is_unmanaged_function_pointer},
    {"RuntimeTypeHandle_GetArgumentTypesFromFunctionPointer", get_function_pointer_types},
    {"RuntimeTypeHandle_GetAssemblySlow", get_assembly}, {"RuntimeTypeHandle_GetConstraints", get_constraints},
    {"RuntimeTypeHandle_GetDeclaringMethodForGenericParameter", get_variable_method},
    {"RuntimeTypeHandle_GetDeclaringTypeHandle", get_enclosing},
    {"RuntimeTypeHandle_GetDeclaringTypeHandleForGenericVariable", get_variable_type},
    {"RuntimeTypeHandle_GetGenericTypeDefinition", get_generic_definition},
    {"RuntimeTypeHandle_GetInstantiation", get_instantiation}, {"RuntimeTypeHandle_GetInterfaces", get_interfaces},
    {"RuntimeTypeHandle_GetModuleSlow", get_module},
    {"RuntimeTypeHandle_GetRuntimeTypeFromHandleSlow", get_runtime_type},
    {"RuntimeTypeHandle_Instantiate", instantiate}, {"RuntimeTypeHandle_IsCollectible", get_is_collectible},
    {"RuntimeTypeHandle_IsVisible", get_is_visible}, {"RuntimeTypeHandle_MakeArray", make_array},
    {"RuntimeTypeHandle_MakeByRef", make_byref}, {"RuntimeTypeHandle_MakePointer", make_pointer},
    {"RuntimeTypeHandle_MakeSZArray", make_vector},

    {"RuntimeTypeHandle_SatisfiesConstraints", satisfies_constraints});
