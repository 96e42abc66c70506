// shutdown.h: ends the process.
#pragma once

#include "heap/object.h"

// Raises the exit events, prints the reports that options ask for, saves the cache, and returns
// Environment.ExitCode. A second thread to call it waits for the end of the process.
int shutdown_runtime(void);

// For engine_hooks.before_abort.
void shutdown_before_abort(Object *exception);
