// calls.c: how a call of the API enters the runtime and leaves it, and how its failure reaches the host.
#include "host/embed/embed.h"

#include "base/memory.h"
#include "heap/handle.h"

#include <stdlib.h>

static bool is_started;

// A thread with no managed frames holds no references.
static void give_thread_back(void) {
    current_thread->native_frame_pointer = 0;
    STORE_RELEASE(current_thread->native_stack_pointer, current_thread->stack_high);
}

void api_set_started(void) {
    give_thread_back();
    STORE_RELEASE(is_started, true);
}

static bool check_entry(uintptr_t frame, Error *error) {
    if (!LOAD_ACQUIRE(is_started))
        return error_set(error, ERROR_INVALID_OPERATION, "the runtime is not running; call brisk_start first");
    if (current_thread == NULL) {
        thread_attach();
        give_thread_back();
    }
    return frame - current_thread->stack_low < current_thread->stack_high - current_thread->stack_low ||
           error_set(error, ERROR_NOT_SUPPORTED,
                     "brisk was called on a fiber's or a signal handler's stack; call it on the thread's own");
}

bool api_enter(ApiCall *call, void *frame, BriskError **report) {
    call->is_entered = false;
    TRY(report == NULL || *report == NULL);
    if (!check_entry((uintptr_t)frame, &call->error)) {
        api_report_error(report, &call->error);
        return false;
    }
    entry_frame_enter_from_native(&call->entry, (uintptr_t)frame);
    call->is_entered = true;
    call->report = report;
    call->arena = (Arena){0};
    call->thrown = current_thread->pending_exception;
    current_thread->pending_exception = NULL;
    return true;
}

void api_leave(ApiCall *call) {
    if (!call->is_entered)
        return;
    arena_release(&call->arena);
    current_thread->pending_exception = call->thrown;
    entry_frame_return_to_native(&call->entry);
}

void api_report(ApiCall *call) {
    api_report_error(call->report, &call->error);
}

static char *copy_text(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(memory_allocate(size), text, size);
}

// IL can throw any object, and an exception's Message can throw too.
static const char *message_of(Arena *arena, Object *exception) {
    uintptr_t message = 0;
    Error ignored;
    if (type_is_instance_of(object_type(exception), known_type(KNOWN_EXCEPTION)) &&
        !engine_call_virtual(corelib_method("System.Exception", "get_Message", 0), ARGUMENTS((uintptr_t)exception),
                             &message, &ignored))
        current_thread->pending_exception = NULL;
    return string_to_utf8(arena, (String *)message) ?: "";
}

void api_report_error(BriskError **report, const Error *error) {
    if (report == NULL)
        return;
    Arena arena = {0};
    Object *exception = error->kind == ERROR_PENDING ? error_catch(error) : NULL;
    const char *name =
        exception != NULL ? type_full_name(&arena, object_type(exception)) : error_exception_name(error->kind);
    const char *message = exception != NULL ? message_of(&arena, exception) : error->message;
    *report = memory_allocate(sizeof **report);
    **report = (BriskError){copy_text(name), copy_text(*message != '\0' ? message : name), api_handle(exception)};
    arena_release(&arena);
}

void brisk_error_clear(BriskError **error) {
    if (error == NULL || *error == NULL)
        return;
    brisk_release((*error)->exception);
    memory_free((char *)(*error)->type_name);
    memory_free((char *)(*error)->message);
    memory_free(*error);
    *error = NULL;
}

BriskObject *api_handle(void *object) {
    return object == NULL ? NULL : (BriskObject *)handle_new(HANDLE_STRONG, object);
}

BriskObject *brisk_retain(BriskObject *object) {
    API_ENTER(NULL, NULL);
    return api_handle(api_object(object));
}

void brisk_release(BriskObject *object) {
    const Thread *thread = current_thread;
    bool is_lent = thread != NULL && (uintptr_t)object - thread->stack_low < thread->stack_high - thread->stack_low;
    if (object != NULL && !is_lent)
        handle_free((Handle *)object);
}
