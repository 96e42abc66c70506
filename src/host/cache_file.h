// cache_file.h: saves the saved ranges at exit, and starts a later run from them.
#pragma once

#include "host/application.h"

// Sets up the regions: from the file at `path` if it is sound, ours, and made for exactly this application, these
// assemblies, this build of brisk, this processor and these options; otherwise empty.
MUST_USE bool cache_file_load(const char *path, const Application *application, Error *error);

// Notes the answer that a search for an assembly got, which a later run must get too. `path` is NULL for none.
void cache_file_note_search(const char *name, const char *path);

// Replaces the file if this run has added to it. Other threads may be running.
MUST_USE bool cache_file_save(Error *error);
