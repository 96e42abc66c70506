// scope.c: reads types and signatures from blobs, and substitutes generic arguments.
#include "types/internal.h"

static bool read_type(const Scope *scope, Reader *reader, uint32_t depth, Type **result, Error *error);

// Reads `count` types into a list that lasts for the call of `use`.
typedef bool ListUser(TypeList list, void *context, Error *error);

static bool read_list(const Scope *scope, Reader *reader, uint32_t count, uint32_t depth, ListUser *use, void *context,
                      Error *error) {
    Arena arena = {0};
    SCRATCH_ARRAY(Type *, types, count, &arena);
    bool is_read = true;
    for (uint32_t index = 0; is_read && index < count; index++)
        is_read = read_type(scope, reader, depth, &types[index], error);
    is_read = is_read && use((TypeList){types, count}, context, error);
    if (types != types_on_stack)
        arena_release(&arena);
    return is_read;
}

static bool instantiate_type(TypeList arguments, void *type, Error *error) {
    return type_instantiate(*(Type **)type, arguments, type, error);
}

static bool instantiate_method(TypeList arguments, void *method, Error *error) {
    return method_instantiate(*(Method **)method, arguments, method, error);
}

// Replaces a pointer to a pattern with a pointer to the interned signature.
static bool intern_with_parameters(TypeList parameters, void *signature, UNUSED Error *error) {
    Signature pattern = **(Signature **)signature;
    pattern.parameters = parameters;
    *(Signature **)signature = signature_intern(&pattern);
    return true;
}

static bool is_suppression(const char *name_space, const char *name) {
    return text_equals(name, "CallConvSuppressGCTransition") &&
           text_equals(name_space, "System.Runtime.CompilerServices");
}

// An unmanaged convention is spelled out in modifiers of the result type.
static bool has_suppressing_modifier(const Scope *scope, Reader reader) {
    Error ignored;
    uint32_t token;
    const char *name_space, *name;
    while (reader_peek(&reader) == ELEMENT_OPTIONAL_MODIFIER || reader_peek(&reader) == ELEMENT_REQUIRED_MODIFIER) {
        reader.next++;
        TRY(reader_read_token(&reader, &token, &ignored));
        if (metadata_type_name(scope->assembly->image, token, &name_space, &name) && is_suppression(name_space, name))
            return true;
    }
    return false;
}

static bool read_signature(const Scope *scope, Reader *reader, uint32_t depth, Signature **result, Error *error) {
    SignatureHeader header;
    TRY(signature_read_header(reader, &header, error));
    uint8_t convention = header.convention & CONVENTION_MASK;
    if (convention == CONVENTION_FIELD || convention == CONVENTION_LOCALS || convention > CONVENTION_UNMANAGED)
        return REFUSE_SIGNATURE(error);
    Signature pattern = {.has_explicit_this = (header.convention & CONVENTION_EXPLICIT_THIS) != 0,
                         .is_vararg = convention == CONVENTION_VARARG,
                         .is_unmanaged = convention == CONVENTION_UNMANAGED ||
                                         (convention >= CONVENTION_C && convention <= CONVENTION_FASTCALL)};
    pattern.has_this = (header.convention & CONVENTION_HAS_THIS) != 0 && !pattern.has_explicit_this;
    pattern.suppresses_transition = pattern.is_unmanaged && has_suppressing_modifier(scope, *reader);
    Signature *signature = &pattern;
    TRY(read_type(scope, reader, depth, &pattern.result, error));
    TRY(read_list(scope, reader, header.parameter_count, depth, intern_with_parameters, &signature, error));
    *result = signature;
    return true;
}

static bool read_class(const Scope *scope, Reader *reader, bool is_value_type, Type **result, Error *error) {
    uint32_t token;
    TypeDefinition *definition;
    TRY(reader_read_token(reader, &token, error));
    if (token_table(token) == TABLE_TYPE_SPEC)
        return REFUSE_SIGNATURE(error);
    TRY(definition_of_token(scope->assembly, token, &definition, error));
    if (is_value_type != ((definition->traits & TRAIT_VALUE_TYPE) != 0))
        return REFUSE_DEFINITION(definition, " due to value type mismatch.", error);
    *result = definition_type(definition);
    return true;
}

