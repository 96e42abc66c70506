#include "host/config/properties.h"

#include "host/host.h"

#include <stdlib.h>

#define HOST_PROPERTIES(X)           \
    X(TRUSTED_PLATFORM_ASSEMBLIES)   \
    X(APP_CONTEXT_BASE_DIRECTORY)    \
    X(APP_CONTEXT_DEPS_FILES)        \
    X(FX_DEPS_FILE)                  \
    X(NATIVE_DLL_SEARCH_DIRECTORIES) \
    X(PLATFORM_RESOURCE_ROOTS)       \
    X(PROBING_DIRECTORIES)           \
    X(RUNTIME_IDENTIFIER)            \
    X(STARTUP_HOOKS)                 \
    X(BRISK_VERSION)

#define AS_ENUM(name) PROPERTY_##name,
typedef enum { HOST_PROPERTIES(AS_ENUM) HOST_PROPERTY_COUNT } HostProperty;
#undef AS_ENUM

#define AS_NAME(name) #name,
static const char *const host_property_names[] = {HOST_PROPERTIES(AS_NAME)};
#undef AS_NAME

uint32_t properties_count(const Application *application) {
    return HOST_PROPERTY_COUNT + application->properties.count;
}

const char *properties_name(const Application *application, uint32_t index) {
    return index < HOST_PROPERTY_COUNT ? host_property_names[index]
                                       : application->properties.items[index - HOST_PROPERTY_COUNT].name;
}

// As on stock, a colon follows every folder, the last too.
static const char *folder_list(Arena *arena, TextList folders) {
    return arena_format(arena, "%s%s", arena_join(arena, ":", folders), folders.count != 0 ? ":" : "");
}

static const char *framework_deps_path(Arena *arena, const Framework *framework) {
    return arena_format(arena, "%s%s.deps.json", framework->folder, framework->name);
}

static const char *deps_paths(const Application *application, Arena *arena) {
    TextList paths = {0};
    LIST_PUSH(arena, paths, application->deps_path);
    for (uint32_t index = 0; index < application->frameworks.count; index++)
        if (application->frameworks.items[index].folder != application->folder)
            LIST_PUSH(arena, paths, framework_deps_path(arena, &application->frameworks.items[index]));
    return arena_join(arena, ";", paths);
}

static const char *startup_hooks(const Application *application, Arena *arena) {
    const char *configured = application_property(application, host_property_names[PROPERTY_STARTUP_HOOKS]);
    const char *inherited = getenv("DOTNET_STARTUP_HOOKS");
    if (inherited == NULL || inherited[0] == '\0')
        return configured;
    return configured != NULL ? arena_format(arena, "%s:%s", inherited, configured) : inherited;
}

bool properties_name_startup_hooks(const Application *application) {
    Arena arena = {0};
    bool is_set = startup_hooks(application, &arena) != NULL;
    arena_release(&arena);
    return is_set;
}

const char *properties_value(const Application *application, Arena *arena, uint32_t index) {
    if (application->is_resolved_by_host && index != PROPERTY_BRISK_VERSION)
        return application_property(application, properties_name(application, index));
    switch (index) {
    case PROPERTY_TRUSTED_PLATFORM_ASSEMBLIES:
        return arena_join(arena, ":", application_list_assemblies(application, arena));
    case PROPERTY_APP_CONTEXT_BASE_DIRECTORY:
        return application->folder;
    case PROPERTY_APP_CONTEXT_DEPS_FILES:
        return deps_paths(application, arena);
    case PROPERTY_FX_DEPS_FILE:
        return framework_deps_path(arena, &application->frameworks.items[application->frameworks.count - 1]);
    case PROPERTY_NATIVE_DLL_SEARCH_DIRECTORIES:
        return folder_list(arena, application->native_folders);
    case PROPERTY_PLATFORM_RESOURCE_ROOTS:
        return folder_list(arena, application->resource_folders);
    case PROPERTY_PROBING_DIRECTORIES:
        return folder_list(arena, application->probing_folders);
    case PROPERTY_RUNTIME_IDENTIFIER:
        return RUNTIME_IDENTIFIER;
    case PROPERTY_STARTUP_HOOKS:
        return startup_hooks(application, arena);
    case PROPERTY_BRISK_VERSION:
        return BRISK_VERSION;
    default:
        return application->properties.items[index - HOST_PROPERTY_COUNT].value;
    }
}
