// stop_signal.h: interrupts a thread that runs managed code, even if native code has blocked or taken over SIGRTMIN.
// The callers hold the lock of the thread list.
#pragma once

#include "threads/thread.h"

// `handler` runs on the thread's own stack, unless the thread is on its alternate one already.
void stop_signal_install(void (*handler)(ucontext_t *context));
void stop_signal_send(const Thread *thread);
// For a thread that has not answered: finds out why, and changes to a signal that reaches it. False if it blocks all.
bool stop_signal_send_again(Thread *thread);
