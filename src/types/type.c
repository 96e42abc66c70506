// type.c: makes types, named but not loaded, and keeps the constructed ones unique.
#include "types/internal.h"

// A zeroed type with its details and state.
static Type *type_allocate(const void *owner, TypeKind kind, uint32_t vtable_capacity) {
    size_t size = sizeof(TypeDetails) + sizeof(Type) + vtable_capacity * sizeof(CodeAddress);
    TypeDetails *details = region_beside(owner, size, _Alignof(Type));
    Type *type = (Type *)(details + 1);
    type->details = details;
    type->state = STATE_BESIDE(owner, TypeState);
    type->kind = kind;
    type->vtable_capacity = vtable_capacity;
    type->name_space = type->name = (const char *)loader->corelib->image->strings.bytes; // Saved, and empty.
    if (zone_of(type) != NULL && vtable_capacity != 0)
        table_add(&zone_of(type)->tables[ZONE_CLASSES], (uint32_t)(uintptr_t)type, true);
    return type;
}

static void mark_open(Type *type) {
    type->traits |= TRAIT_OPEN;
    type->flags |= TYPE_FLAG_CONTAINS_VARIABLES;
}

// Pointers, byrefs, function pointers and variables have nothing to load.
static Type *create_description(const void *owner, TypeKind kind, Assembly *assembly) {
    Type *type = type_allocate(owner, kind, 0);
    type->assembly = assembly;
    type->traits = TRAIT_LOADED | TRAIT_TIGHTLY_PACKED;
    type->size = type->alignment = sizeof(void *);
    type->scalar = SCALAR_I64;
    per_run_set_initial((uintptr_t *)&type->state->description, (uintptr_t)type);
    return type;
}

TypeList variables_create(Assembly *assembly, uint32_t owner_token) {
    RowList rows = metadata_find(assembly->image, COLUMN_GENERIC_PARAM_OWNER, owner_token);
    if (rows.count == 0)
        return (TypeList){0};
    TypeList variables = {ZEROED_BESIDE(assembly, Type *, rows.count), rows.count};
    TypeKind kind = token_table(owner_token) == TABLE_TYPE_DEF ? KIND_TYPE_VARIABLE : KIND_METHOD_VARIABLE;
    for (uint32_t index = 0; index < rows.count; index++) {
        Type *variable = variables.types[index] = create_description(assembly, kind, assembly);
        variable->token = token_make(TABLE_GENERIC_PARAM, row_list_at(rows, index));
        variable->name = metadata_string(assembly->image, COLUMN_GENERIC_PARAM_NAME, row_list_at(rows, index));
        variable->variable_index = index;
        mark_open(variable);
    }
    return variables;
}

static uint32_t category_of(const TypeDefinition *definition) {
    if ((definition->traits & TRAIT_VALUE_TYPE) == 0)
        return (definition->traits & TRAIT_INTERFACE) != 0 ? CATEGORY_INTERFACE : 0;
    if (definition->kind != KIND_STRUCT)
        return CATEGORY_PRIMITIVE;
    if ((definition->traits & TRAIT_ENUM) != 0)
        return CATEGORY_ENUM;
    return definition->role == ROLE_NULLABLE ? CATEGORY_NULLABLE : CATEGORY_STRUCT;
}

Type *type_create_for_definition(TypeDefinition *definition, TypeList arguments, bool is_open) {
    bool has_instances = !is_open && (definition->traits & TRAIT_INTERFACE) == 0;
    Type *type = type_allocate(type_list_owner(definition, arguments), definition->kind,
                               has_instances ? MINIMUM(definition->virtual_limit, MOST_SLOTS) : 0);
    type->definition = definition;
    type->assembly = definition->assembly;
    type->token = definition->token;
    type->arguments = arguments;
    type->traits = definition->traits;
    type->depth = definition->depth;
    metadata_type_name(definition_image(definition), definition->token, &type->name_space, &type->name);

    type->flags = category_of(definition);
    if (definition->role == ROLE_STRING)
        type->flags = TYPE_FLAG_HAS_ELEMENT_SIZE | sizeof(uint16_t);
    else if (definition->default_constructor_row != 0)
        type->flags |= TYPE_FLAG_HAS_DEFAULT_CONSTRUCTOR;
    if ((definition->traits & TRAIT_BYREF_LIKE) != 0)
        type->flags |= TYPE_FLAG_BYREF_LIKE;
    if (is_open)
        mark_open(type);
    return type;
}

