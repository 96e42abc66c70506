#include "corelib/finalizer_thread.h"

#include "corelib/corelib.h"
#include "corelib/reflection/unloading.h"
#include "engine/engine.h"
#include "heap/finalizer.h"
#include "heap/no_gc_region.h"
#include "threads/control.h"
#include "types/known.h"

// A request is served by a pass over the queue that starts after it.
static uint32_t request_count, served_count;
static Thread *finalizer_thread;

static void wait_for_change(uint32_t *count, uint32_t seen) {
    NativeScope scope;
    thread_enter_native(&scope);
    while (LOAD_ACQUIRE(*count) == seen)
        futex_wait(count, seen, NO_DEADLINE);
    thread_leave_native();
}

// The callbacks are CoreLib's, and expect a call from native code.
static void ring_alarms(void) {
    for (NoGcAlarm *alarm; (alarm = no_gc_take_due_alarm()) != NULL;) {
        NativeScope scope;
        thread_enter_native(&scope);
        alarm->callback(alarm);
        thread_leave_native();
    }
}

static void serve_requests(UNUSED void *argument) {
    STORE_RELEASE(finalizer_thread, current_thread);
    pthread_setname_np(pthread_self(), ".NET Finalizer");
    wait_for_change(&request_count, 0);
    Method *run_finalizers = corelib_method("System.GC", "RunFinalizers", 0);
    for (;;) {
        uint32_t requests = LOAD_ACQUIRE(request_count);
        ring_alarms();
        engine_call_root(run_finalizers, NULL, 0);
        unloading_free_dead_zones();
        // A waiter often collects at once. Stopped in managed mode, this thread would show it stale registers.
        NativeScope scope;
        thread_enter_native(&scope);
        STORE_RELEASE(served_count, requests);
        futex_wake_all(&served_count);
        while (LOAD_ACQUIRE(request_count) == requests)
            futex_wait(&request_count, requests, NO_DEADLINE);
        thread_leave_native();
    }
}

bool finalizer_thread_start(void) {
    static pthread_mutex_t start_lock;
    static ThreadControl *control;
    static bool is_started;
    pthread_mutex_lock(&start_lock);
    if (control == NULL) {
        control = thread_control_for_finalizer();
        thread_change_state(control, THREAD_BACKGROUND, THREAD_UNSTARTED);
    }
    bool result = is_started = is_started || thread_spawn_attached(control, serve_requests, NULL, 0);
    pthread_mutex_unlock(&start_lock);
    return result;
}

static uint32_t request_pass(void) {
    uint32_t request = __atomic_add_fetch(&request_count, 1, __ATOMIC_SEQ_CST);
    futex_wake_all(&request_count);
    return request;
}

void finalizer_thread_wake(void) {
    request_pass();
    finalizer_thread_start();
}

static void wait_for_pending_finalizers(void) {
    if (current_thread == LOAD_ACQUIRE(finalizer_thread))
        return;
    if (finalizer_pending_count() == 0 && LOAD_ACQUIRE(request_count) == 0)
        return;
    if (!finalizer_thread_start()) {
        raise_error(ERROR_OUT_OF_MEMORY, NULL);
        return;
    }
    uint32_t request = request_pass();
    for (uint32_t served; (int32_t)((served = LOAD_ACQUIRE(served_count)) - request) < 0;)
        wait_for_change(&served_count, served);
}

// Returns the code of the object's Finalize.
static CodeAddress take_next_object(Object **object) {
    static uint32_t slot_plus_one;
    if (slot_plus_one == 0) {
        Error error;
        uint32_t slot;
        if (!method_slot(corelib_method("System.Object", "Finalize", 0), &slot, &error))
            fatal("%s", error.message);
        slot_plus_one = slot + 1;
    }
    *object = finalizer_take_next();
    return *object == NULL ? 0 : LOAD_ACQUIRE(object_type(*object)->vtable[slot_plus_one - 1]);
}

static void register_again(Object **object) {
    if (!finalizer_register_again(*object))
        raise_error(ERROR_OUT_OF_MEMORY, NULL);
}

NATIVE_ENTRIES(finalizers, {"GCInterface_GetNextFinalizableObject", take_next_object},
               {"GCInterface_WaitForPendingFinalizers", wait_for_pending_finalizers},
               {"GCInterface_ReRegisterForFinalize", register_again},
               {"GC.SuppressFinalizeInternal", finalizer_suppress});
