// resolve.c: reads method bodies, and resolves the tokens in them.
#include "types/internal.h"
#include "types/recent_tokens.h"

bool scope_resolve_type(const Scope *scope, uint32_t token, Type **result, Error *error) {
    if (token_table(token) == TABLE_TYPE_SPEC) {
        Reader reader = reader_of(metadata_blob(scope->assembly->image, COLUMN_TYPE_SPEC_SIGNATURE, token_row(token)));
        return scope_read_type(scope, &reader, result, error);
    }
    TypeDefinition *definition;
    TRY(definition_of_token(scope->assembly, token, &definition, error));
    *result = definition_type(definition);
    return true;
}

// The TypeSpec that a MemberRef's class is, or 0.
static uint32_t specified_class(const Image *image, uint32_t token) {
    if (token_table(token) != TABLE_MEMBER_REF)
        return 0;
    uint32_t parent = metadata_token(image, COLUMN_MEMBER_REF_CLASS, token_row(token));
    return token_table(parent) == TABLE_TYPE_SPEC ? parent : 0;
}

static bool is_instantiation(const Image *image, uint32_t specification) {
    Reader reader = reader_of(metadata_blob(image, COLUMN_TYPE_SPEC_SIGNATURE, token_row(specification)));
    return reader_peek(&reader) == ELEMENT_INSTANTIATION;
}

// Finds a member's row and its exact owner, given the type that its reference names, if that is a TypeSpec.
static bool resolve_member(const Scope *scope, uint32_t token, Type *named, Type **owner, uint32_t *member,
                           Error *error) {
    Assembly *assembly = scope->assembly;
    MemberRow row;
    if (named == NULL || is_instantiation(assembly->image, specified_class(assembly->image, token))) {
        TRY(member_row_of_token(assembly, token, &row, error));
    } else {
        // A variable or a primitive: what it stands for decides, so the answer is not kept.
        named = type_is_array(named) ? known_type(KNOWN_ARRAY) : named;
        if (named->definition == NULL)
            return REFUSE_TOKEN(token, error);
        TRY(member_row_in(named->definition, assembly, token, &row, error));
    }
    *member = row.token;
    *owner = named != NULL && named->definition == row.definition ? named : definition_type(row.definition);
    if (*owner == named || (*owner)->arguments.count == 0)
        return true;

    // An inherited member of a generic base class.
    if (named == NULL && token_table(token) == TABLE_MEMBER_REF) {
        uint32_t parent = metadata_token(assembly->image, COLUMN_MEMBER_REF_CLASS, token_row(token));
        if (token_table(parent) != TABLE_METHOD_DEF)
            TRY(scope_resolve_type(scope, parent, &named, error));
    }
    if (named != NULL) {
        TRY(type_load(named, error));
        *owner = type_ancestor_of_definition(named, row.definition);
    }
    return *owner != NULL || REFUSE_TOKEN(token, error);
}

static bool resolve_named_class(const Scope *scope, uint32_t token, Type **result, Error *error) {
    uint32_t specification = specified_class(scope->assembly->image, token);
    *result = NULL;
    return specification == 0 || scope_resolve_type(scope, specification, result, error);
}

static Method *find_array_method(const Image *image, uint32_t reference, Type *array) {
    Reader reader = reader_of(metadata_blob(image, COLUMN_MEMBER_REF_SIGNATURE, token_row(reference)));
    SignatureHeader header;
    Error ignored;
    if (!signature_read_header(&reader, &header, &ignored))
        return NULL;
    return type_find_method(array, metadata_string(image, COLUMN_MEMBER_REF_NAME, token_row(reference)),
                            (int)header.parameter_count);
}

bool scope_resolve_method(const Scope *scope, uint32_t token, Method **result, Error *error) {
    const Image *image = scope->assembly->image;
    if (token_table(token) == TABLE_METHOD_SPEC) {
        uint32_t row = token_row(token);
        return scope_resolve_method(scope, metadata_token(image, COLUMN_METHOD_SPEC_METHOD, row), result, error) &&
               scope_instantiate_method(scope, metadata_blob(image, COLUMN_METHOD_SPEC_INSTANTIATION, row), result,
                                        error);
    }
    Type *named, *owner;
    uint32_t member;
    TRY(resolve_named_class(scope, token, &named, error));
    if (named != NULL && type_is_array(named) && (*result = find_array_method(image, token, named)) != NULL)
        return true;
    return resolve_member(scope, token, named, &owner, &member, error) && type_method(owner, member, result, error);
}

