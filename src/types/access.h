// access.h: what the IL of a method may name (ECMA-335 I.8.5.3).
//
// Each function fails with ERROR_TYPE_ACCESS, ERROR_METHOD_ACCESS or ERROR_FIELD_ACCESS if the caller may not, or with
// the error of a type that it had to load in order to tell.
#pragma once

#include "types/assembly.h"

// As on stock, dynamic methods and the runtime's stubs may name anything. A precompiled image is trusted too.
static inline bool access_is_checked(const Method *caller) {
    return !caller->owner->assembly->image->is_precompiled && caller->token != 0 && caller->body->tokens == NULL;
}

MUST_USE bool access_check_type(Method *caller, Type *type, Error *error);
// The token is the one that names the method.
MUST_USE bool access_check_method(Method *caller, uint32_t token, Method *method, Error *error);
MUST_USE bool access_check_field(Method *caller, Field *field, Error *error);
