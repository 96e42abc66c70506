// verify_overrides.c: whether a method may override another: by its access (ECMA-335 II.10.3.3), its signature
// (II.22.27, and covariant returns) and its constraints (II.9.9).
#include "types/internal.h"

#define SIGNATURES_DIFFER "has another signature than the method that it overrides."

// Who can reach a member, as a set.
static uint32_t reach_of(MemberAccess access) {
    enum { HEIRS_AT_HOME = 1, OTHERS_AT_HOME = 2, HEIRS_ABROAD = 4, OTHERS_ABROAD = 8 };
    static const uint8_t reaches[ACCESS_MASK + 1] = {
        [ACCESS_FAMILY_AND_ASSEMBLY] = HEIRS_AT_HOME,
        [ACCESS_ASSEMBLY] = HEIRS_AT_HOME | OTHERS_AT_HOME,
        [ACCESS_FAMILY] = HEIRS_AT_HOME | HEIRS_ABROAD,
        [ACCESS_FAMILY_OR_ASSEMBLY] = HEIRS_AT_HOME | OTHERS_AT_HOME | HEIRS_ABROAD,
        [ACCESS_PUBLIC] = HEIRS_AT_HOME | OTHERS_AT_HOME | HEIRS_ABROAD | OTHERS_ABROAD,
    };
    return reaches[access];
}

// A `strict` method can be overridden only by a class that could call it.
static bool verify_strictness(Type *type, uint32_t row, const TypeDefinition *declarer, uint32_t attributes,
                              Error *error) {
    bool is_allowed = true;
    TRY((attributes & METHOD_STRICT) == 0 ||
        definition_may_use(type->definition, declarer, attributes & ACCESS_MASK, &is_allowed, error));
    return is_allowed || refuse_method(type_method_of_row(type, row),
                                       "is overriding a method that is not visible from that assembly.", error);
}

bool verify_override_access(TypeDefinition *definition, uint32_t row, MemberRow overridden, Error *error) {
    uint32_t attributes = definition_method_attributes(overridden.definition, token_row(overridden.token));
    TRY(verify_strictness(definition->type, row, overridden.definition, attributes, error));
    MemberAccess inherited = attributes & ACCESS_MASK;
    if (inherited == ACCESS_FAMILY_OR_ASSEMBLY && overridden.definition->assembly != definition->assembly)
        inherited = ACCESS_FAMILY;
    if ((reach_of(inherited) & ~reach_of(definition_method_attributes(definition, row) & ACCESS_MASK)) == 0)
        return true;
    return refuse_method_as(type_method_of_row(definition->type, row),
                            "Derived method '%s' in type '%s' from assembly '%s' cannot reduce access.", error);
}

static bool flags_ask_no_more(uint32_t ours, uint32_t theirs) {
    enum { DEMANDS = VARIABLE_REFERENCE_TYPE | VARIABLE_VALUE_TYPE | VARIABLE_DEFAULT_CONSTRUCTOR };
    if ((theirs & VARIABLE_VALUE_TYPE) != 0)
        theirs |= VARIABLE_DEFAULT_CONSTRUCTOR;
    return (ours & ~theirs & DEMANDS) == 0 && (theirs & ~ours & VARIABLE_ALLOWS_BYREF_LIKE) == 0;
}

// Whether one of the variable's constraints, as the scope reads it, makes `wanted` hold.
static bool is_implied(Type *wanted, Type *variable, const Scope *scope, bool *result, Error *error) {
    TypeList constraints;
    TRY(variable_constraints(variable, &constraints, error));
    *result = wanted == known_type(KNOWN_OBJECT) ||
              (wanted == known_type(KNOWN_VALUE_TYPE) && (variable_attributes(variable) & VARIABLE_VALUE_TYPE) != 0);
    for (uint32_t index = 0; index < constraints.count && !*result; index++) {
        Type *constraint;
        TRY(type_substitute(constraints.types[index], scope, &constraint, error) &&
            type_converts_to(constraint, wanted, result, error));
    }
    return true;
}

bool verify_override_constraints(Method *method, Method *overridden, Error *error) {
    TypeList ours = method_variables(method), theirs = method_variables(overridden), constraints;
    Scope scope = {overridden->owner->assembly, overridden->owner->arguments, ours};
    bool is_met = true;
    for (uint32_t index = 0; index < ours.count && index < theirs.count && is_met; index++) {
        is_met = flags_ask_no_more(variable_attributes(ours.types[index]), variable_attributes(theirs.types[index]));
        TRY(variable_constraints(ours.types[index], &constraints, error));
        for (uint32_t position = 0; position < constraints.count && is_met; position++)
            TRY(is_implied(constraints.types[position], theirs.types[index], &scope, &is_met, error));
    }
    return is_met ||
           refuse_method(method, "asks more of its generic arguments than the method that it overrides.", error);
}

