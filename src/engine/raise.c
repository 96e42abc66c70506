#include "engine/raise.h"

#include "engine/engine.h"
#include "engine/exception_trace.h"
#include "engine/failure.h"
#include "heap/values.h"
#include "threads/thread.h"
#include "types/known.h"

#include <stdarg.h>
#include <stdio.h>

// Making an exception runs managed code, which may fail in the same way. This many attempts deep, that has no end.
enum { MAXIMUM_NESTING = 8 };

static __thread int nesting;

static bool construct(Method *constructor, Object *first, Object *second, Object **result, Error *error) {
    TRY(object_new(constructor->owner, result, error));
    return engine_call(constructor, ARGUMENTS((uintptr_t)*result, (uintptr_t)first, (uintptr_t)second), NULL, error);
}

static void begin_raising(ErrorKind kind, const char *message) {
    if (++nesting <= MAXIMUM_NESTING)
        return;
    if (kind == ERROR_OUT_OF_MEMORY)
        failure_abort("Out of memory.\n");
    fatal("cannot construct a %s: %s", error_exception_name(kind), message);
}

static void finish_raising(bool succeeded, Object *exception, const Error *error) {
    if (succeeded)
        current_thread->pending_exception = exception;
    else
        engine_raise(error);
    nesting--;
}

static bool set_text_field(Object *object, uint32_t offset, const char *text, size_t size, Error *error) {
    String *string;
    TRY(string_from_utf8_bytes(text, size, &string, error));
    heap_store(&OBJECT_FIELD(Object *, object, offset), &string->header);
    return true;
}

// A failed load names its subject first in its message, between quotes. The exception has a property for it.
static bool set_subject(Object *exception, ErrorKind kind, const char *message, Error *error) {
    const char *field_name = NULL;
    if (kind == ERROR_FILE_NOT_FOUND || kind == ERROR_FILE_LOAD)
        field_name = "<FileName>k__BackingField";
    else if (kind == ERROR_TYPE_LOAD)
        field_name = "_className";
    const char *start = strchr(message, '\'');
    const char *end = start == NULL ? NULL : strchr(start + 1, '\'');
    if (field_name == NULL || end == NULL)
        return true;
    uint32_t offset = corelib_field(error_exception_name(kind), field_name)->offset;
    return set_text_field(exception, offset, start + 1, (size_t)(end - start - 1), error);
}

static bool create_exception(ErrorKind kind, const char *message, Object **result, Error *error) {
    static Method *constructors[ERROR_PENDING];
    if (LOAD_ACQUIRE(constructors[kind]) == NULL)
        STORE_RELEASE(constructors[kind], corelib_method(error_exception_name(kind), ".ctor", 0));
    TRY(construct(constructors[kind], NULL, NULL, result, error));
    if (message[0] == '\0')
        return true;
    TRY(set_text_field(*result, CORELIB_OFFSET("System.Exception", "_message"), message, strlen(message), error));
    return set_subject(*result, kind, message, error);
}

void raise_error(ErrorKind kind, const char *message) {
    if (kind == ERROR_PENDING) {
        CHECK(current_thread->pending_exception != NULL);
        return;
    }
    if (kind == ERROR_WOULD_BIND)
        kind = ERROR_FILE_LOAD;
    if (message == NULL)
        message = "";
    Object *exception = NULL;
    Error error;
    begin_raising(kind, message);
    bool succeeded = create_exception(kind, message, &exception, &error);
    finish_raising(succeeded, exception, &error);
}

void engine_raise(const Error *error) {
    raise_error(error->kind, error->message);
}

void engine_raise_new(ErrorKind kind, const char *format, ...) {
    Error error;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    raise_error(kind, error.message);
}

// Stock's messages leave the enclosing types of the outermost name out, though not those of its arguments.
static const char *unnested_name(Arena *arena, const Type *type) {
    const char *name = type_full_name(arena, type);
    const char *last_plus = memrchr(name, '+', strcspn(name, "["));
    return last_plus == NULL ? name : last_plus + 1;
}

void raise_invalid_cast(const Type *source, const Type *target) {
    Arena arena = {0};
    raise_error(ERROR_INVALID_CAST, arena_format(&arena, "Unable to cast object of type '%s' to type '%s'.",
                                                 unnested_name(&arena, source), unnested_name(&arena, target)));
    arena_release(&arena);
}

void raise_type_initialization(const Type *type, Object *inner) {
    Arena arena = {0};
    const char *name =
        arena_format(&arena, "%s%s%s", type->name_space, *type->name_space != '\0' ? "." : "", type->name);
    Method *constructor = corelib_method("System.TypeInitializationException", ".ctor", 2);
    String *managed_name;
    Object *exception = NULL;
    Error error;
    begin_raising(ERROR_TYPE_LOAD, name);
    bool succeeded = string_from_utf8(name, &managed_name, &error) &&
                     construct(constructor, &managed_name->header, inner, &exception, &error);
    finish_raising(succeeded, exception, &error);
    arena_release(&arena);
}

void raise_again(Object *exception) {
    exception_trace_clear(exception);
    current_thread->pending_exception = exception;
}

void raise_wrapped(Object *thrown) {
    Method *constructor = corelib_method("System.Runtime.CompilerServices.RuntimeWrappedException", ".ctor", 1);
    Object *exception = NULL;
    Error error;
    begin_raising(ERROR_INVALID_PROGRAM, "a thrown object is no exception");
    bool succeeded = construct(constructor, thrown, NULL, &exception, &error);
    finish_raising(succeeded, exception, &error);
}
