// memory.h: memory for work that cannot fail, such as compiling the handler of an OutOfMemoryException. Once the
// program has used up what the system gives, it comes from a reserve that was set aside at the start.
#pragma once

#include "base/base.h"

// Sets the reserve aside, and keeps malloc from taking a large part of a limited address space.
void memory_initialize(void);

// As calloc, but it never returns NULL.
void *memory_allocate(size_t size);
// Zeroed pages of the reserve, after the system has refused. An exhausted reserve is fatal.
void *memory_from_reserve(size_t size);
// For what came from either of those, or from malloc.
void memory_free(void *memory);
// For what came from mmap or from the reserve.
void memory_unmap(void *memory, size_t size);
