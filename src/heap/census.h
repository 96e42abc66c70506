// census.h: a look at every live object.
#pragma once

#include "heap/object.h"

// Collects everything, then visits what is left with all other threads stopped, so the visitor takes no lock and calls
// no malloc. Objects that other threads make in between may be missed. It needs managed mode.
void heap_census(void (*visit)(Object *object, size_t size));
