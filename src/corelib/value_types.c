// value_types.c: tells ValueType.Equals and GetHashCode how to treat a struct that does not override them.
#include "corelib/corelib.h"
#include "engine/engine.h"
#include "types/known.h"

// In TypeState.flags, where CoreLib looks before it asks.
enum { BITS_ARE_CHECKED = 0x2, BITS_ARE_COMPARABLE = 0x4 };

// CoreLib's ValueTypeHashCodeStrategy.
typedef enum { HASH_NOTHING, HASH_REFERENCE, HASH_DOUBLE, HASH_FLOAT, HASH_BYTES, HASH_BY_OVERRIDE } HashStrategy;

// The one field that decides a struct's hash.
typedef struct {
    HashStrategy strategy;
    uint32_t offset, size;
    Type *type;
} HashedField;

#define VALUE_TYPE_METHOD(name, parameter_count) \
    LOOKED_UP_ONCE(corelib_method("System.ValueType", name, parameter_count))

static bool overrides(Type *type, Method *declared, bool *result, Error *error) {
    Method *actual;
    TRY(method_resolve_virtual(type, declared, &actual, error));
    *result = actual != declared;
    return true;
}

// The result is NULL for a static field.
static bool instance_field_at(Type *type, uint32_t index, Field **result, Error *error) {
    TRY(type_instance_field_at(type, index, result, error));
    return *result == NULL || !type_has((*result)->type, TRAIT_VALUE_TYPE) || type_load((*result)->type, error);
}

static bool has_comparable_bits(Type *type, bool *result, Error *error) {
    *result = false;
    if (type->reference_count != 0 || !type_has(type, TRAIT_TIGHTLY_PACKED) || type_inline_array_length(type) != 0)
        return true;
    bool overrides_equals, overrides_hash;
    TRY(overrides(type, VALUE_TYPE_METHOD("Equals", 1), &overrides_equals, error));
    TRY(overrides(type, VALUE_TYPE_METHOD("GetHashCode", 0), &overrides_hash, error));
    *result = !overrides_equals && !overrides_hash;
    for (uint32_t index = 0; *result && index < type_field_count(type); index++) {
        Field *field;
        TRY(instance_field_at(type, index, &field, error));
        if (field == NULL)
            continue;
        // Equal floating-point numbers may differ in their bits.
        if (field->type->kind == KIND_R4 || field->type->kind == KIND_R8)
            *result = false;
        else if (field->type->kind == KIND_STRUCT && !type_has(field->type, TRAIT_ENUM))
            TRY(has_comparable_bits(field->type, result, error));
    }
    return true;
}

static int32_t can_compare_bits(Type *type) {
    if (type_inline_array_length(type) != 0) {
        engine_raise_new(ERROR_NOT_SUPPORTED,
                         "Calling built-in Equals() or GetHashCode() on type marked as InlineArray is invalid.");
        return false;
    }
    bool result;
    Error error;
    if (!corelib_check(has_comparable_bits(type, &result, &error), &error))
        return false;
    __atomic_fetch_or(&type->state->flags, BITS_ARE_CHECKED | (result ? BITS_ARE_COMPARABLE : 0), __ATOMIC_RELAXED);
    return result;
}

// Picks the first field that is not a null reference. `hashed->offset` starts as that of the struct within `data`.
static bool choose_field(Type *type, const char *data, HashedField *hashed, Error *error) {
    for (uint32_t index = 0; index < type_field_count(type); index++) {
        Field *field;
        TRY(instance_field_at(type, index, &field, error));
        if (field == NULL)
            continue;
        Type *held = field->type;
        if (type_is_reference(held) && *(Object *const *)(data + hashed->offset + field->offset) == NULL)
            continue;
        hashed->offset += field->offset;
        hashed->size = type_has(held, TRAIT_VALUE_TYPE) ? held->size : sizeof(void *);
        hashed->type = held;
        hashed->strategy = type_is_reference(held) ? HASH_REFERENCE
                           : held->kind == KIND_R8 ? HASH_DOUBLE
                           : held->kind == KIND_R4 ? HASH_FLOAT
                                                   : HASH_BYTES;
        bool is_plain = held->kind != KIND_STRUCT || type_has(held, TRAIT_ENUM), overrides_hash;
        if (!is_plain)
            TRY(has_comparable_bits(held, &is_plain, error));
        if (is_plain)
            return true;
        TRY(overrides(held, VALUE_TYPE_METHOD("GetHashCode", 0), &overrides_hash, error));
        hashed->strategy = overrides_hash ? HASH_BY_OVERRIDE : HASH_NOTHING;
        return overrides_hash || choose_field(held, data, hashed, error);
    }
    return true;
}

static HashStrategy get_hash_strategy(Type *type, Object **box, uint32_t *offset, uint32_t *size, Type **field_type) {
    HashedField hashed = {0};
    Error error;
    corelib_check(choose_field(type, object_fields(*box), &hashed, &error), &error);
    *offset = hashed.offset;
    *size = hashed.size;
    *field_type = hashed.type;
    return hashed.strategy;
}

NATIVE_ENTRIES(value_types, {"MethodTable_CanCompareBitsOrUseFastGetHashCode", can_compare_bits},
               {"ValueType_GetHashCodeStrategy", get_hash_strategy});
