// cache_folder.h: the user's folder of cache files and compiled scripts. An entry is a file or a folder in it; its time
// of modification tells when it was last used.
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <sys/stat.h>

// $XDG_CACHE_HOME/brisk or ~/.cache/brisk, created if need be. NULL if there is no such folder that only this user can
// write to.
const char *cache_folder_find(Arena *arena);

// Waits until no other process holds the folder, and holds it until this one ends.
void cache_folder_lock(const char *path);
// Marks a save as under way for as long as any process has this thread's open files. It never waits, and leaves the
// standard descriptors free.
void cache_folder_begin_save(const char *path);
void cache_folder_note_use(const char *path, const struct stat *status);
// Removes the least recently used entries until the rest fit the limit.
void cache_folder_trim(void);
// Removes a file, or a folder with all that is in it. Links are not followed.
bool remove_tree(const char *path);

// Records the state of the files in a folder, and tells later whether they are still the same. The content of those
// whose names start with `stem` is checked; of any other, what the file system says about it.
bool cache_folder_seal(const char *path, const char *stem);
bool cache_folder_is_sealed(const char *path, const char *stem);

// `brisk cache list` and `brisk cache clear`. They first let the saves that are under way end.
void cache_folder_list(void);
MUST_USE bool cache_folder_clear(Error *error);