// What tells constructed types apart. `origin` is a generic definition, an element type or a signature.
typedef struct {
    TypeKind kind;
    uint8_t rank;
    void *origin;
    TypeList arguments;
} TypeKey;

static bool has_key(const Type *type, const TypeKey *key) {
    const void *origin = type->element != NULL     ? (void *)type->element
                         : type->signature != NULL ? (void *)type->signature
                                                   : type->generic_definition;
    return origin == key->origin && type->kind == key->kind && type->rank == key->rank &&
           type_lists_equal(type->arguments, key->arguments);
}

static bool is_any_open(TypeList list) {
    for (uint32_t index = 0; index < list.count; index++)
        if (type_has(list.types[index], TRAIT_OPEN))
            return true;
    return false;
}

static Type *create_instantiation(Type *generic, TypeList arguments) {
    Type *type = type_create_for_definition(
        generic->definition, type_list_save(type_list_owner(generic, arguments), arguments), is_any_open(arguments));
    record_needs(type, generic);
    type->generic_definition = generic;
    type->flags |= TYPE_FLAG_INSTANTIATION;
    return type;
}

static Type *create_function_pointer(Signature *signature) {
    Type *type = create_description(signature, KIND_FUNCTION_POINTER, loader->corelib);
    type->signature = signature;
    if (type_has(signature->result, TRAIT_OPEN) || is_any_open(signature->parameters))
        mark_open(type);
    return type;
}

static Type *create_around_element(const TypeKey *key) {
    Type *element = key->origin, *type;
    if (key->kind == KIND_POINTER || key->kind == KIND_BYREF) {
        type = create_description(element, key->kind, element->assembly);
    } else {
        type = type_allocate(element, key->kind, loader->known[KNOWN_ARRAY]->vtable_capacity);
        type->assembly = element->assembly;
        type->rank = key->rank;
        type->traits = TRAIT_SEALED;
        type->flags = TYPE_FLAG_HAS_ELEMENT_SIZE | (key->kind == KIND_VECTOR ? CATEGORY_VECTOR : CATEGORY_ARRAY);
        type->element_handle = type_handle(element);
    }
    type->element = element;
    if (type_has(element, TRAIT_OPEN))
        mark_open(type);
    return type;
}

static uint16_t nesting_of(const Type *type) {
    uint32_t inner = type_list_nesting(type->signature != NULL ? type->signature->parameters : type->arguments);
    const Type *core = type->signature != NULL ? type->signature->result : type->element;
    return (uint16_t)MINIMUM(MAXIMUM(inner, core != NULL ? core->details->nesting : 0) + 1, UINT16_MAX);
}

bool check_argument_nesting(const char *generic_name, TypeList arguments, Error *error) {
    enum { DEEPEST_ARGUMENT = 2000 };
    return type_list_nesting(arguments) < DEEPEST_ARGUMENT ||
           error_set(error, ERROR_TYPE_LOAD, "The generic arguments of '%s' are nested more than %d deep.",
                     generic_name, DEEPEST_ARGUMENT);
}

static Type *find_type(const Table *table, const TypeKey *key, uint32_t hash) {
    TableCursor cursor = table_search(table, hash);
    Type *type;
    while ((type = (Type *)table_next(&cursor)) != NULL && !has_key(type, key))
        continue;
    return type;
}

static Type *intern_type(const TypeKey *key) {
    uint32_t hash = type_list_hash(hash_combine(key->kind << 8 | key->rank, (uintptr_t)key->origin), key->arguments);
    Table *table = table_beside(type_list_owner(key->origin, key->arguments), ZONE_TYPES, &loader->types);
    Type *type = find_type(table, key, hash);
    if (LIKELY(type != NULL))
        return type;
    lock_acquire(&loader_lock);
    type = find_type(table, key, hash);
    if (type == NULL) {
        type = key->arguments.count != 0            ? create_instantiation(key->origin, key->arguments)
               : key->kind == KIND_FUNCTION_POINTER ? create_function_pointer(key->origin)
                                                    : create_around_element(key);
        type->details->nesting = nesting_of(type);
        table_add_record(table, hash, type);
    }
    lock_release(&loader_lock);
    return type;
}

