// suspend.h: the list of attached threads, and stopping them all.
#pragma once

#include "threads/thread.h"

// The attached threads, linked by `next`. Read it between threads_lock and threads_unlock, or while they are stopped.
extern Thread *attached_threads;

void threads_lock(void);
void threads_unlock(void);
// The calling thread joins or leaves the list, waiting for any collection to end.
void threads_add_current(void);
void threads_remove_current(void);

// Stops every other attached thread, and sets its scanned_stack_pointer. They may hold any lock but the list's, that of
// malloc included. The caller is attached and in managed mode.
void threads_stop(void);
void threads_resume(void);

// Has the effect of a full fence on every thread of the process.
void fence_all_threads(void);

// Between these two the calling thread is not stopped, so the code there is short and waits for nothing.
static inline void thread_defer_stop(Thread *thread) {
    __atomic_store_n(&thread->defers_stop, 1, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline void thread_allow_stop(Thread *thread) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    __atomic_store_n(&thread->defers_stop, 0, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (UNLIKELY(LOAD_ACQUIRE(thread->stop_requested)))
        thread_wait_for_collection();
}
