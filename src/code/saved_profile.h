// saved_profile.h: carries a profile over to later runs. A method that starts in saved optimized code gathers no
// profile, yet may be inlined into code that is compiled then.
#pragma once

#include "code/method_code.h"

// Keeps what the method's baseline code has seen so far, or, if a profile has been kept before, the blocks that are
// new.
void saved_profile_keep(Method *method);
// Adds the kept profile, if any, to this run's, once.
void saved_profile_merge(MethodCode *code);
