// activation.h: `new T()` without reflection.
#pragma once

#include "types/member.h"

// A static stub that does what Activator.CreateInstance<T> does; NULL if T is not plainly constructible, in which case
// reflection finds the right exception.
MUST_USE bool activation_stub(Type *type, Method **result, Error *error);
