// script_compiler.h: compiles one C# file as `dotnet run app.cs` would, with the SDK's compiler or its whole build.
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    Arena *arena;
    const char *path;   // Absolute.
    const char *name;   // Of the assembly.
    const char *text;   // In UTF-8.
    uint64_t key;       // A hash of the path and the bytes.
    const char *root;   // The .NET installation.
    const char *output; // The folder being filled.
} Script;

// Whether a line starts with the directive.
bool script_has_directive(const Script *script, const char *directive);
// Fills the output folder. `may_cache` lets the compiler, which runs on brisk, use the cache.
MUST_USE bool script_build(const Script *script, bool may_cache, Error *error);
