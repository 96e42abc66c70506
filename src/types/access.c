// access.c: decides which types and members a class may name.
//
// Nesting is followed by token, so that looking out from a nested class loads no enclosing one until inheritance
// matters.
#include "types/access.h"

#include "types/internal.h"

#include <strings.h>

// A walk that takes more steps than this is over cyclic or absurd metadata, which other checks refuse.
enum { MOST_STEPS = 10000 };

// The steps of a check return false both for no and for an error, which sets `has_failed`.
typedef struct {
    TypeDefinition *viewer;
    Scope scope; // Whoever chose these arguments could see them.
    uint32_t steps;
    Error *error;
    bool has_failed;
} Check;

static bool succeeds(Check *check, bool has_succeeded) {
    check->has_failed |= !has_succeeded;
    return has_succeeded;
}

static bool is_exhausted(Check *check) {
    return ++check->steps > MOST_STEPS;
}

// Compares the simple name in "Name, PublicKey=...", which may be quoted. Keys are not compared.
static bool names_assembly(Blob text, const char *name) {
    const char *start = (const char *)text.bytes, *end = memchr(start, ',', text.size) ?: start + text.size;
    while (start < end && strchr(" \t\"'", *start) != NULL)
        start++;
    while (start < end && strchr(" \t\"'", end[-1]) != NULL)
        end--;
    return strlen(name) == (size_t)(end - start) && strncasecmp(start, name, strlen(name)) == 0;
}

// An emitted assembly can gain such attributes at any time, so the answer is never remembered.
static bool has_attribute_naming(const Assembly *assembly, const char *attribute, const Assembly *other) {
    enum { PROLOG_SIZE = 2 };
    const Image *image = assembly->image;
    RowList rows = metadata_find(image, COLUMN_CUSTOM_ATTRIBUTE_PARENT, token_make(TABLE_ASSEMBLY, 1));
    for (uint32_t index = 0; index < rows.count; index++) {
        Reader value = reader_of(metadata_blob(image, COLUMN_CUSTOM_ATTRIBUTE_VALUE, row_list_at(rows, index)));
        const char *name_space, *name;
        const uint8_t *prolog;
        Blob text;
        Error ignored;
        if (metadata_type_name(image, metadata_attribute_type(image, row_list_at(rows, index)), &name_space, &name) &&
            text_equals(name, attribute) && text_equals(name_space, "System.Runtime.CompilerServices") &&
            reader_read_bytes(&value, PROLOG_SIZE, &prolog, &ignored) && reader_read_text(&value, &text, &ignored) &&
            text.bytes != NULL && names_assembly(text, other->name.name))
            return true;
    }
    return false;
}

static bool is_friend(const Check *check, const Assembly *assembly) {
    return check->viewer->assembly == assembly ||
           has_attribute_naming(assembly, "InternalsVisibleToAttribute", check->viewer->assembly);
}

static bool is_inside(Check *check, const Assembly *assembly, uint32_t owner) {
    TRY(check->viewer->assembly == assembly);
    uint32_t token = check->viewer->token;
    while (token != 0 && token != owner && !is_exhausted(check))
        token = metadata_enclosing_type(assembly->image, token);
    return token != 0;
}

static bool inherits(Check *check, TypeDefinition *heir, const Assembly *assembly, uint32_t owner) {
    bool is_interface = (metadata_cell(assembly->image, COLUMN_TYPE_DEF_FLAGS, token_row(owner)) & TYPE_INTERFACE) != 0;
    for (; heir != NULL; heir = heir->parent) {
        const InterfaceEntry *entry = NULL;
        if (heir->assembly == assembly && heir->token == owner)
            return true;
        TRY(!is_interface || succeeds(check, definition_interfaces(heir, &entry, check->error)));
        for (; entry != NULL; entry = entry->next)
            if (entry->interface->assembly == assembly && entry->interface->token == owner)
                return true;
    }
    return false;
}

// Whether the viewer, or a class around it, inherits from any instantiation of the owner.
static bool is_family(Check *check, const Assembly *assembly, uint32_t owner) {
    TypeDefinition *heir = check->viewer;
    while (!inherits(check, heir, assembly, owner) && !is_exhausted(check)) {
        uint32_t enclosing = metadata_enclosing_type(definition_image(heir), heir->token);
        TRY(enclosing != 0 && !check->has_failed);
        if (!definition_is_complete(heir->assembly, enclosing))
            return true;
        TRY(succeeds(check, definition_of_token(heir->assembly, enclosing, &heir, check->error)));
    }
    return true;
}

static bool has_access(Check *check, const Assembly *assembly, uint32_t owner, MemberAccess access) {
    switch (access) {
    case ACCESS_MODULE:
        return check->viewer->assembly == assembly;
    case ACCESS_PRIVATE:
        return is_inside(check, assembly, owner);
    case ACCESS_FAMILY_AND_ASSEMBLY:
        return is_friend(check, assembly) && is_family(check, assembly, owner);
    case ACCESS_ASSEMBLY:
        return is_friend(check, assembly);
    case ACCESS_FAMILY:
        return is_family(check, assembly, owner);
    case ACCESS_FAMILY_OR_ASSEMBLY:
        return is_family(check, assembly, owner) || (!check->has_failed && is_friend(check, assembly));
    default:
        return true;
    }
}

