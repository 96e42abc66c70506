// wait.h: events, semaphores and mutexes, and waiting for one, any or all of several. One lock guards them all, which
// makes a wait for all atomic. A signal hands the object straight to a waiter, so no later thread can take it first.
#pragma once

#include "threads/queue.h"
#include "threads/thread.h"

typedef enum {
    WAITABLE_MANUAL_EVENT,
    WAITABLE_AUTOMATIC_EVENT,
    WAITABLE_SEMAPHORE,
    WAITABLE_MUTEX,
    WAITABLE_NAMED_MUTEX, // Only for the functions of named_mutex.h.
} WaitableKind;

typedef struct {
    QueueLink owned; // Of a mutex, in its owner's list.
    WaitableKind kind;
    int32_t count;   // Of an event, 1 when it is set; of a mutex, how often its owner has entered.
    int32_t maximum; // Of a semaphore.
    bool is_abandoned;
    ThreadControl *owner;
    Queue waiters;
} Waitable;

// A wait gives the index of the object that it got, that plus WAIT_ABANDONED, or one of the other two.
enum { WAIT_ABANDONED = 128, WAIT_INTERRUPTED = 192, WAIT_TIMED_OUT = 258 };
enum { WAIT_MAXIMUM_OBJECTS = 64 };

enum {
    WAIT_FOR_ALL = 1,
    WAIT_UNINTERRUPTIBLE = 2,
    WAIT_AT_FRONT = 4, // Ahead of earlier waiters, which keeps the fewest pool threads busy.
};

// In managed mode. With WAIT_FOR_ALL, the objects differ from each other.
int wait_for_objects(Waitable *const *objects, uint32_t count, int32_t timeout, unsigned flags);

void event_set(Waitable *event);
void event_reset(Waitable *event);
// False if that would pass the maximum.
MUST_USE bool semaphore_release(Waitable *semaphore, int32_t count, int32_t *previous);
// False if the calling thread is not the owner.
MUST_USE bool mutex_release(Waitable *mutex);
// Takes a mutex from any owner, before its memory is freed.
void mutex_disown(Waitable *mutex);
// For a thread that ends.
void abandon_owned_mutexes(ThreadControl *control);
