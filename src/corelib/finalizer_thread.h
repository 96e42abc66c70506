// finalizer_thread.h: the thread that runs finalizers. It starts when a collection first finds one to run.
#pragma once

// Makes it empty the queue. Does not wait.
void finalizer_thread_wake(void);
