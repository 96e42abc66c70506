// script.h: `brisk app.cs`. Has a C# file compiled, and keeps the result until the file changes.
#pragma once

#include "base/error.h"

// Whether the path names a C# file: by its extension, or by a `#!` line if it is not named like an assembly.
bool script_is_named_by(const char *path);

// Gives the path of the compiled program. The compiler's messages go to standard error as they are. Without
// `may_keep`, or without a cache folder, the program lasts only until exit.
MUST_USE bool script_compile(const char *path, bool may_keep, const char **assembly, Error *error);
