// native_libraries.h: binds P/Invokes, asking the program's resolvers in stock's order.
#pragma once

#include "interop/import.h"

// It may run managed code.
MUST_USE bool native_libraries_bind(Method *method, const Import *import, void **function, Error *error);
