// saved_assemblies.h: makes a run from a cache file see assemblies arrive as a cold run does.
//
// A cold run loads an assembly while it compiles a method that names it. A warm run compiles nothing, and has every
// assembly of earlier runs already. So it keeps a list of the saved methods that it enters, and when the program lists
// assemblies or listens for their loading, announces those that the IL of these methods names.
#pragma once

#include "types/assembly.h"

// For engine_hooks.method_entered.
void saved_assemblies_note_entry(Method *method);
// For loader_hooks.assembly_loaded.
void saved_assemblies_note_arrival(Assembly *assembly);
