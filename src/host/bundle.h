// bundle.h: the assemblies inside a single-file application, which the stock host finds for the runtime.
#pragma once

#include "types/assembly.h"

// Takes the host's HOST_RUNTIME_CONTRACT property, which may be NULL. Returns whether the process is such a file.
bool bundle_open(const char *contract);
// Once the runtime has started: loads the program, and from then on binds other names to the bundle's files.
MUST_USE bool bundle_load_program(const char *path, Assembly **result, Error *error);
