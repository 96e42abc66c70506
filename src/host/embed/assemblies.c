// assemblies.c: a host's load contexts, and the assemblies that it loads.
#include "host/embed/embed.h"

#include "base/file.h"
#include "base/lock.h"
#include "base/region.h"

#include "base/memory.h"
#include "corelib/corelib.h"
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// A folder that the host has loaded a file from.
typedef struct Folder {
    struct Folder *next;
    const LoadContext *context;
    char path[];
} Folder;

static Lock folders_lock;
static Folder *folders;
static __typeof__(loader_hooks.resolve_assembly) resolve_otherwise;

// A BriskContext is a handle to the AssemblyLoadContext.
static LoadContext *context_of(BriskContext *context) {
    LoadContext *result = load_context_default();
    Error error;
    if (context != NULL && !load_context_from_object(api_object((BriskObject *)context), &result, &error))
        fatal("a context was used after it had been unloaded");
    return result;
}

static void remember_folder(const LoadContext *context, const char *file) {
    size_t length = (size_t)(basename(file) - file);
    Folder *folder = memory_allocate(sizeof *folder + length + 1);
    folder->context = context;
    memcpy(folder->path, file, length);
    lock_acquire(&folders_lock);
    Folder **link = &folders;
    while (*link != NULL && ((*link)->context != context || !text_equals((*link)->path, folder->path)))
        link = &(*link)->next;
    if (*link == NULL)
        *link = folder;
    else
        memory_free(folder);
    lock_release(&folders_lock);
}

static void forget_folders(const LoadContext *context) {
    lock_acquire(&folders_lock);
    for (Folder **link = &folders, *folder; (folder = *link) != NULL;) {
        if (folder->context == context) {
            *link = folder->next;
            memory_free(folder);
        } else {
            link = &folder->next;
        }
    }
    lock_release(&folders_lock);
}

static bool find_in_folders(const LoadContext *context, const char *name, char path[PATH_MAX]) {
    bool is_found = false;
    lock_acquire(&folders_lock);
    for (const Folder *folder = folders; folder != NULL && !is_found; folder = folder->next)
        is_found = folder->context == context && snprintf(path, PATH_MAX, "%s%s.dll", folder->path, name) < PATH_MAX &&
                   access(path, F_OK) == 0;
    lock_release(&folders_lock);
    return is_found;
}

static bool load_bytes(LoadContext *context, const void *bytes, size_t size, const char *path, Assembly **result,
                       Error *error) {
    Image *image;
    TRY(image_from_bytes(context, bytes, size, &image, error));
    if (path != NULL)
        image->path = text_beside(image, path);
    return assembly_load_image(context, image, result, error);
}

// A mapped file that a rebuild overwrote would change under the code that is running from it.
static bool load_copy(LoadContext *context, const char *path, Assembly **result, Error *error) {
    Arena arena = {0};
    size_t size;
    const char *bytes = file_read(&arena, path, LARGEST_READ_FILE, &size);
    if (bytes == NULL)
        return error_set(error, ERROR_FILE_LOAD, "%s is not a file of at most 1 GB that can be read", path);
    bool succeeded = load_bytes(context, bytes, size, path, result, error);
    arena_release(&arena);
    return succeeded || (error->kind != ERROR_PENDING && error_set(error, error->kind, "%s: %s", path, error->message));
}

static bool load_file(LoadContext *context, const char *given, Assembly **result, Error *error) {
    char path[PATH_MAX];
    if (realpath(given, path) == NULL)
        return error_set(error, ERROR_FILE_NOT_FOUND, "cannot open %s: %s", given, strerror(errno));
    remember_folder(context, path);
    return context == load_context_default() ? assembly_load_path(path, result, error)
                                             : load_copy(context, path, result, error);
}

static bool resolve_beside(LoadContext *context, const AssemblyName *name, Assembly *requester, ResolveStep step,
                           Assembly **result, Error *error) {
    char path[PATH_MAX];
    if (step == RESOLVE_LAST && *name->culture == '\0' && strchr(name->name, '/') == NULL &&
        find_in_folders(context, name->name, path))
        return load_file(context, path, result, error);
    return resolve_otherwise(context, name, requester, step, result, error);
}

void host_assemblies_set_hooks(void) {
    resolve_otherwise = loader_hooks.resolve_assembly;
    loader_hooks.resolve_assembly = resolve_beside;
}

static bool create_context(const char *name, Object **result, Error *error) {
    Type *type = corelib_type(LOAD_CONTEXT);
    Method *constructor =
        corelib_overload(type, ".ctor", TYPE_LIST(known_type(KNOWN_STRING), primitive_type(KIND_BOOL)));
    String *text;
    TRY(string_from_utf8(name, &text, error) && object_new(type, result, error));
    return engine_call(constructor, ARGUMENTS((uintptr_t)*result, (uintptr_t)text, true), NULL, error);
}

BriskContext *brisk_context_new(const char *name, BriskError **error) {
    API_ENTER(error, NULL);
    Object *context;
    return API_DID(create_context(name, &context, &call.error)) ? (BriskContext *)api_handle(context) : NULL;
}

bool brisk_context_unload(BriskContext *context, BriskError **error) {
    API_ENTER(error, false);
    TRY(API_DID(API_NEEDS(context)));
    const LoadContext *unloaded = context_of(context);
    Object *object = api_object((BriskObject *)context);
    brisk_release((BriskObject *)context);
    bool succeeded =
        engine_call(corelib_method(LOAD_CONTEXT, "Unload", 0), ARGUMENTS((uintptr_t)object), NULL, &call.error);
    forget_folders(unloaded);
    return API_DID(succeeded);
}

BriskAssembly *brisk_load_file(BriskContext *context, const char *path, BriskError **error) {
    API_ENTER(error, NULL);
    Assembly *assembly;
    return API_DID(API_NEEDS(path) && load_file(context_of(context), path, &assembly, &call.error))
               ? (BriskAssembly *)assembly
               : NULL;
}

BriskAssembly *brisk_load_bytes(BriskContext *context, const void *bytes, size_t size, BriskError **error) {
    API_ENTER(error, NULL);
    Assembly *assembly;
    return API_DID(API_NEEDS(bytes) && load_bytes(context_of(context), bytes, size, NULL, &assembly, &call.error))
               ? (BriskAssembly *)assembly
               : NULL;
}

BriskAssembly *brisk_load_name(BriskContext *context, const char *name, BriskError **error) {
    API_ENTER(error, NULL);
    AssemblyName wanted = {.name = name, .culture = "", .version = {VERSION_UNSPECIFIED}};
    Assembly *assembly;
    return API_DID(API_NEEDS(name) && assembly_bind(context_of(context), &wanted, NULL, &assembly, &call.error))
               ? (BriskAssembly *)assembly
               : NULL;
}
