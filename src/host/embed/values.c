// values.c: converts between a host's BriskValue and a managed variable of a known type.
#include "host/embed/embed.h"

static bool is_integer(const Type *type) {
    return (type->kind >= KIND_CHAR && type->kind <= KIND_U8) || type->kind == KIND_NINT || type->kind == KIND_NUINT;
}

static bool is_pointer(const Type *type) {
    return type->kind == KIND_POINTER || type->kind == KIND_FUNCTION_POINTER;
}

// The value that a variable of an integer type has once these bits are stored in it.
static int64_t narrowed(const Type *type, uint64_t bits) {
    uint32_t spare = 64 - 8 * type->size;
    bool is_signed = type->kind == KIND_I1 || type->kind == KIND_I2 || type->kind == KIND_I4;
    return is_signed ? (int64_t)(bits << spare) >> spare : (int64_t)(bits << spare >> spare);
}

static int64_t read_integer(const Type *type, const uint8_t *variable) {
    return narrowed(type, type->size == 1   ? *variable
                          : type->size == 2 ? load_u16(variable)
                          : type->size == 4 ? load_u32(variable)
                                            : load_u64(variable));
}

static const char *describe(Arena *arena, BriskValue value) {
    static const char *const kinds[] = {
        [BRISK_NONE] = "null",         [BRISK_BOOLEAN] = "a boolean", [BRISK_REAL] = "a real number",
        [BRISK_POINTER] = "a pointer", [BRISK_TEXT] = "text",         [BRISK_REFERENCE] = "a reference",
    };
    switch (value.kind) {
    case BRISK_INTEGER:
        return arena_format(arena, "the integer %ld", value.integer);
    case BRISK_BYTES:
        return arena_format(arena, "%zu bytes", value.size);
    case BRISK_OBJECT:
        if (value.object == NULL)
            return "null";
        return arena_format(arena, "an object of type %s",
                            type_display_name(arena, object_type(api_object(value.object))));
    default:
        return (size_t)value.kind < COUNT_OF(kinds) ? kinds[value.kind] : "a value of no known kind";
    }
}

static bool accept_object(Object *object, Type *type, void *variable) {
    TRY(object == NULL ? type_is_reference(type) || type_has(type, TRAIT_NULLABLE)
                       : type_is_instance_of(object_type(object), type));
    value_unbox(type, object, variable);
    return true;
}

static bool accept_real(double number, const Type *type, void *variable) {
    if (type->kind == KIND_R4)
        *(float *)variable = (float)number;
    else if (type->kind == KIND_R8)
        *(double *)variable = number;
    return type->kind == KIND_R4 || type->kind == KIND_R8;
}

static bool accept_integer(int64_t number, const Type *type, void *variable) {
    if (!is_integer(type))
        return accept_real((double)number, type, variable);
    memcpy(variable, &number, type->size);
    return narrowed(type, (uint64_t)number) == number;
}

static bool accept_span(BriskValue value, Type *type, char *variable) {
    Type *element = type->arguments.types[0];
    Error ignored;
    TRY(type_load(element, &ignored) && type_is_unmanaged(element) && value.size % element->size == 0 &&
        value.size / element->size <= INT32_MAX);
    *(void **)(variable + type_find_field(type, "_reference")->offset) = value.pointer;
    *(int32_t *)(variable + type_find_field(type, "_length")->offset) = (int32_t)(value.size / element->size);
    return true;
}

static bool accept_bytes(BriskValue value, Type *type, void *variable) {
    if (type_has(type, TRAIT_CORELIB) &&
        (text_equals(type->name, "Span`1") || text_equals(type->name, "ReadOnlySpan`1")))
        return accept_span(value, type, variable);
    TRY(type_is_unmanaged(type) && value.size == type->size && value.pointer != NULL);
    memcpy(variable, value.pointer, value.size);
    return true;
}

static bool accept_plain(BriskValue value, Type *type, void *variable) {
    if (type_has(type, TRAIT_NULLABLE)) {
        *(bool *)variable = true;
        return accept_plain(value, type->arguments.types[0], (char *)variable + type->nullable_value_offset);
    }
    type = type_underlying(type);
    switch (value.kind) {
    case BRISK_BOOLEAN:
        *(bool *)variable = value.boolean;
        return type->kind == KIND_BOOL;
    case BRISK_INTEGER:
        return accept_integer(value.integer, type, variable);
    case BRISK_REAL:
        return accept_real(value.real, type, variable);
    case BRISK_POINTER:
        TRY(is_pointer(type) || type->kind == KIND_NINT || type->kind == KIND_NUINT);
        *(void **)variable = value.pointer;
        return true;
    case BRISK_BYTES:
        return accept_bytes(value, type, variable);
    default:
        return false;
    }
}

bool value_from_host(Arena *arena, BriskValue value, Type *type, void *variable, Error *error) {
    String *text = NULL;
    TRY(value.kind != BRISK_TEXT || string_from_utf8(value.text, &text, error));
    bool is_accepted = value.kind == BRISK_OBJECT ? accept_object(api_object(value.object), type, variable)
                       : value.kind == BRISK_TEXT || value.kind == BRISK_NONE
                           ? accept_object((Object *)text, type, variable)
                           : accept_plain(value, type, variable);
    if (is_accepted)
        return true;
    bool needs_box = type == known_type(KNOWN_OBJECT) && value.kind != BRISK_REFERENCE;
    return error_set(error, ERROR_ARGUMENT, "%s cannot hold %s%s", type_display_name(arena, type),
                     describe(arena, value), needs_box ? " until brisk_box has given it a type" : "");
}

bool value_to_host(Type *type, const void *variable, BriskValue *result, Error *error) {
    if (type_has(type, TRAIT_NULLABLE)) {
        *result = brisk_none();
        return !*(const bool *)variable ||
               value_to_host(type->arguments.types[0], (const char *)variable + type->nullable_value_offset, result,
                             error);
    }
    type = type_underlying(type);
    Object *object;
    if (type->kind == KIND_BOOL)
        *result = brisk_boolean(*(const uint8_t *)variable != 0);
    else if (is_integer(type))
        *result = brisk_integer(read_integer(type, variable));
    else if (type->kind == KIND_R4 || type->kind == KIND_R8)
        *result = brisk_real(type->kind == KIND_R4 ? *(const float *)variable : *(const double *)variable);
    else if (is_pointer(type))
        *result = brisk_pointer(*(void *const *)variable);
    else if (type_has(type, TRAIT_BYREF_LIKE) || type->kind == KIND_BYREF)
        return error_set(error, ERROR_NOT_SUPPORTED, "a ref struct such as %s cannot leave managed code", type->name);
    else if (value_box(type, variable, &object, error))
        *result = brisk_object(api_handle(object));
    else
        return false;
    return true;
}
