// managed_threads.h: what the host needs from the threads that run managed code.
#pragma once

#include "base/base.h"

// Sets the hooks for finalization and for threads that end. It starts no thread and loads nothing.
void managed_threads_initialize(void);

// After Main has returned, in managed mode: waits until no other foreground thread is running.
void managed_threads_wait_for_foreground(void);
