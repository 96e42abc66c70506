// member_text.h: types and methods as C# spells them.
#pragma once

#include "image/metadata.h"
#include "types/member.h"

// "List" for "List`1".
const char *name_without_arity(Arena *arena, const char *name);
// "Namespace.Outer.Inner" for a TypeDef, without generic parameters.
const char *type_path_text(Arena *arena, const Image *image, uint32_t token);
// "(int, ref string)".
const char *method_parameters_text(Arena *arena, Method *method);
// "Parse<T>(string)".
const char *method_spelling(Arena *arena, Method *method);
// "Name<T, U>".
const char *with_variables(Arena *arena, const char *name, TextList variables);
