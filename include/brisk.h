// brisk.h: runs .NET code inside a C or C++ program. docs/embedding.md is the guide.
//
// Threads.  Any thread may call any function. A thread joins the runtime at its first call and leaves when it ends.
// Errors.   A function that can fail takes `BriskError **error` last. On failure it returns NULL, false or zero, and
//           stores a new error there, unless `error` is NULL. While `*error` is set, functions do nothing and fail,
//           so a run of calls needs one check at its end.
// Handles.  A `BriskObject *` keeps its object alive until brisk_release. NULL is the null reference. Every function
//           that returns one returns a new one, and none takes over one that it is given.
// Lifetime. Assemblies, types, methods, fields and function pointers hold until their context is unloaded.
// Text.     UTF-8, ending with a zero. Returned text is the caller's, to pass to free().
#ifndef BRISK_H
#define BRISK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BRISK_VERSION "0.1.0"
#define BRISK_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct BriskAssembly BriskAssembly;
typedef struct BriskContext BriskContext;
typedef struct BriskField BriskField;
typedef struct BriskMethod BriskMethod;
typedef struct BriskObject BriskObject;
typedef struct BriskType BriskType;

// Any function; cast it to and from its real type.
typedef void (*BriskFunction)(void);

// Errors.

typedef struct {
    const char *type_name; // Of the exception, or of the one that .NET has for this failure.
    const char *message;
    BriskObject *exception; // What managed code threw, or NULL. brisk_to_text gives it with its stack trace.
} BriskError;

// Frees the error with its text and its handle, and sets `*error` to NULL. It may be NULL already.
BRISK_API void brisk_error_clear(BriskError **error);

// The runtime.

// All zero gives the defaults.
typedef struct {
    // A .dll to load as the entry assembly, with its runtimeconfig.json and deps.json. If NULL, the running program
    // stands in for it: PROGRAM.runtimeconfig.json is read if it exists, and assemblies are found beside the program.
    const char *application;
    // As in BRISK_OPTIONS, which is read first: "--cache=host.cache --perf-map".
    const char *options;
    // For AppContext.GetData, overriding runtimeconfig.json: name, value, name, value, and so on, then NULL.
    const char *const *properties;
} BriskSettings;

// The library's version, which may differ from the header's.
BRISK_API const char *brisk_version(void);
// A process can start the runtime once. `settings` may be NULL.
BRISK_API bool brisk_start(const BriskSettings *settings, BriskError **error);
// Runs the application's Main as `dotnet` does: it waits for foreground threads, and an unhandled exception aborts.
BRISK_API bool brisk_run_main(int argument_count, char *const *arguments, BriskError **error);
// Raises ProcessExit, prints the reports and saves the cache that the options ask for, and returns the exit code that
// Main or Environment.ExitCode set. Only the first call does anything. The runtime stays in memory.
BRISK_API int brisk_shutdown(void);
// Collects garbage and runs the finalizers that are due.
BRISK_API void brisk_collect(void);

// Assemblies. A NULL context is the default one, which is never unloaded.

// A collectible AssemblyLoadContext. Each has its own copies of what is loaded into it, statics included.
BRISK_API BriskContext *brisk_context_new(const char *name, BriskError **error);
// Raises its Unloading event and frees `context`. Its memory goes when no handle, object or thread uses it any more.
BRISK_API bool brisk_context_unload(BriskContext *context, BriskError **error);

// Assemblies that it needs and the default context lacks are looked for beside it. A context other than the default
// one reads the file into memory, so the file may be overwritten afterwards.
BRISK_API BriskAssembly *brisk_load_file(BriskContext *context, const char *path, BriskError **error);
// Copies the bytes.
BRISK_API BriskAssembly *brisk_load_bytes(BriskContext *context, const void *bytes, size_t size, BriskError **error);
// By simple name, as Assembly.Load does: "System.Text.Json".
BRISK_API BriskAssembly *brisk_load_name(BriskContext *context, const char *name, BriskError **error);

// Types and members, public or not. They are named as in C#, and a namespace may be left out where that is unambiguous.

// "Game.Player", "Outer.Inner", "int[]", "Dictionary<string, Player>". It looks in the assembly, then in the core
// library, then in the assemblies that it references. A NULL assembly is the core library.
BRISK_API BriskType *brisk_find_type(BriskAssembly *assembly, const char *name, BriskError **error);
// "Update", or among overloads "Move(int, ref float)"; "Parse<int>(string)"; "get_Name"; ".ctor(string)". These two
// look in base classes too.
BRISK_API BriskMethod *brisk_find_method(BriskType *type, const char *name, BriskError **error);
BRISK_API BriskField *brisk_find_field(BriskType *type, const char *name, BriskError **error);
// As Type.ToString gives it.
BRISK_API char *brisk_type_name(BriskType *type);
// Its System.Type, through which all of reflection can be reached.
BRISK_API BriskObject *brisk_type_object(BriskType *type, BriskError **error);

// Values. Each is checked against the type of the parameter, field or element that receives it.

typedef enum {
    BRISK_NONE,      // No result; a Nullable<T> without a value; going in, also null.
    BRISK_BOOLEAN,   // bool.
    BRISK_INTEGER,   // Any integer type, char or enum; ulong by its bits. Going in, also float and double.
    BRISK_REAL,      // float or double.
    BRISK_POINTER,   // A pointer. Going in, also nint and nuint.
    BRISK_OBJECT,    // A reference, or a boxed struct. Coming out, it is a new handle.
    BRISK_TEXT,      // Only going in: a string.
    BRISK_BYTES,     // Only going in: a struct without references, or the elements of a Span<T> of such.
    BRISK_REFERENCE, // Only for a ref, out or in parameter: a value that the call reads and then replaces.
} BriskKind;

