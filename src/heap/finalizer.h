// finalizer.h: which objects wait to be finalized. The class library's layer has the thread that does it.
#pragma once

#include "heap/object.h"

// In managed mode, for objects whose class has a finalizer.
// Both ways of registering return false if there is no room for another handle.
bool finalizer_register(Object *object);
void finalizer_suppress(Object *object);
bool finalizer_register_again(Object *object);

// The next object to finalize, or NULL. Those with critical finalizers come last.
Object *finalizer_take_next(void);
size_t finalizer_pending_count(void);
