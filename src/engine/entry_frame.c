#include "engine/entry_frame.h"

#include "code/method_code.h"
#include "engine/engine.h"
#include "engine/resolution.h"
#include "engine/x64/stubs.h"

enum { MAXIMUM_ARGUMENTS = 8 };

_Static_assert(sizeof(EntryFrame) <= ENTRY_FRAME_SIZE, "callbacks reserve ENTRY_FRAME_SIZE bytes");
_Static_assert(offsetof(EntryFrame, previous) == ENTRY_PREVIOUS_OFFSET &&
                   offsetof(EntryFrame, native_frame_pointer) == ENTRY_NATIVE_FRAME_OFFSET &&
                   offsetof(EntryFrame, native_stack_pointer) == ENTRY_NATIVE_STACK_OFFSET,
               "callbacks read these");

// Back in native mode, the thread will hold no references.
__attribute__((noinline)) static void attach_and_enter(EntryFrame *entry, uintptr_t frame_pointer) {
    Thread *thread = thread_attach();
    *entry = (EntryFrame){frame_pointer, NULL, ENTRY_NATIVE, 0, thread->stack_high};
    thread->entry_frame = entry;
}

// Each slow path is a last step, so the fast one needs no frame.
void entry_frame_enter_from_native(EntryFrame *entry, uintptr_t frame_pointer) {
    Thread *thread = current_thread;
    if (UNLIKELY(thread == NULL)) {
        attach_and_enter(entry, frame_pointer);
        return;
    }
    // Atomic so that the two loads stay apart: one wide load would wait for the separate stores of the last return.
    *entry = (EntryFrame){frame_pointer, thread->entry_frame, ENTRY_NATIVE, thread->native_frame_pointer,
                          LOAD_ACQUIRE(thread->native_stack_pointer)};
    thread->entry_frame = entry;
    thread_leave_native();
}

void entry_frame_return_to_native(const EntryFrame *entry) {
    Thread *thread = current_thread;
    entry_frame_pop(entry);
    thread->native_frame_pointer = entry->native_frame_pointer;
    STORE_RELEASE(thread->native_stack_pointer, entry->native_stack_pointer);
}

static uintptr_t call_code(EntryKind kind, CodeAddress target, const uintptr_t *arguments, uint32_t count) {
    CHECK(count <= MAXIMUM_ARGUMENTS);
    uintptr_t all_arguments[MAXIMUM_ARGUMENTS] = {0};
    for (uint32_t index = 0; index < count; index++)
        all_arguments[index] = arguments[index];
    current_thread->pending_exception = NULL;
    EntryFrame entry;
    entry_frame_push(&entry, kind);
    uintptr_t result = stub_call_managed(target, all_arguments, &entry);
    entry_frame_pop(&entry);
    return result;
}

static bool call_catching(CodeAddress target, const uintptr_t *arguments, uint32_t count, uintptr_t *result,
                          Error *error) {
    uintptr_t value = call_code(ENTRY_CALL, target, arguments, count);
    if (current_thread->pending_exception != NULL)
        return error_set_kind(error, ERROR_PENDING);
    if (result != NULL)
        *result = value;
    return true;
}

bool engine_call(Method *method, const uintptr_t *arguments, uint32_t count, uintptr_t *result, Error *error) {
    return call_catching(LOAD_ACQUIRE(*method_code(method)->cell), arguments, count, result, error);
}

bool engine_call_virtual(Method *method, const uintptr_t *arguments, uint32_t count, uintptr_t *result, Error *error) {
    if (arguments[0] == 0)
        return error_set_kind(error, ERROR_NULL_REFERENCE);
    CodeAddress target;
    TRY(resolve_virtual_entry_point((Object *)arguments[0], method, &target, error));
    return call_catching(target, arguments, count, result, error);
}

uintptr_t engine_call_root(Method *method, const uintptr_t *arguments, uint32_t count) {
    return call_code(ENTRY_ROOT, method_entry_point(method), arguments, count);
}
