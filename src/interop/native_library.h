// native_library.h: finds and opens shared libraries by the names and in the folders that stock tries.
#pragma once

#include "base/arena.h"
#include "base/error.h"

// The folders of the frameworks and of the application's native assets. The list is kept, not copied.
void native_library_set_search_folders(const char *const *folders, size_t count);

// Hands the path to the system's loader as it is. Both fail with ERROR_DLL_NOT_FOUND, in stock's words.
MUST_USE bool native_library_open(const char *path, void **handle, Error *error);
// Tries the name with and without "lib" and ".so": in the search folders, then beside the assembly at `assembly_path`
// unless that is NULL, then wherever the system looks.
MUST_USE bool native_library_search(const char *name, const char *assembly_path, void **handle, Error *error);
