// marshal.c: the entry points of the Marshal class and of marshalling stubs.
#include <stdlib.h>

#include "code/method_code.h"
#include "corelib/corelib.h"
#include "corelib/delegates.h"
#include "corelib/reflection/reflection.h"
#include "engine/engine.h"
#include "heap/collectible.h"
#include "heap/handle.h"
#include "heap/values.h"
#include "interop/callbacks.h"
#include "interop/conversion.h"
#include "interop/delegate_stubs.h"
#include "types/il_builder.h"

// The result is NULL for a type that has no native layout.
static bool find_layout(Type *type, const NativeLayout **layout, Error *error) {
    *layout = NULL;
    return !type_has_declared_layout(type) || type_has(type, TRAIT_OPEN) || native_layout(type, 0, layout, error);
}

static const NativeLayout *require_layout(Type *type) {
    const NativeLayout *layout;
    Error error;
    if (find_layout(type, &layout, &error) && layout != NULL)
        return layout;
    Arena arena = {0};
    engine_raise_new(
        ERROR_ARGUMENT,
        "Type '%s' cannot be marshaled as an unmanaged structure; no meaningful size or offset can be computed.",
        type_full_name(&arena, type));
    arena_release(&arena);
    return NULL;
}

static int32_t size_of(QCallTypeHandle handle, int32_t throws UNUSED) {
    Type *type = type_from_handle(handle.handle);
    if (type->kind == KIND_POINTER || type->kind == KIND_FUNCTION_POINTER)
        return sizeof(void *);
    if (type->kind == KIND_VOID)
        return 1;
    const NativeLayout *layout = require_layout(type);
    return layout == NULL ? 0 : (int32_t)layout->size;
}

static size_t offset_of(Field *field) {
    const NativeLayout *layout = require_layout(field->owner);
    for (uint32_t index = 0; layout != NULL && index < layout->field_count; index++)
        if (layout->fields[index].field == field)
            return layout->fields[index].native_offset;
    return 0;
}

static int32_t get_struct_marshaler(uintptr_t handle, CodeAddress *marshaler, size_t *size) {
    const NativeLayout *layout;
    Error error;
    if (!corelib_check(find_layout(type_from_handle(handle), &layout, &error), &error) || layout == NULL)
        return false;
    *marshaler = layout->marshaler == NULL ? 0 : method_entry_point(layout->marshaler);
    *size = layout->size;
    return true;
}

static bool wrap_function(CodeAddress function, Type *type, Object **result, Error *error) {
    Method *stub;
    Object *delegate;
    TRY(delegate_native_stub(type, &stub, error));
    TRY(object_new(type, &delegate, error));
    heap_store(&DELEGATE_TARGET(delegate), delegate);
    DELEGATE_CODE(delegate) = method_entry_point(stub);
    DELEGATE_AUXILIARY(delegate) = function;
    DELEGATE_COUNT(delegate) = DELEGATE_COUNT_OF_NATIVE_FUNCTION;
    *result = delegate;
    return true;
}

static void get_delegate_for_function(CodeAddress function, QCallTypeHandle type, Object **result) {
    Error error;
    *result = callback_delegate(function);
    if (*result == NULL)
        corelib_check(wrap_function(function, type_from_handle(type.handle), result, &error), &error);
}

static CodeAddress get_function_for_delegate(Object **delegate) {
    if (DELEGATE_COUNT(*delegate) == DELEGATE_COUNT_OF_NATIVE_FUNCTION)
        return DELEGATE_AUXILIARY(*delegate);
    CodeAddress function = 0;
    Error error;
    if (object_type(*delegate)->arguments.count != 0)
        engine_raise_new(ERROR_ARGUMENT, "The specified Type must not be a generic type. (Parameter 'delegate')");
    else
        corelib_check(callback_for_delegate(*delegate, &function, &error), &error);
    return function;
}

static void prelink(Method *method) {
    MethodBody *body;
    void *function;
    Error error;
    if ((method->attributes & METHOD_PINVOKE) != 0)
        corelib_check(method_body(method, &body, &error) && corelib_find_function(method, &function, &error), &error);
}

