// activation.c: makes objects of a type that is known only at run time.
#include "corelib/reflection/internal.h"

#include "code/method_code.h"

// A managed function that takes a Type and returns a zeroed object.
static CodeAddress allocator(void) {
    return method_entry_point(corelib_method("System.RuntimeTypeHandle", "InternalAllocNoChecks", 1));
}

// The type of the object that holds a value.
static bool boxed_type(Type *type, Type **result, Error *error) {
    *result = type_has(type, TRAIT_NULLABLE) ? type->arguments.types[0] : type;
    return type_load(*result, error);
}

// What Activator reports as a missing constructor is, without a constructor, a bad argument or a denied access.
static bool check_instantiable(Type *type, bool runs_constructor, Error *error) {
    ErrorKind shape_kind = runs_constructor ? ERROR_MISSING_METHOD : ERROR_ARGUMENT;
    ErrorKind abstract_kind = runs_constructor ? ERROR_MISSING_METHOD : ERROR_MEMBER_ACCESS;
    if (type->kind == KIND_VOID || type_is_description(type) || type_is_array(type))
        return error_set(error, shape_kind, "Type is not supported.");
    if (type_has(type, TRAIT_DELEGATE))
        return error_set(error, ERROR_ARGUMENT, "Type is not supported.");
    if (type == known_type(KNOWN_STRING))
        return error_set(error, shape_kind, "Uninitialized Strings cannot be created.");
    if (type_has(type, TRAIT_INTERFACE))
        return error_set(error, abstract_kind, "Cannot create an instance of an interface.");
    if (type_has(type, TRAIT_ABSTRACT))
        return error_set(error, abstract_kind, "Cannot create an abstract class.");
    if (type_has(type, TRAIT_OPEN))
        return error_set(error, ERROR_MEMBER_ACCESS,
                         "Cannot create a type for which Type.ContainsGenericParameters is true.");
    return true;
}

static bool check_boxable(Type *type, Error *error) {
    return !type_has(type, TRAIT_BYREF_LIKE) ||
           error_set(error, ERROR_NOT_SUPPORTED, "Cannot create boxed ByRef-like values.");
}

// A Nullable has no allocator, since its default value boxes to null. A struct needs no constructor.
static void get_activation_info(Object **runtime_type, CodeAddress *allocate, Type **allocated,
                                CodeAddress *object_constructor, CodeAddress *value_constructor, int32_t *is_public) {
    Type *type = type_from_object(*runtime_type);
    TRY_OR_RAISE(check_instantiable(type, true, error));
    *is_public = true;
    if (type_has(type, TRAIT_NULLABLE))
        return;
    *allocate = allocator();
    *allocated = type;
    Method *constructor = type_default_constructor(type);
    if (constructor == NULL) {
        if (!type_has(type, TRAIT_VALUE_TYPE))
            engine_raise_new(ERROR_MISSING_METHOD, "No parameterless constructor defined.");
        return;
    }
    *is_public = (constructor->attributes & ACCESS_MASK) == ACCESS_PUBLIC;
    if (type_has(type, TRAIT_VALUE_TYPE)) {
        *object_constructor = method_unboxing_entry_point(constructor);
        *value_constructor = method_entry_point(constructor);
    } else {
        *object_constructor = method_entry_point(constructor);
    }
}

// No constructor will run to trigger the class constructors that must precede an instance.
static bool initialize_precise_classes(Type *type, Error *error) {
    for (; type != NULL; type = type->parent)
        if (type_has(type, TRAIT_HAS_CLASS_CONSTRUCTOR) && !type_has(type, TRAIT_BEFORE_FIELD_INIT))
            TRY(engine_initialize_class(type, error));
    return true;
}

static void get_uninitialized_info(QCallTypeHandle handle, CodeAddress *allocate, Type **allocated) {
    Type *type = type_from_handle(handle.handle);
    TRY_OR_RAISE(check_instantiable(type, false, error) && check_boxable(type, error) &&
                 boxed_type(type, allocated, error) && initialize_precise_classes(*allocated, error));
    *allocate = allocator();
}

static void get_box_info(QCallTypeHandle handle, CodeAddress *allocate, Type **allocated, uint32_t *nullable_offset,
                         uint32_t *size) {
    Type *type = type_from_handle(handle.handle);
    TRY_OR_RAISE(check_instantiable(type, false, error) && check_boxable(type, error) &&
                 boxed_type(type, allocated, error));
    *allocate = allocator();
    *nullable_offset = type_has(type, TRAIT_NULLABLE) ? type->nullable_value_offset : 0;
    *size = (*allocated)->size;
}

static void allocate_unchecked(Type *type, Object **result) {
    TRY_OR_RAISE(object_new(type, result, error));
}

static void allocate_initialized(Type *type, Object **result) {
    TRY_OR_RAISE(initialize_precise_classes(type, error) && object_new(type, result, error));
}

// The model may itself be an instantiation.
static void create_with_other_arguments(QCallTypeHandle model, const uintptr_t *handles, uint32_t count,
                                        Object **result) {
    Type *arguments[count], *type;
    for (uint32_t index = 0; index < count; index++)
        arguments[index] = type_from_handle(handles[index]);
    Type *definition = type_from_handle(model.handle)->generic_definition;
    TRY_OR_RAISE(type_instantiate(definition, (TypeList){arguments, count}, &type, error) && type_load(type, error) &&
                 object_new(type, result, error) &&
                 engine_call(type_default_constructor(type), ARGUMENTS((uintptr_t)*result), NULL, error));
}

NATIVE_ENTRIES(activation, {"ReflectionInvocation_GetBoxInfo", get_box_info},
               {"ReflectionSerialization_GetCreateUninitializedObjectInfo", get_uninitialized_info},
               {"RuntimeTypeHandle.InternalAllocNoChecks_FastPath", heap_new_object},
               {"RuntimeTypeHandle_CreateInstanceForAnotherGenericParameter", create_with_other_arguments},
               {"RuntimeTypeHandle_GetActivationInfo", get_activation_info},
               {"RuntimeTypeHandle_InternalAlloc", allocate_initialized},
               {"RuntimeTypeHandle_InternalAllocNoChecks", allocate_unchecked});
