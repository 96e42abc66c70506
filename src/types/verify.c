// verify.c: the checks that the stock loader makes on every type and that running a correct one never needs. They are
// made once, when code names the type, and never for precompiled images, whose compiler has made them already.
#include "types/internal.h"

// An ambiguous or re-abstracted default method is an error only when it is called.
static bool verify_interface(Type *type, Type *interface, Error *error) {
    RowList methods = interface->definition->methods;
    for (uint32_t position = 0; position < methods.count; position++) {
        uint32_t row = row_list_at(methods, position);
        uint32_t attributes = definition_method_attributes(interface->definition, row);
        if ((attributes & (METHOD_ABSTRACT | METHOD_FINAL)) != METHOD_ABSTRACT ||
            definition_method_is_gap(interface->definition, row))
            continue;
        Method *declared = type_method_of_row(interface, row), *target;
        if (!method_resolve_virtual(type, declared, &target, error))
            TRY(error->kind == ERROR_AMBIGUOUS_IMPLEMENTATION || error->kind == ERROR_ENTRY_POINT_NOT_FOUND);
        else if (target->owner == type && !method_is_static(target))
            TRY(verify_override_constraints(target, declared, error));
    }
    return true;
}

// Whether a parent that is not abstract answers for the interface.
static bool is_settled_by_parent(const Type *type, const Type *interface) {
    const TypeList *inherited = type_has(type->parent, TRAIT_ABSTRACT) ? NULL : type->parent->details->interfaces;
    for (uint32_t index = 0; inherited != NULL && index < inherited->count; index++)
        if (inherited->types[index] == interface)
            return true;
    return false;
}

static bool verify_methods(Type *type, Error *error) {
    TypeList interfaces, inherited;
    uint32_t slot_count;
    TRY(type_interfaces(type, &interfaces, error) && type_slot_count(type, &slot_count, error));
    if (type_has(type, TRAIT_ABSTRACT) || type->parent == NULL)
        return true;
    Role base_role = type->parent->definition->role;
    if (base_role == ROLE_ENUM || base_role == ROLE_MULTICAST_DELEGATE)
        return true;

    Method *abstract;
    TRY(type_find_abstract_method(type, &abstract, error) && type_interfaces(type->parent, &inherited, error));
    if (abstract != NULL)
        return refuse_missing_implementation(type, abstract, error);
    for (uint32_t index = 0; index < interfaces.count; index++)
        TRY(is_settled_by_parent(type, interfaces.types[index]) ||
            verify_interface(type, interfaces.types[index], error));
    return true;
}

static bool verify_definition(TypeDefinition *definition, Error *error) {
    if (definition == NULL || definition_image(definition)->is_precompiled || definition->is_verified)
        return true;
    Type *type = definition_type(definition);
    const InterfaceEntry *entry;
    TRY(verify_definition(definition->parent, error) && definition_interfaces(definition, &entry, error));
    for (; entry != NULL; entry = entry->next)
        TRY(verify_definition(entry->interface, error));
    TRY(verify_generic_definition(type, error) && type_load(type, error) && verify_form(type, error) &&
        verify_methods(type, error) && verify_overrides(type, error));
    definition->is_verified = true;
    return true;
}

// Two interfaces that a generic definition names must stay two in each instantiation.
static bool verify_interfaces_stay_apart(Type *type, Error *error) {
    if (type->arguments.count == 0 || type->assembly->image->is_precompiled || type->details->has_distinct_interfaces)
        return true;
    const InterfaceEntry *entry;
    TRY(definition_interfaces(type->definition, &entry, error));
    for (; entry != NULL; entry = entry->next) {
        for (const InterfaceEntry *later = entry->next; later != NULL; later = later->next) {
            Type *one, *other;
            if (later->interface != entry->interface)
                continue;
            TRY(interface_entry_type(type, entry, &one, error) && interface_entry_type(type, later, &other, error));
            if (one == other)
                return refuse_type_as(
                    type->generic_definition,
                    "The type '%s' in assembly '%s' has a contracting interface set for some instantiations", error);
        }
    }
    type->details->has_distinct_interfaces = true;
    return true;
}

bool type_verify(Type *type, Error *error) {
    while (type->element != NULL)
        type = type->element;
    return verify_definition(type->definition, error) && type_check_constraints(type, error) &&
           verify_interfaces_stay_apart(type, error);
}
