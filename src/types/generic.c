#include "types/internal.h"

uint32_t variable_attributes(const Type *variable) {
    return metadata_cell(variable->assembly->image, COLUMN_GENERIC_PARAM_FLAGS, token_row(variable->token));
}

bool variable_owner(Type *variable, Type **type, Method **method, Error *error) {
    Scope scope = {.assembly = variable->assembly};
    uint32_t owner = metadata_token(scope.assembly->image, COLUMN_GENERIC_PARAM_OWNER, token_row(variable->token));
    *method = NULL;
    if (variable->kind == KIND_TYPE_VARIABLE)
        return scope_resolve_type(&scope, owner, type, error);
    TRY(scope_resolve_method(&scope, owner, method, error));
    *type = (*method)->owner;
    return true;
}

static RowList constraint_rows(const Type *variable) {
    return metadata_find(variable->assembly->image, COLUMN_GENERIC_PARAM_CONSTRAINT_OWNER, variable->token);
}

static bool read_constraint(const Scope *scope, RowList rows, uint32_t index, Type **result, Error *error) {
    uint32_t token =
        metadata_token(scope->assembly->image, COLUMN_GENERIC_PARAM_CONSTRAINT_CONSTRAINT, row_list_at(rows, index));
    return scope_resolve_type(scope, token, result, error);
}

bool variable_constraints(Type *variable, TypeList *result, Error *error) {
    const TypeList *list = LOAD_ACQUIRE(variable->details->constraints);
    if (list == NULL) {
        Type *type;
        Method *method;
        TRY(variable_owner(variable, &type, &method, error));
        Scope scope = method != NULL ? method_scope(method) : type_scope(type);
        RowList rows = constraint_rows(variable);
        TypeList constraints = {ZEROED_BESIDE(variable, Type *, rows.count), rows.count};
        for (uint32_t index = 0; index < rows.count; index++)
            TRY(read_constraint(&scope, rows, index, &constraints.types[index], error));
        list = PUBLISH(variable->details->constraints, copy_beside(variable, &constraints, sizeof constraints));
    }
    *result = *list;
    return true;
}

TypeList method_variables(Method *method) {
    if (LIKELY(method->generic_parameter_count == 0) || method->token == 0)
        return (TypeList){0};
    Assembly *assembly = method->owner->assembly;
    const TypeList *list = token_cached(assembly, method->token);
    if (list == NULL) {
        TypeList variables = variables_create(assembly, method->token);
        list = token_remember(assembly, method->token, copy_beside(assembly, &variables, sizeof variables));
    }
    return *list;
}

Method *method_definition(Method *method) {
    return method->token == 0 ? method : type_method_of_row(method->owner->definition->type, token_row(method->token));
}

static bool is_constructible(Type *type) {
    if (type_is_variable(type))
        return (variable_attributes(type) & (VARIABLE_DEFAULT_CONSTRUCTOR | VARIABLE_VALUE_TYPE)) != 0;
    Method *constructor = type_default_constructor(type);
    if (constructor == NULL)
        return type_has(type, TRAIT_VALUE_TYPE);
    return (constructor->attributes & ACCESS_MASK) == ACCESS_PUBLIC && !type_has(type, TRAIT_ABSTRACT);
}

static bool meets_flags(uint32_t flags, Type *argument, bool *result, Error *error) {
    uint32_t own_flags = type_is_variable(argument) ? variable_attributes(argument) : 0;
    bool is_reference = type_is_reference(argument);
    bool is_plain_value = type_has(argument, TRAIT_VALUE_TYPE) && !type_has(argument, TRAIT_NULLABLE);
    bool is_byref_like = type_has(argument, TRAIT_BYREF_LIKE) || (own_flags & VARIABLE_ALLOWS_BYREF_LIKE) != 0;
    if ((flags & VARIABLE_REFERENCE_TYPE) != 0 && type_is_variable(argument))
        TRY(variable_is_reference(argument, &is_reference, error));
    *result = ((flags & VARIABLE_REFERENCE_TYPE) == 0 || is_reference) &&
              ((flags & VARIABLE_VALUE_TYPE) == 0 || is_plain_value || (own_flags & VARIABLE_VALUE_TYPE) != 0) &&
              ((flags & VARIABLE_DEFAULT_CONSTRUCTOR) == 0 || is_constructible(argument)) &&
              ((flags & VARIABLE_ALLOWS_BYREF_LIKE) != 0 || !is_byref_like);
    return true;
}

