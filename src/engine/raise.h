// raise.h: makes the exceptions that the runtime itself throws. Each function leaves an exception pending on the
// thread: the one asked for, or the one that making it threw.
#pragma once

#include "heap/object.h"

// A null or empty message selects the exception's default text.
void raise_error(ErrorKind kind, const char *message);
void raise_invalid_cast(const Type *source, const Type *target);
void raise_type_initialization(const Type *type, Object *inner);
// An exception that has been thrown before, without its old stack trace.
void raise_again(Object *exception);
// A RuntimeWrappedException, for a thrown object that is no Exception.
void raise_wrapped(Object *thrown);