static bool read_variable(Reader *reader, TypeList arguments, Type **result, Error *error) {
    uint32_t index;
    TRY(reader_read_compressed(reader, &index, error));
    if (index >= arguments.count)
        return error_set(error, ERROR_BAD_IMAGE, "A signature uses generic parameter %u where there are %u.", index,
                         arguments.count);
    *result = arguments.types[index];
    return true;
}

Type *element_type(uint8_t element) {
    switch (element) {
    case ELEMENT_STRING:
        return known_type(KNOWN_STRING);
    case ELEMENT_OBJECT:
        return known_type(KNOWN_OBJECT);
    case ELEMENT_TYPED_REFERENCE:
        return known_type(KNOWN_TYPED_REFERENCE);
    default:
        return primitive_type(element);
    }
}

static Type *wrap_element(TypeKind kind, Type *element, uint32_t rank) {
    switch (kind) {
    case KIND_POINTER:
        return type_pointer_to(element);
    case KIND_BYREF:
        return type_byref_to(element);
    case KIND_VECTOR:
        return type_vector_of(element);
    default:
        return type_array_of(element, rank);
    }
}

static bool read_type(const Scope *scope, Reader *reader, uint32_t depth, Type **result, Error *error) {
    uint8_t element;
    uint32_t number = 0;
    Signature *signature;
    const uint8_t *handle;
    if (depth++ > SIGNATURE_MAXIMUM_DEPTH)
        return error_set(error, ERROR_BAD_IMAGE, "A signature nests types more than %d deep.", SIGNATURE_MAXIMUM_DEPTH);
    TRY(reader_read_byte(reader, &element, error));
    switch (element) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUE_TYPE:
        return read_class(scope, reader, element == ELEMENT_VALUE_TYPE, result, error);
    case ELEMENT_TYPE_VARIABLE:
        return read_variable(reader, scope->type_arguments, result, error);
    case ELEMENT_METHOD_VARIABLE:
        return read_variable(reader, scope->method_arguments, result, error);
    case ELEMENT_INSTANTIATION:
        return read_type(scope, reader, depth, result, error) && reader_read_count(reader, &number, error) &&
               read_list(scope, reader, number, depth, instantiate_type, result, error);
    case ELEMENT_POINTER:
    case ELEMENT_BYREF:
    case ELEMENT_VECTOR:
    case ELEMENT_ARRAY:
        TRY(read_type(scope, reader, depth, result, error));
        TRY(element != ELEMENT_ARRAY || signature_read_array_shape(reader, &number, error));
        *result = wrap_element(element, *result, number);
        return true;
    case ELEMENT_FUNCTION_POINTER:
        TRY(read_signature(scope, reader, depth, &signature, error));
        *result = type_function_pointer(signature);
        return true;
    case ELEMENT_REQUIRED_MODIFIER:
    case ELEMENT_OPTIONAL_MODIFIER:
    case ELEMENT_MODIFIER_HANDLE:
        reader->next--;
        return signature_skip_modifiers(reader, error) && read_type(scope, reader, depth, result, error);
    case ELEMENT_SENTINEL:
    case ELEMENT_PINNED: // It means something only at the start of a local.
        return read_type(scope, reader, depth, result, error);
    case ELEMENT_HANDLE:
        // A blob that lies in a file must not be able to name an address.
        if ((uint64_t)(reader->next - scope->assembly->image->base) < scope->assembly->image->identity.size)
            return REFUSE_SIGNATURE(error);
        TRY(reader_read_bytes(reader, sizeof(uintptr_t), &handle, error));
        *result = type_from_handle(load_u64(handle));
        return true;
    default:
        if (!element_stands_alone(element))
            return REFUSE_SIGNATURE(error);
        *result = element_type(element);
        return true;
    }
}

bool scope_read_type(const Scope *scope, Reader *reader, Type **result, Error *error) {
    return read_type(scope, reader, 0, result, error);
}

bool scope_read_signature(const Scope *scope, Reader *reader, Signature **result, Error *error) {
    return read_signature(scope, reader, 0, result, error);
}

