// thread.h: the runtime's record of a thread that can run managed code.
//
// Invariants:
//   - The GS segment base of an attached thread is its Thread, so compiled code reaches a field as gs:[offset].
//   - A thread in *managed mode* (native_stack_pointer is zero) may be stopped by a signal at any instruction, C code
//     included. Its stack and registers are scanned conservatively, so C code needs no handles for its locals.
//   - A thread in *native mode* has every reference that it holds above native_stack_pointer. It gets no signal, does
//     not touch the heap, and waits for the end of a collection before it returns to managed mode.
#pragma once

#include "types/member.h"

typedef struct EntryFrame EntryFrame; // The engine's record of a call from C into managed code.

enum { THREAD_TAIL_ARGUMENTS_SIZE = 2048 };

typedef struct Thread {
    struct Thread *self;
    // The zeroed block that inline allocation bumps through.
    char *allocation_next, *allocation_end;
    Object *pending_exception;
    // Compiled code enters native mode by storing RBP, then RSP, here. It leaves by zeroing native_stack_pointer and
    // then calling HELPER_WAIT_FOR_COLLECTION if stop_requested is set. It needs no fence: the collector has
    // membarrier.
    uintptr_t native_frame_pointer, native_stack_pointer;
    uint32_t stop_requested;
    int32_t managed_id;
    // Constants for the write barrier; see heap.h.
    uintptr_t young_start, young_size, old_start, old_size, cards;
    EntryFrame *entry_frame; // The innermost.
    uintptr_t stack_low, stack_high;
    Object *managed_thread;
    // Where a tail call parks the structs that it passes by address. Scanned conservatively.
    _Alignas(32) char tail_arguments[THREAD_TAIL_ARGUMENTS_SIZE];
} Thread;

// Each thread's block of thread statics starts this far from its Thread, zeroed, THREAD_STATICS_CAPACITY bytes long.
enum { THREAD_STATICS_OFFSET = 8192 };

// NULL on a thread that is not attached.
extern __thread Thread *current_thread;
