// objects.c: strings, boxes, fields and arrays, for a host.
#include "host/embed/embed.h"

#include "threads/thread.h"

#include "corelib/corelib.h"
#include <alloca.h>

// A variable somewhere in managed memory.
typedef struct {
    Type *type;
    void *address;
} Variable;

static bool store(Arena *arena, Variable variable, BriskValue value, Error *error) {
    void *converted = memset(alloca(variable.type->size), 0, variable.type->size);
    TRY(value_from_host(arena, value, variable.type, converted, error));
    value_copy(variable.type, variable.address, converted);
    return true;
}

BriskObject *brisk_new_string(const char *text, BriskError **error) {
    API_ENTER(error, NULL);
    String *string;
    return API_DID(string_from_utf8(text, &string, &call.error)) ? api_handle(string) : NULL;
}

static bool check_fits_heap(Arena *arena, const Type *type, Error *error) {
    return (type->kind != KIND_VOID && !type_has(type, TRAIT_BYREF_LIKE)) ||
           error_set(error, ERROR_NOT_SUPPORTED, "%s cannot live on the heap", type_display_name(arena, type));
}

BriskObject *brisk_new_array(BriskType *element, size_t length, BriskError **error) {
    API_ENTER(error, NULL);
    Array *array;
    return API_DID(API_NEEDS(element) && check_fits_heap(&call.arena, (Type *)element, &call.error) &&
                   vector_new((Type *)element, length, &array, &call.error))
               ? api_handle(array)
               : NULL;
}

static bool box(Arena *arena, Type *type, BriskValue value, Object **result, Error *error) {
    if (type_is_description(type))
        return error_set(error, ERROR_NOT_SUPPORTED, "a pointer cannot be boxed; box it as nint");
    TRY(check_fits_heap(arena, type, error));
    void *converted = memset(alloca(type->size), 0, type->size);
    return value_from_host(arena, value, type, converted, error) && value_box(type, converted, result, error);
}

BriskObject *brisk_box(BriskType *type, BriskValue value, BriskError **error) {
    API_ENTER(error, NULL);
    Object *object;
    return API_DID(API_NEEDS(type) && box(&call.arena, (Type *)type, value, &object, &call.error)) ? api_handle(object)
                                                                                                   : NULL;
}

BriskValue brisk_unbox(BriskObject *object, BriskError **error) {
    BriskValue value = brisk_none();
    API_ENTER(error, value);
    Object *target = api_object(object);
    if (target == NULL || type_underlying(object_type(target))->scalar == SCALAR_NONE ||
        type_is_reference(object_type(target)))
        return brisk_object(api_handle(target));
    return API_DID(value_to_host(object_type(target), object_fields(target), &value, &call.error)) ? value
                                                                                                   : brisk_none();
}

char *brisk_to_text(BriskObject *object, BriskError **error) {
    API_ENTER(error, NULL);
    uintptr_t text = (uintptr_t)api_object(object);
    if (text != 0 && object_type((Object *)text) != known_type(KNOWN_STRING) &&
        !API_DID(
            engine_call_virtual(corelib_method("System.Object", "ToString", 0), ARGUMENTS(text), &text, &call.error)))
        return NULL;
    if (text == 0)
        return NULL;
    char *copy = strdup(string_to_utf8(&call.arena, (String *)text));
    return API_DID(copy != NULL || error_set_kind(&call.error, ERROR_OUT_OF_MEMORY)) ? copy : NULL;
}

bool brisk_same(BriskObject *left, BriskObject *right) {
    API_ENTER(NULL, false);
    return api_object(left) == api_object(right);
}

BriskType *brisk_type_of(BriskObject *object) {
    API_ENTER(NULL, NULL);
    return object == NULL ? NULL : (BriskType *)object_type(api_object(object));
}

bool brisk_is_instance(BriskObject *object, BriskType *type) {
    API_ENTER(NULL, false);
    return object != NULL && type != NULL && type_is_instance_of(object_type(api_object(object)), (Type *)type);
}

