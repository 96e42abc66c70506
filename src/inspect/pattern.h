// pattern.h: selects methods by a glob on Type.Method. A pattern may start at the namespace, at any enclosing type or
// at the method's own name, and leaves generic parameters out: `List.Add`, `System.Text.*`, `Main`.
#pragma once

#include "types/assembly.h"

// A null pattern matches every method. `row` is in the MethodDef table.
bool pattern_matches_row(const char *pattern, const Image *image, uint32_t row);
// Also accepts the name with its type arguments: `List<int>.Add`.
bool pattern_matches_method(const char *pattern, const Method *method);

// Fills the error and yields false.
bool pattern_report_no_match(const char *pattern, const Image *image, Error *error);