bool type_instantiate(Type *definition, TypeList arguments, Type **result, Error *error) {
    Type *generic = definition->generic_definition;
    if (generic == NULL || generic->arguments.count != arguments.count) {
        refuse_type_as(definition,
                       "The generic type '%s' was used with the wrong number of generic arguments in assembly '%s'.",
                       error);
        return false;
    }
    for (uint32_t index = 0; index < arguments.count; index++) {
        if (!type_can_be_argument(arguments.types[index])) {
            refuse_type_as(generic, "The generic type '%s' was used with an invalid instantiation in assembly '%s'.",
                           error);
            return false;
        }
    }
    TRY(check_argument_nesting(generic->name, arguments, error));
    *result = type_lists_equal(generic->arguments, arguments)
                  ? generic
                  : intern_type(&(TypeKey){.kind = generic->kind, .origin = generic, .arguments = arguments});
    return true;
}

static Type *intern_array(TypeKind kind, Type *element, uint32_t rank) {
    known_type(KNOWN_ARRAY); // Its vtable is needed under the lock.
    return intern_type(&(TypeKey){.kind = kind, .rank = (uint8_t)MINIMUM(rank, UINT8_MAX), .origin = element});
}

Type *type_vector_of(Type *element) {
    return intern_array(KIND_VECTOR, element, 1);
}

Type *type_array_of(Type *element, uint32_t rank) {
    return intern_array(KIND_ARRAY, element, rank);
}

Type *type_pointer_to(Type *element) {
    return intern_type(&(TypeKey){.kind = KIND_POINTER, .origin = element});
}

Type *type_byref_to(Type *element) {
    return intern_type(&(TypeKey){.kind = KIND_BYREF, .origin = element});
}

Type *type_function_pointer(const Signature *signature) {
    Signature identity = *signature;
    identity.suppresses_transition = false; // A modifier, which is no part of the type.
    return intern_type(&(TypeKey){.kind = KIND_FUNCTION_POINTER, .origin = signature_intern(&identity)});
}

static uint32_t signature_form(const Signature *signature) {
    return (uint32_t)(signature->has_this | signature->is_unmanaged << 1 | signature->suppresses_transition << 2 |
                      signature->is_vararg << 3 | signature->has_explicit_this << 4);
}

static Signature *find_signature(const Table *table, const Signature *pattern, uint32_t hash) {
    TableCursor cursor = table_search(table, hash);
    for (Signature *found; (found = (Signature *)table_next(&cursor)) != NULL;)
        if (found->result == pattern->result && signature_form(found) == signature_form(pattern) &&
            type_lists_equal(found->parameters, pattern->parameters))
            return found;
    return NULL;
}

Signature *signature_intern(const Signature *pattern) {
    uint32_t hash =
        type_list_hash(hash_combine(signature_form(pattern), (uintptr_t)pattern->result), pattern->parameters);
    const void *owner = type_list_owner(pattern->result, pattern->parameters);
    Table *table = table_beside(owner, ZONE_SIGNATURES, &loader->signatures);
    Signature *signature = find_signature(table, pattern, hash);
    if (signature != NULL)
        return signature;
    lock_acquire(&loader_lock);
    signature = find_signature(table, pattern, hash);
    if (signature == NULL) {
        signature = copy_beside(owner, pattern, sizeof *pattern);
        record_needs(signature, pattern->result);
        signature->parameters = type_list_save(signature, pattern->parameters);
        table_add_record(table, hash, signature);
    }
    lock_release(&loader_lock);
    return signature;
}

uint32_t type_attributes(const Type *type) {
    return type->definition != NULL ? type->definition->attributes : 0;
}

uint32_t type_inline_array_length(const Type *type) {
    return type->definition != NULL ? type->definition->inline_length : 0;
}

Type *type_underlying(Type *type) {
    return type->underlying_kind != 0 ? primitive_type(type->underlying_kind) : type;
}
