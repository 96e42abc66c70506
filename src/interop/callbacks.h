// callbacks.h: the function pointers through which C calls delegates. A pointer holds for as long as its delegate
// lives, and may then be given to another. All of this needs managed mode.
#pragma once

#include "heap/object.h"

// The same pointer each time for the same delegate.
MUST_USE bool callback_for_delegate(Object *delegate, CodeAddress *result, Error *error);
// NULL if the address is not the callback of a live delegate.
Object *callback_delegate(CodeAddress address);
// For the stub that a callback jumps to: the delegate to invoke. If it has been collected, the process ends.
Object *callback_entered_delegate(void);
