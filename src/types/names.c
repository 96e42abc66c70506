// names.c: the names of types and methods as text, and the loader's error messages that quote them.
#include "types/internal.h"

// Nested instantiations can have names of exponential length, so a name stops growing here.
enum { LONGEST_NAME = 1 << 16, DEEPEST_NESTING = 64 };

typedef struct {
    Arena *arena;
    LIST_OF(char) characters;
} Text;

static void append_part(Text *text, const char *part, size_t length) {
    for (size_t index = 0; index < length; index++)
        LIST_PUSH(text->arena, text->characters, part[index]);
}

static void append(Text *text, const char *part) {
    append_part(text, part, strlen(part));
}

static const char *finish(Text *text) {
    LIST_PUSH(text->arena, text->characters, '\0');
    return text->characters.items;
}

static uint32_t enclosing_token(const Image *image, uint32_t token) {
    if (token_table(token) == TABLE_TYPE_DEF)
        return metadata_enclosing_type(image, token);
    uint32_t scope = metadata_token(image, COLUMN_TYPE_REF_SCOPE, token_row(token));
    return token_table(scope) == TABLE_TYPE_REF ? scope : 0;
}

static void append_token(Text *text, const Image *image, uint32_t token, uint32_t depth) {
    const char *name_space = "", *name = "?";
    uint32_t enclosing = metadata_type_name(image, token, &name_space, &name) ? enclosing_token(image, token) : 0;
    if (enclosing != 0 && depth < DEEPEST_NESTING) {
        append_token(text, image, enclosing, depth + 1);
        append(text, "+");
    }
    append(text, name_space);
    append(text, *name_space != '\0' ? "." : "");
    append(text, name);
}

// The full name in a TypeDef or TypeRef row: "Namespace.Outer+Inner".
static const char *token_type_name(Arena *arena, const Image *image, uint32_t token) {
    Text text = {.arena = arena};
    append_token(&text, image, token, 0);
    return finish(&text);
}

typedef void TypeWriter(Text *text, const Type *type);

static void append_list(Text *text, TypeWriter *write, TypeList list, const char *open, const char *separator,
                        const char *close) {
    for (uint32_t index = 0; index < list.count && text->characters.count < LONGEST_NAME; index++) {
        append(text, index == 0 ? open : separator);
        write(text, list.types[index]);
    }
    append(text, list.count != 0 ? close : "");
}

static void append_suffix(Text *text, TypeKind kind, uint32_t rank) {
    if (kind == KIND_POINTER || kind == KIND_BYREF) {
        append(text, kind == KIND_POINTER ? "*" : "&");
        return;
    }
    append(text, kind == KIND_ARRAY && rank == 1 ? "[*" : "[");
    for (uint32_t dimension = 1; dimension < rank; dimension++)
        append(text, ",");
    append(text, "]");
}

// Writes what both styles spell alike. Returns false for a class or struct.
static bool append_constructed(Text *text, TypeWriter *write, const Type *type) {
    if (type->element != NULL) {
        write(text, type->element);
        append_suffix(text, type->kind, type->rank);
    } else if (type->signature != NULL) {
        write(text, type->signature->result);
        append(text, "(");
        append_list(text, write, type->signature->parameters, "", ", ", "");
        append(text, ")");
    } else if (type->definition == NULL) {
        append(text, type->name);
    }
    return type->definition == NULL;
}

static void append_full_name(Text *text, const Type *type) {
    if (append_constructed(text, append_full_name, type))
        return;
    append_token(text, type->assembly->image, type->token, 0);
    append_list(text, append_full_name, type->arguments, "[", ",", "]");
}

static const char *keyword_of(const Type *type) {
#define AS_CASE(primitive, name, keyword, scalar) \
    case KIND_##primitive:                        \
        return keyword;
    switch (type->kind) {
        PRIMITIVE_TYPES(AS_CASE)
    default:
        return type->definition->role == ROLE_OBJECT   ? "object"
               : type->definition->role == ROLE_STRING ? "string"
                                                       : NULL;
    }
#undef AS_CASE
}

static void append_display_name(Text *text, const Type *type);

// Each enclosing type shows the arguments that it declares, which come first in the list.
static void append_display_path(Text *text, const Image *image, uint32_t token, TypeList arguments, uint32_t depth) {
    uint32_t enclosing = depth < DEEPEST_NESTING ? metadata_enclosing_type(image, token) : 0, outer_count = 0;
    if (enclosing != 0) {
        outer_count = MINIMUM(metadata_find(image, COLUMN_GENERIC_PARAM_OWNER, enclosing).count, arguments.count);
        append_display_path(text, image, enclosing, (TypeList){arguments.types, outer_count}, depth + 1);
        append(text, ".");
    }
    const char *name = metadata_string(image, COLUMN_TYPE_DEF_NAME, token_row(token));
    append_part(text, name, strcspn(name, "`"));
    if (arguments.count > outer_count)
        append_list(text, append_display_name, (TypeList){arguments.types + outer_count, arguments.count - outer_count},
                    "<", ", ", ">");
}

