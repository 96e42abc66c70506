#include "image/signature.h"

// `ldarg` can name no more, and lists of arguments are kept on the stack.
enum { MAXIMUM_PARAMETERS = UINT16_MAX };
enum { NULL_TEXT = 0xFF, LARGEST_STATED_RANK = 255 };

static bool refuse(Error *error) {
    return error_set(error, ERROR_BAD_IMAGE, "The signature is incorrect.");
}

bool reader_read_bytes(Reader *reader, size_t count, const uint8_t **result, Error *error) {
    if (count > reader_remaining(reader))
        return refuse(error);
    *result = reader->next;
    reader->next += count;
    return true;
}

uint8_t *write_compressed(uint8_t *next, uint32_t number) {
    int size = number < 0x80 ? 1 : number < 0x4000 ? 2 : LONGEST_COMPRESSED;
    number |= size == 1 ? 0 : size == 2 ? 0x8000 : 0xC0000000U;
    while (size-- != 0)
        *next++ = (uint8_t)(number >> 8 * size);
    return next;
}

bool reader_read_compressed(Reader *reader, uint32_t *result, Error *error) {
    return reader_try_compressed(reader, result) || refuse(error);
}

// The sign is rotated into the lowest bit of a number of 7, 14 or 29 bits.
bool reader_read_signed(Reader *reader, int32_t *result, Error *error) {
    const uint8_t *start = reader->next;
    uint32_t rotated;
    TRY(reader_read_compressed(reader, &rotated, error));
    static const uint8_t bits_by_length[] = {[1] = 7, [2] = 14, [4] = 29};
    int32_t bias = (rotated & 1) != 0 ? 1 << (bits_by_length[reader->next - start] - 1) : 0;
    *result = (int32_t)(rotated >> 1) - bias;
    return true;
}

bool reader_read_count(Reader *reader, uint32_t *result, Error *error) {
    return (reader_try_compressed(reader, result) && *result <= reader_remaining(reader)) || refuse(error);
}

bool reader_read_token(Reader *reader, uint32_t *result, Error *error) {
    static const uint8_t tables[] = {TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_TYPE_SPEC};
    uint32_t coded;
    if (!reader_try_compressed(reader, &coded) || (coded & 3) >= COUNT_OF(tables) ||
        token_row(coded >> 2) != coded >> 2)
        return refuse(error);
    *result = token_make(tables[coded & 3], coded >> 2);
    return true;
}

bool reader_read_text(Reader *reader, Blob *result, Error *error) {
    *result = (Blob){0};
    if (reader_peek(reader) == NULL_TEXT) {
        reader->next++;
        return true;
    }
    return reader_read_compressed(reader, &result->size, error) &&
           reader_read_bytes(reader, result->size, &result->bytes, error);
}

bool signature_read_header(Reader *reader, SignatureHeader *result, Error *error) {
    result->generic_parameter_count = 0;
    TRY(reader_read_byte(reader, &result->convention, error));
    if ((result->convention & CONVENTION_GENERIC) != 0)
        TRY(reader_read_compressed(reader, &result->generic_parameter_count, error));
    return reader_read_count(reader, &result->parameter_count, error) &&
           (result->parameter_count <= MAXIMUM_PARAMETERS || refuse(error));
}

bool signature_read_array_shape(Reader *reader, uint32_t *rank, Error *error) {
    TRY(reader_read_compressed(reader, rank, error));
    if (*rank == 0 || *rank > LARGEST_STATED_RANK)
        return refuse(error);
    // Sizes, then lower bounds: neither is part of the type.
    for (int list = 0; list < 2; list++) {
        uint32_t count, ignored;
        TRY(reader_read_count(reader, &count, error));
        while (count-- > 0)
            TRY(reader_read_compressed(reader, &ignored, error));
    }
    return true;
}

bool signature_skip_modifiers(Reader *reader, Error *error) {
    for (;;) {
        uint8_t element = reader_peek(reader);
        uint32_t token;
        const uint8_t *bytes;
        if (element == ELEMENT_REQUIRED_MODIFIER || element == ELEMENT_OPTIONAL_MODIFIER) {
            reader->next++;
            TRY(reader_read_token(reader, &token, error));
        } else if (element == ELEMENT_MODIFIER_HANDLE) {
            TRY(reader_read_bytes(reader, 2 + sizeof(uintptr_t), &bytes, error));
        } else {
            return true;
        }
    }
}

static bool skip_type(Reader *reader, uint32_t depth, Error *error);

static bool skip_types(Reader *reader, uint32_t count, uint32_t depth, Error *error) {
    while (count-- > 0)
        TRY(skip_type(reader, depth, error));
    return true;
}

static bool skip_type(Reader *reader, uint32_t depth, Error *error) {
    uint8_t element;
    uint32_t number;
    const uint8_t *bytes;
    SignatureHeader header;
    if (depth++ > SIGNATURE_MAXIMUM_DEPTH)
        return refuse(error);
    TRY(signature_skip_modifiers(reader, error) && reader_read_byte(reader, &element, error));
    switch (element) {
    case ELEMENT_POINTER:
    case ELEMENT_BYREF:
    case ELEMENT_VECTOR:
    case ELEMENT_PINNED:
    case ELEMENT_SENTINEL:
        return skip_type(reader, depth, error);
    case ELEMENT_VALUE_TYPE:
    case ELEMENT_CLASS:
    case ELEMENT_TYPE_VARIABLE:
    case ELEMENT_METHOD_VARIABLE:
        return reader_read_compressed(reader, &number, error);
    case ELEMENT_ARRAY:
        return skip_type(reader, depth, error) && signature_read_array_shape(reader, &number, error);
    case ELEMENT_INSTANTIATION:
        return skip_type(reader, depth, error) && reader_read_count(reader, &number, error) &&
               skip_types(reader, number, depth, error);
    case ELEMENT_FUNCTION_POINTER:
        return signature_read_header(reader, &header, error) &&
               skip_types(reader, header.parameter_count + 1, depth, error);
    case ELEMENT_HANDLE:
        return reader_read_bytes(reader, sizeof(uintptr_t), &bytes, error);
    default:
        return element_stands_alone(element) || refuse(error);
    }
}

bool signature_skip_type(Reader *reader, Error *error) {
    return skip_type(reader, 0, error);
}
