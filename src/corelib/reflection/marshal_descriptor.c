// marshal_descriptor.c: decodes a marshalling descriptor (ECMA-335 II.23.4) into the fields of a MarshalAsAttribute.
#include "corelib/reflection/internal.h"

// The optional parts of a marshalling descriptor leave their results alone when they are absent.
static void read_optional_number(Reader *reader, uint32_t *result) {
    uint32_t value;
    if (reader_try_compressed(reader, &value))
        *result = value;
}

static void read_optional_text(Reader *reader, const uint8_t **bytes, uint32_t *size) {
    Blob text;
    Error error;
    if (reader_read_text(reader, &text, &error)) {
        *bytes = text.bytes;
        *size = text.size;
    }
}

static int32_t get_marshal_as(const uint8_t *bytes, uint32_t size, uint32_t *native_type, uint32_t *variant_type,
                              const uint8_t **variant_class, uint32_t *variant_class_size, uint32_t *element_type,
                              uint32_t *length_parameter, uint32_t *length, const uint8_t **marshaler,
                              uint32_t *marshaler_size, const uint8_t **cookie, uint32_t *cookie_size,
                              uint32_t *interface_parameter) {
    if (size == 0)
        return false;
    *native_type = bytes[0];
    Reader reader = {bytes + 1, bytes + size};
    switch (*native_type) {
    case NATIVE_UNKNOWN:
    case NATIVE_DISPATCH:
    case NATIVE_INTERFACE:
        read_optional_number(&reader, interface_parameter);
        break;
    case NATIVE_SAFE_ARRAY:
        read_optional_number(&reader, variant_type);
        read_optional_text(&reader, variant_class, variant_class_size);
        break;
    case NATIVE_INLINE_STRING:
    case NATIVE_INLINE_ARRAY:
        read_optional_number(&reader, length);
        read_optional_number(&reader, element_type);
        break;
    case NATIVE_ARRAY:
        read_optional_number(&reader, element_type);
        read_optional_number(&reader, length_parameter);
        read_optional_number(&reader, length);
        break;
    case NATIVE_CUSTOM:
        // The marshaler's name is the third string, after two that are unused.
        for (int index = 0; index < 3; index++)
            read_optional_text(&reader, marshaler, marshaler_size);
        read_optional_text(&reader, cookie, cookie_size);
        break;
    default:
        break;
    }
    return true;
}

// The form in the first patches of 10.0, whose texts end with a zero. They last until the thread's next call.
static bool get_terminated_marshal_as(const uint8_t *bytes, uint32_t size, uint32_t *native_type,
                                      uint32_t *variant_type, const uint8_t **variant_class, uint32_t *element_type,
                                      uint32_t *length_parameter, uint32_t *length, const uint8_t **marshaler,
                                      const uint8_t **cookie, uint32_t *interface_parameter) {
    static __thread Arena arena;
    arena_release(&arena);
    const uint8_t **texts[] = {variant_class, marshaler, cookie};
    uint32_t sizes[COUNT_OF(texts)] = {0};
    *variant_class = *marshaler = *cookie = NULL;
    TRY(get_marshal_as(bytes, size, native_type, variant_type, variant_class, &sizes[0], element_type, length_parameter,
                       length, marshaler, &sizes[1], cookie, &sizes[2], interface_parameter));
    for (size_t index = 0; index < COUNT_OF(texts); index++)
        if (*texts[index] != NULL)
            *texts[index] = (const uint8_t *)arena_format(&arena, "%.*s", (int)sizes[index], *texts[index]);
    return true;
}

NATIVE_ENTRIES(marshal_descriptor, {"MetadataImport.GetMarshalAs", get_terminated_marshal_as},
               {"MetadataImport_GetMarshalAs", get_marshal_as});
