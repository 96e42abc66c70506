// lock.h: the runtime's internal mutual exclusion. Locks are C globals, never saved data, and none is held while
// managed code runs.
#pragma once

#include <pthread.h>

// All zero is an unlocked lock.
typedef struct {
    pthread_mutex_t mutex;
} Lock;

static inline void lock_acquire(Lock *lock) {
    pthread_mutex_lock(&lock->mutex);
}

static inline void lock_release(Lock *lock) {
    pthread_mutex_unlock(&lock->mutex);
}
