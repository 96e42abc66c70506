// objects.c: converts between the runtime's records and the managed objects that stand for them.
#include "corelib/reflection/internal.h"

#include "heap/handle.h"
#include "threads/thread.h"

#define RUNTIME_ASSEMBLY "System.Reflection.RuntimeAssembly"
#define RUNTIME_MODULE "System.Reflection.RuntimeModule"

// The objects of a collectible assembly lie in its zone, so a reference to one keeps the assembly alive.
static bool create_for_assembly(Assembly *assembly, const char *class_name, Object **result, Error *error) {
    if (zone_of(assembly) == NULL)
        return object_new(corelib_type(class_name), result, error);
    *result = heap_new_in_zone(zone_of(assembly), corelib_type(class_name));
    return true;
}

// Makes the object the slot's for good, unless another thread was first.
static Object *publish_pinned(Object **slot, Object *object) {
    Handle *handle = zone_of(object) == NULL ? handle_new(HANDLE_PINNED, object) : NULL;
    Object *earlier = NULL;
    if (__atomic_compare_exchange_n(slot, &earlier, object, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return object;
    if (handle != NULL)
        handle_free(handle);
    return earlier;
}

bool assembly_object(Assembly *assembly, Object **result, Error *error) {
    Object *object = LOAD_ACQUIRE(assembly->state->runtime_assembly);
    if (object == NULL) {
        TRY(create_for_assembly(assembly, RUNTIME_ASSEMBLY, &object, error));
        MANAGED_FIELD(Assembly *, object, RUNTIME_ASSEMBLY, "m_assembly") = assembly;
        object = publish_pinned(&assembly->state->runtime_assembly, object);
    }
    *result = object;
    return true;
}

bool module_object(Assembly *assembly, Object **result, Error *error) {
    Object *object = LOAD_ACQUIRE(assembly->state->runtime_module), *owner;
    if (object == NULL) {
        TRY(assembly_object(assembly, &owner, error));
        TRY(create_for_assembly(assembly, RUNTIME_MODULE, &object, error));
        heap_store(&MANAGED_FIELD(Object *, object, RUNTIME_MODULE, "m_runtimeAssembly"), owner);
        MANAGED_FIELD(Assembly *, object, RUNTIME_MODULE, "m_pData") = assembly;
        object = publish_pinned(&assembly->state->runtime_module, object);
    }
    *result = object;
    return true;
}

Assembly *assembly_from_object(Object *runtime_assembly) {
    return runtime_assembly == NULL ? NULL
                                    : MANAGED_FIELD(Assembly *, runtime_assembly, RUNTIME_ASSEMBLY, "m_assembly");
}

Assembly *assembly_from_module_object(Object *runtime_module) {
    return runtime_module == NULL ? NULL : MANAGED_FIELD(Assembly *, runtime_module, RUNTIME_MODULE, "m_pData");
}

static Method **method_handle_field(Object *info) {
    const char *class_name = object_type(info)->name;
    if (text_equals(class_name, "RuntimeMethodInfo"))
        return &MANAGED_FIELD(Method *, info, "System.Reflection.RuntimeMethodInfo", "m_handle");
    if (text_equals(class_name, "RuntimeConstructorInfo"))
        return &MANAGED_FIELD(Method *, info, "System.Reflection.RuntimeConstructorInfo", "m_handle");
    return &MANAGED_FIELD(Method *, info, "System.RuntimeMethodInfoStub", "m_value");
}

static Field **field_handle_field(Object *info) {
    if (text_equals(object_type(info)->name, "RtFieldInfo"))
        return &MANAGED_FIELD(Field *, info, "System.Reflection.RtFieldInfo", "m_fieldHandle");
    return &MANAGED_FIELD(Field *, info, "System.RuntimeFieldInfoStub", "m_fieldHandle");
}

bool method_object(Method *method, Object **result, Error *error) {
    TRY(type_load(method->owner, error));
    TRY(object_new(LOOKED_UP_ONCE(corelib_type("System.RuntimeMethodInfoStub")), result, error));
    *method_handle_field(*result) = method;
    heap_store(&MANAGED_FIELD(Object *, *result, "System.RuntimeMethodInfoStub", "m_keepalive"), member_keeper(method));
    return true;
}

bool field_object(Field *field, Object **result, Error *error) {
    TRY(object_new(LOOKED_UP_ONCE(corelib_type("System.RuntimeFieldInfoStub")), result, error));
    *field_handle_field(*result) = field;
    heap_store(&MANAGED_FIELD(Object *, *result, "System.RuntimeFieldInfoStub", "m_keepalive"), member_keeper(field));
    return true;
}

Method *method_from_object(Object *method_info) {
    return *method_handle_field(method_info);
}

Field *field_from_object(Object *field_info) {
    return *field_handle_field(field_info);
}

bool type_expose(Type *type, Object **result, Error *error) {
    TRY(type_load(type, error));
    *result = type_object(type);
    return true;
}

bool type_expose_verified(Type *type, Object **result, Error *error) {
    return type_load(type, error) && type_verify(type, error) && type_expose(type, result, error);
}

bool types_expose(TypeList types, bool as_runtime_types, Array **result, Error *error) {
    Type *runtime_type = known_type(KNOWN_RUNTIME_TYPE);
    Array *array;
    TRY(vector_new(as_runtime_types ? runtime_type : LOOKED_UP_ONCE(corelib_type("System.Type")), types.count, &array,
                   error));
    for (uint32_t index = 0; index < types.count; index++) {
        Object *object;
        TRY(type_expose(types.types[index], &object, error));
        vector_store(array, index, object);
    }
    *result = array;
    return true;
}

bool bytes_expose(Blob bytes, Array **result, Error *error) {
    TRY(vector_new(primitive_type(KIND_U1), bytes.size, result, error));
    if (bytes.size != 0)
        memcpy((*result)->data, bytes.bytes, bytes.size);
    return true;
}

TypeList types_from_handles(Arena *arena, const uintptr_t *handles, int32_t count) {
    TypeList list = {ARENA_ZEROED(arena, Type *, count), (uint32_t)count};
    for (uint32_t index = 0; index < list.count; index++)
        list.types[index] = type_from_handle(handles[index]);
    return list;
}

bool error_throw(Error *error, Method *constructor, const uintptr_t *arguments, uint32_t count) {
    Object *exception;
    TRY(object_new(constructor->owner, &exception, error));
    uintptr_t all[4] = {(uintptr_t)exception};
    CHECK(count < COUNT_OF(all));
    memcpy(all + 1, arguments, count * sizeof *arguments);
    TRY(engine_call(constructor, all, count + 1, NULL, error));
    current_thread->pending_exception = exception;
    return error_set_kind(error, ERROR_PENDING);
}

Object *error_catch(const Error *error) {
    engine_raise(error);
    Object *exception = current_thread->pending_exception;
    current_thread->pending_exception = NULL;
    return exception;
}
