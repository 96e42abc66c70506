#include "engine/resolution.h"

#include "base/options.h"
#include "base/zone.h"
#include "code/module_initializer.h"
#include "engine/compilation.h"
#include "engine/dynamic_interfaces.h"
#include "engine/engine.h"
#include "engine/tiering.h"
#include "engine/x64/stubs.h"

#include <unistd.h>

// How long a thread waits for another that is compiling the same method.
enum { RACE_POLL_MICROSECONDS = 50, RACE_POLL_COUNT = 400 };

static bool compile_claimed_baseline(Method *method, MethodCode *code, const CodeInfo **result, Error *error) {
    *result = LOAD_ACQUIRE(code->baseline);
    bool succeeded = *result != NULL || compile_baseline(method, result, error);
    STORE_RELEASE(code->state->compiling_thread, NULL);
    return succeeded;
}

// A method has one baseline body, so one thread compiles it. Binding an assembly on the way can run managed code, which
// may call this very method, or wait for a thread that does. Whoever cannot wait compiles optimized code instead.
static bool find_baseline(Method *method, const CodeInfo **result, Error *error) {
    MethodCode *code = method_code(method);
    for (int poll = 0; poll < RACE_POLL_COUNT; poll++) {
        const void *claimant = NULL;
        if (__atomic_compare_exchange_n(&code->state->compiling_thread, &claimant, current_thread, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            return compile_claimed_baseline(method, code, result, error);
        if (claimant == current_thread)
            break;
        usleep(RACE_POLL_MICROSECONDS);
    }
    return compile_optimized(method, NULL, result, error);
}

static bool find_first_code(Method *method, const CodeInfo **result, Error *error) {
    if (find_saved_code(method, NULL, result) == FACTS_HOLD)
        return true;
    if (options.jit == JIT_OPTIMIZED && tiering_may_optimize(method)) {
        if (compile_optimized(method, NULL, result, error))
            return true;
        TRY(error->kind != ERROR_PENDING);
    }
    return find_baseline(method, result, error);
}

bool engine_prepare_method(Method *method, Error *error) {
    if (method_current_code(method) != 0)
        return true;
    MethodCode *code = method_code(method);
    // Saved code knows whether there is an initializer, so a run from a cache file need not look at the metadata.
    if (LOAD_ACQUIRE(code->baseline) == NULL)
        TRY(module_find_initialized_type(method->owner->assembly, &code->module_type, error));
    else
        announce_entry(method);
    if (code->module_type != NULL)
        TRY(engine_initialize_class(code->module_type, error));
    const CodeInfo *body;
    TRY(find_first_code(method, &body, error));
    tiering_start_counting(code);
    method_set_code(method, body);
    return true;
}

static bool expects_unboxed_this(const Method *method) {
    return type_has(method->owner, TRAIT_VALUE_TYPE);
}

bool resolve_virtual_entry_point(Object *receiver, Method *declared, CodeAddress *result, Error *error) {
    Method *target;
    uint32_t slot;
    // As `callvirt` does, this trusts the slot of a class's method, even if the receiver is of another class.
    if ((declared->attributes & METHOD_VIRTUAL) != 0 && declared->arguments.count == 0 &&
        !type_has(declared->owner, TRAIT_INTERFACE) && !type_is_instance_of(object_type(receiver), declared->owner))
        TRY(method_slot(declared, &slot, error) && type_slot_method(object_type(receiver), slot, &target, error));
    else
        TRY(object_resolve_virtual(receiver, declared, &target, error));
    *result = expects_unboxed_this(target) ? method_unboxing_entry_point(target) : method_entry_point(target);
    return true;
}

static CodeAddress code_for_virtual_call(Method *target) {
    return expects_unboxed_this(target) ? method_unboxing_entry_point(target) : method_current_code(target);
}

static CodeAddress raise_for_stub(const Error *error) {
    engine_raise(error);
    return 0;
}

// Programs make delegates of the same few virtual methods again and again.
typedef struct {
    uint32_t receiver, declared, entry_point; // All three lie below 2 GB.
} RecentLookup;

enum { RECENT_LOOKUP_BITS = 4 };

static __thread RecentLookup recent_lookups[1 << RECENT_LOOKUP_BITS];

__attribute__((noinline)) static CodeAddress look_up_entry_point(Object *receiver, Method *declared,
                                                                 RecentLookup *recent) {
    Error error;
    CodeAddress target;
    if (!resolve_virtual_entry_point(receiver, declared, &target, &error))
        return raise_for_stub(&error);
    // The addresses in a zone are used again, and an object that claims an interface may change its mind.
    Type *type = object_type(receiver);
    if (zone_of(type) == NULL && zone_of(declared) == NULL && !type_may_claim(type, declared->owner))
        *recent = (RecentLookup){(uint32_t)(uintptr_t)type, (uint32_t)(uintptr_t)declared, (uint32_t)target};
    return target;
}

// The caller has checked for null.
CodeAddress helper_virtual_entry_point(Object *receiver, Method *declared) {
    uint32_t type = (uint32_t)(uintptr_t)object_type(receiver), method = (uint32_t)(uintptr_t)declared;
    RecentLookup *recent = &recent_lookups[(type ^ method) * DISPATCH_HASH_FACTOR >> (32 - RECENT_LOOKUP_BITS)];
    bool is_known = recent->receiver == type && recent->declared == method;
    return LIKELY(is_known) ? recent->entry_point : look_up_entry_point(receiver, declared, recent);
}

// The caller is native code, so there is nowhere to throw to.
static CodeAddress first_call_from_native(Method *method) {
    EntryFrame entry;
    Error error;
    entry_frame_enter_from_native(&entry, (uintptr_t)__builtin_frame_address(0));
    if (!engine_prepare_method(method, &error)) {
        engine_raise(&error);
        engine_fail_unhandled(current_thread->pending_exception);
    }
    entry_frame_return_to_native(&entry);
    return method_current_code(method);
}

CodeAddress helper_first_call(Method *method) {
    if (UNLIKELY(current_thread == NULL || current_thread->native_stack_pointer != 0))
        return first_call_from_native(method);
    Error error;
    return engine_prepare_method(method, &error) ? method_current_code(method) : raise_for_stub(&error);
}

CodeAddress helper_slot_miss(uint32_t slot, Object *receiver) {
    Type *type = object_type(receiver);
    Method *target;
    Error error;
    if (!type_slot_method(type, slot, &target, &error) || !engine_prepare_method(target, &error))
        return raise_for_stub(&error);
    if (expects_unboxed_this(target))
        STORE_RELEASE(type->vtable[slot], method_unboxing_entry_point(target));
    else
        method_add_follower(target, (uint32_t *)&type->vtable[slot]);
    return code_for_virtual_call(target);
}

CodeAddress helper_dispatch_miss(DispatchCell *cell, Object *receiver) {
    Type *type = object_type(receiver);
    Method *target;
    Error error;
    if (!object_resolve_virtual(receiver, dispatch_cell_declared(cell), &target, &error) ||
        !engine_prepare_method(target, &error))
        return raise_for_stub(&error);
    dispatch_cell_record_miss(cell, type, target);
    return code_for_virtual_call(target);
}
