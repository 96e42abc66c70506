// verify_form.c: the rules for a definition's own rows: what it may extend and name (ECMA-335 II.22.37), and which
// kinds of methods it may have (II.22.26).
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
    if (type_has(type, TRAIT_DELEGATE) &&
        (!type_has(type, TRAIT_SEALED) || type_find_method(type, "Invoke", -1) == NULL))
        return REFUSE_DEFINITION(type->definition, " because a delegate must be sealed and have an Invoke method.",
                                 error);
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

// What is wrong with a constructor's signature, or NULL.
static const char *constructor_fault(const Type *type, uint32_t row, bool is_static) {
    const char *name = metadata_string(type->assembly->image, COLUMN_METHOD_DEF_NAME, row);
    Reader reader = method_pattern(type->assembly, row, NULL).reader;
    SignatureHeader header;
    Error ignored; // method_signature reports it.
    if (!text_equals(name, is_static ? ".cctor" : ".ctor") || !signature_read_header(&reader, &header, &ignored) ||
        !signature_skip_modifiers(&reader, &ignored))
        return NULL;
    if (is_static && header.parameter_count != 0)
        return "cannot have parameters.";
    return reader_peek(&reader) != ELEMENT_VOID ? "cannot have a result." : NULL;
}

static const char *method_fault(const Type *type, uint32_t row) {
    uint32_t attributes = definition_method_attributes(type->definition, row);
    uint32_t implementation = metadata_cell(type->assembly->image, COLUMN_METHOD_DEF_IMPL_FLAGS, row);
    bool is_static = (attributes & METHOD_STATIC) != 0;
    if ((implementation & METHOD_IMPL_SYNCHRONIZED) != 0 && type_has(type, TRAIT_VALUE_TYPE))
        return "cannot be synchronized in a value type.";
    if ((implementation & (METHOD_IMPL_RUNTIME | METHOD_IMPL_INTERNAL_CALL)) == METHOD_IMPL_RUNTIME &&
        !type_has(type, TRAIT_DELEGATE | TRAIT_INTERFACE))
        return "is left to the runtime, which implements only the methods of delegates.";
    if (is_static && (attributes & METHOD_VIRTUAL) != 0 && !type_has(type, TRAIT_INTERFACE))
        return "cannot be static and virtual outside an interface.";
    if ((attributes & METHOD_PINVOKE) != 0 && type->arguments.count != 0)
        return "cannot be a P/Invoke in a generic type.";
    return (attributes & METHOD_RUNTIME_SPECIAL_NAME) != 0 ? constructor_fault(type, row, is_static) : NULL;
}

bool verify_form(Type *type, Error *error) {
    RowList methods = type->definition->methods;
    for (uint32_t position = 0; position < methods.count; position++) {
        const char *fault = method_fault(type, row_list_at(methods, position));
        if (fault != NULL)
            return refuse_method(type_method_at(type, position), fault, error);
    }
    return verify_parent(type, error) && verify_named_interfaces(type, error) &&
           verify_constraints_are_visible(type, error);
}
