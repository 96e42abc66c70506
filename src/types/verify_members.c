// verify_members.c: which fields and methods a definition may have (ECMA-335 II.22.15, II.22.26 and II.14.6), as far as
// their flags and names tell. Only rules that the stock loader enforces belong here.
#include "types/internal.h"

typedef struct {
    const Type *owner;
    const Image *image;
    uint32_t row, attributes, implementation;
} MethodRow;

static bool has(const MethodRow *method, uint32_t attributes) {
    return (method->attributes & attributes) != 0;
}

static bool is_named(const MethodRow *method, const char *name) {
    const char *own = metadata_string(method->image, COLUMN_METHOD_DEF_NAME, method->row);
    return own[0] == name[0] && text_equals(own, name);
}

static bool has_body(const MethodRow *method) {
    return metadata_cell(method->image, COLUMN_METHOD_DEF_RVA, method->row) != 0;
}

static bool is_left_to_runtime(const MethodRow *method) {
    return (method->implementation & (METHOD_IMPL_RUNTIME | METHOD_IMPL_INTERNAL_CALL)) == METHOD_IMPL_RUNTIME &&
           !has(method, METHOD_PINVOKE);
}

bool definition_method_is_gap(const TypeDefinition *definition, uint32_t row) {
    return (definition_method_attributes(definition, row) & METHOD_RUNTIME_SPECIAL_NAME) != 0 &&
           strncmp(metadata_string(definition_image(definition), COLUMN_METHOD_DEF_NAME, row), "_VtblGap", 8) == 0;
}

// Each of these says what is wrong with the method, or returns NULL.

static const char *constructor_fault(const MethodRow *method) {
    bool is_static = has(method, METHOD_STATIC);
    if (!is_named(method, is_static ? ".cctor" : ".ctor"))
        return "is marked as a constructor but not named as one.";
    if (!is_static && type_has(method->owner, TRAIT_INTERFACE))
        return "cannot be a constructor in an interface.";
    Reader reader = method_pattern(method->owner->assembly, method->row, NULL).reader;
    SignatureHeader header;
    Error ignored; // method_signature reports it.
    if (!signature_read_header(&reader, &header, &ignored) || !signature_skip_modifiers(&reader, &ignored))
        return NULL;
    if (is_static && (header.parameter_count != 0 || (header.convention & (CONVENTION_MASK | CONVENTION_GENERIC)) != 0))
        return "cannot have parameters.";
    return reader_peek(&reader) != ELEMENT_VOID ? "cannot have a result." : NULL;
}

static const char *virtual_fault(const MethodRow *method) {
    if (has(method, METHOD_ABSTRACT) && has_body(method))
        return "is abstract but has a body.";
    if (has(method, METHOD_ABSTRACT) && !type_has(method->owner, TRAIT_ABSTRACT))
        return "is abstract in a class that is not.";
    if (!has(method, METHOD_VIRTUAL))
        return has(method, METHOD_STATIC) ? NULL : "is abstract but not virtual.";
    if (has(method, METHOD_STATIC) && !type_has(method->owner, TRAIT_INTERFACE))
        return "cannot be static and virtual outside an interface.";
    if (has(method, METHOD_PINVOKE))
        return "cannot be a virtual P/Invoke.";
    return is_named(method, ".ctor") ? "cannot be a virtual constructor." : NULL;
}

static const char *implementation_fault(const MethodRow *method) {
    uint32_t code_type = method->implementation & METHOD_IMPL_RUNTIME;
    if ((method->implementation & METHOD_IMPL_SYNCHRONIZED) != 0 && type_has(method->owner, TRAIT_VALUE_TYPE))
        return "cannot be synchronized in a value type.";
    if ((method->implementation & METHOD_IMPL_ASYNC) != 0)
        return "is left to the runtime to make asynchronous, which is not supported.";
    if ((code_type != 0 && code_type != METHOD_IMPL_RUNTIME) || (method->implementation & METHOD_IMPL_UNMANAGED) != 0)
        return "is not written in IL.";
    if ((code_type != 0 || (method->implementation & METHOD_IMPL_INTERNAL_CALL) != 0) && has_body(method))
        return "is left to the runtime but has a body.";
    if (!is_left_to_runtime(method))
        return NULL;
    bool is_of_delegate = type_has(method->owner, TRAIT_DELEGATE) && !has(method, METHOD_STATIC | METHOD_ABSTRACT) &&
                          (has(method, METHOD_RUNTIME_SPECIAL_NAME) || is_named(method, "Invoke") ||
                           is_named(method, "BeginInvoke") || is_named(method, "EndInvoke"));
    return is_of_delegate ? NULL : "is left to the runtime, which implements only the methods of delegates.";
}

static const char *method_fault(const MethodRow *method) {
    const Type *owner = method->owner;
    if (type_has(owner, TRAIT_ENUM))
        return "cannot be in an enum.";
    if ((owner->definition->attributes & TYPE_IMPORTED) != 0 && has_body(method))
        return "cannot have a body in an imported type.";
    if (has(method, METHOD_PINVOKE) &&
        (owner->arguments.count != 0 || type_method_of_row((Type *)owner, method->row)->generic_parameter_count != 0))
        return "cannot be a P/Invoke and generic, or in a generic type.";
    return (has(method, METHOD_VIRTUAL | METHOD_ABSTRACT) ? virtual_fault(method) : NULL)
               ?: (has(method, METHOD_RUNTIME_SPECIAL_NAME) ? constructor_fault(method) : NULL)
               ?: (method->implementation != 0 ? implementation_fault(method) : NULL);
}

static bool verify_method_rows(Type *type, Error *error) {
    RowList methods = type->definition->methods;
    MethodRow method = {.owner = type, .image = type->assembly->image};
    uint32_t constructor_count = 0, invoke_count = 0;
    for (uint32_t position = 0; position < methods.count; position++) {
        method.row = row_list_at(methods, position);
        method.attributes = metadata_cell(method.image, COLUMN_METHOD_DEF_FLAGS, method.row);
        method.implementation = metadata_cell(method.image, COLUMN_METHOD_DEF_IMPL_FLAGS, method.row);
        const char *fault = method_fault(&method);
        if (fault != NULL && !definition_method_is_gap(type->definition, method.row))
            return refuse_method(type_method_at(type, position), fault, error);
        if (is_left_to_runtime(&method)) {
            constructor_count += is_named(&method, ".ctor");
            invoke_count += is_named(&method, "Invoke");
        }
    }
    return !type_has(type, TRAIT_DELEGATE) || (constructor_count == 1 && invoke_count == 1) ||
           REFUSE_DEFINITION(type->definition,
                             " because a delegate must leave one constructor and one Invoke method to the runtime.",
                             error);
}

static bool verify_field_rows(const TypeDefinition *definition, Error *error) {
    enum { CONSTANT_TWICE = FIELD_LITERAL | FIELD_READ_ONLY };
    for (uint32_t position = 0; position < definition->fields.count; position++) {
        uint32_t attributes =
            metadata_cell(definition_image(definition), COLUMN_FIELD_FLAGS, row_list_at(definition->fields, position));
        if ((attributes & ACCESS_MASK) == ACCESS_MASK || (attributes & CONSTANT_TWICE) == CONSTANT_TWICE)
            return REFUSE_DEFINITION(definition, " because a field has invalid flags.", error);
    }
    return true;
}

bool verify_members(Type *type, Error *error) {
    return verify_method_rows(type, error) && verify_field_rows(type->definition, error);
}
