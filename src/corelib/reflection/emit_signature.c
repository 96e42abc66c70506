// emit_signature.c: copies a signature from one module to a dynamic one, whose tokens differ.
#include "corelib/reflection/emit.h"

typedef struct {
    Assembly *source;
    QCallModule target;
    Reader reader;
    uint32_t depth;
    Arena *arena;
    LIST_OF(uint8_t) bytes;
} Translator;

static bool translate_type(Translator *translator, Error *error);

static void append(Translator *translator, const uint8_t *start, const uint8_t *end) {
    for (; start < end; start++)
        LIST_PUSH(translator->arena, translator->bytes, *start);
}

// Copies what was read since `start`.
static void copy_since(Translator *translator, const uint8_t *start) {
    append(translator, start, translator->reader.next);
}

static bool copy_number(Translator *translator, uint32_t *number, Error *error) {
    const uint8_t *start = translator->reader.next;
    TRY(reader_read_compressed(&translator->reader, number, error));
    copy_since(translator, start);
    return true;
}

static bool translate_token(Translator *translator, Error *error) {
    uint32_t token, cell;
    Assembly *home = translator->source;
    TRY(reader_read_token(&translator->reader, &token, error));
    if (token_table(token) != TABLE_TYPE_DEF) {
        Type *type;
        TRY(scope_resolve_type(&(Scope){.assembly = home}, token, &type, error));
        home = type_home(type);
        token = type->token;
    }
    OPEN_EMITTER(translator->target);
    CHECK(metadata_encode_token(emitter->image, COLUMN_TYPE_DEF_EXTENDS, emit_type_reference(emitter, home, token),
                                &cell));
    uint8_t bytes[LONGEST_COMPRESSED];
    append(translator, bytes, write_compressed(bytes, cell));
    return true;
}

static bool translate_types(Translator *translator, uint32_t count, Error *error) {
    for (uint32_t index = 0; index < count; index++)
        TRY(translate_type(translator, error));
    return true;
}

static bool translate_signature(Translator *translator, Error *error) {
    const uint8_t *start = translator->reader.next;
    SignatureHeader header = {0};
    if (reader_peek(&translator->reader) == CONVENTION_FIELD)
        translator->reader.next++;
    else
        TRY(signature_read_header(&translator->reader, &header, error));
    copy_since(translator, start);
    return translate_types(translator, header.parameter_count + 1, error);
}

static bool translate_after_element(Translator *translator, uint32_t element, Error *error) {
    uint32_t number;
    switch (element) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUE_TYPE:
        return translate_token(translator, error);
    case ELEMENT_REQUIRED_MODIFIER:
    case ELEMENT_OPTIONAL_MODIFIER:
        return translate_token(translator, error) && translate_type(translator, error);
    case ELEMENT_TYPE_VARIABLE:
    case ELEMENT_METHOD_VARIABLE:
        return copy_number(translator, &number, error);
    case ELEMENT_INSTANTIATION:
        return translate_type(translator, error) && copy_number(translator, &number, error) &&
               translate_types(translator, number, error);
    case ELEMENT_FUNCTION_POINTER:
        return translate_signature(translator, error);
    case ELEMENT_ARRAY: {
        TRY(translate_type(translator, error));
        const uint8_t *shape = translator->reader.next;
        TRY(signature_read_array_shape(&translator->reader, &number, error));
        copy_since(translator, shape);
        return true;
    }
    default:
        return element_stands_alone(element) || translate_type(translator, error);
    }
}

static bool translate_type(Translator *translator, Error *error) {
    uint32_t element;
    if (++translator->depth > SIGNATURE_MAXIMUM_DEPTH)
        return error_set(error, ERROR_BAD_IMAGE, "A signature nests more than %d deep.", SIGNATURE_MAXIMUM_DEPTH);
    TRY(copy_number(translator, &element, error) && translate_after_element(translator, element, error));
    translator->depth--;
    return true;
}

bool emit_translate_signature(Arena *arena, Assembly *source, QCallModule target, Blob *signature, Error *error) {
    Translator translator = {.source = source, .target = target, .reader = reader_of(*signature), .arena = arena};
    TRY(translate_signature(&translator, error));
    *signature = (Blob){translator.bytes.items, translator.bytes.count};
    return true;
}
