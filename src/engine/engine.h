// engine.h: running managed code from C, and the exceptions that come back.
//
// All of this needs an attached thread in managed mode that holds no runtime lock. When managed code throws, a function
// fails with ERROR_PENDING and leaves the exception in current_thread->pending_exception.
#pragma once

#include "code/code_info.h"
#include "heap/object.h"

// The engine's calls to higher layers.
typedef struct {
    // The C function behind a QCall, an InternalCall or a P/Invoke.
    bool (*find_native_function)(Method *method, void **function, Error *error);
    // Called for each newly compiled body, on the thread that compiled it. May be NULL.
    void (*code_compiled)(const CodeInfo *code);
    // Called at least once in a run, on an attached thread, before a method first runs code from a cache file. It may
    // run managed code. May be NULL.
    void (*method_entered)(Method *method);
    // Called before the process aborts, once the reason has been printed. The exception may be NULL, as may the hook.
    void (*before_abort)(Object *exception);
} EngineHooks;

extern EngineHooks engine_hooks;

// Sets loader_hooks.unresolved_slot and the hooks of the heap and threads that lead into the engine. Comes after the
// regions, and before the loader.
void engine_set_hooks(void);
// Fills the helper table and installs the fault handlers. Comes after the loader and the heap.
void engine_initialize(void);

// Calls exactly this method, with up to 8 arguments (`this` first) that are integers, pointers or references, and a
// result of the same kinds, for which `result` may be NULL. Only the low half of a 32-bit or smaller result has
// meaning.
MUST_USE bool engine_call(Method *method, const uintptr_t *arguments, uint32_t count, uintptr_t *result, Error *error);
// The same, through the receiver's override.
MUST_USE bool engine_call_virtual(Method *method, const uintptr_t *arguments, uint32_t count, uintptr_t *result,
                                  Error *error);
// Expands to the `arguments, count` pair.
#define ARGUMENTS(...) (const uintptr_t[]){__VA_ARGS__}, COUNT_OF(((const uintptr_t[]){__VA_ARGS__}))

// As engine_call, for a thread's outermost managed call: an exception that nothing catches ends the process as on
// stock.
uintptr_t engine_call_root(Method *method, const uintptr_t *arguments, uint32_t count);

// Runs the class constructor unless it has run, or is running on this thread.
MUST_USE bool engine_initialize_class(Type *type, Error *error);

// Runs the assembly's module initializer likewise. The first call of any of its methods does this.
MUST_USE bool engine_initialize_module(Assembly *assembly, Error *error);

// Gives the method code, as its first call would.
MUST_USE bool engine_prepare_method(Method *method, Error *error);

// Prints "Unhandled exception. " and the exception as stock does, after the AppDomain's event, and aborts.
NO_RETURN void engine_fail_unhandled(Object *exception);

// Makes the error the thread's pending exception. A QCall or InternalCall does this and returns; its caller throws it.
void engine_raise(const Error *error);
// As error_set, then engine_raise.
PRINTF_LIKE(2) void engine_raise_new(ErrorKind kind, const char *format, ...);
