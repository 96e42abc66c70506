// cache_folder.h: the user's folder of cache files and compiled scripts. An entry is a file or a folder in it; its time
// of modification tells when it was last used.
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <sys/stat.h>

// What is cached becomes executable code, so it must be something that nobody else could have written.
bool cache_is_only_ours(const struct stat *status);
// $XDG_CACHE_HOME/brisk or ~/.cache/brisk, created if need be. NULL if there is no such folder that only this user can
// write to.
const char *cache_folder_find(Arena *arena);

// Waits until no other process holds the folder, and holds it until this one ends.
void cache_folder_lock(const char *path);
// Marks a save as under way for as long as any process has this thread's open files. It never waits, and leaves the
// standard descriptors free.
void cache_folder_begin_save(const char *path);
void cache_folder_note_use(const char *path, const struct stat *status);
// Takes the limit on the folder's size from BRISK_CACHE_MEGABYTES, if that is set.
MUST_USE bool cache_folder_read_limit(Error *error);
// Removes the least recently used entries until the rest fit the limit.
void cache_folder_trim(void);
// `brisk cache list` and `brisk cache clear`. They first let the saves that are under way end.
void cache_folder_list(void);
MUST_USE bool cache_folder_clear(Error *error);
