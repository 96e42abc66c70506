// dispatch.c: finds the method that a virtual or interface call reaches (ECMA-335 II.12.2).
//
// Nothing is tabulated ahead of a call. For an interface method, each class from the receiver up is asked in turn,
// first for the exact interface and then for a variant one: does a MethodImpl row name the method, or does the class
// declare the interface and have a public virtual method to match? Default implementations come after all classes.
#include "types/internal.h"

typedef struct {
    Type *receiver;
    Method *declared, *result;
} Dispatch;

// A search for the implementation of one interface method, which is not instantiated.
typedef struct {
    Type *receiver;
    Method *declared;
    Arena arena;
    Method *found;
    Error *error;
} Search;

static bool follow_slot(Type *receiver, TypeDefinition *definition, uint32_t row, Method **result, Error *error) {
    uint32_t slot;
    return definition_method_slot(definition, row, &slot, error) && type_slot_method(receiver, slot, result, error);
}

// Tells by name, without resolving it, whether a MethodImpl row can be about the method.
static bool may_declare(const Assembly *assembly, uint32_t declaration, const Method *method) {
    if (token_table(declaration) == TABLE_METHOD_DEF)
        return declaration == method->token && assembly == method->owner->assembly;
    return text_equals(metadata_string(assembly->image, COLUMN_MEMBER_REF_NAME, token_row(declaration)), method->name);
}

static bool mentions_method(TypeDefinition *definition, const Method *method) {
    const Image *image = definition_image(definition);
    MemberSearch rows = method_impl_search(definition, method->name);
    for (uint32_t row; (row = member_search_candidate(&rows)) != 0;)
        if (may_declare(definition->assembly, metadata_token(image, COLUMN_METHOD_IMPL_DECLARATION, row), method))
            return true;
    return false;
}

// The body that one of the type's MethodImpl rows gives to the method on `interface`, or NULL.
static bool find_method_impl(Search *search, Type *type, const Type *interface, Method **result) {
    const Image *image = type->assembly->image;
    Scope scope = type_scope(type);
    MemberSearch rows = method_impl_search(type->definition, search->declared->name);
    *result = NULL;
    for (uint32_t row; (row = member_search_candidate(&rows)) != 0;) {
        uint32_t token = metadata_token(image, COLUMN_METHOD_IMPL_DECLARATION, row);
        if (!may_declare(type->assembly, token, search->declared))
            continue;
        Method *declaration;
        TRY(scope_resolve_method(&scope, token, &declaration, search->error));
        if (declaration->token != search->declared->token || declaration->owner != interface)
            continue;
        MemberRow body;
        TRY(member_row_of_token(type->assembly, metadata_token(image, COLUMN_METHOD_IMPL_BODY, row), &body,
                                search->error));
        Type *owner = type_ancestor_of_definition(type, body.definition);
        return type_method(owner != NULL ? owner : type, body.token, result, search->error);
    }
    return true;
}

static bool has_interface(Search *search, Type *type, Type *interface, bool *result) {
    TypeBuffer interfaces = {0};
    *result = false;
    TRY(type == NULL || interfaces_collect(type, interface->definition, &search->arena, &interfaces, search->error));
    for (uint32_t index = 0; index < interfaces.count; index++)
        *result |= interfaces.items[index] == interface;
    return true;
}

static bool match_by_name(Search *search, Type *type, const Substitution *arguments, bool searches_ancestors) {
    const Method *declared = search->declared;
    MethodQuery query = {.name = declared->name,
                         .signature = method_pattern(declared->owner->assembly, token_row(declared->token), arguments),
                         .attribute_mask = METHOD_VIRTUAL | ACCESS_MASK,
                         .attributes = METHOD_VIRTUAL | ACCESS_PUBLIC,
                         .searches_self = true,
                         .searches_ancestors = searches_ancestors};
    MemberRow match;
    TRY(match_method(type->definition, &query, &match, search->error));
    return match.definition == NULL ||
           follow_slot(search->receiver, match.definition, token_row(match.token), &search->found, search->error);
}