// For a member or a nested type of the TypeDef `owner`.
static bool may_use(Check *check, const Assembly *assembly, uint32_t owner, MemberAccess access) {
    return has_access(check, assembly, owner, access) ||
           (!check->has_failed &&
            has_attribute_naming(check->viewer->assembly, "IgnoresAccessChecksToAttribute", assembly));
}

static bool sees_definition(Check *check, const TypeDefinition *definition) {
    // By TypeAttributes: the two kinds of top-level type, then the nested ones.
    static const MemberAccess accesses[] = {ACCESS_ASSEMBLY,
                                            ACCESS_PUBLIC,
                                            ACCESS_PUBLIC,
                                            ACCESS_PRIVATE,
                                            ACCESS_FAMILY,
                                            ACCESS_ASSEMBLY,
                                            ACCESS_FAMILY_AND_ASSEMBLY,
                                            ACCESS_FAMILY_OR_ASSEMBLY};
    const Image *image = definition_image(definition);
    for (uint32_t token = definition->token; token != 0 && !is_exhausted(check);) {
        uint32_t visibility = metadata_cell(image, COLUMN_TYPE_DEF_FLAGS, token_row(token)) & TYPE_VISIBILITY_MASK;
        token = visibility > TYPE_PUBLIC ? metadata_enclosing_type(image, token) : 0;
        TRY(may_use(check, definition->assembly, token, accesses[visibility]));
    }
    return true;
}

static bool is_listed(TypeList list, const Type *type) {
    for (uint32_t index = 0; index < list.count; index++)
        if (list.types[index] == type)
            return true;
    return false;
}

static bool sees_all(Check *check, TypeList types);

static bool sees(Check *check, const Type *type) {
    for (; !is_listed(check->scope.type_arguments, type) && !is_listed(check->scope.method_arguments, type);
         type = type->element) {
        if (type->element == NULL)
            return type->definition == NULL || is_exhausted(check) ||
                   ((type->definition == check->viewer || sees_definition(check, type->definition)) &&
                    sees_all(check, type->arguments));
    }
    return true;
}

static bool sees_all(Check *check, TypeList types) {
    for (uint32_t index = 0; index < types.count; index++)
        TRY(sees(check, types.types[index]));
    return true;
}

static bool sees_member(Check *check, const Type *owner, uint32_t attributes) {
    return owner->definition == NULL ||
           (sees(check, owner) && may_use(check, owner->assembly, owner->token, attributes & ACCESS_MASK));
}

static Check check_from(Method *caller, Error *error) {
    return (Check){.viewer = caller->owner->definition,
                   .scope = {caller->owner->assembly, caller->owner->arguments, caller->arguments},
                   .error = error};
}

bool access_check_type(Method *caller, Type *type, Error *error) {
    Check check = check_from(caller, error);
    return sees(&check, type) || (!check.has_failed && refuse_access(caller, (TokenTarget){.type = type}, error));
}

// As on stock, an inherited method counts as a member of the class that its reference names.
static bool sees_through_reference(Check *check, uint32_t token, const Method *method) {
    const Image *image = definition_image(check->viewer);
    if (token_table(token) == TABLE_METHOD_SPEC)
        token = metadata_token(image, COLUMN_METHOD_SPEC_METHOD, token_row(token));
    TRY(!check->has_failed && token_table(token) == TABLE_MEMBER_REF);
    uint32_t parent = metadata_token(image, COLUMN_MEMBER_REF_CLASS, token_row(token));
    Type *named;
    return token_table(parent) != TABLE_METHOD_DEF && token_table(parent) != TABLE_MODULE_REF &&
           succeeds(check, scope_resolve_type(&check->scope, parent, &named, check->error)) &&
           sees_member(check, named, method->attributes);
}

bool access_check_method(Method *caller, uint32_t token, Method *method, Error *error) {
    Check check = check_from(caller, error);
    if ((sees_member(&check, method->owner, method->attributes) || sees_through_reference(&check, token, method)) &&
        sees_all(&check, method->arguments))
        return true;
    return !check.has_failed && refuse_access(caller, (TokenTarget){.method = method}, error);
}

bool access_check_field(Method *caller, Field *field, Error *error) {
    Check check = check_from(caller, error);
    if (sees_member(&check, field->owner, field->attributes))
        return true;
    // A static field that cannot exist is the better explanation.
    StaticLocation location;
    TRY(!check.has_failed &&
        ((field->attributes & FIELD_STATIC) == 0 || field_static_location(field, &location, error)));
    return refuse_access(caller, (TokenTarget){.field = field}, error);
}

bool definition_sees_type(TypeDefinition *viewer, const Type *type, bool *result, Error *error) {
    Check check = {.viewer = viewer, .error = error};
    *result = sees(&check, type);
    return !check.has_failed;
}

bool definition_may_use(TypeDefinition *viewer, const TypeDefinition *owner, MemberAccess access, bool *result,
                        Error *error) {
    Check check = {.viewer = viewer, .error = error};
    *result = may_use(&check, owner->assembly, owner->token, access);
    return !check.has_failed;
}
