// verify_generics.c: the rules for a generic definition's own variables: where a variant one may occur (ECMA-335
// II.9.7), and that inheritance does not nest them without end (II.9.2).
#include "types/internal.h"

enum { VARIANCE_MASK = VARIABLE_COVARIANT | VARIABLE_CONTRAVARIANT };

// A position is VARIABLE_COVARIANT, VARIABLE_CONTRAVARIANT or, where neither may stand, zero.
static bool fits_position(const Type *type, uint32_t position) {
    if (type->kind == KIND_TYPE_VARIABLE)
        return (variable_attributes(type) & VARIANCE_MASK & ~position) == 0;
    if (type->element != NULL)
        return fits_position(type->element, type_is_array(type) ? position : 0);
    for (uint32_t index = 0; index < type->arguments.count && type_has(type, TRAIT_OPEN); index++) {
        uint32_t variance = variable_attributes(type->generic_definition->arguments.types[index]) & VARIANCE_MASK;
        uint32_t inner = variance == 0 || position == 0 ? 0
                         : variance == position         ? VARIABLE_COVARIANT
                                                        : VARIABLE_CONTRAVARIANT;
        TRY(fits_position(type->arguments.types[index], inner));
    }
    return true;
}

static bool all_fit_position(TypeList types, uint32_t position) {
    for (uint32_t index = 0; index < types.count; index++)
        TRY(fits_position(types.types[index], position));
    return true;
}

// What cannot be resolved is passed over: it fails where it is used.
static bool method_fits_variance(Method *method) {
    Signature *signature;
    Error ignored;
    if ((method->attributes & (METHOD_STATIC | METHOD_VIRTUAL)) == METHOD_STATIC ||
        !method_signature(method, &signature, &ignored))
        return true;
    TypeList variables = method_variables(method), constraints;
    for (uint32_t index = 0; index < variables.count; index++)
        if (variable_constraints(variables.types[index], &constraints, &ignored))
            TRY(all_fit_position(constraints, VARIABLE_CONTRAVARIANT));
    return fits_position(signature->result, VARIABLE_COVARIANT) &&
           all_fit_position(signature->parameters, VARIABLE_CONTRAVARIANT);
}

static bool verify_variance(Type *generic, Error *error) {
    if (!type_has(generic, TRAIT_INTERFACE | TRAIT_DELEGATE))
        return REFUSE_DEFINITION(generic->definition,
                                 " because it declares a covariant or contravariant type parameter and is not an "
                                 "interface or delegate.",
                                 error);
    // What those named require is checked with them. Substituted, it could be of exponential size.
    const InterfaceEntry *entry;
    TRY(definition_interfaces(generic->definition, &entry, error));
    bool fits = true;
    for (; fits && entry != NULL; entry = entry->next) {
        Type *interface;
        if (entry->via != NULL)
            continue;
        TRY(interface_entry_type(generic, entry, &interface, error));
        fits = fits_position(interface, VARIABLE_COVARIANT);
    }
    for (uint32_t index = 0; fits && index < type_method_count(generic); index++)
        fits = method_fits_variance(type_method_at(generic, index));
    return fits || REFUSE_DEFINITION(generic->definition,
                                     " because a covariant or contravariant type parameter was used illegally.", error);
}

// A search along the edges from each variable to the variables that its owner's bases substitute it into.
typedef struct {
    Type *variable;
    bool has_grown; // Some edge on the way nested the variable inside another type.
} Reach;

typedef struct {
    Arena arena;
    LIST_OF(Reach) reached;
} Expansion;

static bool mentions(const Type *type, const Type *variable) {
    if (type->element != NULL)
        return mentions(type->element, variable);
    for (uint32_t index = 0; index < type->arguments.count; index++)
        if (mentions(type->arguments.types[index], variable))
            return true;
    return type == variable;
}

static void add_reach(Expansion *expansion, Reach reach) {
    for (uint32_t index = 0; index < expansion->reached.count; index++)
        if (expansion->reached.items[index].variable == reach.variable &&
            expansion->reached.items[index].has_grown == reach.has_grown)
            return;
    LIST_PUSH(&expansion->arena, expansion->reached, reach);
}

static void follow_edges(Expansion *expansion, Reach from, const Type *base) {
    while (base->element != NULL)
        base = base->element;
    for (uint32_t index = 0; index < base->arguments.count; index++) {
        const Type *argument = base->arguments.types[index];
        if (!mentions(argument, from.variable))
            continue;
        add_reach(expansion, (Reach){base->generic_definition->arguments.types[index],
                                     from.has_grown || argument != from.variable});
        follow_edges(expansion, from, argument);
    }
}

static bool follow_bases(Expansion *expansion, Reach from, Error *error) {
    Type *owner, *base;
    Method *none;
    TRY(variable_owner(from.variable, &owner, &none, error));
    Scope scope = type_scope(owner);
    const Image *image = owner->assembly->image;
    if (image->is_precompiled) // No edge leads from it back to code that it has never seen.
        return true;
    RowList rows = metadata_find(image, COLUMN_INTERFACE_IMPL_CLASS, owner->token);
    for (uint32_t index = 0; index <= rows.count; index++) {
        uint32_t token = index == rows.count
                             ? owner->definition->parent_token
                             : metadata_token(image, COLUMN_INTERFACE_IMPL_INTERFACE, row_list_at(rows, index));
        if (token_table(token) != TABLE_TYPE_SPEC)
            continue;
        TRY(scope_resolve_type(&scope, token, &base, error));
        follow_edges(expansion, from, base);
    }
    return true;
}

static bool verify_expansion(Expansion *expansion, const Type *generic, Type *variable, Error *error) {
    expansion->reached.count = 0;
    add_reach(expansion, (Reach){variable, false});
    for (uint32_t index = 0; index < expansion->reached.count; index++) {
        Reach reach = expansion->reached.items[index];
        if (reach.variable == variable && reach.has_grown)
            return REFUSE_DEFINITION(generic->definition, " because it has recursive generic definition.", error);
        TRY(follow_bases(expansion, reach, error));
    }
    return true;
}

bool verify_generic_definition(Type *generic, Error *error) {
    Expansion expansion = {0};
    bool is_finite = true;
    for (uint32_t index = 0; is_finite && index < generic->arguments.count; index++)
        is_finite = verify_expansion(&expansion, generic, generic->arguments.types[index], error);
    arena_release(&expansion.arena);
    return is_finite && (!type_has(generic, TRAIT_VARIANT) || verify_variance(generic, error));
}
