// thread.h: the runtime's record of a thread that can run managed code.
//
// Invariants:
//   - The GS segment base of an attached thread is its Thread, so compiled code reaches a field as gs:[offset].
//   - A thread in *managed mode* (native_stack_pointer is zero) may be stopped by a signal at any instruction, C code
//     included. Its stack and registers are scanned conservatively, so C code needs no handles for its locals.
//   - A thread in *native mode* has every reference that it holds above native_stack_pointer. It gets no signal, does
//     not touch the heap, and waits for the end of a collection before it returns to managed mode.
#pragma once

#include "arch/x64/thread_context.h"
#include "threads/limits.h"
#include "threads/system.h"
#include "types/member.h"

#include <pthread.h>
#include <semaphore.h>

typedef struct EntryFrame EntryFrame; // The engine's record of a call from C into managed code.
typedef struct ThreadControl ThreadControl;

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
    int64_t sample_countdown; // Hurried code takes its work off this, and calls HELPER_SAMPLE_METHOD below zero.
    // For the write barrier; see heap.h.
    uintptr_t young_start, young_size, old_start, old_size, cards;
    EntryFrame *entry_frame; // The innermost.
    uintptr_t stack_low, stack_high;
    Object *managed_thread;
    ThreadControl *control;
    struct Thread *next, *previous;
    pthread_t os_thread;
    pid_t os_id;
    bool is_deaf; // SIGRTMIN does not reach it; see stop_signal.h.
    // For thread_spawn_attached.
    void (*start_function)(void *);
    void *start_argument;
    sem_t *attachment;
    // While set, the stop signal does nothing; the thread tests stop_requested after clearing it.
    uint32_t defers_stop;
    uintptr_t parked_stack_pointer;  // Not zero while the thread waits for the end of a collection.
    uintptr_t scanned_stack_pointer; // The collector's: where this stopped thread's references begin.
    uint64_t allocated_bytes;        // The unused part of the allocation block included.
    uint32_t hash_state;
    int32_t exit_countdown; // The chances to leave optimized code that will be passed over; see ResumeSite.is_sampled.
    // Where a tail call parks the structs that it passes by address. Scanned conservatively.
    _Alignas(32) char tail_arguments[THREAD_TAIL_ARGUMENTS_SIZE];
} Thread;

// Each thread's block of thread statics starts this far from its Thread, zeroed, THREAD_STATICS_CAPACITY bytes long.
enum { THREAD_STATICS_OFFSET = 8192 };

// NULL on a thread that is not attached.
extern __thread Thread *current_thread;

typedef struct {
    // Where a thread that a signal stopped at `address` must resume: the start of the inline allocation that it is in,
    // or else the same address. Runs in the signal handler. The engine sets it.
    CodeAddress (*restart_address)(CodeAddress address);
    // Fills the write barrier's fields, while no collection can change them. The heap sets it.
    void (*attached)(Thread *thread);
    // Runs on a thread that is about to detach, in managed mode. May be NULL.
    void (*detaching)(Thread *thread);
} ThreadHooks;

extern ThreadHooks thread_hooks;

// Attaches the calling thread, which is not attached yet, and leaves it in managed mode with an alternate signal stack.
// The first thread gets managed id 1 and is a foreground thread; later ones are background threads. A thread that ends
// while attached is detached then, so a foreign thread that calls in needs nothing more. Comes after heap_initialize.
Thread *thread_attach(void);
// In either mode.
void thread_detach(void);

// Calls the function on this thread, on a stack several times as large as stock gives Main. Attach inside it.
int thread_run_on_large_stack(int (*function)(void *), void *argument);
// Starts a detached, unattached thread. `stack_size` is what stock would be asked for, or zero. False if the system
// refuses, or too little address space would be left.
MUST_USE bool thread_spawn(void *(*function)(void *), void *argument, size_t stack_size);
// The same for a thread that is attached while it runs the function. If it starts, it takes over one reference to
// `control`.
MUST_USE bool thread_spawn_attached(ThreadControl *control, void (*function)(void *), void *argument,
                                    size_t stack_size);

// Zeroes the stack just below the caller. Frames have slots that they never write, and on a thread that then sleeps,
// what earlier calls left there would keep objects and collectible code alive.
void thread_wipe_dead_stack(void);

// For a thread of the runtime's own that is never attached: names it, and leaves the process's signals to others.
void thread_become_helper(const char *name);

// The callee-saved registers of a C function that is in native mode.
typedef struct {
    uintptr_t registers[CAPTURED_REGISTER_COUNT];
} NativeScope;

// For C code that is about to block: `NativeScope scope; thread_enter_native(&scope); ...; thread_leave_native();`, all
// in one function, on an attached thread. That function's references stay pinned meanwhile. Waiting for a Lock needs
// none of this.
__attribute__((always_inline)) static inline void thread_enter_native(NativeScope *scope) {
    STORE_RELEASE(current_thread->native_stack_pointer, capture_registers(scope->registers));
}

// HELPER_WAIT_FOR_COLLECTION. Preserves errno.
void thread_wait_for_collection(void);

static inline void thread_leave_native(void) {
    Thread *thread = current_thread;
    __atomic_store_n(&thread->native_stack_pointer, 0, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (UNLIKELY(LOAD_ACQUIRE(thread->stop_requested)))
        thread_wait_for_collection();
}

// Keeps a reference in a register or in the frame, and so pinned, up to this point.
static inline void keep_alive(const void *reference) {
    __asm__ volatile("" : : "r"(reference) : "memory");
}