// An interface or an abstract class may leave static methods open, which code that calls them through a variable needs.
static bool implements_static_methods(Type *argument, Type *interface, bool *result, Error *error) {
    if (!type_has(argument, TRAIT_ABSTRACT) || type_has(argument, TRAIT_OPEN) || !type_has(interface, TRAIT_INTERFACE))
        return true;
    enum { OPEN_STATIC = METHOD_STATIC | METHOD_VIRTUAL | METHOD_ABSTRACT };
    RowList methods = interface->definition->methods;
    for (uint32_t position = 0; position < methods.count && *result; position++) {
        Method *target;
        if ((definition_method_attributes(interface->definition, row_list_at(methods, position)) & OPEN_STATIC) !=
                OPEN_STATIC ||
            method_resolve_virtual(argument, type_method_at(interface, position), &target, error))
            continue;
        *result = error->kind == ERROR_AMBIGUOUS_IMPLEMENTATION;
        TRY(*result || error->kind == ERROR_ENTRY_POINT_NOT_FOUND || error->kind == ERROR_TYPE_LOAD);
    }
    return true;
}

bool variable_accepts(Type *variable, Type *argument, const Scope *scope, bool *result, Error *error) {
    TRY(meets_flags(variable_attributes(variable), argument, result, error));
    Scope own = {variable->assembly, scope->type_arguments, scope->method_arguments};
    RowList rows = constraint_rows(variable);
    for (uint32_t index = 0; index < rows.count && *result; index++) {
        Type *constraint;
        TRY(read_constraint(&own, rows, index, &constraint, error) &&
            type_converts_to(argument, constraint, result, error) &&
            implements_static_methods(argument, constraint, result, error));
    }
    return true;
}

// The index of the first argument that its variable does not accept, or the count if there is none.
static bool find_violation(TypeList variables, TypeList arguments, const Scope *scope, uint32_t *result, Error *error) {
    for (*result = 0; *result < arguments.count; ++*result) {
        bool is_accepted = true;
        TRY(type_check_constraints(arguments.types[*result], error));
        if (*result < variables.count)
            TRY(variable_accepts(variables.types[*result], arguments.types[*result], scope, &is_accepted, error));
        if (!is_accepted)
            break;
    }
    return true;
}

bool type_check_constraints(Type *instantiation, Error *error) {
    while (instantiation->element != NULL)
        instantiation = instantiation->element;
    Type *generic = instantiation->generic_definition;
    if (generic == NULL || generic == instantiation || instantiation->details->has_checked_constraints)
        return true;
    Scope scope = type_scope(instantiation);
    uint32_t index;
    TRY(find_violation(generic->arguments, instantiation->arguments, &scope, &index, error));
    instantiation->details->has_checked_constraints = index == generic->arguments.count;
    if (index == generic->arguments.count)
        return true;
    Arena arena = {0};
    error_format(error, ERROR_TYPE_LOAD,
                 "GenericArguments[%u], '%s', on '%s' violates the constraint of type parameter '%s'.", index,
                 type_full_name(&arena, instantiation->arguments.types[index]), type_full_name(&arena, generic),
                 generic->arguments.types[index]->name);
    arena_release(&arena);
    return false;
}

bool method_check_constraints(Method *instantiation, Error *error) {
    if (instantiation->uninstantiated == NULL || instantiation->has_checked_constraints)
        return true;
    TypeList variables = method_variables(instantiation);
    Scope scope = method_scope(instantiation);
    uint32_t index;
    TRY(find_violation(variables, instantiation->arguments, &scope, &index, error));
    instantiation->has_checked_constraints = index == instantiation->arguments.count;
    if (index == instantiation->arguments.count)
        return true;
    Arena arena = {0};
    error_format(error, ERROR_VERIFICATION,
                 "Method %s.%s: type argument '%s' violates the constraint of type parameter '%s'.",
                 type_full_name(&arena, instantiation->owner), instantiation->name,
                 type_full_name(&arena, instantiation->arguments.types[index]), variables.types[index]->name);
    arena_release(&arena);
    return false;
}