static bool scope_resolve_field(const Scope *scope, uint32_t token, Field **result, Error *error) {
    Type *named, *owner;
    uint32_t member;
    return resolve_named_class(scope, token, &named, error) &&
           resolve_member(scope, token, named, &owner, &member, error) && type_field(owner, member, result, error);
}

bool scope_resolve_any(const Scope *scope, uint32_t token, TokenTarget *result, Error *error) {
    *result = (TokenTarget){0};
    MetadataTable table = token_table(token);
    if (table == TABLE_MEMBER_REF) {
        Reader reader = reader_of(metadata_blob(scope->assembly->image, COLUMN_MEMBER_REF_SIGNATURE, token_row(token)));
        table = reader_peek(&reader) == CONVENTION_FIELD ? TABLE_FIELD : TABLE_METHOD_DEF;
    }
    if (table == TABLE_FIELD)
        return scope_resolve_field(scope, token, &result->field, error);
    if (table == TABLE_METHOD_DEF || table == TABLE_METHOD_SPEC)
        return scope_resolve_method(scope, token, &result->method, error);
    return scope_resolve_type(scope, token, &result->type, error);
}

static const BodyTokens *made_tokens(const Method *context) {
    const MethodBody *body = LOAD_ACQUIRE(context->body);
    return body != NULL ? body->tokens : NULL;
}

static BodyToken made_token(const BodyTokens *tokens, uint32_t token) {
    return token_row(token) < tokens->count ? tokens->entries[token_row(token)] : (BodyToken){0};
}

static bool made_handle(const BodyTokens *tokens, uint32_t token, HandleKind kind, void *result, Error *error) {
    BodyToken entry = made_token(tokens, token);
    *(void **)result = entry.handle;
    return entry.kind == kind || REFUSE_TOKEN(token, error);
}

// The compiler of a precompiled image has checked its instantiations already.
static bool needs_checks(const Scope *scope) {
    return !scope->assembly->image->is_precompiled;
}

// A class that cannot load is the better explanation for a member that is missing from it.
static bool blame_class(const Scope *scope, uint32_t token, Error *error) {
    Type *owner;
    Error cause;
    if (error->kind != ERROR_MISSING_METHOD || token_table(token) != TABLE_MEMBER_REF)
        return false;
    uint32_t parent = metadata_token(scope->assembly->image, COLUMN_MEMBER_REF_CLASS, token_row(token));
    if (scope_resolve_type(scope, parent, &owner, &cause) && !type_verify(owner, &cause))
        *error = cause;
    return false;
}

// Generic code mostly names the members of its own class. Gives the row of such a reference once it is known, or 0.
static uint32_t own_member(const Method *context, uint32_t token) {
    const Type *owner = context->owner;
    const MemberRow *row = owner->arguments.count != 0 && token_table(token) == TABLE_MEMBER_REF
                               ? token_cached(owner->assembly, token)
                               : NULL;
    return row != NULL && row->is_on_own_variables && row->definition == owner->definition ? row->token : 0;
}

static bool resolve_anew(Method *context, uint32_t token, HandleKind kind, void **result, Error *error) {
    uint32_t own = kind != HANDLE_TYPE ? own_member(context, token) : 0;
    if (own != 0)
        return kind == HANDLE_FIELD ? type_field(context->owner, own, (Field **)result, error)
                                    : type_method(context->owner, own, (Method **)result, error);
    Scope scope = method_scope(context);
    if (kind == HANDLE_TYPE)
        return scope_resolve_type(&scope, token, (Type **)result, error) &&
               (!needs_checks(&scope) || type_verify(*result, error));
    if (kind == HANDLE_FIELD)
        return scope_resolve_field(&scope, token, (Field **)result, error) &&
               (!needs_checks(&scope) || type_verify(((Field *)*result)->owner, error));
    if (!scope_resolve_method(&scope, token, (Method **)result, error))
        return blame_class(&scope, token, error);
    return !needs_checks(&scope) ||
           (type_verify(((Method *)*result)->owner, error) && method_check_constraints(*result, error));
}

static bool resolve_handle(Method *context, uint32_t token, HandleKind kind, void **result, Error *error) {
    if (made_tokens(context) != NULL)
        return made_handle(made_tokens(context), token, kind, result, error);
    TokenKey key = token_key(context, token, kind);
    *result = recent_token_find(key);
    if (*result == NULL) {
        TRY(resolve_anew(context, token, kind, result, error));
        recent_token_add(key, *result);
    }
    return true;
}

bool resolve_type(Method *context, uint32_t token, Type **result, Error *error) {
    return resolve_handle(context, token, HANDLE_TYPE, (void **)result, error);
}

bool resolve_method(Method *context, uint32_t token, Method **result, Error *error) {
    return resolve_handle(context, token, HANDLE_METHOD, (void **)result, error);
}

