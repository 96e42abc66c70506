#include "corelib/accessors.h"

#include "corelib/reflection/reflection.h"
#include "types/generic.h"
#include "types/il_builder.h"
#include "types/known.h"
#include "types/loader.h"

#define ATTRIBUTE_NAMESPACE "System.Runtime.CompilerServices"

// UnsafeAccessorKind.
typedef enum { ACCESS_CONSTRUCTOR, ACCESS_METHOD, ACCESS_STATIC_METHOD, ACCESS_FIELD, ACCESS_STATIC_FIELD } AccessKind;

typedef struct {
    Arena *arena;
    Method *method;
    AccessKind kind;
    const char *name;
    Signature *declared;
    Signature meant; // As declared, but with the types that [UnsafeAccessorType] names.
    Type *owner;     // Of the member.
} Accessor;

static bool misused(Error *error) {
    return error_set(error, ERROR_BAD_IMAGE, "Invalid usage of UnsafeAccessorAttribute.");
}

// The kind, then a count of named arguments, of which Name is the only one that there is.
static bool read_attribute(Accessor *accessor, uint32_t row, Error *error) {
    Reader reader = reader_of(metadata_attribute_arguments(accessor->method->owner->assembly->image, row));
    const uint8_t *fixed, *tags;
    TRY(reader_read_bytes(&reader, 6, &fixed, error));
    if (load_u32(fixed) > ACCESS_STATIC_FIELD)
        return misused(error);
    accessor->kind = (AccessKind)load_u32(fixed);
    accessor->name = accessor->kind == ACCESS_CONSTRUCTOR ? ".ctor" : accessor->method->name;
    if (load_u16(fixed + 4) == 0)
        return true;
    Blob property, name;
    TRY(reader_read_bytes(&reader, 2, &tags, error));
    TRY(reader_read_text(&reader, &property, error));
    TRY(reader_read_text(&reader, &name, error));
    if (accessor->kind == ACCESS_CONSTRUCTOR)
        return name.size == 0 || misused(error);
    accessor->name =
        arena_format(accessor->arena, "%.*s", (int)name.size, name.bytes == NULL ? "" : (const char *)name.bytes);
    return true;
}

static bool resolve_type_name(const Accessor *accessor, Blob name, Type **result, Error *error) {
    if (loader_binding_is_forbidden)
        return error_set_kind(error, ERROR_WOULD_BIND);
    if (name.bytes == NULL)
        return error_set(error, ERROR_BAD_IMAGE, "Invalid usage of UnsafeAccessorTypeAttribute.");
    Type *type;
    TRY(reflection_find_type(name, accessor->method->owner->assembly, accessor->method, &type, error));
    Scope scope = method_scope(accessor->method);
    return type_substitute(type, &scope, result, error);
}

// A named type stands in for `object`, `ref object` or `void*`.
static bool check_stand_in(Type *declared, Type *meant, Error *error) {
    if (declared->kind == KIND_BYREF && meant->kind == KIND_BYREF)
        return check_stand_in(declared->element, meant->element, error);
    if (meant->kind == KIND_POINTER ? declared == type_pointer_to(primitive_type(KIND_VOID))
                                    : declared == known_type(KNOWN_OBJECT) && type_is_reference(meant))
        return true;
    return error_set(error, ERROR_NOT_SUPPORTED, "Invalid usage of UnsafeAccessorTypeAttribute.");
}

