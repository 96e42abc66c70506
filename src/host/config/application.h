// application.h: what the stock host works out before a runtime starts: an application's frameworks, settings and
// files. It is filled once, and then read from any thread.
#pragma once

#include "base/arena.h"
#include "base/error.h"

#define CORE_FRAMEWORK_NAME "Microsoft.NETCore.App"
#define RUNTIME_IDENTIFIER "linux-x64"

typedef struct {
    const char *name, *value;
} Property;

typedef struct {
    const char *name, *folder;
} Framework;

// An assembly that a deps.json lists. Versions are empty where it gives none.
typedef struct {
    const char *name, *path;
    const char *assembly_version, *file_version;
} Asset;

// Folders end with a slash.
typedef struct {
    Arena arena;
    const char *path; // Absolute, with links resolved.
    const char *folder;
    const char *deps_path;
    bool has_deps;
    bool is_resolved_by_host;      // The stock host has chosen the files, and `properties` holds all that it gave.
    LIST_OF(Framework) frameworks; // The core framework is last.
    LIST_OF(Property) properties;  // From runtimeconfig files.
    LIST_OF(Asset) assets;         // Without those that a framework has a newer build of.
    TextList native_folders, resource_folders, probing_folders;
} Application;

// Reads the configuration beside the assembly at `path`. Messages name the cause and the remedy.
MUST_USE bool application_open(Application *application, const char *path, Error *error);
// In its place: takes the files and frameworks from the properties that the stock host has set.
MUST_USE bool application_adopt(Application *application, const char *path, Error *error);
// The same for a plug-in, which has files of its own and no frameworks.
MUST_USE bool application_open_component(Application *component, const char *path, Error *error);

static inline const char *application_core_folder(const Application *application) {
    return application->frameworks.items[application->frameworks.count - 1].folder;
}

// NULL if the property is not set.
const char *application_property(const Application *application, const char *name);

// The file of the assembly with this simple name, in any case of letters, or NULL. The result lies in `arena`.
const char *application_find_assembly(const Application *application, Arena *arena, const char *name);
// Every file that application_find_assembly can give. It lists folders, so start-up avoids it.
TextList application_list_assemblies(const Application *application, Arena *arena);
