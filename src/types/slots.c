// slots.c: numbers the virtual methods of a definition and decides which method fills each slot (ECMA-335 II.10.3).
// Every instantiation of a definition shares the answer.
#include "types/internal.h"

enum { NO_SLOT = UINT16_MAX };
#define OVERRIDDEN_TWICE "A method on type '%s' from assembly '%s' is overriding a method that has been overridden."

// A method, by the depth of its class among the ancestors. `home` is the slot that the method itself was given.
typedef struct {
    uint32_t row : 24, is_abstract : 1;
    uint16_t depth, home;
} Slot;

struct SlotLayout {
    uint32_t count;
    const Slot *slots;
    const uint16_t *homes; // By position among the declared methods; NULL if none is virtual.
};

static bool definition_slots(TypeDefinition *definition, const SlotLayout **result, Error *error);

static Slot slot_of(const TypeDefinition *definition, uint32_t row, uint32_t home) {
    bool is_abstract = (definition_method_attributes(definition, row) & METHOD_ABSTRACT) != 0 &&
                       !definition_method_is_gap(definition, row);
    return (Slot){row, is_abstract, definition->depth, (uint16_t)home};
}

static const TypeDefinition *slot_owner(const TypeDefinition *definition, Slot slot) {
    while (definition->depth > slot.depth)
        definition = definition->parent;
    return definition;
}

static uint32_t home_slot(const TypeDefinition *definition, const uint16_t *homes, uint32_t row) {
    uint32_t position = row_list_position(definition->methods, row);
    return homes != NULL && position < definition->methods.count ? homes[position] : NO_SLOT;
}

static bool check_overridable(const TypeDefinition *definition, MemberRow overridden, Error *error) {
    return (definition_method_attributes(overridden.definition, token_row(overridden.token)) & METHOD_FINAL) == 0 ||
           refuse_type_as(definition->type,
                          "Declaration referenced in a method implementation cannot be a final method.  Type: '%s'.  "
                          "Assembly: '%s'.",
                          error);
}

// The slot of the inherited method that has the same name and signature, or NO_SLOT.
static bool find_overridden_slot(TypeDefinition *definition, uint32_t row, uint32_t *slot, Error *error) {
    MethodQuery query = {.name = metadata_string(definition_image(definition), COLUMN_METHOD_DEF_NAME, row),
                         .signature = method_pattern(definition->assembly, row, NULL),
                         .attribute_mask = METHOD_VIRTUAL,
                         .attributes = METHOD_VIRTUAL,
                         .searches_ancestors = true};
    MemberRow overridden;
    TRY(match_method(definition, &query, &overridden, error));
    if (overridden.definition == NULL)
        return true;
    *slot = home_slot(overridden.definition, overridden.definition->slots->homes, token_row(overridden.token));
    return check_overridable(definition, overridden, error) &&
           (definition_image(definition)->is_precompiled || verify_override_access(definition, row, overridden, error));
}

static bool place_declared_methods(TypeDefinition *definition, Slot *slots, uint32_t *count, uint16_t *homes,
                                   Error *error) {
    for (uint32_t position = 0; position < definition->methods.count; position++) {
        uint32_t row = row_list_at(definition->methods, position),
                 attributes = definition_method_attributes(definition, row);
        uint32_t slot = homes[position] = NO_SLOT;
        if ((attributes & METHOD_VIRTUAL) == 0)
            continue;
        if ((attributes & METHOD_NEW_SLOT) == 0)
            TRY(find_overridden_slot(definition, row, &slot, error));
        if (slot == NO_SLOT)
            slot = (*count)++;
        if (*count > MOST_SLOTS)
            return refuse_type_as(definition->type,
                                  "Type '%s' from assembly '%s' contains more methods than the current implementation "
                                  "allows.",
                                  error);
        homes[position] = (uint16_t)slot;
        slots[slot] = slot_of(definition, row, slot);
    }
    return true;
}

static bool slots_equal(Slot left, Slot right) {
    return left.row == right.row && left.depth == right.depth;
}

static bool preserves_base_overrides(const TypeDefinition *definition, Slot slot) {
    return metadata_find_attribute(definition_image(slot_owner(definition, slot)),
                                   token_make(TABLE_METHOD_DEF, slot.row), "System.Runtime.CompilerServices",
                                   "PreserveBaseOverridesAttribute") != 0;
}

