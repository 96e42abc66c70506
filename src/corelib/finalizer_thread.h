// finalizer_thread.h: the thread that runs finalizers. It starts when a collection first finds one to run.
#pragma once

#include "base/base.h"

// Starts it sooner. False if the system refuses; each request then tries again.
bool finalizer_thread_start(void);
// Makes it empty the queue. Does not wait.
void finalizer_thread_wake(void);
