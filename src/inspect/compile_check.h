// compile_check.h: `brisk compile`, which puts an assembly's methods through the compiler without running them.
#pragma once

#include "types/assembly.h"

// Compiles each matching body that needs no generic argument, in the tier that --jit names or else in both. Prints each
// failure and the totals; it is an error if there was a failure.
MUST_USE bool compile_check_run(Assembly *assembly, const char *pattern, Error *error);
