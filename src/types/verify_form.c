// verify_form.c: the rules for a definition's own row: its flags, and what it may extend and name (ECMA-335 II.22.37).
#include "types/internal.h"

static bool require_visible(Type *viewer, const Type *type, Error *error) {
    bool is_visible;
    TRY(definition_sees_type(viewer->definition, type, &is_visible, error));
    if (is_visible)
        return true;
    Arena arena = {0};
    error_format(error, ERROR_TYPE_LOAD, "Access is denied: '%s'.", type_full_name(&arena, type));
    arena_release(&arena);
    return false;
}

static bool verify_parent(Type *type, Error *error) {
    Type *parent = type->parent;
    if (parent == NULL)
        return true;
    if (type_has(parent, TRAIT_CORELIB) && (parent == known_type(KNOWN_ARRAY) || parent == known_type(KNOWN_DELEGATE)))
        return REFUSE_DEFINITION(type->definition, " because only the runtime's own types may extend its parent.",
                                 error);
    if (type_has(type, TRAIT_DELEGATE) && !type_has(type, TRAIT_SEALED))
        return REFUSE_DEFINITION(type->definition, " because a delegate must be sealed.", error);
    if (parent->arguments.count != 0 && token_table(type->definition->parent_token) != TABLE_TYPE_SPEC)
        return REFUSE_DEFINITION(type->definition, " because its parent lacks generic arguments.", error);
    if (type_has(type, TRAIT_ENUM) && type->arguments.count != 0 &&
        (type_attributes(type) & TYPE_VISIBILITY_MASK) <= TYPE_PUBLIC)
        return REFUSE_DEFINITION(type->definition, " because an enum cannot be generic.", error);
    return require_visible(type, parent, error) && type_check_constraints(parent, error);
}

static bool verify_named_interfaces(Type *type, Error *error) {
    const InterfaceEntry *entry;
    TRY(definition_interfaces(type->definition, &entry, error));
    for (; entry != NULL; entry = entry->next) {
        Type *interface;
        bool is_visible;
        if (entry->via != NULL)
            continue;
        TRY(interface_entry_type(type, entry, &interface, error) && type_check_constraints(interface, error) &&
            definition_sees_type(type->definition, interface, &is_visible, error));
        if (!is_visible)
            return refuse_type_as(
                type, "Type '%s' from assembly '%s' is attempting to implement an inaccessible interface.", error);
    }
    return true;
}

static bool verify_constraints_are_visible(Type *type, Error *error) {
    for (uint32_t index = 0; index < type->arguments.count; index++) {
        TypeList constraints;
        TRY(variable_constraints(type->arguments.types[index], &constraints, error));
        for (uint32_t position = 0; position < constraints.count; position++)
            TRY(require_visible(type, constraints.types[position], error));
    }
    return true;
}

bool verify_field_type(Type *owner, const Type *structure, Error *error) {
    bool is_definition = owner == owner->definition->type;
    return !is_definition || owner->assembly->image->is_precompiled || require_visible(owner, structure, error);
}

// What is wrong with the definition's flags, or NULL.
static const char *flags_fault(const Type *type) {
    const Image *image = type->assembly->image;
    uint32_t attributes = type->definition->attributes, layout = attributes & TYPE_LAYOUT_MASK;
    if (layout == TYPE_LAYOUT_MASK || (layout != 0 && type_has(type, TRAIT_ENUM)))
        return FORMAT_IS_INVALID;
    if ((attributes & TYPE_VISIBILITY_MASK) > TYPE_PUBLIC && metadata_enclosing_type(image, type->token) == 0)
        return " because it has the visibility of a nested type but is not nested.";
    if (type_has(type, TRAIT_INTERFACE) &&
        (!type_has(type, TRAIT_ABSTRACT) ||
         token_row(metadata_token(image, COLUMN_TYPE_DEF_EXTENDS, token_row(type->token))) != 0))
        return " because an interface must be abstract and have no parent.";
    return NULL;
}

bool verify_form(Type *type, Error *error) {
    const char *fault = flags_fault(type);
    if (fault != NULL)
        return REFUSE_DEFINITION(type->definition, fault, error);
    return verify_members(type, error) && verify_parent(type, error) && verify_named_interfaces(type, error) &&
           verify_constraints_are_visible(type, error);
}