// Compares types, so it may bind assemblies. Only a class's override of a class's method may narrow the result.
static bool verify_signature_by_types(Method *body, Method *declared, Error *error) {
    if (body->generic_parameter_count != declared->generic_parameter_count)
        return refuse_method(body, SIGNATURES_DIFFER, error);
    Signature *ours, *theirs;
    TRY(body->generic_parameter_count == 0 || method_instantiate(declared, method_variables(body), &declared, error));
    TRY(method_signature(body, &ours, error) && method_signature(declared, &theirs, error));
    bool is_compatible = ours->result == theirs->result;
    if (!is_compatible && !type_has(declared->owner, TRAIT_INTERFACE) && !type_has(body->owner, TRAIT_VALUE_TYPE) &&
        !type_has(ours->result, TRAIT_VALUE_TYPE))
        TRY(type_converts_to(ours->result, theirs->result, &is_compatible, error));
    return (is_compatible && ours->has_this == theirs->has_this &&
            type_lists_equal(ours->parameters, theirs->parameters)) ||
           refuse_method(body, SIGNATURES_DIFFER, error);
}

static bool verify_signature(Method *body, uint32_t declaration, Method *declared, Error *error) {
    Assembly *assembly = body->owner->assembly;
    Pattern theirs = method_pattern(assembly, token_row(declaration), NULL);
    Substitution arguments;
    if (token_table(declaration) == TABLE_MEMBER_REF) {
        uint32_t row = token_row(declaration);
        TRY(substitution_read(assembly, metadata_token(assembly->image, COLUMN_MEMBER_REF_CLASS, row), NULL, &arguments,
                              error));
        theirs = (Pattern){assembly, reader_of(metadata_blob(assembly->image, COLUMN_MEMBER_REF_SIGNATURE, row)),
                           arguments.count != 0 ? &arguments : NULL};
    }
    bool is_same;
    TRY(signatures_match(method_pattern(assembly, token_row(body->token), NULL), theirs, &is_same, error));
    return is_same || verify_signature_by_types(body, declared, error);
}

// The body also stands in for whatever the parent has put in the slot, whose result may be narrower.
static bool verify_replaced_method(Method *body, Method *declared, Error *error) {
    Type *type = body->owner;
    Method *replaced;
    if (declared->owner == type || type->parent == NULL)
        return true;
    TRY(method_resolve_virtual(type->parent, declared, &replaced, error));
    return replaced == declared || verify_signature_by_types(body, replaced, error);
}

static bool verify_method_impl(Type *type, uint32_t row, Error *error) {
    const Image *image = type->assembly->image;
    uint32_t declaration = metadata_token(image, COLUMN_METHOD_IMPL_DECLARATION, row);
    Scope scope = type_scope(type);
    Method *body, *declared;
    TRY(scope_resolve_method(&scope, metadata_token(image, COLUMN_METHOD_IMPL_BODY, row), &body, error) &&
        scope_resolve_method(&scope, declaration, &declared, error));
    if (body->owner->definition != type->definition && !method_is_static(body))
        return refuse_type_as(type,
                              "Body referenced in a method implementation must be defined in the same type.  Type: "
                              "'%s'.  Assembly: '%s'.",
                              error);
    if (body->owner != type || declared->token == 0)
        return true;
    if (!method_is_static(body) && (body->attributes & declared->attributes & METHOD_VIRTUAL) == 0)
        return refuse_method(body, "must be virtual to implement a method on an interface or super type.", error);
    if (type_has(type, TRAIT_INTERFACE) && !method_is_static(body) && (body->attributes & METHOD_FINAL) == 0)
        return refuse_method(body, "must be final to override a method of another interface.", error);
    TRY(verify_signature(body, declaration, declared, error) &&
        verify_strictness(type, token_row(body->token), declared->owner->definition, declared->attributes, error));
    TRY(method_is_static(body) || verify_override_constraints(body, declared, error));
    if (!type_has(declared->owner, TRAIT_INTERFACE))
        return method_is_static(body) || verify_replaced_method(body, declared, error);
    bool is_implemented;
    TRY(definition_may_use(type->definition, declared->owner->definition, ACCESS_FAMILY, &is_implemented, error));
    return is_implemented ||
           refuse_method(body, "overrides a method of an interface that its type does not implement.", error);
}

static bool verify_generic_override(Method *method, Error *error) {
    uint32_t slot;
    Method *overridden;
    TRY(method_slot(method, &slot, error));
    if (!type_slot_method(method->owner->parent, slot, &overridden, error))
        return error->kind == ERROR_ENTRY_POINT_NOT_FOUND; // It overrides nothing.
    return verify_override_constraints(method, overridden, error);
}

bool verify_overrides(Type *type, Error *error) {
    RowList rows = metadata_find(type->assembly->image, COLUMN_METHOD_IMPL_CLASS, type->token);
    for (uint32_t index = 0; index < rows.count; index++)
        TRY(verify_method_impl(type, row_list_at(rows, index), error));
    RowList methods = type->definition->methods;
    for (uint32_t position = 0; position < methods.count && type->parent != NULL; position++) {
        uint32_t row = row_list_at(methods, position);
        if ((definition_method_attributes(type->definition, row) & (METHOD_VIRTUAL | METHOD_NEW_SLOT)) !=
            METHOD_VIRTUAL)
            continue;
        Reader signature = method_pattern(type->assembly, row, NULL).reader;
        if ((reader_peek(&signature) & CONVENTION_GENERIC) != 0)
            TRY(verify_generic_override(type_method_of_row(type, row), error));
    }
    return true;
}
