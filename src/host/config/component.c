// component.c: what AssemblyDependencyResolver asks of the stock host: the files of a plug-in, from its own deps.json.
#include "corelib/corelib.h"
#include "host/config/application.h"

#define RESULT_INVALID_ARGUMENT ((int)0x80008081)

typedef void ErrorWriter(const char *message);
typedef void FileReceiver(const char *assemblies, const char *native_folders, const char *resource_folders);

static __thread ErrorWriter *error_writer;

static ErrorWriter *set_error_writer(ErrorWriter *writer) {
    ErrorWriter *earlier = error_writer;
    error_writer = writer;
    return earlier;
}

// A P/Invoke calls it, so the thread is in native mode and may call back.
static int resolve_dependencies(const char *path, FileReceiver *receive) {
    Application component = {0};
    Arena *arena = &component.arena;
    Error error;
    bool is_open = application_open_component(&component, path, &error);
    if (is_open)
        receive(arena_join(arena, ":", application_list_assemblies(&component, arena)),
                arena_join(arena, ":", component.native_folders), arena_join(arena, ":", component.resource_folders));
    else if (error_writer != NULL)
        error_writer(error.message);
    arena_release(arena);
    return is_open ? 0 : RESULT_INVALID_ARGUMENT;
}

NATIVE_ENTRIES(component, {"corehost_resolve_component_dependencies", resolve_dependencies},
               {"corehost_set_error_writer", set_error_writer});
