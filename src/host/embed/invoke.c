// invoke.c: calls a method with a host's values, through the stub that reflection uses.
#include "host/embed/embed.h"

#include <alloca.h>

// The converted arguments of one call. Both arrays lie on the stack, where the collector sees their references.
typedef struct {
    TypeList parameters;
    const BriskValue *values;
    void **addresses;
    char *storage;
} Arguments;

enum { VARIABLE_ALIGNMENT = 16 };

static Type *referent(Type *type) {
    return type->kind == KIND_BYREF ? type->element : type;
}

bool api_check_callable(Arena *arena, Method *method, Signature **signature, Error *error) {
    TRY(method_signature(method, signature, error) && type_load(referent((*signature)->result), error));
    for (uint32_t index = 0; index < (*signature)->parameters.count; index++)
        TRY(type_load(referent((*signature)->parameters.types[index]), error));
    if (text_equals(method->name, ".cctor") ||
        (method_is_static(method) && (method->attributes & METHOD_ABSTRACT) != 0))
        return error_set(error, ERROR_MEMBER_ACCESS, "%s cannot be called", method_display_name(arena, method));
    return true;
}

static size_t storage_size(TypeList parameters) {
    size_t size = 0;
    for (uint32_t index = 0; index < parameters.count; index++)
        size += align_up(referent(parameters.types[index])->size, VARIABLE_ALIGNMENT);
    return size;
}

#define ARGUMENTS_ON_STACK(list, given)                               \
    {                                                                 \
        (list), (given), alloca((list).count * sizeof(void *)),       \
            memset(alloca(storage_size(list)), 0, storage_size(list)) \
    }

// An `out` parameter needs no value to start with.
static bool convert_argument(Arena *arena, BriskValue value, Type *type, void *variable, Error *error) {
    if (type->kind != KIND_BYREF)
        return value_from_host(arena, value, type, variable, error);
    if (value.kind != BRISK_REFERENCE || value.reference == NULL)
        return error_set(error, ERROR_ARGUMENT, "a ref, out or in parameter takes brisk_reference(&value)");
    return value.reference->kind == BRISK_NONE ||
           value_from_host(arena, *value.reference, type->element, variable, error);
}

static bool convert_arguments(Arena *arena, Method *method, const Arguments *arguments, Error *error) {
    char *next = arguments->storage;
    for (uint32_t index = 0; index < arguments->parameters.count; index++) {
        Type *type = arguments->parameters.types[index];
        arguments->addresses[index] = next;
        if (!convert_argument(arena, arguments->values[index], type, next, error))
            return error_set(error, error->kind, "argument %u of %s%s: %s", index + 1,
                             method_display_name(arena, method), method_parameters_text(arena, method), error->message);
        next += align_up(referent(type)->size, VARIABLE_ALIGNMENT);
    }
    return true;
}

static bool hand_references_back(const Arguments *arguments, Error *error) {
    for (uint32_t index = 0; index < arguments->parameters.count; index++) {
        Type *type = arguments->parameters.types[index];
        if (type->kind != KIND_BYREF)
            continue;
        BriskValue *value = arguments->values[index].reference;
        if (value->kind == BRISK_BYTES && type_is_unmanaged(type->element) && value->size == type->element->size)
            memcpy(value->pointer, arguments->addresses[index], value->size);
        else
            TRY(value_to_host(type->element, arguments->addresses[index], value, error));
    }
    return true;
}

// The stub has boxed the result, and wrapped a pointer in an object.
static bool convert_result(Type *type, Object *boxed, BriskValue *result, Error *error) {
    if (type->kind == KIND_VOID || (type_has(type, TRAIT_NULLABLE) && boxed == NULL))
        *result = brisk_none();
    else if (type->kind == KIND_POINTER)
        *result = brisk_pointer(MANAGED_FIELD(void *, boxed, "System.Reflection.Pointer", "_ptr"));
    else if (type_has(type, TRAIT_NULLABLE))
        return convert_result(type->arguments.types[0], boxed, result, error);
    else if (type_is_reference(type) || type_underlying(type)->kind == KIND_STRUCT)
        *result = brisk_object(api_handle(boxed));
    else
        return value_to_host(type, object_fields(boxed), result, error);
    return true;
}

static bool check_constructible(Arena *arena, const Type *type, Error *error) {
    return !(type_has(type, TRAIT_ABSTRACT | TRAIT_INTERFACE | TRAIT_BYREF_LIKE | TRAIT_DELEGATE) ||
             type_is_description(type) || type->kind == KIND_VOID) ||
           error_set(error, ERROR_MEMBER_ACCESS, "an object of type %s cannot be created from C",
                     type_display_name(arena, type));
}