bool api_target(Arena *arena, BriskObject *handle, Type *owner, const char *member, Object **result, Error *error) {
    *result = api_object(handle);
    if (*result != NULL && type_is_instance_of(object_type(*result), owner))
        return true;
    const char *name = type_display_name(arena, owner);
    return error_set(error, ERROR_ARGUMENT, "%s.%s needs an object of type %s, and was given %s", name, member, name,
                     *result == NULL ? "null" : type_display_name(arena, object_type(*result)));
}

static bool locate_static(Field *field, void **address, Error *error) {
    if ((field->attributes & FIELD_LITERAL) != 0)
        return error_set(error, ERROR_FIELD_ACCESS, "%s is a constant", field->name);
    StaticLocation location;
    TRY(field_static_location(field, &location, error) && engine_initialize_module(field->owner->assembly, error) &&
        engine_initialize_class(field->owner, error));
    *address = static_address(location);
    return true;
}

static bool locate_field(Arena *arena, Field *field, BriskObject *handle, Variable *result, Error *error) {
    result->type = field->type;
    if ((field->attributes & FIELD_STATIC) != 0)
        return locate_static(field, &result->address, error);
    // The box of a Nullable<T> is a box of T, which has other fields.
    if (type_has(field->owner, TRAIT_NULLABLE))
        return error_set(error, ERROR_FIELD_ACCESS, "no object has the fields of Nullable<T>");
    Object *object;
    TRY(api_target(arena, handle, field->owner, field->name, &object, error));
    char *start = type_has(field->owner, TRAIT_VALUE_TYPE) ? object_fields(object) : (void *)object;
    result->address = start + field->offset;
    return true;
}

// A constant has no storage: its bytes are in the metadata, a string's as UTF-16 (ECMA-335 II.22.9).
static bool read_constant(Arena *arena, const Field *field, BriskValue *result, Error *error) {
    const Image *image = field->owner->assembly->image;
    uint32_t row = metadata_find_row(image, COLUMN_CONSTANT_PARENT, field->token);
    Blob blob = metadata_blob(image, COLUMN_CONSTANT_VALUE, row);
    void *bytes = arena_allocate(arena, MAXIMUM(blob.size, field->type->size));
    if (blob.size != 0)
        memcpy(bytes, blob.bytes, blob.size);
    if (!type_is_reference(field->type))
        return value_to_host(field->type, bytes, result, error);
    String *text = NULL;
    TRY((uint8_t)metadata_cell(image, COLUMN_CONSTANT_TYPE, row) != ELEMENT_STRING ||
        string_from_utf16(bytes, blob.size / 2, &text, error));
    *result = brisk_object(api_handle(text));
    return true;
}

static bool read_field(Arena *arena, Field *field, BriskObject *handle, BriskValue *result, Error *error) {
    if ((field->attributes & FIELD_LITERAL) != 0)
        return read_constant(arena, field, result, error);
    Variable variable;
    return locate_field(arena, field, handle, &variable, error) &&
           value_to_host(variable.type, variable.address, result, error);
}

BriskValue brisk_get_field(BriskField *field, BriskObject *object, BriskError **error) {
    BriskValue value = brisk_none();
    API_ENTER(error, value);
    return API_DID(API_NEEDS(field) && read_field(&call.arena, (Field *)field, object, &value, &call.error))
               ? value
               : brisk_none();
}

static bool check_writable(const Field *field, Error *error) {
    bool is_fixed =
        (field->attributes & FIELD_STATIC) != 0 && (field->attributes & (FIELD_READ_ONLY | FIELD_HAS_RVA)) != 0;
    return !is_fixed || error_set(error, ERROR_FIELD_ACCESS,
                                  "%s is static readonly, and compiled code may have built its value in", field->name);
}

