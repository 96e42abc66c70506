// file.h: whole files, trees of files, and their paths.
#pragma once

#include "base/arena.h"

enum { LARGEST_READ_FILE = 1 << 30 };

// The bytes of a regular file, with a zero after them. Otherwise NULL, and errno is EFBIG if the file has more than
// `limit` bytes, EISDIR or EINVAL if it is not regular, or what the system said.
char *file_read(Arena *arena, const char *path, size_t limit, size_t *size);
// The start of a file as text, without allocating. A missing file is empty.
void file_read_start(const char *path, char *text, size_t capacity);
// Removes a file, or a folder with all that is in it. Links are not followed.
bool file_remove_tree(const char *path);
// The path up to and including its last slash.
char *path_folder(Arena *arena, const char *path);
