// loader.h: starts the type system, and holds its table of calls to higher layers.
#pragma once

#include "types/body.h"

typedef struct {
    // The file of the default context's assembly with this simple name, or NULL.
    const char *(*find_assembly)(const char *name);
    // What an unfilled vtable slot holds.
    CodeAddress (*unresolved_slot)(uint32_t slot);
    // See method_body. It runs no managed code, and is called with no lock held.
    bool (*synthesize_body)(Method *method, MethodBody **result, Error *error);
} LoaderHooks;

extern LoaderHooks loader_hooks;

// While set, this thread fails with ERROR_WOULD_BIND instead of loading an assembly, and the failure is not remembered.
extern __thread bool loader_binding_is_forbidden;

// Opens CoreLib, or adopts the loader's state from a cache file. The regions and hooks are set up first.
MUST_USE bool loader_initialize(const char *corelib_path, Error *error);
