// exposure.h: finds the variables of a method whose address may be kept beyond the instruction or call that uses it. A
// continuation must leave those where they lie in the baseline frame.
#pragma once

#include "types/member.h"

// One flag per variable, arguments first. NULL means every variable whose address is taken.
const bool *find_exposed_variables(Arena *arena, Method *method);
