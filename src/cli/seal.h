// seal.h: tells whether the files of a compiled script are still those that the compiler wrote. The content of those
// whose names start with `stem` is checked; of any other, what the file system says about it.
#pragma once

#include "base/base.h"

// Records the state of the files in a folder, in a file beside them.
MUST_USE bool seal_write(const char *path, const char *stem);
bool seal_is_intact(const char *path, const char *stem);
