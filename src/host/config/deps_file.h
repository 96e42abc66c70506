// deps_file.h: reads NAME.deps.json: the assemblies, native libraries and satellite folders for this platform.
#pragma once

#include "host/config/application.h"

// Reads `deps_path` into `has_deps`, the assets, and the native and resource folders. Files lie under `folder`, or
// under one of the probing folders. As on stock, a listed file need not exist until it is used.
MUST_USE bool deps_file_read(Application *application, Error *error);