typedef struct BriskValue {
    BriskKind kind;
    union {
        bool boolean;
        int64_t integer;
        double real;
        void *pointer; // Of BRISK_POINTER and BRISK_BYTES.
        BriskObject *object;
        const char *text;
        struct BriskValue *reference;
    };
    size_t size; // Of BRISK_BYTES.
} BriskValue;

static inline BriskValue brisk_none(void) {
    BriskValue value = {BRISK_NONE, {false}, 0};
    value.integer = 0;
    return value;
}

#define BRISK_DEFINE_MAKER(name, tag, type)             \
    static inline BriskValue brisk_##name(type given) { \
        BriskValue value = brisk_none();                \
        value.kind = tag;                               \
        value.name = given;                             \
        return value;                                   \
    }
BRISK_DEFINE_MAKER(boolean, BRISK_BOOLEAN, bool)             // brisk_boolean(true)
BRISK_DEFINE_MAKER(integer, BRISK_INTEGER, int64_t)          // brisk_integer(42)
BRISK_DEFINE_MAKER(real, BRISK_REAL, double)                 // brisk_real(0.5)
BRISK_DEFINE_MAKER(pointer, BRISK_POINTER, void *)           // brisk_pointer(&state)
BRISK_DEFINE_MAKER(object, BRISK_OBJECT, BriskObject *)      // brisk_object(handle)
BRISK_DEFINE_MAKER(text, BRISK_TEXT, const char *)           // brisk_text("hello")
BRISK_DEFINE_MAKER(reference, BRISK_REFERENCE, BriskValue *) // brisk_reference(&value)
#undef BRISK_DEFINE_MAKER

static inline BriskValue brisk_bytes(void *bytes, size_t size) {
    BriskValue value = brisk_pointer(bytes);
    value.kind = BRISK_BYTES;
    value.size = size;
    return value;
}

// Objects.

// Runs the one constructor that accepts the arguments. A struct comes boxed.
BRISK_API BriskObject *brisk_new(BriskType *type, const BriskValue *arguments, size_t count, BriskError **error);
BRISK_API BriskObject *brisk_new_string(const char *text, BriskError **error);
BRISK_API BriskObject *brisk_new_array(BriskType *element, size_t length, BriskError **error);
BRISK_API BriskObject *brisk_box(BriskType *type, BriskValue value, BriskError **error);
// The value in a box of a primitive or an enum; any other object as a new handle.
BRISK_API BriskValue brisk_unbox(BriskObject *object, BriskError **error);
// A string's text; of any other object, what its ToString returns. NULL for null.
BRISK_API char *brisk_to_text(BriskObject *object, BriskError **error);

// A second handle to the same object.
BRISK_API BriskObject *brisk_retain(BriskObject *object);
// `object` may be NULL.
BRISK_API void brisk_release(BriskObject *object);
BRISK_API bool brisk_same(BriskObject *left, BriskObject *right);
// NULL for null.
BRISK_API BriskType *brisk_type_of(BriskObject *object);
BRISK_API bool brisk_is_instance(BriskObject *object, BriskType *type);

// `object` is NULL for a constant or a static field, whose class is initialized first.
BRISK_API BriskValue brisk_get_field(BriskField *field, BriskObject *object, BriskError **error);
BRISK_API bool brisk_set_field(BriskField *field, BriskObject *object, BriskValue value, BriskError **error);

// An array of several dimensions counts as its elements in row-major order.
BRISK_API size_t brisk_array_length(BriskObject *array, BriskError **error);
BRISK_API BriskValue brisk_get_element(BriskObject *array, size_t index, BriskError **error);
BRISK_API bool brisk_set_element(BriskObject *array, size_t index, BriskValue value, BriskError **error);
// Copy bytes out of and into an array or a boxed struct that holds no references. The offset is in bytes too.
BRISK_API bool brisk_read_bytes(BriskObject *object, size_t offset, void *bytes, size_t size, BriskError **error);
BRISK_API bool brisk_write_bytes(BriskObject *object, size_t offset, const void *bytes, size_t size,
                                 BriskError **error);

// Calls.

// A virtual method is dispatched on `target`, which is NULL for a static method. A constructor with a NULL target
// makes a new object, which is the result. An exception becomes the error.
BRISK_API BriskValue brisk_invoke(BriskMethod *method, BriskObject *target, const BriskValue *arguments, size_t count,
                                  BriskError **error);

// In the C signature of a method, `this` comes first, a reference is a `BriskObject *`, `ref T` is `T *`, char is
// uint16_t, and other numbers, bool, pointers and structs without references are as in C. Nothing else is accepted.

// A C function that calls the method, at the cost of an ordinary call or little more. If the method throws, the
// function returns zeros and brisk_take_error has the exception; but one that leaves an [UnmanagedCallersOnly] method
// ends the process, as on .NET.
BRISK_API BriskFunction brisk_function_pointer(BriskMethod *method, BriskError **error);
// The first exception that a function pointer has caught on this thread since the last call of this, or NULL.
BRISK_API BriskError *brisk_take_error(void);

// Makes `function` the body of a `[MethodImpl(MethodImplOptions.InternalCall)] extern` method, in every context. The
// name is "Namespace.Type.Method"; for one overload, add its parameters as brisk prints them: "Game.Log(string, int)".
// Handles that the function receives last until it returns, and need no release. One that it returns is released.
BRISK_API bool brisk_register_function(const char *name, BriskFunction function, BriskError **error);
// Inside a registered function: makes it throw the exception when it returns.
BRISK_API bool brisk_throw(BriskObject *exception, BriskError **error);

#ifdef __cplusplus
}
#endif

#endif
