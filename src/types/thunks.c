#include "types/thunks.h"

#include "base/lock.h"
#include "base/zone.h"
#include "types/assembly.h"
#include "types/known.h"

typedef struct {
    const void *key;
    void *stub;
    uint32_t kind;
} StubEntry;

static Lock table_lock;

// Keys that a later run will not have go in a table that it will not find.
static Table *table_for(const void *key) {
    static Table *saved_table, transient_table;
    if (!region_contains(REGION_SAVED_DATA, (uintptr_t)key))
        return table_beside(key, ZONE_STUBS, &transient_table);
    if (LOAD_ACQUIRE(saved_table) == NULL)
        STORE_RELEASE(saved_table, region_root("stubs", sizeof(Table)));
    return saved_table;
}

void *stub_find(const void *key, uint32_t kind) {
    TableCursor cursor = table_search(table_for(key), hash_combine(kind, (uintptr_t)key));
    for (const StubEntry *entry; (entry = (const StubEntry *)table_next(&cursor)) != NULL;)
        if (entry->key == key && entry->kind == kind)
            return entry->stub;
    return NULL;
}

void *stub_remember(const void *key, uint32_t kind, void *stub) {
    lock_acquire(&table_lock);
    void *earlier = stub_find(key, kind);
    if (earlier == NULL) {
        StubEntry *entry = NEW_BESIDE(joint_owner(key, stub), StubEntry);
        *entry = (StubEntry){key, stub, kind};
        table_add_record(table_for(key), hash_combine(kind, (uintptr_t)key), entry);
    }
    lock_release(&table_lock);
    return earlier != NULL ? earlier : stub;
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
    Method *stub = method_create_stub_beside(
        target, known_type(KNOWN_OBJECT), target->name,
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

static bool is_plain(const Type *type) {
    return type->kind == KIND_VOID || (type->kind >= KIND_I1 && type->kind <= KIND_POINTER) ||
           (type->kind >= KIND_NINT && type->kind <= KIND_FUNCTION_POINTER);
}

bool signature_is_plain(const Signature *signature) {
    bool result = is_plain(signature->result) && !signature->is_vararg;
    for (uint32_t index = 0; index < signature->parameters.count; index++)
        result &= is_plain(signature->parameters.types[index]);
    return result;
}

bool assembly_disables_marshalling(const Assembly *assembly) {
    return metadata_find_attribute(assembly->image, token_make(TABLE_ASSEMBLY, 1), "System.Runtime.CompilerServices",
                                   "DisableRuntimeMarshallingAttribute") != 0;
}

Method *method_unmanaged_call_thunk(const Method *caller, Signature *signature) {
    if (signature_is_plain(signature) || signature->has_this || caller->is_hidden ||
        assembly_disables_marshalling(caller->owner->assembly))
        return NULL;
    Method *thunk = stub_find(signature, STUB_UNMANAGED_CALL);
    if (thunk != NULL)
        return thunk;
    Arena arena = {0};
    TypeList parameters = {ARENA_ZEROED(&arena, Type *, signature->parameters.count + 1), 0};
    for (; parameters.count < signature->parameters.count; parameters.count++)
        parameters.types[parameters.count] = signature->parameters.types[parameters.count];
    parameters.types[parameters.count++] = type_function_pointer(signature);
    thunk = method_create_stub(known_type(KNOWN_OBJECT), "CallUnmanaged",
                               signature_make(false, signature->result, parameters));
    thunk->implementation_attributes |= METHOD_IMPL_RUNTIME;
    arena_release(&arena);
    return stub_remember(signature, STUB_UNMANAGED_CALL, thunk);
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
