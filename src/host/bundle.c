#include "host/bundle.h"

#include "types/loader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

// The start of the stock host's host_runtime_contract.
typedef struct {
    size_t size;
    void *context, *get_property;
    bool (*probe_bundle)(const char *path, int64_t *offset, int64_t *size, int64_t *compressed_size);
} HostContract;

static const HostContract *host;
static __typeof__(loader_hooks.resolve_assembly) resolve_otherwise;

bool bundle_open(const char *contract) {
    host = contract != NULL ? (const HostContract *)strtoull(contract, NULL, 0) : NULL;
    return host != NULL && host->probe_bundle != NULL;
}

// Leaves the result NULL if the bundle has no such file. Only a bundle with a runtime of its own is ever compressed.
static bool load_file(const char *name, Assembly **result, Error *error) {
    int64_t offset, size, compressed_size;
    *result = NULL;
    if (!host->probe_bundle(name, &offset, &size, &compressed_size))
        return true;
    Arena arena = {0};
    void *bytes = arena_allocate(&arena, (size_t)size);
    int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    bool is_read = file >= 0 && compressed_size == 0 && pread(file, bytes, (size_t)size, offset) == size;
    if (file >= 0)
        close(file);
    Image *image;
    bool is_open = is_read
                       ? image_from_bytes(NULL, bytes, (size_t)size, &image, error)
                       : error_set(error, ERROR_FILE_LOAD, "Could not read '%s' from the application's file.", name);
    arena_release(&arena);
    return is_open && assembly_load_image(load_context_default(), image, result, error);
}

// A satellite belongs to the context of its assembly, and any other file to the default one.
static bool resolve_in_bundle(LoadContext *context, const AssemblyName *name, Assembly *requester, ResolveStep step,
                              Assembly **result, Error *error) {
    bool is_satellite = *name->culture != '\0';
    *result = NULL;
    if (step == RESOLVE_LAST && (!is_satellite || context == load_context_default())) {
        Arena arena = {0};
        const char *file = arena_format(&arena, "%s%s%s.dll", name->culture, is_satellite ? "/" : "", name->name);
        bool has_searched = load_file(file, result, error);
        arena_release(&arena);
        TRY(has_searched);
    }
    return *result != NULL || resolve_otherwise(context, name, requester, step, result, error);
}

bool bundle_load_program(const char *path, Assembly **result, Error *error) {
    resolve_otherwise = loader_hooks.resolve_assembly;
    loader_hooks.resolve_assembly = resolve_in_bundle;
    // A bundle may have been unpacked into a folder, and then its files are ordinary ones.
    return load_file(basename(path), result, error) && (*result != NULL || assembly_load_path(path, result, error));
}
