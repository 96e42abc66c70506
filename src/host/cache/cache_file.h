// cache_file.h: the file that holds the saved ranges, and the checks that decide whether a run may start from it.
#pragma once

#include "host/config/application.h"

#include <sys/stat.h>

typedef enum { CACHE_APPLICATION, CACHE_FRAMEWORKS } CacheScope;
typedef enum { CACHE_LOADED, CACHE_UNUSABLE, CACHE_OF_ANOTHER_KIND } CacheLoad;

// Stands for this build of brisk, this processor, these options, and the application or just its frameworks.
uint64_t cache_file_key(const Application *application, CacheScope scope);

// Restores the regions if the file is sound, ours, has this key, and no assembly has changed; else leaves them alone.
CacheLoad cache_file_load(const char *path, uint64_t key, const Application *application, struct stat *status);

// Notes the file that a search for an assembly found, which a later run must find too.
void cache_file_note_search(const char *name, const char *path);

// Replaces the file by the current state, which nothing may be changing. Returns 0 or an errno. It calls no malloc.
int cache_file_write(const char *path, uint64_t key);