// A class that inherits an interface implements it anew only by naming it itself, and then only with its own methods.
static bool search_class_for(Search *search, Type *type, Type *interface) {
    Method *body;
    TRY(find_method_impl(search, type, interface, &body));
    search->found = body;
    if (body != NULL && (body->attributes & METHOD_VIRTUAL) != 0)
        return follow_slot(search->receiver, body->owner->definition, token_row(body->token), &search->found,
                           search->error);
    if (body != NULL || method_is_static(search->declared))
        return true;

    const InterfaceEntry *entry;
    TRY(definition_interfaces(type->definition, &entry, search->error));
    for (; entry != NULL && search->found == NULL; entry = entry->next) {
        Type *candidate = NULL;
        if (entry->interface == interface->definition)
            TRY(interface_entry_type(type, entry, &candidate, search->error));
        if (candidate != interface)
            continue;
        bool is_inherited;
        TRY(has_interface(search, type->parent, interface, &is_inherited));
        if (entry->via == NULL || !is_inherited)
            TRY(match_by_name(search, type, &entry->arguments, !is_inherited));
    }
    return true;
}

// Two interfaces of a generic class can become one in an instantiation, and then the first in its list counts. C#
// forbids that within one class, so the framework's classes are spared the search.
static bool search_class(Search *search, Type *type, Type *interface) {
    Type *generic = type->generic_definition;
    TypeBuffer declared = {0};
    if (generic != NULL && interface->arguments.count != 0 && !type->assembly->image->is_precompiled)
        TRY(type_load(generic, search->error) &&
            interfaces_collect(generic, interface->definition, &search->arena, &declared, search->error));
    if (declared.count < 2 || method_is_static(search->declared))
        return search_class_for(search, type, interface);
    Scope scope = type_scope(type);
    for (uint32_t index = 0; index < declared.count && search->found == NULL; index++) {
        Type *exact;
        TRY(type_substitute(declared.items[index], &scope, &exact, search->error));
        TRY(exact != interface || search_class_for(search, generic, declared.items[index]));
    }
    return true;
}

// The instantiations of the method's interface, other than its own, that the type has and that can stand for it.
static bool collect_variants(Search *search, Type *type, TypeBuffer *variants) {
    Type *interface = search->declared->owner;
    TypeBuffer all = {0};
    if (!type_has(interface, TRAIT_VARIANT))
        return true;
    if (type->definition == interface->definition)
        LIST_PUSH(&search->arena, all, type);
    TRY(interfaces_collect(type, interface->definition, &search->arena, &all, search->error));
    for (uint32_t index = 0; index < all.count; index++) {
        bool varies = false;
        if (all.items[index] != interface)
            TRY(type_varies_to(all.items[index], interface, &varies, search->error));
        if (varies)
            LIST_PUSH(&search->arena, *variants, all.items[index]);
    }
    return true;
}

static bool search_classes(Search *search) {
    for (Type *type = search->receiver; type != NULL && search->found == NULL; type = type->parent) {
        if (type->definition == NULL || type_has(type, TRAIT_INTERFACE))
            continue;
        TypeBuffer variants = {0};
        TRY(search_class(search, type, search->declared->owner));
        TRY(search->found != NULL || collect_variants(search, type, &variants));
        for (uint32_t index = 0; index < variants.count && search->found == NULL; index++)
            TRY(search_class(search, type, variants.items[index]));
    }
    return true;
}

typedef LIST_OF(Method *) MethodBuffer;

static bool add_override(Search *search, Type *overrider, Type *interface, MethodBuffer *overrides) {
    Method *body;
    TRY(find_method_impl(search, overrider, interface, &body));
    for (uint32_t index = 0; index < overrides->count; index++)
        if (overrides->items[index] == body)
            return true;
    if (body != NULL)
        LIST_PUSH(&search->arena, *overrides, body);
    return true;
}

