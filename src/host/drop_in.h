// drop_in.h: the work behind the hosting functions of libcoreclr.so, which libbrisk-coreclr.so forwards to libbrisk.
// A failure prints one line, and gives the stock host a failing HRESULT.
#pragma once

#include "brisk.h"

// `brisk exec` sets this to its own file, which the cache's background work runs.
#define DROP_IN_COMMAND_VARIABLE "BRISK_COMMAND"

typedef struct {
    // Only keeps the properties. The runtime starts at the next call, since its cache file depends on the program.
    int (*initialize)(int property_count, const char **names, const char **values);
    int (*execute_assembly)(int argument_count, const char **arguments, const char *path, unsigned *exit_code);
    int (*create_delegate)(const char *assembly_name, const char *type_name, const char *method_name, void **function);
    int (*shut_down)(void); // Returns the exit code.
} DropIn;

BRISK_API extern const DropIn brisk_drop_in;
