// The Thread class. Its native handle is a ThreadControl, to which the object holds one reference and the running
// thread another.
#include "corelib/managed_threads.h"

#include "base/utf.h"
#include "corelib/corelib.h"
#include "corelib/finalizer_thread.h"
#include "engine/engine.h"
#include "heap/collector.h"
#include "heap/handle.h"
#include "heap/values.h"
#include "threads/control.h"
#include "types/known.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#define THREAD_CLASS "System.Threading.Thread"
#define THREAD_FIELD(type, thread, name) OBJECT_FIELD(type, thread, CORELIB_OFFSET(THREAD_CLASS, name))

enum { PRIORITY_NORMAL = 2, PRIORITY_HIGHEST = 4 };
// CoreLib's spin loops double their count of pauses up to this, and then yield.
enum { LONGEST_SPIN = 8 };
enum { OS_NAME_CAPACITY = 16 };

typedef struct {
    Handle *object;
    char name[OS_NAME_CAPACITY];
} StartRequest;

static ThreadControl **control_field(Object *thread) {
    return &THREAD_FIELD(ThreadControl *, thread, "_DONT_USE_InternalThread");
}

static void bind_object(Object *thread, ThreadControl *control) {
    *control_field(thread) = control;
    THREAD_FIELD(int32_t, thread, "_managedThreadId") = control->managed_id;
    THREAD_FIELD(int32_t, thread, "_priority") = PRIORITY_NORMAL;
}

static void initialize_thread(Object **thread) {
    if (!handle_make_room(HANDLE_WEAK_THROUGH_RESURRECTION)) {
        raise_error(ERROR_OUT_OF_MEMORY, NULL);
        return;
    }
    ThreadControl *control = thread_control_new();
    control->thread_object = handle_new(HANDLE_WEAK_THROUGH_RESURRECTION, *thread);
    bind_object(*thread, control);
}

static void finalize_thread(Object *thread) {
    ThreadControl *control = __atomic_exchange_n(control_field(thread), NULL, __ATOMIC_SEQ_CST);
    if (control == NULL)
        return;
    if (control->thread_object != NULL)
        handle_free(control->thread_object);
    thread_control_release(control);
}

static void get_current_thread(Object **result) {
    Thread *thread = current_thread;
    if (thread->managed_thread == NULL) {
        Error error;
        Object *object;
        if (!object_new(corelib_type(THREAD_CLASS), &object, &error)) {
            engine_raise(&error);
            return;
        }
        thread_control_retain(thread->control);
        bind_object(object, thread->control);
        thread->managed_thread = object;
    }
    *result = thread->managed_thread;
}

static void on_detaching(Thread *thread) {
    if (thread->managed_thread != NULL)
        THREAD_FIELD(bool, thread->managed_thread, "_isDead") = true;
    heap_forget_thread();
}

static void copy_name(char name[OS_NAME_CAPACITY], const uint16_t *units) {
    Arena arena = {0};
    (void)snprintf(name, OS_NAME_CAPACITY, "%s", units == NULL ? "" : utf16_text_to_utf8(&arena, units));
    arena_release(&arena);
}

static void adopt_request(StartRequest *request) {
    current_thread->managed_thread = request->object->target;
    handle_free(request->object);
    if (request->name[0] != '\0')
        pthread_setname_np(pthread_self(), request->name);
    free(request);
}

static void run_thread(void *request) {
    adopt_request(request);
    Method *callback = corelib_method(THREAD_CLASS, "StartCallback", 0);
    thread_wipe_dead_stack(); // glibc reuses the stacks of threads that have ended.
    engine_call_root(callback, ARGUMENTS((uintptr_t)current_thread->managed_thread));
}

// CoreLib holds the object's lock meanwhile.
static void start_thread(ThreadControl *control, int32_t stack_size, UNUSED int32_t priority,
                         UNUSED int32_t is_for_pool, const uint16_t *name) {
    if ((LOAD_ACQUIRE(control->state) & THREAD_UNSTARTED) == 0) {
        engine_raise_new(ERROR_THREAD_STATE, "Thread is running or terminated; it cannot restart.");
        return;
    }
    StartRequest *request = malloc(sizeof *request);
    if (request != NULL) {
        *request = (StartRequest){handle_new(HANDLE_STRONG, ((Handle *)control->thread_object)->target), ""};
        copy_name(request->name, name);
        thread_control_retain(control);
        thread_change_state(control, 0, THREAD_UNSTARTED);
        if (thread_spawn_attached(control, run_thread, request, stack_size))
            return;
        thread_change_state(control, THREAD_UNSTARTED, 0);
        thread_control_release(control);
        handle_free(request->object);
        free(request);
    }
    raise_error(ERROR_OUT_OF_MEMORY, NULL);
}

