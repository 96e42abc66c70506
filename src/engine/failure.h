// failure.h: the ways in which a program ends abnormally. Each writes stock's words on standard error.
#pragma once

#include "heap/object.h"

// Raises the AppDomain's event and prints the exception. Its finally blocks run before failure_abort_unhandled.
void failure_report_unhandled(Object *exception);
NO_RETURN void failure_abort_unhandled(Object *exception);

NO_RETURN void failure_abort(const char *text);
// Prints the text and the stack from an instruction outwards, then aborts. Runs no managed code.
NO_RETURN void failure_abort_with_stack(const char *text, CodeAddress address, uintptr_t frame_pointer);
// Environment.FailFast. Any argument may be NULL.
NO_RETURN void failure_fail_fast(const char *source, const char *message, Object *exception);
