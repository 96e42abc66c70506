#include "heap/values.h"

#include "base/utf.h"

bool string_from_utf16(const uint16_t *units, size_t length, String **result, Error *error) {
    String *string = heap_new_string(length);
    if (string == NULL)
        return error_set_kind(error, ERROR_OUT_OF_MEMORY);
    if (length != 0)
        memcpy(string->units, units, length * sizeof *units);
    *result = string;
    return true;
}

bool string_from_utf8_bytes(const char *text, size_t byte_count, String **result, Error *error) {
    Arena arena = {0};
    size_t length;
    const uint16_t *units = utf16_from_utf8(&arena, text, byte_count, &length);
    bool succeeded = string_from_utf16(units, length, result, error);
    arena_release(&arena);
    return succeeded;
}

bool string_from_utf8(const char *text, String **result, Error *error) {
    *result = NULL;
    return text == NULL || string_from_utf8_bytes(text, strlen(text), result, error);
}

char *string_to_utf8(Arena *arena, const String *string) {
    return string == NULL ? NULL : utf8_from_utf16(arena, string->units, (size_t)string->length);
}

size_t utf16_length(const uint16_t *units) {
    size_t length = 0;
    while (units[length] != 0)
        length++;
    return length;
}

char *utf16_text_to_utf8(Arena *arena, const uint16_t *units) {
    return units == NULL ? NULL : utf8_from_utf16(arena, units, utf16_length(units));
}

bool object_new(Type *type, Object **result, Error *error) {
    TRY(type_load(type, error));
    *result = heap_new_object(type);
    return *result != NULL || error_set_kind(error, ERROR_OUT_OF_MEMORY);
}

void value_copy(Type *type, void *destination, const void *source) {
    if (type_is_reference(type))
        heap_store(destination, *(Object *const *)source);
    else if (type->reference_count != 0)
        heap_move_with_references(destination, source, type->size);
    else
        memmove(destination, source, type->size);
}

bool value_box(Type *type, const void *value, Object **result, Error *error) {
    if (type_is_reference(type)) {
        *result = *(Object *const *)value;
        return true;
    }
    TRY(type_load(type, error));
    if (type_has(type, TRAIT_NULLABLE)) {
        if (*(const uint8_t *)value == 0) {
            *result = NULL;
            return true;
        }
        value = (const char *)value + type->nullable_value_offset;
        type = type->arguments.types[0];
    }
    Object *box;
    TRY(object_new(type, &box, error));
    value_copy(type, object_fields(box), value);
    *result = box;
    return true;
}

// Whole words first, so that a thread stopped midway leaves no torn reference.
static void clear_value(const Type *type, void *destination) {
    for (uint32_t index = 0; index < type->reference_count; index++)
        __atomic_store_n((Object **)((char *)destination + type->reference_offsets[index]), NULL, __ATOMIC_RELAXED);
    memset(destination, 0, type->size);
}

void value_unbox(Type *type, Object *object, void *destination) {
    if (type_is_reference(type)) {
        heap_store(destination, object);
    } else if (object == NULL) {
        clear_value(type, destination);
    } else if (type_has(type, TRAIT_NULLABLE)) {
        *(uint8_t *)destination = 1;
        value_copy(type->arguments.types[0], (char *)destination + type->nullable_value_offset, object_fields(object));
    } else {
        value_copy(type, destination, object_fields(object));
    }
}

static bool dimensions_exceeded(Error *error) {
    return error_set(error, ERROR_OUT_OF_MEMORY, "Array dimensions exceeded supported range.");
}

static bool allocate_array(Type *type, size_t length, Array **result, Error *error) {
    TRY(type_load(type, error));
    *result = heap_new_array(type, length);
    return *result != NULL || error_set_kind(error, ERROR_OUT_OF_MEMORY);
}

bool vector_new(Type *element, size_t length, Array **result, Error *error) {
    if (length > LONGEST_ARRAY)
        return dimensions_exceeded(error);
    return allocate_array(type_vector_of(element), length, result, error);
}

static bool count_elements(uint32_t rank, const int32_t *lengths, const int32_t *lower_bounds, size_t *result,
                           Error *error) {
    size_t count = 1;
    bool is_too_large = false;
    for (uint32_t dimension = 0; dimension < rank; dimension++) {
        int64_t length = lengths[dimension];
        if (length < 0)
            return error_set_kind(error, ERROR_OVERFLOW);
        if (lower_bounds != NULL && length > 0 && lower_bounds[dimension] + length - 1 > INT32_MAX)
            return error_set(error, ERROR_ARGUMENT_OUT_OF_RANGE,
                             "Higher indices will exceed Int32.MaxValue because of large lower bound and/or length.");
        count *= (size_t)length;
        if (count > UINT32_MAX)
            return dimensions_exceeded(error);
        is_too_large |= length > LONGEST_ARRAY;
    }
    *result = count;
    return !is_too_large || dimensions_exceeded(error);
}

bool array_new(Type *type, const int32_t *lengths, const int32_t *lower_bounds, Array **result, Error *error) {
    uint32_t rank = type->kind == KIND_VECTOR ? 1 : type->rank;
    size_t count;
    TRY(count_elements(rank, lengths, lower_bounds, &count, error));
    // One dimension that starts at zero is always a vector, whatever type was asked for.
    if (rank == 1 && (lower_bounds == NULL || lower_bounds[0] == 0))
        return vector_new(type->element, count, result, error);
    Array *array;
    TRY(allocate_array(type->kind == KIND_VECTOR ? type_array_of(type->element, 1) : type, count, &array, error));
    memcpy(array->data, lengths, rank * sizeof *lengths);
    if (lower_bounds != NULL)
        memcpy(array->data + rank * sizeof *lengths, lower_bounds, rank * sizeof *lower_bounds);
    *result = array;
    return true;
}