static void append_display_name(Text *text, const Type *type) {
    if (append_constructed(text, append_display_name, type))
        return;
    if (keyword_of(type) != NULL)
        append(text, keyword_of(type));
    else
        append_display_path(text, type->assembly->image, type->token, type->arguments, 0);
}

const char *type_full_name(Arena *arena, const Type *type) {
    Text text = {.arena = arena};
    append_full_name(&text, type);
    return finish(&text);
}

const char *type_display_name(Arena *arena, const Type *type) {
    Text text = {.arena = arena};
    append_display_name(&text, type);
    return finish(&text);
}

const char *method_display_name(Arena *arena, const Method *method) {
    Text text = {.arena = arena};
    // Object owns the stubs that belong to no class.
    if (method->token == 0 && method->owner->definition != NULL && method->owner->definition->role == ROLE_OBJECT)
        append(&text, "<stub>");
    else
        append_display_name(&text, method->owner);
    append(&text, ".");
    append(&text, method->name);
    append_list(&text, append_display_name, method->arguments, "<", ", ", ">");
    return finish(&text);
}

bool refuse_token(uint32_t token, Error *error) {
    return error_set(error, ERROR_BAD_IMAGE, "The token 0x%08x is not valid here.", token);
}

static bool refuse_named(const Assembly *referrer, uint32_t token, const Assembly *assembly, const char *reason,
                         Error *error) {
    Arena arena = {0};
    error_format(error, ERROR_TYPE_LOAD, "Could not load type '%s' from assembly '%s'%s",
                 token_type_name(&arena, referrer->image, token), assembly_name_text(&arena, &assembly->name), reason);
    arena_release(&arena);
    return false;
}

bool refuse_type_token(const Assembly *assembly, uint32_t token, const char *reason, Error *error) {
    return refuse_named(assembly, token, assembly, reason, error);
}

bool refuse_missing_type(const Assembly *referrer, uint32_t token, const Assembly *searched, Error *error) {
    return refuse_named(referrer, token, searched, ".", error);
}

bool refuse_type_as(const Type *type, const char *format, Error *error) {
    Arena arena = {0};
    const char *name = type->definition != NULL ? token_type_name(&arena, type->assembly->image, type->token)
                                                : type_full_name(&arena, type);
    error_format(error, ERROR_TYPE_LOAD, format, name, assembly_name_text(&arena, &type->assembly->name));
    arena_release(&arena);
    return false;
}

static bool refuse_method_in(const Type *type, const Method *method, const char *format, const char *reason,
                             Error *error) {
    Arena arena = {0};
    error_format(error, ERROR_TYPE_LOAD, format, method->name,
                 token_type_name(&arena, type->assembly->image, type->token),
                 assembly_name_text(&arena, &type->assembly->name), reason);
    arena_release(&arena);
    return false;
}

bool refuse_method(const Method *method, const char *reason, Error *error) {
    return refuse_method_in(method->owner, method, "Method '%s' on type '%s' from assembly '%s' %s", reason, error);
}

bool refuse_method_as(const Method *method, const char *format, Error *error) {
    return refuse_method_in(method->owner, method, format, "", error);
}

bool refuse_missing_implementation(const Type *type, const Method *method, Error *error) {
    return refuse_method_in(type, method, "Method '%s' in type '%s' from assembly '%s' %s",
                            "does not have an implementation.", error);
}

// As a full name, but with the arguments in angle brackets.
static void append_angled_name(Text *text, const Type *type) {
    if (append_constructed(text, append_angled_name, type))
        return;
    append_token(text, type->assembly->image, type->token, 0);
    append_list(text, append_angled_name, type->arguments, "<", ",", ">");
}

// As append_blob_type would write it.
static void append_parameter(Text *text, const Type *type) {
    if (type_is_variable(type)) {
        append(text,
               arena_format(text->arena, type->kind == KIND_TYPE_VARIABLE ? "!%u" : "!!%u", type->variable_index));
    } else if (type->kind == KIND_BYREF) {
        append_parameter(text, type->element);
        append(text, " ByRef");
    } else if (type->kind <= KIND_R8) {
        append(text, type->name);
    } else if (!append_constructed(text, append_parameter, type)) {
        append_token(text, type->assembly->image, type->token, DEEPEST_NESTING);
        append_list(text, append_parameter, type->arguments, "<", ",", ">");
    }
}

