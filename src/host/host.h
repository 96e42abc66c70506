// host.h: starts the runtime for one application, runs its Main, and ends the process as stock does.
#pragma once

#include "brisk.h"
#include "host/cache/cache.h"
#include "types/assembly.h"

// As image_open, with a remedy in the message.
MUST_USE bool host_open_image(const char *path, Image **result, Error *error);

// Before the start: sets a property, whatever the configuration files say.
void host_set_property(const char *name, const char *value);

// Call it once, with `options` set. It loads the assembly and runs no managed code.
MUST_USE bool host_start(const char *path, CacheMode cache_mode, Assembly **result, Error *error);
// In its place: starts with no entry assembly, configured by the files beside the running executable.
MUST_USE bool host_start_without_program(CacheMode cache_mode, Error *error);
// Or: starts as the properties of the stock host say, and loads no program. `path` may be NULL.
MUST_USE bool host_start_resolved(const char *path, CacheMode cache_mode, Error *error);
// Or: starts with the application's frameworks alone, for cache_extend.
MUST_USE bool host_start_frameworks(const char *path, Error *error);

// Runs Main, then waits for the foreground threads. False if Main cannot be started.
MUST_USE bool host_run_main(Assembly *assembly, char **arguments, int argument_count, Error *error);