// The methods with which the receiver's interfaces override the method on `interface`, abstract ones included.
static bool collect_overrides(Search *search, Type *interface, MethodBuffer *overrides) {
    if (type_has(search->receiver, TRAIT_INTERFACE))
        TRY(add_override(search, search->receiver, interface, overrides));
    for (Type *type = search->receiver; type != NULL; type = type->parent) {
        const InterfaceEntry *entry = NULL;
        TRY(type->definition == NULL || definition_interfaces(type->definition, &entry, search->error));
        for (; entry != NULL; entry = entry->next) {
            Type *overrider;
            if (mentions_method(entry->interface, search->declared))
                TRY(interface_entry_type(type, entry, &overrider, search->error) &&
                    type_load(overrider, search->error) && add_override(search, overrider, interface, overrides));
        }
    }
    return true;
}

// The format takes the method, its interface, the receiver and the receiver's assembly.
static bool refuse_call(Search *search, ErrorKind kind, const char *format) {
    Arena *arena = &search->arena;
    const char *interface = type_full_name(arena, search->declared->owner);
    return error_set(search->error, kind, format, arena_format(arena, "%s.%s()", interface, search->declared->name),
                     interface, type_full_name(arena, search->receiver),
                     assembly_name_text(arena, &search->receiver->assembly->name));
}

// The most specific override wins: the one whose interface no other overrider requires.
static bool search_defaults_for(Search *search, Type *interface, bool must_be_unique) {
    MethodBuffer overrides = {0};
    TRY(collect_overrides(search, interface, &overrides));
    for (uint32_t index = 0; index < overrides.count; index++) {
        Method *candidate = overrides.items[index];
        bool is_superseded = false;
        for (uint32_t other = 0; other < overrides.count && !is_superseded; other++)
            TRY(has_interface(search, overrides.items[other]->owner, candidate->owner, &is_superseded));
        if (is_superseded)
            continue;
        if (search->found != NULL && must_be_unique)
            return refuse_call(search, ERROR_AMBIGUOUS_IMPLEMENTATION,
                               "Could not call method '%s' on interface '%s' with type '%s' from assembly '%s' because "
                               "there are multiple incompatible interface methods overriding this method.");
        search->found = search->found != NULL ? search->found : candidate;
    }
    if (search->found == NULL && (search->declared->attributes & METHOD_ABSTRACT) == 0)
        search->found = type_method_of_row(interface, token_row(search->declared->token));
    return true;
}

static bool search_defaults(Search *search) {
    Type *interface = search->declared->owner;
    bool is_exact = search->receiver == interface;
    TRY(is_exact || has_interface(search, search->receiver, interface, &is_exact));
    if (is_exact)
        TRY(search_defaults_for(search, interface, true));
    TypeBuffer variants = {0};
    TRY(search->found != NULL || collect_variants(search, search->receiver, &variants));
    for (uint32_t index = 0; index < variants.count && search->found == NULL; index++)
        TRY(search_defaults_for(search, variants.items[index], false));
    return true;
}

// An abstract class may name an interface and leave its methods to the classes below it.
static bool search_below_abstract_class(Search *search) {
    Type *interface = search->declared->owner;
    for (Type *type = search->receiver; type != NULL && type->parent != NULL && search->found == NULL;
         type = type->parent) {
        bool is_inherited = false;
        if (type->definition != NULL && type_has(type->parent, TRAIT_ABSTRACT))
            TRY(has_interface(search, type->parent, interface, &is_inherited));
        if (!is_inherited)
            continue;
        Signature *wanted, *offered;
        MemberSearch methods = method_search(type->definition, search->declared->name);
        TRY(method_signature(search->declared, &wanted, search->error));
        for (uint32_t row; (row = member_search_next(&methods, METHOD_VIRTUAL, METHOD_VIRTUAL)) != 0;) {
            TRY(method_signature(type_method_of_row(type, row), &offered, search->error));
            if (offered == wanted)
                return follow_slot(search->receiver, type->definition, row, &search->found, search->error);
        }
    }
    return true;
}

