// field_handle.c: RuntimeFieldHandle's questions about a field, and reading and writing its value.
#include "corelib/reflection/internal.h"

#include "threads/thread.h"

// CoreLib's TypedReference.
typedef struct {
    char *value;
    uintptr_t type;
} TypedReference;

static bool is_static(const Field *field) {
    return (field->attributes & FIELD_STATIC) != 0;
}

static uint32_t get_attributes(Field *field) {
    return field->attributes;
}

static uint32_t get_token(Field *field) {
    return field->token;
}

static const char *get_name(Field *field) {
    return field->name;
}

static Type *get_owner(Field *field) {
    return field->owner;
}

static bool is_shared(UNUSED Field *field) {
    return false;
}

static Field *get_exact(Field *field, UNUSED Type *owner) {
    return field;
}

// From the first field of the object, or from the start of the value.
static uint32_t data_offset(const Field *field) {
    return field->offset - (type_has(field->owner, TRAIT_VALUE_TYPE) ? 0 : OBJECT_FIELDS_OFFSET);
}

static uint32_t get_offset(Object *field) {
    return data_offset(field_from_object(field));
}

static void get_data_reference(Field *field, Object **target, char **result) {
    *result = (char *)object_fields(*target) + data_offset(field);
}

// NULL for a thread static.
static void *get_static_address(Object *field) {
    StaticLocation location;
    TRY_OR_RAISE(field_static_location(field_from_object(field), &location, error), NULL);
    return location.address;
}

// CoreLib's own accessors expect a static struct in a box, and ours are stored in place.
static bool has_fast_path(Object *object) {
    Field *field = field_from_object(object);
    if (!is_static(field))
        return true;
    return (field->type->kind != KIND_STRUCT || type_has(field->type, TRAIT_ENUM)) &&
           get_static_address(object) != NULL;
}

static int32_t get_image_data(Field *field, void **address, uint32_t *size) {
    if (field == NULL || (field->attributes & FIELD_HAS_RVA) == 0)
        return false;
    StaticLocation location;
    TRY_OR_RAISE(type_load(field->type, error) && field_static_location(field, &location, error), false);
    *address = location.address;
    *size = field->type->size;
    return true;
}

// Reflection wraps what a class constructor throws.
static bool initialize_owner(Field *field, int32_t *is_initialized, Error *error) {
    Type *owner = field->owner;
    if (!engine_initialize_class(owner, error)) {
        Method *wrapper = corelib_overload(corelib_type("System.Reflection.TargetInvocationException"), ".ctor",
                                           TYPE_LIST(known_type(KNOWN_EXCEPTION)));
        return error_throw(error, wrapper, ARGUMENTS((uintptr_t)error_catch(error)));
    }
    *is_initialized = !type_has(owner, TRAIT_HAS_CLASS_CONSTRUCTOR) || owner->state->is_initialized;
    return true;
}

// `data` is the first field of the instance, if the field has one.
static bool locate(Field *field, char *data, void **address, Error *error) {
    TRY(type_load(field->type, error));
    if (field->type->kind == KIND_BYREF || type_has(field->type, TRAIT_BYREF_LIKE))
        return error_set(error, ERROR_NOT_SUPPORTED, "Cannot create boxed ByRef-like values.");
    if (!is_static(field)) {
        *address = data + data_offset(field);
        return true;
    }
    StaticLocation location;
    TRY(field_static_location(field, &location, error));
    *address = static_address(location);
    return true;
}

static Type *storage_type(Field *field) {
    return type_is_description(field->type) ? primitive_type(KIND_NINT) : field->type;
}

static bool read_field(Field *field, char *data, Object **result, Error *error) {
    void *address;
    TRY(locate(field, data, &address, error));
    if (field->type->kind != KIND_POINTER)
        return value_box(storage_type(field), address, result, error);
    return engine_call(corelib_method("System.Reflection.Pointer", "Box", 2),
                       ARGUMENTS(*(uintptr_t *)address, (uintptr_t)type_object(field->type)), (uintptr_t *)result,
                       error);
}

// CoreLib has converted the value: a pointer comes as a boxed IntPtr, and a Nullable as a box of the Nullable itself.
static bool write_field(Field *field, char *data, Object *value, Error *error) {
    void *address;
    TRY(locate(field, data, &address, error));
    Type *type = storage_type(field);
    if (value != NULL && type_has(object_type(value), TRAIT_NULLABLE) && type_has(type, TRAIT_NULLABLE))
        value_copy(type, address, object_fields(value));
    else
        value_unbox(type, value, address);
    return true;
}

