// type_query.h: finds a type from its name as a C# programmer writes it: `Dictionary<string, Shop.Order[]>`.
//
// A name may leave out its namespace and enclosing types. It is looked for in the home assembly, then among CoreLib's
// types, then among those of the assemblies that the home references. Errors suggest similar names.
#pragma once

#include "types/assembly.h"

// The text may end with a comma and the name of another home. The result is loaded.
MUST_USE bool type_query_find(Assembly *home, const char *text, Type **result, Error *error);

// Reads types with commas between them, up to and including `closer`, and moves `text` past that. `ref`, `out` or `in`
// before a type makes it a byref.
MUST_USE bool type_query_read_list(Arena *arena, Assembly *home, const char **text, char closer, TypeList *result,
                                   Error *error);
