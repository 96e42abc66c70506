// shutdown.h: ends the process.
#pragma once

#include "heap/object.h"

// Raises the exit events, prints the reports that options ask for, saves the cache, and exits with
// Environment.ExitCode. A second thread to call it waits for the end.
NO_RETURN void shutdown_process(void);

// For engine_hooks.before_abort.
void shutdown_before_abort(Object *exception);
