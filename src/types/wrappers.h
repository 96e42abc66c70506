// wrappers.h: the bodies of a delegate type's methods and of synchronized methods.
#pragma once

#include "types/thunks.h"

// The Invoke method of a delegate type, and its signature.
MUST_USE bool delegate_invoke_method(Type *type, Method **invoke, Signature **signature, Error *error);

// For `.ctor`, Invoke, BeginInvoke and EndInvoke.
MUST_USE bool delegate_method_body(Method *method, MethodBody **result, Error *error);
// An instance method with Invoke's signature that calls each delegate in the list of `this`.
MUST_USE bool delegate_multicast_thunk(Type *type, Method **result, Error *error);

// A body that runs `inner`, the method's own IL, inside the monitor of `this` or of the method's type.
MUST_USE bool synchronized_method_body(Method *method, MethodBody *inner, MethodBody **result, Error *error);

// A second method with the same name, token and type arguments, which is never virtual and has no body yet.
Method *method_create_twin(const Method *method, Signature *signature);