static bool append_target(Text *text, TokenTarget target, Error *error) {
    Signature *signature;
    while (target.type != NULL && target.type->element != NULL)
        target.type = target.type->element;
    append_angled_name(text, target.type ?: target.field != NULL ? target.field->owner : target.method->owner);
    if (target.type != NULL)
        return true;
    append(text, ".");
    append(text, target.field != NULL ? target.field->name : target.method->name);
    if (target.field != NULL)
        return true;
    TRY(method_signature(target.method, &signature, error));
    append_list(text, append_angled_name, target.method->arguments, "<", ",", ">");
    append(text, "(");
    append_list(text, append_parameter, signature->parameters, "", ", ", "");
    append(text, ")");
    return true;
}

bool refuse_access(Method *caller, TokenTarget target, Error *error) {
    Arena arena = {0};
    Text from = {.arena = &arena}, to = {.arena = &arena};
    if (append_target(&from, (TokenTarget){.method = method_definition(caller)}, error) &&
        append_target(&to, target, error))
        error_format(error,
                     target.type != NULL    ? ERROR_TYPE_ACCESS
                     : target.field != NULL ? ERROR_FIELD_ACCESS
                                            : ERROR_METHOD_ACCESS,
                     "Attempt by method '%s' to access %s '%s' failed.", finish(&from),
                     target.type != NULL    ? "type"
                     : target.field != NULL ? "field"
                                            : "method",
                     finish(&to));
    arena_release(&arena);
    return false;
}

static bool append_blob_type(Text *text, const Image *image, Reader *reader, Error *error);

static bool append_blob_list(Text *text, const Image *image, Reader *reader, uint32_t count, const char *separator,
                             Error *error) {
    for (uint32_t index = 0; index < count; index++) {
        append(text, index == 0 ? "" : separator);
        TRY(append_blob_type(text, image, reader, error));
    }
    return true;
}

// Writes a type from a signature without resolving it, since it may be the very thing that is missing.
static bool append_blob_type(Text *text, const Image *image, Reader *reader, Error *error) {
    Reader after = *reader;
    uint8_t element;
    uint32_t number = 1;
    TRY(signature_skip_type(&after, error)); // This bounds the depth.
    TRY(signature_skip_modifiers(reader, error) && reader_read_byte(reader, &element, error));
    if (element == ELEMENT_CLASS || element == ELEMENT_VALUE_TYPE) {
        TRY(reader_read_token(reader, &number, error));
        append_token(text, image, number, DEEPEST_NESTING);
    } else if (element == ELEMENT_TYPE_VARIABLE || element == ELEMENT_METHOD_VARIABLE) {
        TRY(reader_read_compressed(reader, &number, error));
        append(text, arena_format(text->arena, element == ELEMENT_TYPE_VARIABLE ? "!%u" : "!!%u", number));
    } else if (element == ELEMENT_INSTANTIATION) {
        TRY(append_blob_type(text, image, reader, error) && reader_read_count(reader, &number, error));
        append(text, "<");
        TRY(append_blob_list(text, image, reader, number, ",", error));
        append(text, ">");
    } else if (element == ELEMENT_BYREF) {
        TRY(append_blob_type(text, image, reader, error));
        append(text, " ByRef");
    } else if (element == ELEMENT_POINTER || element == ELEMENT_VECTOR || element == ELEMENT_ARRAY) {
        TRY(append_blob_type(text, image, reader, error));
        TRY(element != ELEMENT_ARRAY || signature_read_array_shape(reader, &number, error));
        append_suffix(text, element, number);
    } else if (element_stands_alone(element)) {
        append(text, element == ELEMENT_STRING || element == ELEMENT_OBJECT ? "System." : "");
        append(text, element_type(element)->name);
    } else {
        append(text, "IntPtr");
    }
    *reader = after;
    return true;
}

static bool append_member(Text *text, const Image *image, uint32_t row, const TypeDefinition *owner, Error *error) {
    Reader reader = reader_of(metadata_blob(image, COLUMN_MEMBER_REF_SIGNATURE, row));
    bool is_method = reader_peek(&reader) != CONVENTION_FIELD;
    SignatureHeader header;
    if (is_method) {
        TRY(signature_read_header(&reader, &header, error) && append_blob_type(text, image, &reader, error));
        append(text, " ");
    }
    append_token(text, definition_image(owner), owner->token, DEEPEST_NESTING);
    append(text, ".");
    append(text, metadata_string(image, COLUMN_MEMBER_REF_NAME, row));
    if (!is_method)
        return error_set(error, ERROR_MISSING_FIELD, "Field not found: '%s'.", finish(text));
    append(text, "(");
    TRY(append_blob_list(text, image, &reader, header.parameter_count, ", ", error));
    return error_set(error, ERROR_MISSING_METHOD, "Method not found: '%s)'.", finish(text));
}

bool refuse_missing_member(const Assembly *assembly, uint32_t member_reference, const TypeDefinition *owner,
                           Error *error) {
    Arena arena = {0};
    append_member(&(Text){.arena = &arena}, assembly->image, token_row(member_reference), owner, error);
    arena_release(&arena);
    return false;
}
