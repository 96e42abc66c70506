#include "types/thunks.h"

#include "base/lock.h"
#include "base/region.h"
#include "types/known.h"

enum { FIRST_CAPACITY = 64 };

typedef struct {
    const void *key; // Written last.
    void *stub;
    uint32_t kind;
} StubEntry;

// Open addressing, at most half full. A full table is replaced and not freed, since readers may still be in it.
typedef struct {
    uint32_t capacity, count;
    StubEntry entries[];
} StubTable;

static Lock table_lock;

// Keys that a later run will not have go in a table that is not saved.
static StubTable **table_for(const void *key, RegionRange *range) {
    static StubTable **saved_table, *transient_table;
    *range = region_contains(REGION_SAVED_DATA, (uintptr_t)key) ? REGION_SAVED_DATA : REGION_TRANSIENT_DATA;
    if (*range != REGION_SAVED_DATA)
        return &transient_table;
    if (LOAD_ACQUIRE(saved_table) == NULL)
        STORE_RELEASE(saved_table, region_root("stubs", sizeof(StubTable *)));
    return saved_table;
}

// The key's entry, or the free one where it belongs.
static StubEntry *probe(StubTable *table, const void *key, uint32_t kind) {
    for (uint32_t index = (uint32_t)((((uintptr_t)key + kind) * 0x9E3779B97F4A7C15U) >> 32);; index++) {
        StubEntry *entry = &table->entries[index & (table->capacity - 1)];
        const void *found = LOAD_ACQUIRE(entry->key);
        if (found == NULL || (found == key && entry->kind == kind))
            return entry;
    }
}

void *stub_find(const void *key, uint32_t kind) {
    RegionRange range;
    StubTable *table = LOAD_ACQUIRE(*table_for(key, &range));
    if (table == NULL)
        return NULL;
    StubEntry *entry = probe(table, key, kind);
    return LOAD_ACQUIRE(entry->key) == key && entry->kind == kind ? entry->stub : NULL;
}

static StubTable *grown(const StubTable *old, RegionRange range) {
    uint32_t capacity = old == NULL ? FIRST_CAPACITY : 2 * old->capacity;
    StubTable *table = region_allocate(range, sizeof(StubTable) + capacity * sizeof(StubEntry), _Alignof(StubTable));
    table->capacity = capacity;
    for (uint32_t index = 0; old != NULL && index < old->capacity; index++) {
        const StubEntry *entry = &old->entries[index];
        if (entry->key != NULL) {
            *probe(table, entry->key, entry->kind) = *entry;
            table->count++;
        }
    }
    return table;
}

void *stub_remember(const void *key, uint32_t kind, void *stub) {
    RegionRange range;
    StubTable **table = table_for(key, &range);
    lock_acquire(&table_lock);
    if (*table == NULL || 2 * (*table)->count >= (*table)->capacity)
        STORE_RELEASE(*table, grown(*table, range));
    StubEntry *entry = probe(*table, key, kind);
    if (entry->key == NULL) {
        entry->stub = stub;
        entry->kind = kind;
        STORE_RELEASE(entry->key, key);
        (*table)->count++;
    }
    stub = entry->stub;
    lock_release(&table_lock);
    return stub;
}

static bool delegate_thunk(Method *target, StubKind kind, Method **thunk, Error *error) {
    *thunk = stub_find(target, kind);
    if (*thunk != NULL)
        return true;
    Signature *signature;
    TRY(method_signature(target, &signature, error));

    IlBuilder builder = {0};
    bool is_of_value = type_has(target->owner, TRAIT_VALUE_TYPE);
    LIST_OF(Type *) parameters = {0};
    if (signature->has_this)
        LIST_PUSH(&builder.arena, parameters, is_of_value ? type_byref_to(target->owner) : target->owner);
    for (uint32_t index = 0; index < signature->parameters.count; index++)
        LIST_PUSH(&builder.arena, parameters, signature->parameters.types[index]);
    // Object owns the thunk: a value type would make `this` a byref, and any other class might have a class
    // constructor.
    Method *stub =
        method_create_stub(known_type(KNOWN_OBJECT), target->name,
                           signature_make(true, signature->result, (TypeList){parameters.items, parameters.count}));

    il_load_arguments(&builder, 1, parameters.count);
    bool is_virtual = signature->has_this && !is_of_value && (target->attributes & METHOD_VIRTUAL) != 0;
    il_emit_method(&builder, is_virtual ? IL_CALLVIRT : IL_CALL, target);
    il_emit(&builder, IL_RET);
    stub->body = il_finish(&builder);
    *thunk = stub_remember(target, kind, stub);
    return true;
}

bool method_static_delegate_thunk(Method *target, Method **thunk, Error *error) {
    return delegate_thunk(target, STUB_STATIC_DELEGATE, thunk, error);
}

bool method_open_delegate_thunk(Method *target, Method **thunk, Error *error) {
    return delegate_thunk(target, STUB_OPEN_DELEGATE, thunk, error);
}

Method *method_create_internal_call(const char *entry_name, Signature *signature) {
    Method *method = method_create_stub(known_type(KNOWN_OBJECT), entry_name, signature);
    method->implementation_attributes |= METHOD_IMPL_INTERNAL_CALL;
    return method;
}

Method *method_shared_internal_call(const char *entry_name, Signature *signature) {
    Method *method = stub_find(signature, STUB_INTERNAL_CALL);
    if (method == NULL)
        method = stub_remember(signature, STUB_INTERNAL_CALL, method_create_internal_call(entry_name, signature));
    CHECK(text_equals(method->name, entry_name));
    return method;
}