static bool read_meant_signature(Accessor *accessor, Error *error) {
    const Image *image = accessor->method->owner->assembly->image;
    TypeList declared = accessor->declared->parameters;
    accessor->meant = *accessor->declared;
    accessor->meant.parameters.types = ARENA_ZEROED(accessor->arena, Type *, declared.count);
    for (uint32_t index = 0; index < declared.count; index++)
        accessor->meant.parameters.types[index] = declared.types[index];

    RowList rows = metadata_members(image, COLUMN_METHOD_DEF_PARAM_LIST, token_row(accessor->method->token));
    for (uint32_t index = 0; index < rows.count; index++) {
        uint32_t row = row_list_at(rows, index), sequence = metadata_cell(image, COLUMN_PARAM_SEQUENCE, row);
        uint32_t attribute = metadata_find_attribute(image, token_make(TABLE_PARAM, row), ATTRIBUTE_NAMESPACE,
                                                     "UnsafeAccessorTypeAttribute");
        if (attribute == 0 || sequence > declared.count)
            continue;
        Type **place = sequence == 0 ? &accessor->meant.result : &accessor->meant.parameters.types[sequence - 1],
             *meant;
        Reader reader = reader_of(metadata_attribute_arguments(image, attribute));
        Blob name;
        TRY(reader_read_text(&reader, &name, error));
        TRY(resolve_type_name(accessor, name, &meant, error));
        TRY(check_stand_in(*place, meant, error));
        if (sequence == 0 && meant->kind == KIND_BYREF)
            return error_set(error, ERROR_NOT_SUPPORTED, "Invalid usage of UnsafeAccessorTypeAttribute.");
        *place = meant;
    }
    return true;
}

static bool find_owner(Accessor *accessor, Error *error) {
    if (accessor->kind != ACCESS_CONSTRUCTOR && accessor->meant.parameters.count == 0)
        return misused(error);
    Type *owner = accessor->kind == ACCESS_CONSTRUCTOR ? accessor->meant.result : accessor->meant.parameters.types[0];
    bool needs_instance = accessor->kind == ACCESS_METHOD || accessor->kind == ACCESS_FIELD;
    if (owner->kind == KIND_BYREF && accessor->kind != ACCESS_CONSTRUCTOR)
        owner = owner->element;
    else if (needs_instance && type_has(owner, TRAIT_VALUE_TYPE))
        return misused(error);
    if (type_is_description(owner) || type_is_array(owner) || owner->kind == KIND_VOID)
        return misused(error);
    accessor->owner = owner;
    return type_load(owner, error);
}

// The parameters that the member itself takes.
static TypeList member_parameters(const Accessor *accessor) {
    uint32_t skipped = accessor->kind != ACCESS_CONSTRUCTOR;
    return (TypeList){accessor->meant.parameters.types + skipped, accessor->meant.parameters.count - skipped};
}

static bool matches(const Accessor *accessor, Method **candidate, bool *result, Error *error) {
    Method *method = *candidate;
    *result =
        text_equals(method->name, accessor->name) &&
        method_is_static(method) == (accessor->kind == ACCESS_STATIC_METHOD) &&
        (method->generic_parameter_count == 0 || method->generic_parameter_count == accessor->method->arguments.count);
    if (!*result)
        return true;
    if (method->generic_parameter_count != 0)
        TRY(method_instantiate(method, accessor->method->arguments, candidate, error));
    Signature *signature;
    TRY(method_signature(*candidate, &signature, error));
    TypeList wanted = member_parameters(accessor);
    *result = signature->parameters.count == wanted.count &&
              (accessor->kind == ACCESS_CONSTRUCTOR || signature->result == accessor->meant.result);
    for (uint32_t index = 0; *result && index < wanted.count; index++)
        *result = signature->parameters.types[index] == wanted.types[index];
    return true;
}

// Of a generic and a plain method that both fit, it takes the one that is like the accessor.
static bool find_method(const Accessor *accessor, Method **result, Error *error) {
    *result = NULL;
    for (uint32_t index = 0; index < type_method_count(accessor->owner); index++) {
        Method *candidate = type_method_at(accessor->owner, index);
        bool is_match;
        TRY(matches(accessor, &candidate, &is_match, error));
        if (is_match && (*result == NULL || (*result)->arguments.count != accessor->method->arguments.count))
            *result = candidate;
    }
    return *result != NULL || error_set(error, ERROR_MISSING_METHOD, "Method not found: '%s.%s'.",
                                        type_full_name(accessor->arena, accessor->owner), accessor->name);
}

