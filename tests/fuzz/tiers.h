// tiers.h: compiles a method in every form that running it could ask for.
#pragma once

#include "mutate.h"
#include "types/member.h"

// Baseline code, then, as the seed decides, optimized or hurried code, continuations of its loops, and the resumptions
// that their exits lead to. Nothing runs, so the profile is made up.
void compile_in_all_tiers(Mutant *mutant, Method *method);