bool brisk_set_field(BriskField *field, BriskObject *object, BriskValue value, BriskError **error) {
    API_ENTER(error, false);
    Variable variable;
    return API_DID(API_NEEDS(field) && check_writable((Field *)field, &call.error) &&
                   locate_field(&call.arena, (Field *)field, object, &variable, &call.error) &&
                   store(&call.arena, variable, value, &call.error));
}

static bool as_array(Arena *arena, BriskObject *handle, Array **result, Error *error) {
    *result = (Array *)api_object(handle);
    if (*result != NULL && type_is_array(object_type(&(*result)->header)))
        return true;
    return error_set(error, ERROR_ARGUMENT, "%s is not an array",
                     *result == NULL ? "null" : type_display_name(arena, object_type(&(*result)->header)));
}

size_t brisk_array_length(BriskObject *array, BriskError **error) {
    API_ENTER(error, 0);
    Array *target;
    return API_DID(as_array(&call.arena, array, &target, &call.error)) ? target->length : 0;
}

static bool locate_element(Arena *arena, BriskObject *handle, size_t index, Variable *result, Error *error) {
    Array *array;
    TRY(as_array(arena, handle, &array, error));
    if (index >= array->length)
        return error_set(error, ERROR_INDEX_OUT_OF_RANGE, "an array of %u elements has no element %zu", array->length,
                         index);
    Type *element = object_type(&array->header)->element;
    *result = (Variable){element, (char *)array_data(array) + index * element->size};
    return true;
}

BriskValue brisk_get_element(BriskObject *array, size_t index, BriskError **error) {
    BriskValue value = brisk_none();
    API_ENTER(error, value);
    Variable variable;
    return API_DID(locate_element(&call.arena, array, index, &variable, &call.error) &&
                   value_to_host(variable.type, variable.address, &value, &call.error))
               ? value
               : brisk_none();
}

bool brisk_set_element(BriskObject *array, size_t index, BriskValue value, BriskError **error) {
    API_ENTER(error, false);
    Variable variable;
    return API_DID(locate_element(&call.arena, array, index, &variable, &call.error) &&
                   store(&call.arena, variable, value, &call.error));
}

static bool locate_bytes(Arena *arena, Object *object, size_t offset, size_t size, char **result, Error *error) {
    const Type *type = object_type(object);
    bool is_array = type_is_array(type);
    if (!type_is_unmanaged(is_array ? type->element : type))
        return error_set(error, ERROR_ARGUMENT, "%s is not an array or a struct without references",
                         type_display_name(arena, type));
    size_t available = is_array ? ((Array *)object)->length * (size_t)type->element->size : type->size;
    if (offset > available || size > available - offset)
        return error_set(error, ERROR_ARGUMENT_OUT_OF_RANGE, "%zu bytes at offset %zu do not fit in the %zu of this %s",
                         size, offset, available, type_display_name(arena, type));
    *result = (char *)(is_array ? array_data((Array *)object) : object_fields(object)) + offset;
    return true;
}

// Both keep the object alive themselves: memcpy may hold only addresses that lie outside it.
bool brisk_read_bytes(BriskObject *object, size_t offset, void *bytes, size_t size, BriskError **error) {
    API_ENTER(error, false);
    char *place;
    TRY(API_DID(API_NEEDS(object) && (size == 0 || API_NEEDS(bytes)) &&
                locate_bytes(&call.arena, api_object(object), offset, size, &place, &call.error)));
    if (size != 0)
        memcpy(bytes, place, size);
    keep_alive(place);
    return true;
}

bool brisk_write_bytes(BriskObject *object, size_t offset, const void *bytes, size_t size, BriskError **error) {
    API_ENTER(error, false);
    char *place;
    TRY(API_DID(API_NEEDS(object) && (size == 0 || API_NEEDS(bytes)) &&
                locate_bytes(&call.arena, api_object(object), offset, size, &place, &call.error)));
    if (size != 0)
        memcpy(place, bytes, size);
    keep_alive(place);
    return true;
}
