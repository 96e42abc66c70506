// accessors.h: the bodies of [UnsafeAccessor] methods, which reach another type's private members.
#pragma once

#include "types/body.h"

// For any method that should have IL and has none. A member that is not there fails as a missing field or method.
// Types that are given by name are resolved by managed code, so a thread that may not bind fails with ERROR_WOULD_BIND.
MUST_USE bool accessor_body(Method *method, MethodBody **result, Error *error);
