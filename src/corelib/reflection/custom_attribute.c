// custom_attribute.c: decodes the arguments of custom attributes (ECMA-335 II.23.3) into objects.
#include "corelib/reflection/internal.h"

#define NULL_ARRAY_LENGTH 0xFFFFFFFFU

typedef struct {
    Reader reader;
    Assembly *assembly;
    uint32_t depth; // Of arrays within boxes within arrays.
} Decoder;

static bool decode_value(Decoder *decoder, Type *type, Object **result, Error *error);

static bool fail_format(Error *error) {
    Method *constructor = corelib_method("System.Reflection.CustomAttributeFormatException", ".ctor", 0);
    return error_throw(error, constructor, (const uintptr_t[]){0}, 0);
}

static bool decode_bytes(Decoder *decoder, size_t count, const uint8_t **result, Error *error) {
    return reader_read_bytes(&decoder->reader, count, result, error) || fail_format(error);
}

static bool decode_text(Decoder *decoder, Blob *result, Error *error) {
    return reader_read_text(&decoder->reader, result, error) || fail_format(error);
}

static bool decode_string(Decoder *decoder, String **result, Error *error) {
    Blob text;
    TRY(decode_text(decoder, &text, error));
    *result = NULL;
    return text.bytes == NULL || string_from_utf8_bytes((const char *)text.bytes, text.size, result, error);
}

// A null name gives NULL.
static bool decode_type_name(Decoder *decoder, Type **result, Error *error) {
    Blob name;
    TRY(decode_text(decoder, &name, error));
    *result = NULL;
    return name.bytes == NULL || reflection_find_type(name, decoder->assembly, NULL, result, error);
}

// The type that precedes a named argument or a boxed value.
static bool decode_type(Decoder *decoder, Type **result, Error *error) {
    const uint8_t *tag;
    TRY(decode_bytes(decoder, 1, &tag, error));
    switch (*tag) {
    case ELEMENT_STRING:
        *result = known_type(KNOWN_STRING);
        return true;
    case SERIALIZED_TYPE:
        *result = LOOKED_UP_ONCE(corelib_type("System.Type"));
        return true;
    case SERIALIZED_OBJECT:
        *result = known_type(KNOWN_OBJECT);
        return true;
    case SERIALIZED_ENUM:
        TRY(decode_type_name(decoder, result, error));
        return (*result != NULL && type_has(*result, TRAIT_ENUM)) || fail_format(error);
    case ELEMENT_VECTOR:
        TRY(reader_peek(&decoder->reader) != ELEMENT_VECTOR || fail_format(error));
        TRY(decode_type(decoder, result, error));
        *result = type_vector_of(*result);
        return true;
    default:
        TRY((*tag >= KIND_BOOL && *tag <= KIND_R8) || fail_format(error));
        *result = primitive_type(*tag);
        return true;
    }
}

static bool is_plain(Type *type) {
    TypeKind kind = type_underlying(type)->kind;
    return kind >= KIND_BOOL && kind <= KIND_R8;
}

static bool decode_array(Decoder *decoder, Type *element, Array **result, Error *error) {
    const uint8_t *bytes;
    TRY(decode_bytes(decoder, sizeof(uint32_t), &bytes, error));
    uint32_t length = load_u32(bytes);
    *result = NULL;
    if (length == NULL_ARRAY_LENGTH)
        return true;
    // An element takes at least one byte, so the input bounds the allocation.
    TRY((length <= reader_remaining(&decoder->reader) && (is_plain(element) || type_is_reference(element))) ||
        fail_format(error));
    TRY(vector_new(element, length, result, error));
    if (is_plain(element)) {
        TRY(decode_bytes(decoder, (size_t)length * element->size, &bytes, error));
        memcpy((*result)->data, bytes, (size_t)length * element->size);
        return true;
    }
    for (uint32_t index = 0; index < length; index++) {
        Object *item;
        TRY(decode_value(decoder, element, &item, error));
        vector_store(*result, index, item);
    }
    return true;
}

static bool decode_boxed(Decoder *decoder, Object **result, Error *error) {
    Type *type;
    TRY(++decoder->depth < SIGNATURE_MAXIMUM_DEPTH || fail_format(error));
    TRY(decode_type(decoder, &type, error) && decode_value(decoder, type, result, error));
    decoder->depth--;
    return true;
}

static bool decode_value(Decoder *decoder, Type *type, Object **result, Error *error) {
    TRY(type_load(type, error));
    if (is_plain(type)) {
        const uint8_t *bytes;
        TRY(decode_bytes(decoder, type->size, &bytes, error) && object_new(type, result, error));
        memcpy(object_fields(*result), bytes, type->size);
        return true;
    }
    if (type == known_type(KNOWN_STRING))
        return decode_string(decoder, (String **)result, error);
    if (type == known_type(KNOWN_OBJECT))
        return decode_boxed(decoder, result, error);
    if (type->kind == KIND_VECTOR)
        return decode_array(decoder, type->element, (Array **)result, error);
    TRY(type == LOOKED_UP_ONCE(corelib_type("System.Type")) || fail_format(error));
    TRY(decode_type_name(decoder, &type, error));
    *result = type == NULL ? NULL : type_object(type);
    return true;
}

