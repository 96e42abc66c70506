// tiering.h: decides when baseline code has run enough to be optimized, and has it compiled.
//
// Invariants:
//   - Running code never waits for the optimizer, except under --stress=tier and `explain`, where the calling thread
//     compiles so that the result does not depend on timing.
//   - A failed optimization changes nothing: the baseline code goes on running.
#pragma once

#include "code/exit.h"

bool tiering_may_optimize(const Method *method);
// Sets the countdown of a method that is about to run for the first time.
void tiering_start_counting(MethodCode *code);

// HELPER_HOT_METHOD, and HELPER_HOT_LOOP for a loop that has no continuation yet.
void tiering_method_is_hot(Method *method);
CodeAddress tiering_loop_is_hot(LoopSite *loop);
// HELPER_SAMPLE_METHOD.
void tiering_method_was_sampled(Method *method);

// Counts an exit of optimized code. If it keeps being taken, the code is dropped, to be profiled and compiled again.
void tiering_exit_was_taken(const CodeInfo *code, const Exit *exit);
