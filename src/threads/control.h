// control.h: the part of a thread that exists before it starts and after it ends: its managed id, its state, and the
// word that it sleeps on.
//
// Invariants:
//   - A ThreadControl is reused, with its id, and never freed. So a late thread_wake is harmless, and whoever parks
//     tests its own condition afterwards.
#pragma once

#include "threads/wait.h"

// As System.Threading.ThreadState.
enum { THREAD_BACKGROUND = 4, THREAD_UNSTARTED = 8, THREAD_STOPPED = 16, THREAD_WAITING = 32 };
// Ids up to this one fit a thin lock.
enum { THREAD_LARGEST_ID = (1 << 21) - 1 };

struct ThreadControl {
    int32_t managed_id;
    uint32_t references;
    uint32_t state;
    uint32_t signals;
    Waitable ended;      // A manual event.
    Queue owned_mutexes; // Under the wait lock.
    void *thread_object; // The class library's handle to the Thread object of a thread that it created.
    ThreadControl *next_free;
};

// An unstarted foreground thread with one reference. The first has id 1; id 2 is kept for the finalizer thread.
ThreadControl *thread_control_new(void);
ThreadControl *thread_control_for_finalizer(void);
void thread_control_retain(ThreadControl *control);
void thread_control_release(ThreadControl *control);

// Sets and clears bits of the state, and returns the former state.
uint32_t thread_change_state(ThreadControl *control, uint32_t set, uint32_t clear);
// Makes the calling thread a background thread, and waits until no foreground thread is running.
void thread_wait_for_foreground(void);

typedef enum { PARK_WOKEN, PARK_TIMED_OUT, PARK_INTERRUPTED } ParkResult;

// The deadline for a timeout in milliseconds, where -1 is for ever.
uint64_t deadline_after(int32_t timeout);
// Sleeps in native mode until thread_wake, the deadline or, if interruptible, an interrupt, which it consumes.
ParkResult thread_park(uint64_t deadline, bool is_interruptible);
void thread_wake(ThreadControl *control);
void thread_interrupt(ThreadControl *control);
// Consumes the calling thread's pending interrupt, if it has one.
bool thread_take_interrupt(void);