// The system knows the process by its first thread's name.
static void change_name(ThreadControl *control, const uint16_t *units) {
    if (control != current_thread->control || gettid() == getpid())
        return;
    char name[OS_NAME_CAPACITY];
    copy_name(name, units);
    pthread_setname_np(pthread_self(), name);
}

static int32_t get_state(ThreadControl *control) {
    return LOAD_ACQUIRE(control->state);
}

static int32_t get_is_background(ThreadControl *control) {
    return (get_state(control) & THREAD_BACKGROUND) != 0;
}

static void set_is_background(ThreadControl *control, int32_t is_background) {
    thread_change_state(control, is_background ? THREAD_BACKGROUND : 0, is_background ? 0 : THREAD_BACKGROUND);
}

// Linux gives an ordinary process's threads no priorities, so this only remembers the value.
static void set_priority(Object **thread, int32_t priority) {
    if (THREAD_FIELD(bool, *thread, "_isDead"))
        engine_raise_new(ERROR_THREAD_STATE, "Thread is dead; priority cannot be accessed.");
    else if (priority < 0 || priority > PRIORITY_HIGHEST)
        engine_raise_new(ERROR_ARGUMENT_OUT_OF_RANGE, "Value of flags is invalid.");
    else
        THREAD_FIELD(int32_t, *thread, "_priority") = priority;
}

// Returns whether the wait got its object.
static bool wait_or_raise(Waitable *object, int32_t timeout) {
    int result = wait_for_objects(&object, object != NULL, timeout, 0);
    if (result == WAIT_INTERRUPTED)
        raise_error(ERROR_THREAD_INTERRUPTED, NULL);
    return result == 0;
}

static int32_t join_thread(Object **thread, int32_t timeout) {
    ThreadControl *control = *control_field(*thread);
    int32_t state = control == NULL ? THREAD_STOPPED : get_state(control);
    if ((state & THREAD_UNSTARTED) != 0) {
        engine_raise_new(ERROR_THREAD_STATE, "Thread has not been started.");
        return false;
    }
    return (state & THREAD_STOPPED) != 0 || wait_or_raise(&control->ended, timeout);
}

static int32_t yield_thread(void) {
    NativeScope scope;
    thread_enter_native(&scope);
    sched_yield();
    thread_leave_native();
    return true;
}

static void sleep_thread(int32_t timeout) {
    if (timeout != 0)
        wait_or_raise(NULL, timeout);
    else if (thread_take_interrupt())
        raise_error(ERROR_THREAD_INTERRUPTED, NULL);
    else
        yield_thread();
}

static void spin(int32_t iterations) {
    for (int32_t index = 0; index < iterations; index++)
        spin_pause();
}

static int32_t get_longest_spin(void) {
    return LONGEST_SPIN;
}

static int32_t get_managed_id(void) {
    return current_thread->managed_id;
}

static uint64_t get_os_id(void) {
    return gettid();
}

// A signal stops a thread wherever it is, so none has to poll.
static bool must_poll(void) {
    return false;
}

void managed_threads_initialize(void) {
    heap_hooks.finalizers_ready = finalizer_thread_wake;
    thread_hooks.detaching = on_detaching;
}

void managed_threads_wait_for_foreground(void) {
    event_set(&current_thread->control->ended);
    thread_wait_for_foreground();
}

NATIVE_ENTRIES(threads, {"ThreadNative_Initialize", initialize_thread}, {"Thread.InternalFinalize", finalize_thread},
               {"ThreadNative_GetCurrentThread", get_current_thread}, {"ThreadNative_Start", start_thread},
               {"ThreadNative_InformThreadNameChange", change_name}, {"ThreadNative_GetThreadState", get_state},
               {"ThreadNative_GetIsBackground", get_is_background}, {"ThreadNative_SetIsBackground", set_is_background},
               {"ThreadNative_SetPriority", set_priority}, {"ThreadNative_Join", join_thread},
               {"ThreadNative_Interrupt", thread_interrupt}, {"ThreadNative_YieldThread", yield_thread},
               {"ThreadNative_Sleep", sleep_thread}, {"ThreadNative_SpinWait", spin},
               {"Thread.get_OptimalMaxSpinWaitsPerSpinIteration", get_longest_spin},
               {"Environment.get_CurrentManagedThreadId", get_managed_id},
               {"ThreadNative_GetCurrentOSThreadId", get_os_id}, {"Thread.CatchAtSafePoint", must_poll},
               {"ThreadNative_PollGC", thread_wait_for_collection});