bool resolve_field(Method *context, uint32_t token, Field **result, Error *error) {
    return resolve_handle(context, token, HANDLE_FIELD, (void **)result, error);
}

bool resolve_any(Method *context, uint32_t token, TokenTarget *result, Error *error) {
    if (made_tokens(context) == NULL) {
        Scope scope = method_scope(context);
        return scope_resolve_any(&scope, token, result, error) &&
               (!needs_checks(&scope) || result->type == NULL || type_verify(result->type, error));
    }
    BodyToken entry = made_token(made_tokens(context), token);
    *result = (TokenTarget){.type = entry.kind == HANDLE_TYPE ? entry.handle : NULL,
                            .method = entry.kind == HANDLE_METHOD ? entry.handle : NULL,
                            .field = entry.kind == HANDLE_FIELD ? entry.handle : NULL};
    return result->type != NULL || result->method != NULL || result->field != NULL || REFUSE_TOKEN(token, error);
}

static bool stand_alone_signature(const Image *image, uint32_t token, Blob *result, Error *error) {
    *result = metadata_blob(image, COLUMN_STAND_ALONE_SIG_SIGNATURE, token_row(token));
    return token_table(token) == TABLE_STAND_ALONE_SIG || REFUSE_TOKEN(token, error);
}

bool resolve_signature(Method *context, uint32_t token, Signature **result, Error *error) {
    if (made_tokens(context) != NULL)
        return made_handle(made_tokens(context), token, HANDLE_SIGNATURE, result, error);
    Scope scope = method_scope(context);
    Blob blob;
    TRY(stand_alone_signature(scope.assembly->image, token, &blob, error));
    Reader reader = reader_of(blob);
    return scope_read_signature(&scope, &reader, result, error);
}

bool resolve_literal(Method *context, uint32_t token, Literal **result, Error *error) {
    if (made_tokens(context) != NULL)
        return made_handle(made_tokens(context), token, HANDLE_LITERAL, result, error);
    Assembly *assembly = context->owner->assembly;
    *result = token_table(token) == TABLE_USER_STRING ? token_cached(assembly, token) : NULL;
    if (*result != NULL)
        return true;
    Blob text;
    TRY(metadata_user_string(assembly->image, token, &text, error));
    Literal literal = {.units = text.bytes, .length = text.size / 2, .slot = STATE_BESIDE(assembly, Object *)};
    *result = token_remember(assembly, token, copy_beside(assembly, &literal, sizeof literal));
    return true;
}

bool method_read_body(Method *method, MethodBody **result, Error *error) {
    const Image *image = method->owner->assembly->image;
    uint32_t rva = metadata_cell(image, COLUMN_METHOD_DEF_RVA, token_row(method->token));
    *result = NULL;
    if (rva == 0 || (method->implementation_attributes & METHOD_IMPL_RUNTIME) != 0)
        return true;
    IlHeader header;
    TRY(il_read_header(image, rva, &header, error));
    MethodBody body = {.il = header.il,
                       .il_size = header.il_size,
                       .maximum_stack = header.maximum_stack,
                       .zeroes_locals = header.zeroes_locals,
                       .clause_count = header.clause_count};
    if (token_row(header.locals_token) != 0) {
        Scope scope = method_scope(method);
        Blob locals;
        TRY(stand_alone_signature(image, header.locals_token, &locals, error) &&
            scope_read_locals(&scope, locals, method, &body, error));
    }
    Clause *clauses = header.clause_count != 0 ? ZEROED_BESIDE(method, Clause, header.clause_count) : NULL;
    for (uint32_t index = 0; index < header.clause_count; index++)
        TRY(il_read_clause(&header, index, &clauses[index], error));
    body.clauses = clauses;
    *result = copy_beside(method, &body, sizeof body);
    return true;
}

bool method_body(Method *method, MethodBody **result, Error *error) {
    *result = LOAD_ACQUIRE(method->body);
    if (LIKELY(*result != NULL))
        return true;
    MethodBody *body = NULL;
    if ((method->implementation_attributes & METHOD_IMPL_SYNCHRONIZED) == 0 && !type_has(method->owner, TRAIT_CORELIB))
        TRY(method_read_body(method, &body, error));
    if (body == NULL)
        TRY(loader_hooks.synthesize_body(method, &body, error));
    // An attribute can name a type that the program's own resolver supplies.
    if (is_transient(body) && !is_transient(method))
        region_forbid_saving();
    record_needs(method, body);
    *result = body != NULL ? PUBLISH(method->body, body) : NULL;
    return true;
}
