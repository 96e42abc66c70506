// objects.c: the entry points of casts, method tables and RuntimeHelpers.
#include <stdlib.h>

#include "corelib/corelib.h"
#include "engine/dynamic_interfaces.h"
#include "engine/engine.h"
#include "heap/values.h"
#include "threads/thread.h"
#include "types/generic.h"
#include "types/known.h"

// In TypeState.flags, where CoreLib looks before it asks.
enum { STREAM_IS_CHECKED = 0x400, STREAM_OVERRIDES_READ = 0x800, STREAM_OVERRIDES_WRITE = 0x1000 };

// Stock keeps 128 KB free; baseline frames are larger than its frames.
enum { SUFFICIENT_STACK = 256 << 10 };

static void throw_invalid_cast(uintptr_t source, uintptr_t target) {
    raise_invalid_cast(type_from_handle(source), type_from_handle(target));
}

// Apart, so that the common path does not set up a frame for an Error.
__attribute__((noinline)) static int32_t ask_object(Object *object, uintptr_t target, bool throws) {
    bool is_instance = false;
    Error error;
    if (!object_claims_type(object, type_from_handle(target), throws, &is_instance, &error))
        engine_raise(&error);
    else if (!is_instance && throws)
        throw_invalid_cast(type_handle(object_type(object)), target);
    return is_instance;
}

static int32_t is_instance_of(uintptr_t target, int32_t throws, Object **object) {
    Type *source = object_type(*object);
    if (type_is_instance_of(source, type_from_handle(target)))
        return true;
    return (throws || type_may_claim(source, type_from_handle(target))) && ask_object(*object, target, throws != 0);
}

static int32_t can_cast_to(uintptr_t source, uintptr_t target) {
    return type_is_instance_of(type_from_handle(source), type_from_handle(target));
}

static int32_t get_kind(uintptr_t handle) {
    return type_from_handle(handle)->kind;
}

static uint32_t get_field_bytes(Type *type) {
    return type_has(type, TRAIT_VALUE_TYPE) ? type->size : type->base_size - 16;
}

static Type *get_first_type_argument(Type *type) {
    Type *argument = type->arguments.types[0];
    Error error;
    return corelib_check(type_load(argument, &error), &error) ? argument : NULL;
}

static bool have_equal_content(Object *left, Object *right) {
    return memcmp(object_fields(left), object_fields(right), object_type(left)->size) == 0;
}

// CoreLib then copies everything after the header, an array's bounds included.
static void allocate_clone(Object **object) {
    Type *type = object_type(*object);
    if (type_is_array(type))
        *object = (Object *)heap_new_array_with_flags(type, ((Array *)*object)->length, HEAP_ARRAY_UNINITIALIZED);
    else if (type == known_type(KNOWN_STRING))
        *object = (Object *)heap_new_string((size_t)((String *)*object)->length);
    else
        *object = heap_new_object(type);
    if (*object == NULL)
        raise_error(ERROR_OUT_OF_MEMORY, NULL);
}

static int32_t size_of(QCallTypeHandle handle) {
    Type *type = type_from_handle(handle.handle);
    if (type->kind == KIND_VOID || type_has(type, TRAIT_OPEN))
        return -1;
    return type_has(type, TRAIT_VALUE_TYPE) ? (int32_t)type->size : (int32_t)sizeof(void *);
}

static void run_class_constructor(QCallTypeHandle handle) {
    Type *type = type_from_handle(handle.handle);
    Error error;
    if (!type_is_description(type) && !type_has(type, TRAIT_OPEN))
        corelib_check(engine_initialize_class(type, &error), &error);
}

static void run_module_constructor(QCallModule module) {
    Type *type;
    Error error;
    corelib_check(assembly_module_type(module.assembly, &type, &error) && engine_initialize_class(type, &error),
                  &error);
}

// Methods are compiled at their first call, so preparing one only finds out whether its body can be read.
static void compile_method(Method *method) {
    MethodBody *body;
    Error error;
    corelib_check(method_body(method, &body, &error), &error);
}

static void prepare_method(Method *method, const uintptr_t *instantiation UNUSED, uint32_t count) {
    bool is_open = type_has(method->owner, TRAIT_OPEN) || method->generic_parameter_count != method->arguments.count;
    if ((method->attributes & METHOD_ABSTRACT) != 0)
        engine_raise_new(ERROR_ARGUMENT, "Abstract methods cannot be prepared.");
    else if (count == 0 ? is_open : count != method->owner->arguments.count + method->generic_parameter_count)
        engine_raise_new(ERROR_ARGUMENT, "The given generic instantiation was invalid.");
    else if (!is_open)
        compile_method(method);
}

static void prepare_delegate(Object **delegate UNUSED) {}

static void *allocate_type_memory(QCallTypeHandle type UNUSED, uint32_t size) {
    void *memory = calloc(1, MAXIMUM(size, 1));
    if (memory == NULL)
        raise_error(ERROR_OUT_OF_MEMORY, NULL);
    return memory;
}

static bool has_sufficient_stack(void) {
    return (uintptr_t)__builtin_frame_address(0) > current_thread->stack_low + SUFFICIENT_STACK;
}

// Whether the type overrides either half of one of Stream's asynchronous pairs.
static bool overrides_pair(Type *type, const char *begin, const char *end, bool *result, Error *error) {
    Method *declared[] = {corelib_method("System.IO.Stream", begin, 5), corelib_method("System.IO.Stream", end, 1)};
    *result = false;
    for (size_t index = 0; index < COUNT_OF(declared); index++) {
        Method *actual;
        TRY(method_resolve_virtual(type, declared[index], &actual, error));
        *result |= actual != declared[index];
    }
    return true;
}

static int32_t stream_has_overridden(Type *type, int32_t is_read) {
    bool read, write;
    Error error;
    if (!corelib_check(overrides_pair(type, "BeginRead", "EndRead", &read, &error) &&
                           overrides_pair(type, "BeginWrite", "EndWrite", &write, &error),
                       &error))
        return false;
    uint32_t flags = STREAM_IS_CHECKED | (read ? STREAM_OVERRIDES_READ : 0) | (write ? STREAM_OVERRIDES_WRITE : 0);
    __atomic_fetch_or(&type->state->flags, flags, __ATOMIC_RELAXED);
    return is_read ? read : write;
}

NATIVE_ENTRIES(objects, {"IsInstanceOf_NoCacheLookup", is_instance_of},
               {"ThrowInvalidCastException", throw_invalid_cast}, {"TypeHandle_CanCastTo_NoCacheLookup", can_cast_to},
               {"TypeHandle_GetCorElementType", get_kind}, {"MethodTable.GetNumInstanceFieldBytes", get_field_bytes},
               {"MethodTable.InstantiationArg0", get_first_type_argument},
               {"RuntimeHelpers.ContentEquals", have_equal_content},
               {"ObjectNative_AllocateUninitializedClone", allocate_clone}, {"ReflectionInvocation_SizeOf", size_of},
               {"ReflectionInvocation_RunClassConstructor", run_class_constructor},
               {"ReflectionInvocation_RunModuleConstructor", run_module_constructor},
               {"ReflectionInvocation_CompileMethod", compile_method},
               {"ReflectionInvocation_PrepareMethod", prepare_method},
               {"ReflectionInvocation_PrepareDelegate", prepare_delegate},
               {"RuntimeTypeHandle_AllocateTypeAssociatedMemory", allocate_type_memory},
               {"RuntimeHelpers.TryEnsureSufficientExecutionStack", has_sufficient_stack},
               {"Stream_HasOverriddenSlow", stream_has_overridden});
