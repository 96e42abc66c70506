// delegate_stubs.h: for each delegate type, the stub that calls a C function and the stub that C calls.
#pragma once

#include "types/member.h"

// An instance method with Invoke's signature, which calls the function in the delegate's `_methodPtrAux`.
MUST_USE bool delegate_native_stub(Type *type, Method **result, Error *error);
// A method with the C convention, to be entered through a Callback.
MUST_USE bool delegate_callback_stub(Type *type, Method **result, Error *error);
