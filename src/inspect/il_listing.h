// il_listing.h: `brisk il`, which prints methods with their flags, locals, instructions and exception clauses.
#pragma once

#include "types/assembly.h"

// Prints to standard output. It is an error if the pattern matches no method.
MUST_USE bool il_listing_print(const Image *image, const char *pattern, Error *error);
// One instruction of a method that has a body.
const char *il_listing_instruction(Arena *arena, const Method *method, const IlInstruction *instruction);
