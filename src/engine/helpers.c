// helpers.c: the C halves of the helpers that allocate, cast and load.
#include "code/helpers.h"

#include "code/method_code.h"
#include "engine/dynamic_interfaces.h"
#include "engine/engine.h"
#include "engine/raise.h"
#include "engine/x64/stubs.h"
#include "heap/heap.h"

#include <errno.h>

uintptr_t helper_keeping_errno(uintptr_t first, uintptr_t second, uintptr_t (*function)(uintptr_t, uintptr_t)) {
    int saved_errno = errno;
    uintptr_t result = function(first, second);
    errno = saved_errno;
    return result;
}

Object *helper_new_object(Type *type) {
    Object *object = heap_new_object(type);
    if (UNLIKELY(object == NULL))
        raise_error(ERROR_OUT_OF_MEMORY, NULL);
    return object;
}

Array *helper_new_array(Type *type, int64_t length) {
    Array *array = NULL;
    if (UNLIKELY(length < 0 || length > INT32_MAX))
        raise_error(ERROR_OVERFLOW, NULL);
    else if (UNLIKELY(length > LONGEST_ARRAY))
        raise_error(ERROR_OUT_OF_MEMORY, "Array dimensions exceeded supported range.");
    else
        array = heap_new_array(type, (size_t)length);
    if (UNLIKELY(array == NULL) && length >= 0 && length <= LONGEST_ARRAY)
        raise_error(ERROR_OUT_OF_MEMORY, NULL);
    return array;
}

Array *helper_allocate_array(uint64_t type_and_length) {
    return helper_new_array((Type *)(uintptr_t)(uint32_t)type_and_length, (int32_t)(type_and_length >> 32));
}

// Apart, so that the common paths do not set up a frame for an Error.
__attribute__((noinline)) static InstanceVerdict ask_object(Object *object, Type *type, bool must_match) {
    bool is_claimed;
    Error error;
    if (object_claims_type(object, type, must_match, &is_claimed, &error))
        return is_claimed ? VERDICT_INSTANCE : VERDICT_NOT_INSTANCE;
    engine_raise(&error);
    return VERDICT_THREW;
}

static InstanceVerdict test_instance(Object *object, Type *type, bool must_match) {
    if (type_is_instance_of(object_type(object), type))
        return VERDICT_INSTANCE;
    return type_may_claim(object_type(object), type) ? ask_object(object, type, must_match) : VERDICT_NOT_INSTANCE;
}

InstanceVerdict helper_is_instance(Object *object, uintptr_t type_handle) {
    return test_instance(object, type_from_handle(type_handle), false);
}

uintptr_t helper_check_cast(Object *object, Type *type) {
    InstanceVerdict verdict = test_instance(object, type, true);
    if (UNLIKELY(verdict == VERDICT_NOT_INSTANCE))
        raise_invalid_cast(object_type(object), type);
    return verdict == VERDICT_INSTANCE;
}

// An enum passes for its primitive, and for another enum of that primitive.
static bool unboxes_as(const Type *boxed, const Type *type) {
    return boxed == type || ((boxed->underlying_kind | type->underlying_kind) != 0 &&
                             type_underlying_kind(boxed) == type_underlying_kind(type));
}

uintptr_t helper_check_unbox(Object *object, Type *type) {
    if (object == NULL)
        raise_error(ERROR_NULL_REFERENCE, NULL);
    else if (LIKELY(unboxes_as(object_type(object), type)))
        return true;
    else
        raise_invalid_cast(object_type(object), type);
    return false;
}

uintptr_t helper_check_array_store(Array *array, Object *value) {
    InstanceVerdict verdict = test_instance(value, object_type(&array->header)->element, false);
    if (UNLIKELY(verdict == VERDICT_NOT_INSTANCE))
        raise_error(ERROR_ARRAY_TYPE_MISMATCH, NULL);
    return verdict == VERDICT_INSTANCE;
}

uintptr_t helper_initialize_class(Type *type) {
    Error error;
    if (engine_initialize_class(type, &error))
        return true;
    engine_raise(&error);
    return false;
}

void *helper_load_native_function(Method *method) {
    void *function;
    Error error;
    if (!engine_hooks.find_native_function(method, &function, &error)) {
        engine_raise(&error);
        return NULL;
    }
    STORE_RELEASE(*method_native_slot(method), function);
    return function;
}