// The type that a MethodImpl's declaration names.
static bool find_named_declarer(const TypeDefinition *definition, uint32_t declaration, TypeDefinition **result,
                                Error *error) {
    const Image *image = definition_image(definition);
    uint32_t owner = token_table(declaration) == TABLE_MEMBER_REF
                         ? metadata_token(image, COLUMN_MEMBER_REF_CLASS, token_row(declaration))
                         : token_make(TABLE_TYPE_DEF, metadata_member_owner(image, COLUMN_TYPE_DEF_METHOD_LIST,
                                                                            token_row(declaration)));
    return definition_of_token(definition->assembly, owner, result, error);
}

static bool apply_method_impl(TypeDefinition *definition, uint32_t row, Slot *slots, uint32_t count,
                              const uint16_t *homes, Error *error) {
    const Image *image = definition_image(definition);
    uint32_t body_token = metadata_token(image, COLUMN_METHOD_IMPL_BODY, row);
    uint32_t declaration_token = metadata_token(image, COLUMN_METHOD_IMPL_DECLARATION, row);
    if (token_table(body_token) == TABLE_METHOD_DEF &&
        (definition_method_attributes(definition, token_row(body_token)) & METHOD_STATIC) != 0)
        return true;
    TypeDefinition *named;
    TRY(find_named_declarer(definition, declaration_token, &named, error));
    if ((named->traits & TRAIT_INTERFACE) != 0) // Read when a call needs it.
        return true;

    MemberRow body, declaration;
    if (!member_row_of_token(definition->assembly, body_token, &body, error) ||
        !member_row_of_token(definition->assembly, declaration_token, &declaration, error))
        return error->kind == ERROR_MISSING_METHOD && named == definition && REFUSE_DEFINITION(definition, ".", error);
    const TypeDefinition *declarer = slot_owner(definition, (Slot){.depth = declaration.definition->depth});
    uint32_t home = body.definition == definition ? home_slot(definition, homes, token_row(body.token)) : NO_SLOT;
    uint32_t target = declarer != declaration.definition
                          ? NO_SLOT
                          : home_slot(declarer, declarer == definition ? homes : declarer->slots->homes,
                                      token_row(declaration.token));
    if (home == NO_SLOT || target == NO_SLOT)
        return refuse_type_as(definition->type,
                              "Type '%s' from assembly '%s' tried to override a method but does not implement or "
                              "inherit that method.",
                              error);
    TRY(check_overridable(definition, declaration, error));

    // A covariant override also takes over the narrower slots that the method it replaces had filled.
    Slot replaced = slots[target], replacement = slot_of(definition, token_row(body.token), home);
    bool is_filled_twice =
        replaced.depth == definition->depth && replaced.home != target && !slots_equal(replaced, replacement);
    if (is_filled_twice && !preserves_base_overrides(definition, replaced))
        return refuse_type_as(definition->type, OVERRIDDEN_TWICE, error);
    if (replaced.home != target && preserves_base_overrides(definition, replaced))
        for (uint32_t slot = 0; slot < count; slot++)
            if (slots_equal(slots[slot], replaced))
                slots[slot] = replacement;
    slots[target] = replacement;
    return true;
}

// A method that fills another slot must still hold its own, unless it inherited that.
static bool check_method_impl_bodies(const TypeDefinition *definition, const Slot *slots, uint32_t count,
                                     uint32_t inherited_count, Error *error) {
    for (uint32_t slot = 0; slot < count; slot++)
        if (slots[slot].depth == definition->depth && slots[slot].home >= inherited_count &&
            !slots_equal(slots[slot], slots[slots[slot].home]))
            return refuse_type_as(definition->type, OVERRIDDEN_TWICE, error);
    return true;
}

// A slot that a MethodImpl filled follows its method: overriding that method overrides the slot too. One step for each
// slot in turn settles a cycle of overrides as stock does.
static void follow_overrides(Slot *slots, uint32_t count) {
    bool has_changed = true;
    for (uint32_t round = 0; round < count && has_changed; round++) {
        has_changed = false;
        for (uint32_t slot = 0; slot < count; slot++) {
            if (!slots_equal(slots[slot], slots[slots[slot].home])) {
                slots[slot] = slots[slots[slot].home];
                has_changed = true;
            }
        }
    }
}

