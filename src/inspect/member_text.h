// member_text.h: methods as C# spells them, for telling overloads apart.
#pragma once

#include "types/member.h"

// "(int, ref string)".
const char *method_parameters_text(Arena *arena, Method *method);
// "Parse<T>(string)".
const char *method_spelling(Arena *arena, Method *method);