static bool create_custom_marshaler(const CustomMarshaler *custom, Object **result, Error *error) {
    Type *type;
    String *cookie;
    TRY(reflection_find_type(custom->type_name, custom->assembly, NULL, &type, error));
    Method *factory = type_find_method(type, "GetInstance", 1);
    for (Type *owner = type->parent; owner != NULL && factory == NULL; owner = owner->parent)
        factory = type_find_method(owner, "GetInstance", 1);
    if (factory == NULL || !method_is_static(factory))
        return error_set(error, ERROR_MARSHAL_DIRECTIVE,
                         "Custom marshaler '%s' does not implement a static GetInstance method that takes a single "
                         "string parameter and returns an ICustomMarshaler.",
                         type->name);
    TRY(string_from_utf8_bytes((const char *)custom->cookie.bytes, custom->cookie.size, &cookie, error));
    TRY(engine_call(factory, ARGUMENTS((uintptr_t)cookie), (uintptr_t *)result, error));
    return *result != NULL ||
           error_set(error, ERROR_MARSHAL_DIRECTIVE,
                     "A call to GetInstance() for custom marshaler '%s' returned null, which is not allowed.",
                     type->name);
}

static Object *get_custom_marshaler(const CustomMarshaler *custom) {
    Object **root = LOAD_ACQUIRE(*custom->instance);
    if (root != NULL)
        return *root;
    Object *marshaler;
    Error error;
    if (!corelib_check(create_custom_marshaler(custom, &marshaler, &error), &error))
        return NULL;
    STORE_RELEASE(*custom->instance, heap_new_root(zone_of(custom), marshaler));
    return marshaler;
}

// These three serve CoreLib's AsAnyMarshaler, which passes only arrays of primitives. It names the native element by a
// VarEnum, with two values of its own.
enum { ELEMENT_NARROW_CHAR = 253, ELEMENT_WIDE_BOOL = 254 };

static int16_t native_element(const char *state) {
    return *(const int16_t *)(state +
                              CORELIB_OFFSET("System.StubHelpers.MngdNativeArrayMarshaler+MarshalerState", "m_vt"));
}

static void allocate_any_array(const char *state, Array **array, void **native) {
    size_t size =
        native_element(state) == ELEMENT_WIDE_BOOL ? sizeof(int32_t) : object_type(&(*array)->header)->element->size;
    *native = calloc((size_t)(*array)->length + 1, size);
    if (*native == NULL)
        raise_error(ERROR_OUT_OF_MEMORY, NULL);
}

static void copy_any_array_out(const char *state, Array **array, void **native) {
    void *data = array_data(*array);
    int16_t element = native_element(state);
    if (element != ELEMENT_WIDE_BOOL && element != ELEMENT_NARROW_CHAR)
        memcpy(*native, data, (size_t)(*array)->length * object_type(&(*array)->header)->element->size);
    for (size_t index = 0; element == ELEMENT_WIDE_BOOL && index < (*array)->length; index++)
        ((int32_t *)*native)[index] = ((uint8_t *)data)[index] != 0;
    for (size_t index = 0; element == ELEMENT_NARROW_CHAR && index < (*array)->length; index++)
        ((uint8_t *)*native)[index] = ((uint16_t *)data)[index] < 0x80 ? (uint8_t)((uint16_t *)data)[index] : '?';
}

static void copy_any_array_back(const char *state, Array **array, void **native) {
    void *data = array_data(*array);
    int16_t element = native_element(state);
    if (element != ELEMENT_WIDE_BOOL && element != ELEMENT_NARROW_CHAR)
        memcpy(data, *native, (size_t)(*array)->length * object_type(&(*array)->header)->element->size);
    for (size_t index = 0; element == ELEMENT_WIDE_BOOL && index < (*array)->length; index++)
        ((uint8_t *)data)[index] = ((int32_t *)*native)[index] != 0;
    for (size_t index = 0; element == ELEMENT_NARROW_CHAR && index < (*array)->length; index++)
        ((uint16_t *)data)[index] = ((uint8_t *)*native)[index] < 0x80 ? ((uint8_t *)*native)[index] : 0xFFFD;
}

NATIVE_ENTRIES(marshal, {"MarshalNative_SizeOfHelper", size_of}, {"MarshalNative_OffsetOf", offset_of},
               {"MarshalNative_TryGetStructMarshalStub", get_struct_marshaler},
               {"MarshalNative_GetDelegateForFunctionPointerInternal", get_delegate_for_function},
               {"MarshalNative_GetFunctionPointerForDelegateInternal", get_function_for_delegate},
               {"MarshalNative_Prelink", prelink},
               {"MngdNativeArrayMarshaler_ConvertSpaceToNative", allocate_any_array},
               {"MngdNativeArrayMarshaler_ConvertContentsToNative", copy_any_array_out},
               {"MngdNativeArrayMarshaler_ConvertContentsToManaged", copy_any_array_back},
               {"get_custom_marshaler", get_custom_marshaler}, {"get_entered_delegate", callback_entered_delegate});