static bool compute_slots(TypeDefinition *definition, const SlotLayout *inherited, Arena *arena, SlotLayout *layout,
                          Error *error) {
    Slot *slots = ARENA_ZEROED(arena, Slot, definition->virtual_limit);
    uint16_t *homes = ZEROED_BESIDE(definition, uint16_t, definition->methods.count);
    uint32_t count = inherited->count;
    if (count != 0)
        memcpy(slots, inherited->slots, count * sizeof *slots);
    TRY(place_declared_methods(definition, slots, &count, homes, error));

    RowList rows = metadata_find(definition_image(definition), COLUMN_METHOD_IMPL_CLASS, definition->token);
    for (uint32_t index = 0; index < rows.count && definition->parent != NULL; index++)
        TRY(apply_method_impl(definition, row_list_at(rows, index), slots, count, homes, error));
    TRY(rows.count == 0 || check_method_impl_bodies(definition, slots, count, inherited->count, error));
    follow_overrides(slots, count);
    *layout = (SlotLayout){count, copy_beside(definition, slots, count * sizeof *slots), homes};
    return true;
}

static bool definition_slots(TypeDefinition *definition, const SlotLayout **result, Error *error) {
    *result = LOAD_ACQUIRE(definition->slots);
    if (LIKELY(*result != NULL))
        return true;
    const SlotLayout *inherited = &(SlotLayout){0};
    if (definition->parent != NULL)
        TRY(definition_slots(definition->parent, &inherited, error));
    definition_type(definition);

    SlotLayout layout = {.count = inherited->count, .slots = inherited->slots};
    if (definition->virtual_limit != (definition->parent != NULL ? definition->parent->virtual_limit : 0)) {
        Arena arena = {0};
        bool is_computed = compute_slots(definition, inherited, &arena, &layout, error);
        arena_release(&arena);
        TRY(is_computed);
    }
    *result = PUBLISH(definition->slots, copy_beside(definition, &layout, sizeof layout));
    return true;
}

bool definition_method_slot(TypeDefinition *definition, uint32_t row, uint32_t *slot, Error *error) {
    const SlotLayout *layout;
    TRY(definition_slots(definition, &layout, error));
    *slot = home_slot(definition, layout->homes, row);
    return *slot != NO_SLOT || error_set(error, ERROR_INVALID_PROGRAM, "The method '%s' is not virtual.",
                                         metadata_string(definition_image(definition), COLUMN_METHOD_DEF_NAME, row));
}

bool method_slot(Method *method, uint32_t *slot, Error *error) {
    if (method->token == 0)
        return error_set(error, ERROR_INVALID_PROGRAM, "The method '%s' is not virtual.", method->name);
    return definition_method_slot(method->owner->definition, token_row(method->token), slot, error);
}

bool definition_overrides_finalize(TypeDefinition *definition, bool *result, Error *error) {
    Method *finalize = type_find_method(known_type(KNOWN_OBJECT), "Finalize", 0);
    const SlotLayout *layout;
    uint32_t slot;
    CHECK(finalize != NULL);
    TRY(method_slot(finalize, &slot, error) && definition_slots(definition, &layout, error));
    *result = slot < layout->count && layout->slots[slot].depth != 0;
    return true;
}

static bool type_slots(Type *type, const SlotLayout **result, Error *error) {
    static const SlotLayout none;
    *result = &none;
    TypeDefinition *definition = (type_is_array(type) ? known_type(KNOWN_ARRAY) : type)->definition;
    return definition == NULL || definition_slots(definition, result, error);
}

bool type_slot_count(Type *type, uint32_t *result, Error *error) {
    const SlotLayout *layout;
    TRY(type_slots(type, &layout, error));
    *result = layout->count;
    return true;
}

bool type_slot_method(Type *type, uint32_t slot, Method **result, Error *error) {
    const SlotLayout *layout;
    TRY(type_load(type, error) && type_slots(type, &layout, error));
    if (slot >= layout->count)
        return error_set_kind(error, ERROR_ENTRY_POINT_NOT_FOUND);
    while (type->depth > layout->slots[slot].depth)
        type = type->parent;
    *result = type_method_of_row(type, layout->slots[slot].row);
    return true;
}

bool type_find_abstract_method(Type *type, Method **result, Error *error) {
    const SlotLayout *layout;
    TRY(type_slots(type, &layout, error));
    *result = NULL;
    for (uint32_t index = 0; index < layout->count; index++)
        if (layout->slots[index].is_abstract)
            return type_slot_method(type, index, result, error);
    return true;
}
