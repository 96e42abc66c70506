// delegates.h: the fields of a delegate. Calling one is always `_methodPtr(_target, arguments)`.
//
//   Kind             _target       _methodPtr                _methodPtrAux
//   closed           the object    the method's entry point  0
//   static or open   the delegate  the method's thunk        the method's entry point
//   multicast        the delegate  the type's thunk          the Invoke method
//   native function  the delegate  the type's marshaler      the function; _invocationCount is -1
#pragma once

#include "heap/object.h"
#include "types/known.h"

#define DELEGATE_TARGET(delegate) OBJECT_FIELD(Object *, delegate, CORELIB_OFFSET("System.Delegate", "_target"))
#define DELEGATE_CODE(delegate) OBJECT_FIELD(CodeAddress, delegate, CORELIB_OFFSET("System.Delegate", "_methodPtr"))
#define DELEGATE_AUXILIARY(delegate) \
    OBJECT_FIELD(CodeAddress, delegate, CORELIB_OFFSET("System.Delegate", "_methodPtrAux"))
#define DELEGATE_COUNT(delegate) \
    OBJECT_FIELD(intptr_t, delegate, CORELIB_OFFSET("System.MulticastDelegate", "_invocationCount"))

enum { DELEGATE_COUNT_OF_NATIVE_FUNCTION = -1 };