static bool check_writable(Field *field, bool is_initialized, Error *error) {
    if (!is_initialized || !is_static(field) || (field->attributes & FIELD_READ_ONLY) == 0)
        return true;
    Arena arena = {0};
    error_format(error, ERROR_FIELD_ACCESS, "Cannot set initonly static field '%s' after type '%s' is initialized.",
                 field->name, type_full_name(&arena, field->owner));
    arena_release(&arena);
    return false;
}

static char *instance_data(Object *instance) {
    return instance == NULL ? NULL : object_fields(instance);
}

static char *referenced_data(const TypedReference *reference) {
    return type_is_reference(type_from_handle(reference->type)) ? instance_data(*(Object **)reference->value)
                                                                : reference->value;
}

static void get_value(Field *field, Object **instance, UNUSED QCallTypeHandle type, UNUSED QCallTypeHandle owner,
                      int32_t *is_initialized, Object **result) {
    TRY_OR_RAISE(initialize_owner(field, is_initialized, error) &&
                 read_field(field, instance_data(*instance), result, error));
}

static void set_value(Field *field, Object **instance, Object **value, UNUSED QCallTypeHandle type,
                      UNUSED QCallTypeHandle owner, int32_t *is_initialized) {
    TRY_OR_RAISE(initialize_owner(field, is_initialized, error) && check_writable(field, *is_initialized, error) &&
                 write_field(field, instance_data(*instance), *value, error));
}

static bool check_reference(Field *field, const TypedReference *reference, Error *error) {
    if (is_static(field))
        return true;
    if (!type_is_instance_of(type_from_handle(reference->type), field->owner))
        return error_set(error, ERROR_ARGUMENT, "Object type cannot be converted to target type.");
    return referenced_data(reference) != NULL || error_set_kind(error, ERROR_NULL_REFERENCE);
}

static bool check_value(Field *field, Object *value, Error *error) {
    Type *type = storage_type(field);
    return value == NULL || type_is_instance_of(object_type(value), type) ||
           type_underlying(object_type(value)) == type_underlying(type) ||
           error_set(error, ERROR_ARGUMENT, "Object type cannot be converted to target type.");
}

static void get_value_direct(Field *field, const TypedReference *reference, UNUSED QCallTypeHandle type,
                             UNUSED QCallTypeHandle owner, Object **result) {
    int32_t is_initialized;
    TRY_OR_RAISE(check_reference(field, reference, error) && initialize_owner(field, &is_initialized, error) &&
                 read_field(field, referenced_data(reference), result, error));
}

static void set_value_direct(Field *field, const TypedReference *reference, Object **value, UNUSED QCallTypeHandle type,
                             UNUSED QCallTypeHandle owner) {
    int32_t is_initialized = false;
    TRY_OR_RAISE(check_reference(field, reference, error) && check_value(field, *value, error) &&
                 initialize_owner(field, &is_initialized, error) && check_writable(field, is_initialized, error) &&
                 write_field(field, referenced_data(reference), *value, error));
}

NATIVE_ENTRIES(field_handle, {"RuntimeFieldHandle.AcquiresContextFromThis", is_shared},
               {"RuntimeFieldHandle.GetApproxDeclaringMethodTable", get_owner},
               {"RuntimeFieldHandle.GetAttributes", get_attributes},
               {"RuntimeFieldHandle.GetInstanceFieldOffset", get_offset},
               {"RuntimeFieldHandle.GetStaticFieldAddress", get_static_address},
               {"RuntimeFieldHandle.GetStaticFieldForGenericType", get_exact},
               {"RuntimeFieldHandle.GetToken", get_token}, {"RuntimeFieldHandle.GetUtf8NameInternal", get_name},
               {"RuntimeFieldHandle.IsFastPathSupported", has_fast_path},
               {"RuntimeFieldHandle_GetFieldDataReference", get_data_reference},
               {"RuntimeFieldHandle_GetRVAFieldInfo", get_image_data}, {"RuntimeFieldHandle_GetValue", get_value},
               {"RuntimeFieldHandle_GetValueDirect", get_value_direct}, {"RuntimeFieldHandle_SetValue", set_value},
               {"RuntimeFieldHandle_SetValueDirect", set_value_direct});
