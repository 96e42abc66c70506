// signatures.c: fills CoreLib's Signature objects, and finds custom modifiers by their offset in a signature blob.
#include "corelib/reflection/internal.h"

#define SIGNATURE_FIELD(c_type, object, name) MANAGED_FIELD(c_type, object, "System.Signature", name)

// CoreLib's CallingConventions, whose two flags for `this` are those of a signature blob.
enum { CALLS_STANDARD = 1, CALLS_VARARG = 2 };
// Results in place of an offset: the type has no such part, and COR_E_BADIMAGEFORMAT.
enum { NO_OFFSET = -1, BAD_SIGNATURE = (int32_t)0x8007000B };

static bool set_result_type(Object *object, Type *type, Error *error) {
    Object *exposed;
    TRY(type_expose(type, &exposed, error));
    heap_store(&SIGNATURE_FIELD(Object *, object, "_returnTypeORfieldType"), exposed);
    return true;
}

static bool set_types(Object *object, const Signature *signature, Error *error) {
    Array *parameters;
    TRY(set_result_type(object, signature->result, error));
    TRY(types_expose(signature->parameters, true, &parameters, error));
    heap_store(&SIGNATURE_FIELD(Object *, object, "_arguments"), &parameters->header);
    SIGNATURE_FIELD(uint32_t, object, "_managedCallingConventionAndArgIteratorFlags") =
        (signature->is_vararg ? CALLS_VARARG : CALLS_STANDARD) | (signature->has_this ? CONVENTION_HAS_THIS : 0) |
        (signature->has_explicit_this ? CONVENTION_HAS_THIS | CONVENTION_EXPLICIT_THIS : 0);
    return true;
}

static Scope signature_scope(Object *object) {
    Method *method = SIGNATURE_FIELD(Method *, object, "_pMethod");
    return method != NULL ? method_scope(method)
                          : type_scope(type_from_object(SIGNATURE_FIELD(Object *, object, "_declaringType")));
}

static bool fill(Object *object, Blob blob, Field *field, Method *method, Error *error) {
    if (method != NULL)
        blob = metadata_blob(type_home(method->owner)->image, COLUMN_METHOD_DEF_SIGNATURE, token_row(method->token));
    else if (field != NULL)
        blob = metadata_blob(field->owner->assembly->image, COLUMN_FIELD_SIGNATURE, token_row(field->token));
    SIGNATURE_FIELD(const uint8_t *, object, "_sig") = blob.bytes;
    SIGNATURE_FIELD(uint32_t, object, "_csig") = blob.size;
    SIGNATURE_FIELD(Method *, object, "_pMethod") = method;
    // A DynamicMethod brings its own types.
    if (SIGNATURE_FIELD(Object *, object, "_returnTypeORfieldType") != NULL)
        return true;

    Signature *signature;
    if (method != NULL)
        return method_signature(method, &signature, error) && set_types(object, signature, error);
    Scope scope = signature_scope(object);
    Reader reader = reader_of(blob);
    if ((reader_peek(&reader) & CONVENTION_MASK) != CONVENTION_FIELD)
        return scope_read_signature(&scope, &reader, &signature, error) && set_types(object, signature, error);
    Type *type;
    reader.next++;
    return scope_read_type(&scope, &reader, &type, error) && set_result_type(object, type, error);
}

static void initialize(Object **object, const uint8_t *bytes, uint32_t size, Field *field, Method *method) {
    TRY_OR_RAISE(fill(*object, (Blob){bytes, size}, field, method, error));
}

static TypeList own_variables(const Type *type) {
    return type->generic_definition == NULL ? (TypeList){0} : type->generic_definition->arguments;
}

// Variables are compared by position, so both signatures are read with one list of them.
static int32_t are_equal(const uint8_t *left_bytes, uint32_t left_size, QCallTypeHandle left_owner,
                         const uint8_t *right_bytes, uint32_t right_size, QCallTypeHandle right_owner) {
    Type *left_type = type_from_handle(left_owner.handle), *right_type = type_from_handle(right_owner.handle);
    TypeList variables =
        own_variables(left_type->arguments.count > right_type->arguments.count ? left_type : right_type);
    Scope left_scope = {.assembly = left_type->assembly, .type_arguments = variables};
    Scope right_scope = {.assembly = right_type->assembly, .type_arguments = variables};
    Reader left_reader = reader_of((Blob){left_bytes, left_size});
    Reader right_reader = reader_of((Blob){right_bytes, right_size});
    Signature *left, *right;
    TRY_OR_RAISE(scope_read_signature(&left_scope, &left_reader, &left, error) &&
                     scope_read_signature(&right_scope, &right_reader, &right, error),
                 false);
    return left == right;
}