static bool search_interface_method(Search *search) {
    TRY(search_classes(search));
    TRY(search->found != NULL || search_defaults(search));
    if (search->found != NULL && (search->found->attributes & METHOD_ABSTRACT) != 0 &&
        type_has(search->found->owner, TRAIT_INTERFACE))
        return refuse_call(search, ERROR_ENTRY_POINT_NOT_FOUND,
                           "Could not call method '%s' on type '%s' with an instance of '%s' from assembly '%s' "
                           "because there is no implementation for the method.");
    TRY(search->found != NULL || search_below_abstract_class(search));
    if (search->found != NULL)
        return true;

    bool is_instance;
    TRY(type_converts_to(search->receiver, search->declared->owner, &is_instance, search->error));
    if (!is_instance || type_has(search->receiver, TRAIT_INTERFACE))
        return error_set_kind(search->error, ERROR_ENTRY_POINT_NOT_FOUND);
    return refuse_missing_implementation(search->receiver, search->declared, search->error);
}

// As on stock, every reference type shares the methods for Object, which decides the comparer that IndexOf uses.
static bool resolve_array_interface(Method *declared, Method **result, Error *error) {
    Type *element = declared->owner->arguments.types[0];
    if (type_is_reference(element) && !text_equals(declared->name, "GetEnumerator"))
        element = known_type(KNOWN_OBJECT);
    Method *helper = type_find_method(known_type(KNOWN_ARRAY_HELPER), declared->name, -1);
    if (helper == NULL)
        return error_set_kind(error, ERROR_ENTRY_POINT_NOT_FOUND);
    return method_instantiate(helper, (TypeList){&element, 1}, result, error);
}

static bool resolve_uninstantiated(Type *receiver, Method *declared, Method **result, Error *error) {
    Type *owner = declared->owner;
    if (!type_has(owner, TRAIT_INTERFACE)) {
        if (type_ancestor_of_definition(receiver, owner->definition) == NULL)
            return error_set_kind(error, ERROR_ENTRY_POINT_NOT_FOUND);
        return follow_slot(receiver, owner->definition, token_row(declared->token), result, error);
    }
    if (receiver->kind == KIND_VECTOR && owner->definition->role == ROLE_ARRAY_INTERFACE)
        return resolve_array_interface(declared, result, error);
    Search search = {.receiver = receiver, .declared = declared, .error = error};
    bool is_found = search_interface_method(&search);
    arena_release(&search.arena);
    *result = search.found;
    return is_found;
}

static Method *find_dispatch(const Table *table, const Type *receiver, const Method *declared, uint32_t hash) {
    TableCursor cursor = table_search(table, hash);
    for (const Dispatch *dispatch; (dispatch = (const Dispatch *)table_next(&cursor)) != NULL;)
        if (dispatch->receiver == receiver && dispatch->declared == declared)
            return dispatch->result;
    return NULL;
}

bool method_resolve_virtual(Type *receiver, Method *declared, Method **result, Error *error) {
    *result = declared;
    if ((declared->attributes & METHOD_VIRTUAL) == 0)
        return true;
    uint32_t hash = hash_combine((uint32_t)(uintptr_t)receiver, (uintptr_t)declared);
    const void *owner = joint_owner(receiver, declared);
    Table *table = table_beside(owner, ZONE_DISPATCHES, &loader->dispatches);
    Method *target = find_dispatch(table, receiver, declared, hash);
    if (target == NULL) {
        Method *generic = declared->uninstantiated;
        TRY(type_load(receiver, error) &&
            resolve_uninstantiated(receiver, generic != NULL ? generic : declared, &target, error));
        if (generic != NULL)
            TRY(method_instantiate(target, declared->arguments, &target, error));
        record_needs(owner, receiver);
        record_needs(owner, declared);
        Dispatch *dispatch = copy_beside(owner, &(Dispatch){receiver, declared, target}, sizeof *dispatch);
        lock_acquire(&loader_lock);
        table_add_record(table, hash, dispatch);
        lock_release(&loader_lock);
    }
    *result = target;
    return true;
}
