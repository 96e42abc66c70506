// signature.h: a bounds-checked cursor over signature and attribute blobs (ECMA-335 II.23.2).
#pragma once

#include "image/image.h"

// The element types (II.23.1.16). Those from 0x01 to 0x0D are void and the primitives, as in TypeKind.
enum {
    ELEMENT_VOID = 0x01,
    ELEMENT_R8 = 0x0D,
    ELEMENT_STRING,
    ELEMENT_POINTER,
    ELEMENT_BYREF,
    ELEMENT_VALUE_TYPE,
    ELEMENT_CLASS,
    ELEMENT_TYPE_VARIABLE,
    ELEMENT_ARRAY,
    ELEMENT_INSTANTIATION,
    ELEMENT_TYPED_REFERENCE,
    ELEMENT_NINT = 0x18,
    ELEMENT_NUINT,
    ELEMENT_FUNCTION_POINTER = 0x1B,
    ELEMENT_OBJECT,
    ELEMENT_VECTOR,
    ELEMENT_METHOD_VARIABLE,
    ELEMENT_REQUIRED_MODIFIER,
    ELEMENT_OPTIONAL_MODIFIER,
    ELEMENT_HANDLE,          // Only in blobs that CoreLib builds: the 8 bytes of a TypeHandle follow.
    ELEMENT_MODIFIER_HANDLE, // Likewise: a byte that is 1 if the modifier is required, then a TypeHandle.
    ELEMENT_SENTINEL = 0x41,
    ELEMENT_PINNED = 0x45,
};

// Whether the element is a whole type by itself.
static inline bool element_stands_alone(uint8_t element) {
    return (element >= ELEMENT_VOID && element <= ELEMENT_STRING) || element == ELEMENT_TYPED_REFERENCE ||
           element == ELEMENT_NINT || element == ELEMENT_NUINT || element == ELEMENT_OBJECT;
}

// A signature's first byte: a convention in the low four bits, and flags.
enum {
    CONVENTION_DEFAULT,
    CONVENTION_C,
    CONVENTION_STDCALL,
    CONVENTION_THISCALL,
    CONVENTION_FASTCALL,
    CONVENTION_VARARG,
    CONVENTION_FIELD,
    CONVENTION_LOCALS,
    CONVENTION_PROPERTY,
    CONVENTION_UNMANAGED,
    CONVENTION_INSTANTIATION,
    CONVENTION_MASK = 0x0F,
    CONVENTION_GENERIC = 0x10,
    CONVENTION_HAS_THIS = 0x20,
    CONVENTION_EXPLICIT_THIS = 0x40,
};

// Types in a signature may nest this deep.
enum { SIGNATURE_MAXIMUM_DEPTH = 256 };

typedef struct {
    const uint8_t *next, *end;
} Reader;

static inline Reader reader_of(Blob blob) {
    return (Reader){blob.bytes, blob.bytes + blob.size};
}

static inline size_t reader_remaining(const Reader *reader) {
    return (size_t)(reader->end - reader->next);
}

// The next byte without consuming it, or 0 at the end.
static inline uint8_t reader_peek(const Reader *reader) {
    return reader->next < reader->end ? *reader->next : 0;
}

MUST_USE static inline bool reader_read_byte(Reader *reader, uint8_t *result, Error *error) {
    if (UNLIKELY(reader->next >= reader->end))
        return error_set(error, ERROR_BAD_IMAGE, "A signature or attribute blob ends too early.");
    *result = *reader->next++;
    return true;
}

// Reads a number of one, two or four bytes (II.23.2). False if there is none.
static inline bool reader_try_compressed(Reader *reader, uint32_t *result) {
    const uint8_t *bytes = reader->next;
    size_t remaining = reader_remaining(reader);
    if (LIKELY(remaining >= 1 && bytes[0] < 0x80)) {
        *result = bytes[0];
        reader->next += 1;
    } else if (remaining >= 2 && bytes[0] < 0xC0) {
        *result = __builtin_bswap16(load_u16(bytes)) & 0x3FFFU;
        reader->next += 2;
    } else if (remaining >= 4 && bytes[0] < 0xE0) {
        *result = __builtin_bswap32(load_u32(bytes)) & 0x1FFFFFFFU;
        reader->next += 4;
    } else {
        return false;
    }
    return true;
}

// Writes such a number in as few bytes as it takes, and returns the place after them.
enum { LONGEST_COMPRESSED = 4 };
uint8_t *write_compressed(uint8_t *next, uint32_t number);

MUST_USE bool reader_read_bytes(Reader *reader, size_t count, const uint8_t **result, Error *error);
MUST_USE bool reader_read_compressed(Reader *reader, uint32_t *result, Error *error);
MUST_USE bool reader_read_signed(Reader *reader, int32_t *result, Error *error);
// A compressed count of items that each take at least a byte, so that the input bounds it.
MUST_USE bool reader_read_count(Reader *reader, uint32_t *result, Error *error);
// A TypeDef, TypeRef or TypeSpec token.
MUST_USE bool reader_read_token(Reader *reader, uint32_t *result, Error *error);
// A string in an attribute blob: UTF-8 with no terminator. `bytes` is NULL for a null string.
MUST_USE bool reader_read_text(Reader *reader, Blob *result, Error *error);

// What comes before the result type in a method or property signature.
typedef struct {
    uint8_t convention;
    uint32_t generic_parameter_count, parameter_count;
} SignatureHeader;
MUST_USE bool signature_read_header(Reader *reader, SignatureHeader *result, Error *error);

// Reads what follows the element type of an ELEMENT_ARRAY.
MUST_USE bool signature_read_array_shape(Reader *reader, uint32_t *rank, Error *error);
// Skips custom modifiers, if there are any.
MUST_USE bool signature_skip_modifiers(Reader *reader, Error *error);
// Skips one type, with its modifiers.
MUST_USE bool signature_skip_type(Reader *reader, Error *error);