static bool read_counted_header(Reader *reader, uint8_t expected_convention, uint32_t *count, Error *error) {
    uint8_t convention;
    TRY(reader_read_byte(reader, &convention, error) && reader_read_count(reader, count, error));
    return convention == expected_convention || REFUSE_SIGNATURE(error);
}

bool scope_instantiate_method(const Scope *scope, Blob instantiation, Method **method, Error *error) {
    Reader reader = reader_of(instantiation);
    uint32_t count;
    return read_counted_header(&reader, CONVENTION_INSTANTIATION, &count, error) &&
           read_list(scope, &reader, count, 0, instantiate_method, method, error);
}

bool scope_read_locals(const Scope *scope, Blob signature, const void *owner, MethodBody *body, Error *error) {
    Reader reader = reader_of(signature);
    uint32_t count;
    TRY(read_counted_header(&reader, CONVENTION_LOCALS, &count, error));
    Type **types = ZEROED_BESIDE(owner, Type *, count);
    bool *is_pinned = NULL;
    for (uint32_t index = 0; index < count; index++) {
        TRY(signature_skip_modifiers(&reader, error));
        if (reader_peek(&reader) == ELEMENT_PINNED) {
            reader.next++;
            is_pinned = is_pinned != NULL ? is_pinned : ZEROED_BESIDE(owner, bool, count);
            is_pinned[index] = true;
        }
        TRY(scope_read_type(scope, &reader, &types[index], error));
    }
    body->locals = (TypeList){types, count};
    body->is_pinned = is_pinned;
    return true;
}

typedef struct {
    const Type *before;
    Type *after;
} Replacement;

// A type can hold another exponentially often, so each deep one is worked out only once.
typedef struct {
    const Scope *scope;
    Arena arena;
    LIST_OF(Replacement) done;
} Substituter;

static bool substitute(Substituter *substituter, Type *type, Type **result, Error *error);

static bool substitute_list(Substituter *substituter, TypeList list, ListUser *use, void *context, Error *error) {
    SCRATCH_ARRAY(Type *, types, list.count, &substituter->arena);
    for (uint32_t index = 0; index < list.count; index++)
        TRY(substitute(substituter, list.types[index], &types[index], error));
    return use((TypeList){types, list.count}, context, error);
}

static bool substitute_parts(Substituter *substituter, Type *type, Type **result, Error *error) {
    if (type_is_variable(type)) {
        const Scope *scope = substituter->scope;
        TypeList arguments = type->kind == KIND_TYPE_VARIABLE ? scope->type_arguments : scope->method_arguments;
        if (type->variable_index < arguments.count)
            *result = arguments.types[type->variable_index];
    } else if (type->element != NULL) {
        TRY(substitute(substituter, type->element, result, error));
        *result = wrap_element(type->kind, *result, type->rank);
    } else if (type->signature != NULL) {
        Signature pattern = *type->signature, *signature = &pattern;
        TRY(substitute(substituter, pattern.result, &pattern.result, error));
        TRY(substitute_list(substituter, pattern.parameters, intern_with_parameters, &signature, error));
        *result = type_function_pointer(signature);
    } else {
        TRY(substitute_list(substituter, type->arguments, instantiate_type, result, error));
    }
    return true;
}

static bool substitute(Substituter *substituter, Type *type, Type **result, Error *error) {
    enum { SHALLOW = 2 };
    *result = type;
    if (!type_has(type, TRAIT_OPEN))
        return true;
    if (type->details->nesting <= SHALLOW)
        return substitute_parts(substituter, type, result, error);
    for (uint32_t index = substituter->done.count; index-- > 0;) {
        if (substituter->done.items[index].before == type) {
            *result = substituter->done.items[index].after;
            return true;
        }
    }
    TRY(substitute_parts(substituter, type, result, error));
    LIST_PUSH(&substituter->arena, substituter->done, (Replacement){type, *result});
    return true;
}

bool type_substitute(Type *type, const Scope *scope, Type **result, Error *error) {
    Substituter substituter = {.scope = scope};
    bool is_done = substitute(&substituter, type, result, error);
    arena_release(&substituter.arena);
    return is_done;
}
