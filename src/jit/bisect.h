// bisect.h: --bisect=N lets the optimizer take only its first N steps, so that a binary search over N finds the step
// that breaks a program. A step is the decision to optimize a method, or one use of a pass that --off can name.
#pragma once

#include "code/method_code.h"

// Whether the method may be optimized. The thread's later steps are counted as its steps.
bool bisect_allows_method(const Method *method);
bool bisect_allows_pass(const char *name);