static bool find_field(const Accessor *accessor, Field **result, Error *error) {
    if (accessor->meant.parameters.count != 1 || accessor->meant.result->kind != KIND_BYREF)
        return misused(error);
    Field *field = type_find_field(accessor->owner, accessor->name);
    if (field == NULL || field->type != accessor->meant.result->element || (field->attributes & FIELD_LITERAL) != 0 ||
        ((field->attributes & FIELD_STATIC) != 0) != (accessor->kind == ACCESS_STATIC_FIELD))
        return error_set(error, ERROR_MISSING_FIELD, "Field not found: '%s.%s'.",
                         type_full_name(accessor->arena, accessor->owner), accessor->name);
    *result = field;
    return true;
}

// An argument whose type was given by name is checked against it.
static void emit_argument(IlBuilder *builder, const Accessor *accessor, uint32_t index) {
    Type *meant = accessor->meant.parameters.types[index];
    bool is_named = meant != accessor->declared->parameters.types[index];
    il_load_argument(builder, index);
    if (is_named && type_is_reference(meant)) {
        il_emit_type(builder, IL_CASTCLASS, meant);
    } else if (is_named && meant->kind == KIND_BYREF && type_is_reference(meant->element)) {
        il_emit(builder, IL_DUP);
        il_emit(builder, IL_LDIND_REF);
        il_emit_type(builder, IL_CASTCLASS, meant->element);
        il_emit(builder, IL_POP);
    }
    if (index == 0 && accessor->kind != ACCESS_CONSTRUCTOR && meant->kind == KIND_BYREF &&
        type_is_reference(meant->element))
        il_emit(builder, IL_LDIND_REF);
}

static bool emit_access(IlBuilder *builder, Accessor *accessor, uint32_t attribute, Error *error) {
    TRY(method_signature(accessor->method, &accessor->declared, error));
    if (accessor->declared->has_this)
        return misused(error);
    TRY(read_attribute(accessor, attribute, error));
    TRY(read_meant_signature(accessor, error));
    TRY(find_owner(accessor, error));

    bool is_static = accessor->kind == ACCESS_STATIC_METHOD || accessor->kind == ACCESS_STATIC_FIELD;
    for (uint32_t index = is_static; index < accessor->meant.parameters.count; index++)
        emit_argument(builder, accessor, index);
    if (accessor->kind == ACCESS_FIELD || accessor->kind == ACCESS_STATIC_FIELD) {
        Field *field;
        TRY(find_field(accessor, &field, error));
        il_emit_field(builder, is_static ? IL_LDSFLDA : IL_LDFLDA, field);
    } else {
        Method *target;
        TRY(find_method(accessor, &target, error));
        bool is_direct = is_static || type_has(accessor->owner, TRAIT_VALUE_TYPE);
        il_emit_method(builder,
                       accessor->kind == ACCESS_CONSTRUCTOR ? IL_NEWOBJ
                       : is_direct                          ? IL_CALL
                                                            : IL_CALLVIRT,
                       target);
    }
    il_emit(builder, IL_RET);
    return true;
}

bool accessor_body(Method *method, MethodBody **result, Error *error) {
    uint32_t attribute = metadata_find_attribute(method->owner->assembly->image, method->token, ATTRIBUTE_NAMESPACE,
                                                 "UnsafeAccessorAttribute");
    if (attribute == 0)
        return error_set(error, ERROR_TYPE_LOAD,
                         "Could not load type '%s' because the method '%s' has no implementation (no RVA).",
                         method->owner->name, method->name);
    IlBuilder builder = {0};
    Accessor accessor = {.arena = &builder.arena, .method = method};
    if (!emit_access(&builder, &accessor, attribute, error)) {
        il_discard(&builder);
        return false;
    }
    *result = il_finish(&builder);
    return true;
}