static bool check_call(Arena *arena, Method *method, const Signature *signature, size_t count, Error *error) {
    if (count != signature->parameters.count)
        return error_set(error, ERROR_ARGUMENT, "%s%s takes %u arguments, and was given %zu",
                         method_display_name(arena, method), method_parameters_text(arena, method),
                         signature->parameters.count, count);
    if (type_has(referent(signature->result), TRAIT_BYREF_LIKE))
        return error_set(error, ERROR_NOT_SUPPORTED, "%s returns a ref struct, which cannot leave managed code",
                         method_display_name(arena, method));
    return !method_has_attribute(method, "System.Runtime.InteropServices", "UnmanagedCallersOnlyAttribute") ||
           error_set(error, ERROR_NOT_SUPPORTED, "%s is [UnmanagedCallersOnly]; call it through brisk_function_pointer",
                     method_display_name(arena, method));
}

// A constructor's result is the object, boxed if need be.
static bool invoke(Arena *arena, Method *method, BriskObject *handle, const BriskValue *values, size_t count,
                   BriskValue *result, Error *error) {
    Signature *signature;
    TRY(api_check_callable(arena, method, &signature, error) && check_call(arena, method, signature, count, error));
    bool constructs = handle == NULL && text_equals(method->name, ".ctor");
    Object *target = NULL, *boxed;
    TRY(constructs ? check_constructible(arena, method->owner, error)
                   : !signature->has_this || api_target(arena, handle, method->owner, method->name, &target, error));
    Arguments arguments = ARGUMENTS_ON_STACK(signature->parameters, values);
    TRY(convert_arguments(arena, method, &arguments, error) &&
        reflection_invoke(method, target, arguments.addresses, constructs, &boxed, error) &&
        hand_references_back(&arguments, error));
    return convert_result(constructs ? known_type(KNOWN_OBJECT) : referent(signature->result), boxed, result, error);
}

BriskValue brisk_invoke(BriskMethod *method, BriskObject *target, const BriskValue *arguments, size_t count,
                        BriskError **error) {
    BriskValue result = brisk_none();
    API_ENTER(error, result);
    return API_DID(API_NEEDS(method) && (count == 0 || API_NEEDS(arguments)) &&
                   invoke(&call.arena, (Method *)method, target, arguments, count, &result, &call.error))
               ? result
               : brisk_none();
}

static bool accepts(Arena *arena, Method *constructor, const BriskValue *values, size_t count) {
    Signature *signature;
    Error ignored;
    TRY(api_check_callable(arena, constructor, &signature, &ignored) && signature->parameters.count == count);
    Arguments arguments = ARGUMENTS_ON_STACK(signature->parameters, values);
    return convert_arguments(arena, constructor, &arguments, &ignored);
}

// The result is NULL for a struct's default value.
static bool choose_constructor(Arena *arena, Type *type, const BriskValue *values, size_t count, Method **result,
                               Error *error) {
    *result = NULL;
    for (uint32_t index = 0; index < type_method_count(type); index++) {
        Method *method = type_method_at(type, index);
        if (!text_equals(method->name, ".ctor") || !accepts(arena, method, values, count))
            continue;
        if (*result != NULL)
            return error_set(
                error, ERROR_AMBIGUOUS_MATCH,
                "these arguments suit both .ctor%s and .ctor%s of %s; find one and give it to brisk_invoke",
                method_parameters_text(arena, *result), method_parameters_text(arena, method),
                type_display_name(arena, type));
        *result = method;
    }
    if (*result != NULL || (count == 0 && type_has(type, TRAIT_VALUE_TYPE)))
        return true;
    TextList all = {0};
    for (uint32_t index = 0; index < type_method_count(type); index++)
        if (text_equals(type_method_at(type, index)->name, ".ctor"))
            LIST_PUSH(arena, all, method_parameters_text(arena, type_method_at(type, index)));
    return error_set(error, ERROR_MISSING_METHOD, "no constructor of %s accepts these arguments; it has %s",
                     type_display_name(arena, type), all.count != 0 ? arena_join(arena, " ", all) : "none");
}

static bool construct(Arena *arena, Type *type, const BriskValue *values, size_t count, BriskValue *result,
                      Error *error) {
    Method *constructor;
    TRY(check_constructible(arena, type, error) && choose_constructor(arena, type, values, count, &constructor, error));
    if (constructor != NULL)
        return invoke(arena, constructor, NULL, values, count, result, error);
    Object *zeroed = NULL;
    TRY(type_has(type, TRAIT_NULLABLE) || object_new(type, &zeroed, error));
    *result = brisk_object(api_handle(zeroed));
    return true;
}

BriskObject *brisk_new(BriskType *type, const BriskValue *arguments, size_t count, BriskError **error) {
    API_ENTER(error, NULL);
    BriskValue result;
    return API_DID(API_NEEDS(type) && (count == 0 || API_NEEDS(arguments)) &&
                   construct(&call.arena, (Type *)type, arguments, count, &result, &call.error))
               ? result.object
               : NULL;
}
