// A name resolves to an assembly that deps.json lists, else to a framework's, else (with no deps.json) to a file beside
// the application. Frameworks are probed by file name, so their large deps files are read only to settle a conflict.
#include "host/config/application.h"

#include "host/config/deps_file.h"
#include "host/config/framework.h"
#include "host/config/runtime_config.h"

#include "base/file.h"
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

const char *application_property(const Application *application, const char *name) {
    for (uint32_t index = 0; index < application->properties.count; index++)
        if (text_equals(application->properties.items[index].name, name))
            return application->properties.items[index].value;
    return NULL;
}

static const Asset *find_asset(const Application *application, const char *name) {
    for (uint32_t index = 0; index < application->assets.count; index++)
        if (strcasecmp(application->assets.items[index].name, name) == 0)
            return &application->assets.items[index];
    return NULL;
}

static const char *probe_folder(Arena *arena, const char *folder, const char *name) {
    const char *path = arena_format(arena, "%s%s.dll", folder, name);
    return access(path, F_OK) == 0 ? path : NULL;
}

// The folders whose every assembly counts, in order; NULL after the last.
static const char *searched_folder(const Application *application, uint32_t index) {
    if (application->is_resolved_by_host)
        return NULL;
    if (index < application->frameworks.count)
        return application->frameworks.items[index].folder;
    return index == application->frameworks.count && !application->has_deps ? application->folder : NULL;
}

// Whether a path's file is NAME.dll or NAME.exe.
static bool is_file_of(const char *path, const char *name, size_t length) {
    const char *file = basename(path);
    return strncasecmp(file, name, length) == 0 &&
           (strcasecmp(file + length, ".dll") == 0 || strcasecmp(file + length, ".exe") == 0);
}

static const char *find_listed(TextList paths, const char *name, size_t length) {
    for (uint32_t index = 0; index < paths.count; index++)
        if (is_file_of(paths.items[index], name, length))
            return paths.items[index];
    return NULL;
}

TextList application_list_assemblies(const Application *application, Arena *arena) {
    TextList paths = {0};
    for (uint32_t index = 0; index < application->assets.count; index++)
        LIST_PUSH(arena, paths, application->assets.items[index].path);
    const char *folder;
    for (uint32_t index = 0; (folder = searched_folder(application, index)) != NULL; index++) {
        DIR *directory = opendir(folder);
        if (directory == NULL)
            continue;
        TextList earlier = paths;
        for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
            const char *extension = strrchr(entry->d_name, '.');
            size_t length = extension != NULL ? (size_t)(extension - entry->d_name) : 0;
            if (is_file_of(entry->d_name, entry->d_name, length) && find_listed(earlier, entry->d_name, length) == NULL)
                LIST_PUSH(arena, paths, arena_format(arena, "%s%s", folder, entry->d_name));
        }
        closedir(directory);
    }
    return paths;
}

const char *application_find_assembly(const Application *application, Arena *arena, const char *name) {
    if (strchr(name, '/') != NULL)
        return NULL;
    const Asset *asset = find_asset(application, name);
    if (asset != NULL)
        return access(asset->path, F_OK) == 0 ? asset->path : NULL;
    const char *folder;
    for (uint32_t index = 0; (folder = searched_folder(application, index)) != NULL; index++) {
        const char *path = probe_folder(arena, folder, name);
        if (path != NULL)
            return path;
    }
    return find_listed(application_list_assemblies(application, arena), name, strlen(name));
}

static bool is_newer(const Asset *asset, const Asset *other) {
    int order = version_compare(version_parse(asset->assembly_version), version_parse(other->assembly_version));
    return (order ?: version_compare(version_parse(asset->file_version), version_parse(other->file_version))) > 0;
}

// Where both have an assembly, the application's copy is used only if it is newer.
static bool drop_superseded_assets(Application *application, const Framework *framework, Error *error) {
    Application provider = {.folder = framework->folder};
    provider.deps_path = arena_format(&provider.arena, "%s%s.deps.json", framework->folder, framework->name);
    bool succeeded = true;
    uint32_t kept = 0;
    for (uint32_t index = 0; index < application->assets.count && succeeded; index++) {
        const Asset *asset = &application->assets.items[index];
        if (!provider.has_deps && probe_folder(&provider.arena, framework->folder, asset->name) != NULL)
            succeeded = deps_file_read(&provider, error);
        const Asset *rival = find_asset(&provider, asset->name);
        if (rival == NULL || is_newer(asset, rival))
            application->assets.items[kept++] = *asset;
    }
    application->assets.count = kept;
    arena_release(&provider.arena);
    return succeeded;
}

