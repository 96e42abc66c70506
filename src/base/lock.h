// lock.h: the runtime's internal mutual exclusion. Locks are C globals, never saved data, and none is held while
// managed code runs.
#pragma once

#include <pthread.h>

// All zero is an unlocked lock.
typedef struct {
    pthread_mutex_t mutex;
} Lock;

// Held or asked for, over all threads. Whenever it is zero, no change to saved data is half made.
extern unsigned locks_held;

static inline void lock_acquire(Lock *lock) {
    __atomic_fetch_add(&locks_held, 1, __ATOMIC_ACQUIRE);
    pthread_mutex_lock(&lock->mutex);
}

static inline void lock_release(Lock *lock) {
    pthread_mutex_unlock(&lock->mutex);
    __atomic_fetch_sub(&locks_held, 1, __ATOMIC_RELEASE);
}

// Gives the lock up until the condition is signalled.
static inline void lock_wait(Lock *lock, pthread_cond_t *condition) {
    __atomic_fetch_sub(&locks_held, 1, __ATOMIC_RELEASE);
    pthread_cond_wait(condition, &lock->mutex);
    __atomic_fetch_add(&locks_held, 1, __ATOMIC_ACQUIRE);
}
