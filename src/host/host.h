// host.h: starts the runtime for one application, runs its Main, and ends the process as stock does.
#pragma once

#include "host/cache.h"
#include "types/assembly.h"

#define BRISK_VERSION "0.1.0"

// As image_open, with a remedy in the message.
MUST_USE bool host_open_image(const char *path, Image **result, Error *error);

// Call it once, under thread_run_on_large_stack, with `options` set. It loads the assembly and runs no managed code.
MUST_USE bool host_start(const char *path, CacheMode cache_mode, Assembly **result, Error *error);
// In its place: starts with the application's frameworks alone, for cache_extend.
MUST_USE bool host_start_frameworks(const char *path, Error *error);

// Returns only if Main cannot be started.
MUST_USE bool host_run_main(Assembly *assembly, char **arguments, int argument_count, Error *error);
