// resolution.h: finds the method behind a virtual call, and gives a method code at its first call.
#pragma once

#include "code/code_info.h"

// The entry point that a virtual call of `declared` reaches on this object. It takes a value type's box.
MUST_USE bool resolve_virtual_entry_point(Object *receiver, Method *declared, CodeAddress *result, Error *error);
