#include "host/config/deps_file.h"

#include "host/config/json_file.h"

#include <unistd.h>

// The runtime identifiers that this platform accepts, best first.
static const char *const identifiers[] = {RUNTIME_IDENTIFIER, "linux", "unix-x64", "unix", "any"};

typedef enum { ASSET_RUNTIME, ASSET_NATIVE, ASSET_RESOURCES, ASSET_KIND_COUNT } AssetKind;
static const char *const asset_kind_names[ASSET_KIND_COUNT] = {"runtime", "native", "resources"};

typedef struct {
    Application *application;
    const cJSON *libraries;
    const cJSON *library; // Its entry under `targets`.
} Library;

// The end of a path that holds `count` components.
static const char *last_components(const char *path, int count) {
    for (const char *start = path + strlen(path); start > path; start--)
        if (start[-1] == '/' && --count == 0)
            return start;
    return path;
}

static void add_folder(Arena *arena, TextList *folders, const char *path, int components_dropped) {
    const char *folder = arena_format(arena, "%.*s", (int)(last_components(path, components_dropped) - path), path);
    for (uint32_t index = 0; index < folders->count; index++)
        if (text_equals(folders->items[index], folder))
            return;
    LIST_PUSH(arena, *folders, folder);
}

// A build copies files beside the application; failing that, a probing folder has them as their package laid them out.
static const char *locate(const Library *library, const cJSON *asset, const char *local_path) {
    Application *application = library->application;
    Arena *arena = &application->arena;
    const char *path = arena_format(arena, "%s%s", application->folder, json_text(asset, "localPath", local_path));
    if (application->probing_folders.count == 0 || access(path, F_OK) == 0)
        return path;
    const char *name = library->library->string;
    const char *package = json_text(json_member(library->libraries, name), "path", name);
    for (uint32_t index = 0; index < application->probing_folders.count; index++) {
        const char *probed =
            arena_format(arena, "%s%s/%s", application->probing_folders.items[index], package, asset->string);
        if (access(probed, F_OK) == 0)
            return probed;
    }
    return path;
}

static void add_asset(const Library *library, AssetKind kind, const cJSON *asset, bool is_platform_specific) {
    if (asset->string == NULL)
        return;
    Application *application = library->application;
    Arena *arena = &application->arena;
    const char *file_name = last_components(asset->string, 1);
    if (text_equals(file_name, "_._")) // NuGet's mark of an empty folder.
        return;
    int kept_components = kind == ASSET_RESOURCES ? 2 : 1; // A satellite stays in its culture's folder.
    const char *path =
        locate(library, asset, is_platform_specific ? asset->string : last_components(asset->string, kept_components));
    if (kind != ASSET_RUNTIME) {
        TextList *folders = kind == ASSET_NATIVE ? &application->native_folders : &application->resource_folders;
        add_folder(arena, folders, path, kept_components);
        return;
    }
    const char *extension = strrchr(file_name, '.') ?: file_name + strlen(file_name);
    LIST_PUSH(arena, application->assets,
              (Asset){
                  .name = arena_format(arena, "%.*s", (int)(extension - file_name), file_name),
                  .path = path,
                  .assembly_version = arena_text(arena, json_text(asset, "assemblyVersion", "")),
                  .file_version = arena_text(arena, json_text(asset, "fileVersion", "")),
              });
}

// A library's assets for the best matching platform replace its portable ones of the same kind.
static void add_assets(const Library *library, AssetKind kind) {
    const cJSON *specific = json_member(library->library, "runtimeTargets");
    const cJSON *asset;
    for (size_t rank = 0; rank < COUNT_OF(identifiers); rank++) {
        bool found = false;
        cJSON_ArrayForEach (asset, specific) {
            if (text_equals(json_text(asset, "rid", ""), identifiers[rank]) &&
                text_equals(json_text(asset, "assetType", ""), asset_kind_names[kind])) {
                add_asset(library, kind, asset, true);
                found = true;
            }
        }
        if (found)
            return;
    }
    cJSON_ArrayForEach (asset, json_member(library->library, asset_kind_names[kind])) {
        add_asset(library, kind, asset, false);
    }
}

bool deps_file_read(Application *application, Error *error) {
    cJSON *document;
    TRY(json_file_read(application->deps_path, &document, error));
    application->has_deps = document != NULL;
    const char *target_name =
        json_text(document, "runtimeTarget", json_text(json_member(document, "runtimeTarget"), "name", ""));
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_member(json_member(document, "targets"), target_name)) {
        Library library = {application, json_member(document, "libraries"), entry};
        for (AssetKind kind = 0; kind < ASSET_KIND_COUNT && entry->string != NULL; kind++)
            add_assets(&library, kind);
    }
    cJSON_Delete(document);
    return true;
}
