// exceptions.c: the native half of Exception and its kin, and of Environment.FailFast.
#include "base/statistics.h"
#include "corelib/corelib.h"
#include "corelib/reflection/reflection.h"
#include "engine/engine.h"
#include "engine/exception_trace.h"
#include "engine/failure.h"
#include "heap/values.h"
#include "types/known.h"

// The kinds are those of Exception.ExceptionMessageKind.
static void get_message_from_native_resources(int32_t kind, String **result) {
    enum { THREAD_ABORT = 1, THREAD_INTERRUPTED };
    if (kind == THREAD_ABORT)
        return_text("Thread was being aborted.", result);
    else if (kind == THREAD_INTERRUPTED)
        return_text("Thread was interrupted from a waiting state.", result);
    else
        return_text("Insufficient memory to continue the execution of the program.", result);
}

static void get_message_for_hresult(uint32_t hresult, String **result) {
    static const struct {
        uint32_t hresult;
        const char *text;
    } messages[] = {
        {0x80070002, "The system cannot find the file specified.\n"},
        {0x8007000B, "An attempt was made to load a program with an incorrect format.\n"},
        {0x80131621, "Could not find or load a specific file. (0x80131621)"},
    };
    for (size_t index = 0; index < COUNT_OF(messages); index++) {
        if (messages[index].hresult == hresult) {
            return_text(messages[index].text, result);
            return;
        }
    }
    Arena arena = {0};
    return_text(arena_format(&arena, "0x%08X", hresult), result);
    arena_release(&arena);
}

static void get_file_load_message(UNUSED int32_t hresult, String **result) {
    return_text("Could not load file or assembly '{0}'. {1}", result);
}

static void get_type_load_message(UNUSED int32_t resource, String **result) {
    return_text("Could not load type '{0}' from assembly '{1}'.", result);
}

static void get_frozen_stack_trace(Object **exception, Object **result) {
    *result = exception_trace(*exception);
}

static void get_method_from_stack_trace(Object **trace, Object **result) {
    Arena arena = {0};
    Method *method = (Method *)(uintptr_t)trace_frames(&arena, *trace).items[0].method;
    arena_release(&arena);
    Error error;
    corelib_check(method_object(method, result, &error), &error);
}

static uint32_t get_exception_count(void) {
    return (uint32_t)__atomic_load_n(&statistics[STATISTIC_EXCEPTIONS], __ATOMIC_RELAXED);
}

// Stock shares a few preallocated exceptions between threads. Here every exception is an ordinary object.
static bool is_immutable_agile_exception(UNUSED Object *exception) {
    return false;
}

static void prepare_for_foreign_raise(void) {
    next_throw_keeps_trace = true;
}

static void fail_fast(UNUSED int32_t *mark, const uint16_t *message, Object **exception, const uint16_t *source) {
    Arena arena = {0};
    failure_fail_fast(utf16_text_to_utf8(&arena, source), utf16_text_to_utf8(&arena, message), *exception);
}

NATIVE_ENTRIES(exceptions, {"Environment_FailFast", fail_fast},
               {"ExceptionNative_GetFrozenStackTrace", get_frozen_stack_trace},
               {"ExceptionNative_GetMessageFromNativeResources", get_message_from_native_resources},
               {"ExceptionNative_GetMethodFromStackTrace", get_method_from_stack_trace},
               {"FileLoadException_GetMessageForHR", get_message_for_hresult},
               {"GetFileLoadExceptionMessage", get_file_load_message},
               {"GetTypeLoadExceptionMessage", get_type_load_message},
               {"Exception.GetExceptionCount", get_exception_count},
               {"Exception.IsImmutableAgileException", is_immutable_agile_exception},
               {"Exception.PrepareForForeignExceptionRaise", prepare_for_foreign_raise});
