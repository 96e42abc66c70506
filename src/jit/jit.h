// jit.h: IL in, published machine code out. Any thread may compile, attached or not: the compiler runs no managed code.
#pragma once

#include "code/exit.h"

// Compiles the whole method. Baseline code is also recorded in the method's MethodCode, so compile it only once.
// Neither tier changes the method's cell.
MUST_USE bool jit_compile(Method *method, Tier tier, const CodeInfo **result, Error *error);

// Optimizes the whole method at a fraction of the usual cost. The code reports when it runs much.
MUST_USE bool jit_compile_in_a_hurry(Method *method, const CodeInfo **result, Error *error);

// Compiles the optimized continuation of a loop in baseline code.
MUST_USE bool jit_compile_continuation(LoopSite *loop, const CodeInfo **result, Error *error);

// Compiles the baseline code that goes on from a site of an exit.
MUST_USE bool jit_compile_resumption(const ResumeSite *site, const CodeInfo **result, Error *error);

// Whether --off can name this pass, and the names in order, ending with NULL.
bool jit_has_pass(const char *name);
const char *jit_pass_name(uint32_t index);
