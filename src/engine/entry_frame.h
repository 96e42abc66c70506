// entry_frame.h: the record of each place where C has called managed code. No exception passes one: it is caught there,
// or ends the process.
#pragma once

#include "heap/object.h"
#include "threads/thread.h"

typedef enum {
    ENTRY_CALL,   // Leaves an exception pending for its caller.
    ENTRY_FILTER, // Likewise. The filter runs on its method's frame, so the chain of frame pointers skips this entry.
    ENTRY_ROOT,   // A thread's outermost call, where an exception is unhandled.
    ENTRY_NATIVE, // A callback from native code; likewise.
} EntryKind;

struct EntryFrame {
    // Of the routine that made the call, or of the callback itself.
    uintptr_t frame_pointer;
    EntryFrame *previous;
    EntryKind kind;
    // The native-mode state that a callback interrupted. The stack pointer is zero if the thread was in managed mode.
    uintptr_t native_frame_pointer, native_stack_pointer;
};

static inline void entry_frame_push(EntryFrame *entry, EntryKind kind) {
    *entry = (EntryFrame){.previous = current_thread->entry_frame, .kind = kind};
    current_thread->entry_frame = entry;
}

static inline void entry_frame_pop(const EntryFrame *entry) {
    current_thread->entry_frame = entry->previous;
}

// HELPER_ENTER_FROM_NATIVE, and its reverse, which compiled code does inline.
void entry_frame_enter_from_native(EntryFrame *entry, uintptr_t frame_pointer);
void entry_frame_return_to_native(const EntryFrame *entry);