static bool skip_types(Reader *reader, uint32_t count, Error *error) {
    for (uint32_t index = 0; index < count; index++)
        TRY(signature_skip_type(reader, error));
    return true;
}

// Index 0 is the result.
static bool seek_parameter(Reader *reader, uint32_t index, Error *error) {
    if ((reader_peek(reader) & CONVENTION_MASK) == CONVENTION_FIELD) {
        reader->next++;
        return true;
    }
    SignatureHeader header;
    return signature_read_header(reader, &header, error) && skip_types(reader, index, error);
}

// The methods of arrays have no blob.
static int32_t get_parameter_offset(const uint8_t *bytes, uint32_t size, uint32_t index) {
    Reader reader = reader_of((Blob){bytes, size});
    Error error;
    return size == 0 || seek_parameter(&reader, index, &error) ? (int32_t)(reader.next - bytes) : BAD_SIGNATURE;
}

static bool read_element(Reader *reader, uint8_t *element, Error *error) {
    return signature_skip_modifiers(reader, error) && reader_read_byte(reader, element, error);
}

// The offset of a type's element, generic argument or function pointer parameter.
static int32_t get_part_offset(const uint8_t *bytes, uint32_t size, uint32_t offset, uint32_t index) {
    Reader reader = {bytes + MINIMUM(offset, size), bytes + size};
    Error error;
    uint8_t element;
    uint32_t count;
    if (!read_element(&reader, &element, &error))
        return BAD_SIGNATURE;
    switch (element) {
    case ELEMENT_FUNCTION_POINTER:
        if (!seek_parameter(&reader, index, &error))
            return BAD_SIGNATURE;
        break;
    case ELEMENT_INSTANTIATION:
        if (!signature_skip_type(&reader, &error) || !reader_read_count(&reader, &count, &error) ||
            !skip_types(&reader, index, &error))
            return BAD_SIGNATURE;
        break;
    case ELEMENT_ARRAY:
    case ELEMENT_VECTOR:
    case ELEMENT_POINTER:
    case ELEMENT_BYREF:
        break;
    default:
        return NO_OFFSET;
    }
    return (int32_t)(reader.next - bytes);
}

static int32_t get_function_pointer_convention(const uint8_t *bytes, uint32_t size, uint32_t offset) {
    Reader reader = {bytes + MINIMUM(offset, size), bytes + size};
    Error error;
    uint8_t element;
    if (!read_element(&reader, &element, &error))
        return BAD_SIGNATURE;
    return element == ELEMENT_FUNCTION_POINTER ? reader_peek(&reader) & CONVENTION_MASK : CONVENTION_DEFAULT;
}

// The modifiers of one kind, innermost first.
static bool read_modifiers(const Scope *scope, Reader *reader, uint8_t wanted, Arena *arena, Array **result,
                           Error *error) {
    uint32_t capacity = (uint32_t)reader_remaining(reader) / 2;
    Type **end = ARENA_ZEROED(arena, Type *, capacity) + capacity, **first = end;
    while (reader_peek(reader) == ELEMENT_REQUIRED_MODIFIER || reader_peek(reader) == ELEMENT_OPTIONAL_MODIFIER) {
        uint8_t kind = *reader->next++;
        uint32_t token;
        TRY(reader_read_token(reader, &token, error));
        if (kind == wanted)
            TRY(scope_resolve_type(scope, token, --first, error));
    }
    return types_expose((TypeList){first, (uint32_t)(end - first)}, false, result, error);
}

static void get_modifiers(Object **object, uint32_t offset, int32_t wants_required, Array **result) {
    const uint8_t *bytes = SIGNATURE_FIELD(const uint8_t *, *object, "_sig");
    uint32_t size = SIGNATURE_FIELD(uint32_t, *object, "_csig");
    Reader reader = {bytes + MINIMUM(offset, size), bytes + size};
    Scope scope = signature_scope(*object);
    Arena arena = {0};
    Error error;
    uint8_t wanted = wants_required ? ELEMENT_REQUIRED_MODIFIER : ELEMENT_OPTIONAL_MODIFIER;
    if (!read_modifiers(&scope, &reader, wanted, &arena, result, &error))
        engine_raise(&error);
    arena_release(&arena);
}

NATIVE_ENTRIES(signatures,
               {"Signature.GetCallingConventionFromFunctionPointerAtOffsetInternal", get_function_pointer_convention},
               {"Signature.GetParameterOffsetInternal", get_parameter_offset},
               {"Signature.GetTypeParameterOffsetInternal", get_part_offset}, {"Signature_AreEqual", are_equal},
               {"Signature_GetCustomModifiersAtOffset", get_modifiers}, {"Signature_Init", initialize});
