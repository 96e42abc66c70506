// corelib.h: the class library's native half. Each file implements one subsystem and lists its entry points in a table.
//
// An entry is an ordinary C function that runs in managed mode, so it may hold and pass raw references. To throw, it
// calls engine_raise and returns. Before it blocks, it enters native mode. Arguments and results follow the C
// convention, with `bool` as one byte; an `int32_t` that reads as a truth value is the four-byte BOOL of a QCall.
//
// An entry is named after what it does, and its table gives CoreLib's name for it.
#pragma once

#include "engine/engine.h"
#include "engine/raise.h"
#include "heap/object.h"
#include "heap/values.h"
#include "threads/thread.h"
#include "types/body.h"
#include "types/known.h"

// A QCall is named by its entry point ("ThreadNative_Start"). An InternalCall is named by its type, without namespace,
// and method ("RuntimeHelpers.TryGetHashCode"), with "/2" after it if overloads differ by their count of parameters.
// A table ends with an empty entry.
typedef struct {
    const char *name;
    void *function;
} NativeEntry;

// Defines a table, which the linker adds to the one list that corelib_find_function searches.
#define NATIVE_ENTRIES(subsystem, ...)                                                                    \
    static const NativeEntry subsystem##_entries[] = {__VA_ARGS__, {NULL, NULL}};                         \
    __attribute__((used, section("native_entries"))) static const NativeEntry *const subsystem##_listed = \
        subsystem##_entries

// Replaces the IL of a CoreLib method, named as in metadata, by what `build` makes. A negative count matches any count
// of parameters. It runs as loader_hooks.synthesize_body does.
typedef struct {
    const char *type_name, *method_name;
    int parameter_count;
    bool (*build)(Method *method, MethodBody **result, Error *error);
} ReplacedMethod;

#define REPLACE_METHOD(type_name, method_name, parameter_count, build)                                     \
    static const ReplacedMethod build##_replacement = {type_name, method_name, parameter_count, build};    \
    __attribute__((used, section("replaced_methods"))) static const ReplacedMethod *const build##_listed = \
        &build##_replacement

// The argument structs of QCalls. ObjectHandleOnStack and its kin are plain `Object **`, pointing into a frame.
typedef struct {
    Object **object;
    uintptr_t handle; // A TypeHandle.
} QCallTypeHandle;

typedef struct {
    Object **object;
    Assembly *assembly;
} QCallAssembly;

typedef QCallAssembly QCallModule; // An assembly has one module.

#define LOAD_CONTEXT "System.Runtime.Loader.AssemblyLoadContext"

// TRY for an entry: the call may name `error`. If it fails, the entry throws, and returns the value that follows.
#define TRY_OR_RAISE(call, ...)           \
    do {                                  \
        Error failure, *error = &failure; \
        if (!(call)) {                    \
            engine_raise(error);          \
            return __VA_ARGS__;           \
        }                                 \
    } while (0)

// An lvalue for a field of a CoreLib object. Store references with heap_store.
#define MANAGED_FIELD(c_type, object, class_name, field_name) \
    OBJECT_FIELD(c_type, object, CORELIB_OFFSET(class_name, field_name))

// For an entry whose result is a string.
static inline void return_text(const char *text, String **result) {
    TRY_OR_RAISE(string_from_utf8(text, result, error));
}

// The address of a static field, for this thread if each has its own.
static inline void *static_address(StaticLocation location) {
    return location.address ?: (char *)current_thread + THREAD_STATICS_OFFSET + location.thread_offset;
}

// For an entry that has more to do after a failure: raises the error unless the call succeeded, and says whether it
// did.
static inline bool corelib_check(bool succeeded, const Error *error) {
    if (!succeeded)
        engine_raise(error);
    return succeeded;
}

// For engine_hooks.find_native_function. An entry that is not built fails by name.
MUST_USE bool corelib_find_function(Method *method, void **function, Error *error);
// For loader_hooks.synthesize_body.
MUST_USE bool corelib_synthesize_body(Method *method, MethodBody **result, Error *error);
