// monitors.c: Monitor, identity hashes, and the atomic operations on references.
#include "corelib/corelib.h"
#include "engine/engine.h"
#include "heap/heap.h"
#include "heap/monitor.h"
#include "threads/suspend.h"

// CoreLib's EnterHelperResult and LeaveHelperAction.
enum { ENTER_CONTENDED, ENTER_DONE, ENTER_SLOWLY };
enum { LEAVE_DONE = 0, LEAVE_FAILED = 4 };

static int32_t report(MonitorResult result) {
    if (result == MONITOR_INTERRUPTED)
        raise_error(ERROR_THREAD_INTERRUPTED, NULL);
    else if (result == MONITOR_NOT_OWNER)
        raise_error(ERROR_SYNCHRONIZATION_LOCK, NULL);
    return result == MONITOR_DONE;
}

static int32_t try_enter_quickly(Object *object, int32_t timeout) {
    if (monitor_try_enter(object))
        return ENTER_DONE;
    return timeout == 0 ? ENTER_CONTENDED : ENTER_SLOWLY;
}

static void enter_slowly(Object **object) {
    report(monitor_enter(*object, -1));
}

static int32_t try_enter_slowly(Object **object, int32_t timeout) {
    return report(monitor_enter(*object, timeout));
}

static int32_t exit_quickly(Object *object) {
    return monitor_exit(object) ? LEAVE_DONE : LEAVE_FAILED;
}

// The quick way leaves nothing to do but to throw.
static void exit_slowly(void) {
    report(MONITOR_NOT_OWNER);
}

static int32_t wait_for_pulse(Object **object, int32_t timeout) {
    return report(monitor_wait(*object, timeout));
}

static void pulse(Object **object) {
    report(monitor_pulse(*object, false) ? MONITOR_DONE : MONITOR_NOT_OWNER);
}

static void pulse_all(Object **object) {
    report(monitor_pulse(*object, true) ? MONITOR_DONE : MONITOR_NOT_OWNER);
}

// Making a hash cannot throw here, so the quick way does it too. CoreLib asks this of objects that it is about to hash,
// and of keys that it looks for in weak tables, where zero would only be a short cut.
static int32_t get_hash_quickly(Object *object) {
    return object == NULL ? 0 : object_hash(object);
}

static int32_t get_hash_slowly(Object **object) {
    return get_hash_quickly(*object);
}

static Object *exchange_object(Object **slot, Object *value) {
    Object *former = __atomic_exchange_n(slot, value, __ATOMIC_SEQ_CST);
    heap_barrier(slot, value);
    return former;
}

static Object *compare_exchange_object(Object **slot, Object *value, Object *expected) {
    if (__atomic_compare_exchange_n(slot, &expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        heap_barrier(slot, value);
    return expected;
}

NATIVE_ENTRIES(monitors, {"Monitor.TryEnter_FastPath", monitor_try_enter},
               {"Monitor.TryEnter_FastPath_WithTimeout", try_enter_quickly}, {"Monitor_Enter_Slowpath", enter_slowly},
               {"Monitor_TryEnter_Slowpath", try_enter_slowly}, {"Monitor.Exit_FastPath", exit_quickly},
               {"Monitor_Exit_Slowpath", exit_slowly}, {"Monitor.IsEnteredNative", monitor_is_entered},
               {"Monitor_Wait", wait_for_pulse}, {"Monitor_Pulse", pulse}, {"Monitor_PulseAll", pulse_all},
               {"Monitor_GetLockContentionCount", monitor_contention_count},
               {"RuntimeHelpers.TryGetHashCode", get_hash_quickly}, {"ObjectNative_GetHashCodeSlow", get_hash_slowly},
               {"Interlocked.ExchangeObject", exchange_object},
               {"Interlocked.CompareExchangeObject", compare_exchange_object},
               {"Interlocked_MemoryBarrierProcessWide", fence_all_threads});
