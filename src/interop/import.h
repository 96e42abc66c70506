// import.h: what a P/Invoke names, and the body that converts its arguments when they are not already C's.
#pragma once

#include "types/assembly.h"

typedef struct {
    const char *library, *symbol;
    uint32_t flags;
} Import;

MUST_USE bool import_read(const Method *method, Import *result, Error *error);
// The result is NULL if the C function can be called as it is.
MUST_USE bool import_body(Method *method, MethodBody **result, Error *error);
// For a stub from method_unmanaged_call_thunk.
MUST_USE bool import_indirect_body(Method *thunk, MethodBody **result, Error *error);
