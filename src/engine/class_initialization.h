// class_initialization.h: runs class constructors and module initializers, as ECMA-335 II.10.5.3.3 lays down.
#pragma once

#include "types/assembly.h"

// The assembly's `<Module>` if it has a module initializer; otherwise NULL. The assembly may be NULL.
MUST_USE bool module_find_initialized_type(Assembly *assembly, Type **result, Error *error);
