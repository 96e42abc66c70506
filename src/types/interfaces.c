// interfaces.c: which interfaces a type has.
//
// The list is worked out once for a definition, as blobs. A type instantiates only the entries that are asked for, so
// testing Int32 for IEquatable<int> does not make its 31 other interfaces.
#include "types/internal.h"

enum { MAXIMUM_INTERFACES = 10000 };

struct InterfaceMap {
    const InterfaceEntry *first;
};

typedef struct {
    TypeDefinition *definition;
    InterfaceEntry *first, *last;
    uint32_t count;
} MapBuilder;

static bool find_entry(const MapBuilder *builder, const InterfaceEntry *wanted, InterfaceEntry **result, Error *error) {
    for (*result = builder->first; *result != NULL; *result = (InterfaceEntry *)(*result)->next) {
        bool is_same = false;
        if ((*result)->interface == wanted->interface)
            TRY(substitutions_match(&(*result)->arguments, &wanted->arguments, &is_same, error));
        if (is_same)
            break;
    }
    return true;
}

static bool read_entry(const MapBuilder *builder, const InterfaceEntry *via, uint32_t row, InterfaceEntry *entry,
                       Error *error) {
    Assembly *assembly = (via != NULL ? via->interface : builder->definition)->assembly;
    *entry =
        (InterfaceEntry){.via = via, .token = metadata_token(assembly->image, COLUMN_INTERFACE_IMPL_INTERFACE, row)};
    TRY(definition_of_token(assembly, entry->token, &entry->interface, error));
    if ((entry->interface->traits & TRAIT_INTERFACE) == 0)
        return REFUSE_DEFINITION(builder->definition, " because it attempts to implement a class as an interface.",
                                 error);

    // An interface that requires itself, with whatever arguments, would make the list endless.
    uint32_t depth = 0;
    bool is_cyclic = entry->interface == builder->definition;
    for (const InterfaceEntry *outer = via; outer != NULL; outer = outer->via, depth++)
        is_cyclic |= outer->interface == entry->interface;
    if (is_cyclic || depth >= LOADER_MAXIMUM_DEPTH)
        return REFUSE_DEFINITION(builder->definition, ".", error);
    return substitution_read(assembly, entry->token, via != NULL ? &via->arguments : NULL, &entry->arguments, error);
}

// Adds the interfaces that `via` requires; with NULL, those that the definition itself names.
static bool add_entries(MapBuilder *builder, const InterfaceEntry *via, Error *error) {
    const TypeDefinition *declarer = via != NULL ? via->interface : builder->definition;
    RowList rows = metadata_find(definition_image(declarer), COLUMN_INTERFACE_IMPL_CLASS, declarer->token);
    for (uint32_t index = 0; index < rows.count; index++) {
        InterfaceEntry pattern, *entry;
        TRY(read_entry(builder, via, row_list_at(rows, index), &pattern, error) &&
            find_entry(builder, &pattern, &entry, error));
        if (entry != NULL && via == NULL) {
            pattern.next = entry->next;
            *entry = pattern;
        }
        if (entry != NULL)
            continue;
        if (++builder->count > MAXIMUM_INTERFACES)
            return REFUSE_DEFINITION(builder->definition, " because it has too many interfaces.", error);
        entry = copy_beside(builder->definition, &pattern, sizeof pattern);
        if (builder->last != NULL)
            builder->last->next = entry;
        else
            builder->first = entry;
        builder->last = entry;
        TRY(add_entries(builder, entry, error));
    }
    return true;
}

bool definition_interfaces(TypeDefinition *definition, const InterfaceEntry **first, Error *error) {
    InterfaceMap *map = LOAD_ACQUIRE(definition->interfaces);
    if (map == NULL) {
        MapBuilder builder = {.definition = definition};
        TRY(add_entries(&builder, NULL, error));
        map = PUBLISH(definition->interfaces, copy_beside(definition, &(InterfaceMap){builder.first}, sizeof *map));
    }
    *first = map->first;
    return true;
}

bool interface_entry_type(Type *type, const InterfaceEntry *entry, Type **result, Error *error) {
    if (entry->arguments.count == 0) {
        *result = definition_type(entry->interface);
        return true;
    }
    if (entry->via != NULL)
        TRY(interface_entry_type(type, entry->via, &type, error));
    Scope scope = type_scope(type);
    return scope_resolve_type(&scope, entry->token, result, error);
}

static bool contains(const TypeBuffer *buffer, const Type *type) {
    for (uint32_t index = 0; index < buffer->count; index++)
        if (buffer->items[index] == type)
            return true;
    return false;
}

bool interfaces_collect(Type *type, const TypeDefinition *wanted, Arena *arena, TypeBuffer *result, Error *error) {
    if (type->parent != NULL)
        TRY(interfaces_collect(type->parent, wanted, arena, result, error));
    const InterfaceEntry *entry = NULL;
    if (type->definition != NULL)
        TRY(definition_interfaces(type->definition, &entry, error));
    for (; entry != NULL; entry = entry->next) {
        Type *interface;
        if (wanted != NULL && entry->interface != wanted)
            continue;
        TRY(interface_entry_type(type, entry, &interface, error));
        if (!contains(result, interface))
            LIST_PUSH(arena, *result, interface);
    }
    return true;
}

bool type_interfaces(Type *type, TypeList *result, Error *error) {
    const TypeList *list = LOAD_ACQUIRE(type->details->interfaces);
    if (list == NULL) {
        Arena arena = {0};
        TypeBuffer buffer = {0};
        if (type_load(type, error) && interfaces_collect(type, NULL, &arena, &buffer, error)) {
            TypeList saved = type_list_save(type, (TypeList){buffer.items, buffer.count});
            list = PUBLISH(type->details->interfaces, copy_beside(type, &saved, sizeof saved));
        }
        arena_release(&arena);
        TRY(list != NULL);
    }
    *result = *list;
    return true;
}
