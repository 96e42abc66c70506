// cache.h: which cache file a run starts from, and when it is saved.
//
// The cache folder has a file for each application, and one for each set of frameworks that holds only their own code.
// An application with no usable file of its own starts from that one.
#pragma once

#include "code/code_info.h"
#include "host/config/application.h"

typedef enum {
    CACHE_OFF,
    CACHE_NAMED_FILE, // options.cache_path. Exit waits for the save.
    CACHE_AUTOMATIC,  // The cache folder. Saving goes on after exit, and fails in silence.
    // The runs of cache_extend, which run no program.
    CACHE_EXTENDING_FRAMEWORKS,
    CACHE_EXTENDING_APPLICATION,
} CacheMode;

// Sets up the regions, from a file or empty.
MUST_USE bool cache_start(CacheMode mode, const Application *application, Error *error);

// Any thread may call these three. `path` is NULL if nothing was found.
void cache_note_search(const char *name, const char *path);
void cache_note_compiled(const CodeInfo *code);
void cache_note_entered(Method *method);

// Saves what this run has added, if anything. Other threads may be running.
MUST_USE bool cache_save(Error *error);

// `brisk cache extend-frameworks APP` and `brisk cache extend-application APP`, which an automatic save starts:
// compiles the method list on standard input into that file, and trims the folder.
void cache_extend(void);
