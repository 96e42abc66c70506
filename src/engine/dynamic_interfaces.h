// dynamic_interfaces.h: casts and calls on an object, which through IDynamicInterfaceCastable may have interfaces that
// its class lacks. For such an object, these run managed code.
#pragma once

#include "heap/object.h"
#include "types/member.h"

// Whether an object whose class is no instance of `type` is one all the same. With `must_match`, an object that is
// asked and says no fails with its own exception.
MUST_USE bool object_claims_type(Object *object, Type *type, bool must_match, bool *result, Error *error);

// As method_resolve_virtual. What an object answers holds for all objects of its class.
MUST_USE bool object_resolve_virtual(Object *receiver, Method *declared, Method **result, Error *error);
