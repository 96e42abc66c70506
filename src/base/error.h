// error.h: how a function reports bad input. It returns false and fills an Error, which becomes a managed exception
// (or the command's one line) once, at the boundary.
#pragma once

#include "base/base.h"

// Columns: name, the CoreLib exception that it becomes.
#define ERROR_KINDS(X)                                                               \
    X(BAD_IMAGE, "System.BadImageFormatException")                                   \
    X(FILE_NOT_FOUND, "System.IO.FileNotFoundException")                             \
    X(FILE_LOAD, "System.IO.FileLoadException")                                      \
    X(TYPE_LOAD, "System.TypeLoadException")                                         \
    X(MISSING_METHOD, "System.MissingMethodException")                               \
    X(MISSING_FIELD, "System.MissingFieldException")                                 \
    X(INVALID_PROGRAM, "System.InvalidProgramException")                             \
    X(AMBIGUOUS_IMPLEMENTATION, "System.Runtime.AmbiguousImplementationException")   \
    X(AMBIGUOUS_MATCH, "System.Reflection.AmbiguousMatchException")                  \
    X(ENTRY_POINT_NOT_FOUND, "System.EntryPointNotFoundException")                   \
    X(DLL_NOT_FOUND, "System.DllNotFoundException")                                  \
    X(MARSHAL_DIRECTIVE, "System.Runtime.InteropServices.MarshalDirectiveException") \
    X(ARGUMENT, "System.ArgumentException")                                          \
    X(ARGUMENT_NULL, "System.ArgumentNullException")                                 \
    X(ARGUMENT_OUT_OF_RANGE, "System.ArgumentOutOfRangeException")                   \
    X(INVALID_OPERATION, "System.InvalidOperationException")                         \
    X(MEMBER_ACCESS, "System.MemberAccessException")                                 \
    X(METHOD_ACCESS, "System.MethodAccessException")                                 \
    X(TYPE_ACCESS, "System.TypeAccessException")                                     \
    X(FIELD_ACCESS, "System.FieldAccessException")                                   \
    X(NOT_SUPPORTED, "System.NotSupportedException")                                 \
    X(PLATFORM_NOT_SUPPORTED, "System.PlatformNotSupportedException")                \
    X(OUT_OF_MEMORY, "System.OutOfMemoryException")                                  \
    X(NULL_REFERENCE, "System.NullReferenceException")                               \
    X(INDEX_OUT_OF_RANGE, "System.IndexOutOfRangeException")                         \
    X(INVALID_CAST, "System.InvalidCastException")                                   \
    X(ARRAY_TYPE_MISMATCH, "System.ArrayTypeMismatchException")                      \
    X(DIVIDE_BY_ZERO, "System.DivideByZeroException")                                \
    X(OVERFLOW, "System.OverflowException")                                          \
    X(ARITHMETIC, "System.ArithmeticException")                                      \
    X(SYNCHRONIZATION_LOCK, "System.Threading.SynchronizationLockException")         \
    X(DUPLICATE_WAIT_OBJECT, "System.DuplicateWaitObjectException")                  \
    X(APPLICATION, "System.ApplicationException")                                    \
    X(THREAD_STATE, "System.Threading.ThreadStateException")                         \
    X(THREAD_INTERRUPTED, "System.Threading.ThreadInterruptedException")             \
    X(VERIFICATION, "System.Security.VerificationException")

#define AS_ENUM(name, exception) ERROR_##name,
typedef enum {
    ERROR_KINDS(AS_ENUM)
    // Managed code threw: the exception is the current thread's pending one.
    ERROR_PENDING,
    // The work needs an assembly that is not loaded, on a thread that may not bind one.
    ERROR_WOULD_BIND,
} ErrorKind;
#undef AS_ENUM

// Needs no initialization. An empty message selects the exception's default text.
typedef struct {
    ErrorKind kind;
    char message[1020];
} Error;

#define TRY(call)         \
    do {                  \
        if (!(call))      \
            return false; \
    } while (0)

PRINTF_LIKE(3) void error_format(Error *error, ErrorKind kind, const char *format, ...);

// Fills the error and yields false. A macro, so that compilers and analyzers see the constant.
#define error_set(error, kind, ...) (error_format(error, kind, __VA_ARGS__), false)

// As error_set, with the exception's default text.
static inline bool error_set_kind(Error *error, ErrorKind kind) {
    error->kind = kind;
    error->message[0] = '\0';
    return false;
}

// The full name of the exception class, for the kinds in the table.
const char *error_exception_name(ErrorKind kind);
