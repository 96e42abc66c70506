// loader.h: starts the type system, and holds its table of calls to higher layers.
#pragma once

#include "types/assembly.h"

// The moments at which binding asks managed code.
typedef enum {
    RESOLVE_FIRST, // Before the default context is tried: the Load override of any other context.
    RESOLVE_LAST,  // When nothing was found: satellite folders, then the Resolving and AssemblyResolve events.
} ResolveStep;

typedef struct {
    // The file of the default context's assembly with this simple name, or NULL.
    const char *(*find_assembly)(const char *name);
    // What an unfilled vtable slot holds.
    CodeAddress (*unresolved_slot)(uint32_t slot);
    // See method_body. It runs managed code only where binding may, and is called with no lock held.
    bool (*synthesize_body)(Method *method, MethodBody **result, Error *error);

    // The hooks below may be NULL. They may run managed code, and are called with no lock held.
    // Leaves the result NULL if managed code has no answer. `requester` may be NULL.
    bool (*resolve_assembly)(LoadContext *context, const AssemblyName *name, Assembly *requester, ResolveStep step,
                             Assembly **result, Error *error);
    // Once per run for each assembly that is loaded or bound, CoreLib aside.
    void (*assembly_loaded)(Assembly *assembly);
    // Gives managed code a chance to complete an emitted type that is needed.
    bool (*request_type)(Assembly *assembly, uint32_t token, Error *error);
    // Zeroes a part of every thread's statics. Needed once there are zones.
    void (*clear_thread_statics)(uint32_t offset, uint32_t size);
} LoaderHooks;

extern LoaderHooks loader_hooks;

// While set, this thread fails with ERROR_WOULD_BIND instead of loading an assembly, and the failure is not remembered.
extern __thread bool loader_binding_is_forbidden;

// Opens CoreLib, or adopts the loader's state from a cache file. The regions and hooks are set up first.
MUST_USE bool loader_initialize(const char *corelib_path, Error *error);
// Unlinks the transient assemblies, in a copy of the process that is about to be saved. Takes no lock.
void loader_drop_transient_assemblies(void);

// Drops all that the loader remembers of dead zones. Comes before any of them is freed.
void loader_forget_dead_zones(void);
