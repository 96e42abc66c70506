#include "interop/native_library.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

static const char *const *search_folders;
static size_t search_folder_count;

typedef struct {
    Arena arena;
    const char *failures; // A line for each attempt.
    void *handle;
} Search;

void native_library_set_search_folders(const char *const *folders, size_t count) {
    search_folders = folders;
    search_folder_count = count;
}

static bool try_path(Search *search, const char *path) {
    // The file named libc.so is a linker script, where it exists at all.
    search->handle = dlopen(text_equals(path, "libc") ? LIBC_SO : path, RTLD_LAZY);
    if (search->handle == NULL)
        search->failures = arena_format(&search->arena, "%s%s\n", search->failures, dlerror());
    return search->handle != NULL;
}

static bool try_folder(Search *search, const char *folder, size_t length, const char *file) {
    const char *separator = length != 0 && folder[length - 1] == '/' ? "" : "/";
    return try_path(search, arena_format(&search->arena, "%.*s%s%s", (int)length, folder, separator, file));
}

static bool try_everywhere(Search *search, const char *file, const char *assembly_path) {
    if (file[0] != '/') {
        for (size_t index = 0; index < search_folder_count; index++)
            if (try_folder(search, search_folders[index], strlen(search_folders[index]), file))
                return true;
        const char *last_slash = assembly_path == NULL ? NULL : strrchr(assembly_path, '/');
        if (last_slash != NULL && try_folder(search, assembly_path, (size_t)(last_slash - assembly_path), file))
            return true;
    }
    return try_path(search, file);
}

static bool finish(Search *search, const char *name, void **handle, Error *error) {
    *handle = search->handle;
    if (*handle == NULL)
        error_format(
            error, ERROR_DLL_NOT_FOUND,
            "Unable to load shared library '%s' or one of its dependencies. In order to help diagnose loading "
            "problems, consider using a tool like strace. If you're using glibc, consider setting the LD_DEBUG "
            "environment variable: \n%s",
            name, search->failures);
    arena_release(&search->arena);
    return *handle != NULL;
}

bool native_library_open(const char *path, void **handle, Error *error) {
    Search search = {.failures = ""};
    try_path(&search, path);
    return finish(&search, path, handle, error);
}

bool native_library_search(const char *name, const char *assembly_path, void **handle, Error *error) {
    if (name[0] == '/')
        return native_library_open(name, handle, error);
    const char *suffix = strstr(name, ".so");
    bool has_suffix = suffix != NULL && (suffix[3] == '\0' || suffix[3] == '.');
    bool may_take_prefix = strchr(name, '/') == NULL;

    Search search = {.failures = ""};
    for (int variation = 0; variation < 4 && search.handle == NULL; variation++) {
        bool adds_prefix = variation % 2 == 1, adds_suffix = (variation < 2) != has_suffix;
        if (may_take_prefix || !adds_prefix)
            try_everywhere(
                &search,
                arena_format(&search.arena, "%s%s%s", adds_prefix ? "lib" : "", name, adds_suffix ? ".so" : ""),
                assembly_path);
    }
    return finish(&search, name, handle, error);
}