static bool construct(Decoder *decoder, Method *constructor, uint32_t *named_count, Object **result, Error *error) {
    Signature *signature;
    const uint8_t *bytes;
    TRY(method_signature(constructor, &signature, error));
    TRY(decode_bytes(decoder, sizeof(uint16_t), &bytes, error));
    TypeList parameters = signature->parameters;
    TRY((load_u16(bytes) == ATTRIBUTE_PROLOG && parameters.count <= reader_remaining(&decoder->reader)) ||
        fail_format(error));

    // On the stack, where the collector sees them.
    Object *values[parameters.count + 1];
    void *addresses[parameters.count + 1];
    for (uint32_t index = 0; index < parameters.count; index++) {
        TRY(decode_value(decoder, parameters.types[index], &values[index], error));
        addresses[index] = type_is_reference(parameters.types[index]) ? &values[index] : object_fields(values[index]);
    }
    *named_count = 0;
    if (reader_remaining(&decoder->reader) != 0) {
        TRY(decode_bytes(decoder, sizeof(uint16_t), &bytes, error));
        *named_count = load_u16(bytes);
    }
    return reflection_invoke(constructor, NULL, addresses, true, result, error);
}

// CoreLib steps over the prolog and the count even of a blob that is too short for them.
static Decoder decoder_of(QCallModule module, const uint8_t *next, const uint8_t *end) {
    return (Decoder){.reader = {MINIMUM(next, end), end}, .assembly = module.assembly};
}

static void create_instance(QCallModule module, UNUSED Object **type, Object **constructor, const uint8_t **next,
                            const uint8_t *end, uint32_t *named_count, Object **result) {
    Decoder decoder = decoder_of(module, *next, end);
    TRY_OR_RAISE(construct(&decoder, method_from_object(*constructor), named_count, result, error));
    *next = decoder.reader.next;
}

// The type tells apart the properties of one name.
static void decode_named_argument(QCallModule module, const uint8_t **next, const uint8_t *end, String **name,
                                  int32_t *is_property, Object **declared_type, Object **value) {
    Decoder decoder = decoder_of(module, *next, end);
    const uint8_t *kind;
    Type *type;
    TRY_OR_RAISE(decode_bytes(&decoder, 1, &kind, error) && decode_type(&decoder, &type, error) &&
                 decode_string(&decoder, name, error) && decode_value(&decoder, type, value, error));
    *declared_type = type_object(type);
    *is_property = *kind == SERIALIZED_PROPERTY;
    *next = decoder.reader.next;
}

static int32_t parse_usage(const uint8_t *bytes, uint32_t size, uint32_t *targets, int32_t *allows_multiple,
                           int32_t *is_inherited) {
    Reader reader = reader_of((Blob){bytes, size});
    Error error;
    const uint8_t *fixed;
    TRY(reader_read_bytes(&reader, 8, &fixed, &error) && load_u16(fixed) == ATTRIBUTE_PROLOG);
    *targets = load_u32(fixed + 2);
    *allows_multiple = false;
    *is_inherited = true;
    for (uint32_t count = load_u16(fixed + 6); count != 0; count--) {
        Blob name;
        uint8_t value;
        TRY(reader_read_bytes(&reader, 2, &fixed, &error) && fixed[1] == KIND_BOOL);
        TRY(reader_read_text(&reader, &name, &error) && reader_read_byte(&reader, &value, &error));
        *(blob_equals_text(name, "Inherited") ? is_inherited : allows_multiple) = value != 0;
    }
    return true;
}

// Whether `holder` has an attribute of this class whose argument names the assembly `named`.
static bool names_assembly(const Assembly *holder, const char *class_name, const Assembly *named) {
    const Image *image = holder->image;
    RowList rows = metadata_find(image, COLUMN_CUSTOM_ATTRIBUTE_PARENT, token_make(TABLE_ASSEMBLY, 1));
    size_t length = strlen(named->name.name);
    for (uint32_t index = 0; index < rows.count; index++) {
        uint32_t row = row_list_at(rows, index);
        Reader reader = reader_of(metadata_attribute_arguments(image, row));
        const char *name_space, *name;
        Blob text;
        Error error;
        if (metadata_type_name(image, metadata_attribute_type(image, row), &name_space, &name) &&
            text_equals(name, class_name) && reader_read_text(&reader, &text, &error) && text.size >= length &&
            strncasecmp((const char *)text.bytes, named->name.name, length) == 0 &&
            (text.size == length || text.bytes[length] == ',' || text.bytes[length] == ' '))
            return true;
    }
    return false;
}

// Reflection leaves out an attribute whose class is internal to another assembly.
static int32_t is_accessible(QCallTypeHandle attribute, UNUSED Method *constructor, UNUSED QCallTypeHandle decorated,
                             QCallModule module) {
    Type *type = type_from_handle(attribute.handle);
    uint32_t visibility = type_attributes(type) & TYPE_VISIBILITY_MASK;
    if (type->assembly == module.assembly ||
        (visibility != TYPE_NOT_PUBLIC && visibility != TYPE_NESTED_PRIVATE && visibility != TYPE_NESTED_ASSEMBLY &&
         visibility != TYPE_NESTED_FAMILY_AND_ASSEMBLY))
        return true;
    return names_assembly(type->assembly, "InternalsVisibleToAttribute", module.assembly) ||
           names_assembly(module.assembly, "IgnoresAccessChecksToAttribute", type->assembly);
}

NATIVE_ENTRIES(custom_attribute, {"CustomAttribute_CreateCustomAttributeInstance", create_instance},
               {"CustomAttribute_CreatePropertyOrFieldData", decode_named_argument},
               {"CustomAttribute_ParseAttributeUsageAttribute", parse_usage},
               {"RuntimeMethodHandle_IsCAVisibleFromDecoratedType", is_accessible});
