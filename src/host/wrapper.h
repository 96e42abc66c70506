// wrapper.h: builds the bodies of CoreLib methods to which the host adds a step. For use with REPLACE_METHOD.
#pragma once

#include "types/il_builder.h"

// Emits a call of the method's own IL, moved to a hidden method, with the method's arguments. A failure discards the
// builder.
MUST_USE bool wrapper_call_original(IlBuilder *builder, Method *method, Error *error);
// Emits the return. Always true.
bool wrapper_finish(IlBuilder *builder, MethodBody **result);

// A whole body: a call of the native entry, which takes and returns nothing, and then the method's own IL.
MUST_USE bool wrapper_with_prelude(const char *entry_name, Method *method, MethodBody **result, Error *error);
