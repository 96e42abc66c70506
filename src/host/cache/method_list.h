// method_list.h: names exact methods in a form that another process, with other addresses, can resolve.
#pragma once

#include "host/cache/cache_file.h"
#include "types/assembly.h"

// Appends the method to the file, unless it is a stub or involves an assembly from outside the scope. Returns whether
// it did. It calls no malloc.
bool method_list_write(int file, const Method *method, const Application *application, CacheScope scope);

// Takes the next entry from the reader. False if it cannot be resolved.
MUST_USE bool method_list_read(Reader *reader, Method **result, Error *error);
