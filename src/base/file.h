// file.h: reads whole files.
#pragma once

#include "base/arena.h"

// The bytes of a regular file of at most 1 GB, with a zero after them; or NULL.
char *file_read(Arena *arena, const char *path, size_t *size);
