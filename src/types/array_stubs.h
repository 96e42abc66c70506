// array_stubs.h: the bodies of the methods that every array type has.
#pragma once

#include "types/thunks.h"

// For Get, Set and Address. A constructor has no body that could work: `newobj` calls its factory instead.
MUST_USE bool array_method_body(Method *method, MethodBody **result, Error *error);
// A static method with the constructor's parameters that returns the new array.
MUST_USE bool array_constructor_factory(Method *constructor, Method **result, Error *error);
// What `readonly. call Address` calls: the same method without its test of the array's exact class.
MUST_USE bool array_readonly_address(Method *address, Method **result, Error *error);