static bool locate(Application *application, const char *path, Error *error) {
    char resolved[PATH_MAX];
    struct stat status;
    if (realpath(path, resolved) == NULL || stat(resolved, &status) != 0)
        return error_set(error, ERROR_FILE_NOT_FOUND, "cannot open %s: %s; give the path of a built .dll", path,
                         strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(
            error, ERROR_FILE_LOAD,
            "%s is not a file; give the path of a built .dll, or run a project with `brisk exec dotnet run`", path);
    application->path = arena_text(&application->arena, resolved);
    application->folder = path_folder(&application->arena, resolved);
    return true;
}

static const char *stem_of(Application *application) {
    const char *extension = strrchr(basename(application->path), '.') ?: strchr(application->path, '\0');
    return arena_format(&application->arena, "%.*s", (int)(extension - application->path), application->path);
}

static bool read_dependencies(Application *application, Error *error) {
    Arena *arena = &application->arena;
    application->deps_path = arena_format(arena, "%s.deps.json", stem_of(application));
    TRY(deps_file_read(application, error));
    if (!application->has_deps) {
        LIST_PUSH(arena, application->native_folders, application->folder);
        LIST_PUSH(arena, application->resource_folders, application->folder);
    }
    return true;
}

bool application_open_component(Application *component, const char *path, Error *error) {
    return locate(component, path, error) && read_dependencies(component, error);
}

bool application_open(Application *application, const char *path, Error *error) {
    Arena *arena = &application->arena;
    TRY(locate(application, path, error) && runtime_config_read(application, stem_of(application), error));
    TRY(read_dependencies(application, error));
    for (uint32_t index = 0; index < application->frameworks.count; index++) {
        const Framework *framework = &application->frameworks.items[index];
        LIST_PUSH(arena, application->native_folders, framework->folder);
        if (framework->folder != application->folder)
            TRY(drop_superseded_assets(application, framework, error));
    }
    return true;
}

static TextList listed_in(Application *application, const char *property, const char *separators) {
    TextList items = {0};
    char *rest = arena_text(&application->arena, application_property(application, property) ?: "");
    for (const char *item; (item = strsep(&rest, separators)) != NULL;)
        if (*item != '\0')
            LIST_PUSH(&application->arena, items, item);
    return items;
}

// A framework's deps file is shared/NAME/VERSION/NAME.deps.json.
static void adopt_frameworks(Application *application, const char *core_folder) {
    Arena *arena = &application->arena;
    TextList files = listed_in(application, "APP_CONTEXT_DEPS_FILES", ";");
    for (uint32_t index = 0; index < files.count; index++) {
        char *name = arena_text(arena, basename(files.items[index]));
        *(strstr(name, ".deps.json") ?: name) = '\0';
        const char *folder = path_folder(arena, files.items[index]);
        if (!text_equals(folder, core_folder) && strstr(folder, arena_format(arena, "/shared/%s/", name)) != NULL)
            LIST_PUSH(arena, application->frameworks, (Framework){name, folder});
    }
    bool is_self_contained = text_equals(core_folder, application->folder);
    LIST_PUSH(arena, application->frameworks,
              (Framework){CORE_FRAMEWORK_NAME, is_self_contained ? application->folder : core_folder});
}

bool application_adopt(Application *application, const char *path, Error *error) {
    Arena *arena = &application->arena;
    TRY(locate(application, path, error));
    application->has_deps = application->is_resolved_by_host = true;
    TextList files = listed_in(application, "TRUSTED_PLATFORM_ASSEMBLIES", ":");
    for (uint32_t index = 0; index < files.count; index++) {
        char *name = arena_text(arena, basename(files.items[index]));
        *(strrchr(name, '.') ?: name) = '\0';
        LIST_PUSH(arena, application->assets, (Asset){name, files.items[index], "", ""});
    }
    const Asset *corelib = find_asset(application, "System.Private.CoreLib");
    if (corelib == NULL)
        return error_set(error, ERROR_FILE_NOT_FOUND,
                         "the host named no System.Private.CoreLib.dll among its assemblies");
    adopt_frameworks(application, path_folder(arena, corelib->path));
    TextList folders = listed_in(application, "NATIVE_DLL_SEARCH_DIRECTORIES", ":");
    for (uint32_t index = 0; index < folders.count; index++) {
        const char *folder = folders.items[index];
        LIST_PUSH(arena, application->native_folders,
                  arena_format(arena, "%s%s", folder, *basename(folder) != '\0' ? "/" : ""));
    }
    return true;
}
