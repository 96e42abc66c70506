// compilation.h: the engine's calls to the compiler, and the reuse of the optimized code that earlier runs compiled.
#pragma once

#include "code/exit.h"
#include "code/facts.h"
#include "code/method_code.h"

MUST_USE bool compile_baseline(Method *method, const CodeInfo **result, Error *error);
// The whole method, or with `loop` a continuation. The result is kept for later runs, but not yet put to use.
MUST_USE bool compile_optimized(Method *method, LoopSite *loop, const CodeInfo **result, Error *error);
MUST_USE bool compile_in_a_hurry(Method *method, const CodeInfo **result, Error *error);

// Sets the result if the verdict is FACTS_HOLD. No saved code is FACTS_FAIL. It may run managed code.
FactVerdict find_saved_code(Method *method, const LoopSite *loop, const CodeInfo **result);

// Tells the engine's hooks that code from a cache file is about to run.
void announce_entry(Method *method);
MUST_USE bool compile_resumption(const ResumeSite *site, const CodeInfo **result, Error *error);
