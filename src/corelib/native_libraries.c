#include "corelib/native_libraries.h"

#include <dlfcn.h>

#include "base/lock.h"
#include "corelib/corelib.h"
#include "corelib/reflection/reflection.h"
#include "engine/engine.h"
#include "heap/values.h"
#include "interop/native_library.h"
#include "types/known.h"

#define NATIVE_LIBRARY "System.Runtime.InteropServices.NativeLibrary"

// The one DllImportSearchPath flag that means anything here.
enum { SEARCH_ASSEMBLY_FOLDER = 0x2 };

typedef struct {
    const char *name;
    Assembly *assembly;
    bool has_search_flags;
    uint32_t search_flags;
} Request;

typedef struct {
    const char *name;
    void *handle;
} OpenLibrary;

// The libraries that searches for P/Invokes have found, by the name that was asked for.
static struct {
    Lock lock;
    Arena arena;
    LIST_OF(OpenLibrary) list;
} found;

static void *find_open_library(const char *name) {
    void *handle = NULL;
    lock_acquire(&found.lock);
    for (uint32_t index = 0; handle == NULL && index < found.list.count; index++)
        if (text_equals(found.list.items[index].name, name))
            handle = found.list.items[index].handle;
    lock_release(&found.lock);
    return handle;
}

static void remember_library(const char *name, void *handle) {
    lock_acquire(&found.lock);
    LIST_PUSH(&found.arena, found.list, (OpenLibrary){arena_text(&found.arena, name), handle});
    lock_release(&found.lock);
}

// Reads DefaultDllImportSearchPathsAttribute from a method or the assembly, unless the request has flags already.
static void read_search_flags(Request *request, uint32_t token) {
    const Image *image = request->assembly->image;
    uint32_t row = request->has_search_flags ? 0
                                             : metadata_find_attribute(image, token, "System.Runtime.InteropServices",
                                                                       "DefaultDllImportSearchPathsAttribute");
    Blob value = metadata_attribute_arguments(image, row);
    if (value.size >= sizeof(uint32_t)) {
        request->has_search_flags = true;
        request->search_flags = load_u32(value.bytes);
    }
}

static bool managed_arguments(const Request *request, String **name, Object **assembly, Error *error) {
    return string_from_utf8(request->name, name, error) && assembly_object(request->assembly, assembly, error);
}

// Most programs set no resolver, and looking at the field spares them compiling the code that finds that out.
static bool ask_import_resolver(const Request *request, void **handle, Error *error) {
    if (request->assembly == assembly_corelib() || request->assembly->state->runtime_assembly == NULL)
        return true;
    if (*corelib_static(NATIVE_LIBRARY, "s_nativeDllResolveMap") == NULL)
        return true;
    String *name;
    Object *assembly;
    TRY(managed_arguments(request, &name, &assembly, error));
    return engine_call(
        corelib_method(NATIVE_LIBRARY, "LoadLibraryCallbackStub", 4),
        ARGUMENTS((uintptr_t)name, (uintptr_t)assembly, request->has_search_flags, request->search_flags),
        (uintptr_t *)handle, error);
}

static bool ask_load_context(const Request *request, void **handle, Error *error) {
    const LoadContext *context = request->assembly->context;
    if (context == load_context_default())
        return true;
    String *name;
    TRY(string_from_utf8(request->name, &name, error));
    return engine_call(corelib_method(LOAD_CONTEXT, "ResolveUnmanagedDll", 2),
                       ARGUMENTS((uintptr_t)name, *context->managed_handle), (uintptr_t *)handle, error);
}

static bool ask_resolving_event(const Request *request, void **handle, Error *error) {
    uintptr_t context = *request->assembly->context->managed_handle;
    if (context == 0)
        return true;
    String *name;
    Object *assembly;
    TRY(managed_arguments(request, &name, &assembly, error));
    return engine_call(corelib_method(LOAD_CONTEXT, "ResolveUnmanagedDllUsingEvent", 3),
                       ARGUMENTS((uintptr_t)name, (uintptr_t)assembly, context), (uintptr_t *)handle, error);
}

// A handle that the program gets for itself is not shared, since the program may free it.
static bool find_library(const Request *request, bool is_shared, void **handle, Error *error) {
    TRY(ask_load_context(request, handle, error));
    if (*handle == NULL && is_shared)
        *handle = find_open_library(request->name);
    if (*handle != NULL)
        return true;
    bool looks_beside = !request->has_search_flags || (request->search_flags & SEARCH_ASSEMBLY_FOLDER) != 0;
    Error not_found;
    if (native_library_search(request->name, looks_beside ? request->assembly->image->path : NULL, handle,
                              &not_found)) {
        if (is_shared)
            remember_library(request->name, *handle);
        return true;
    }
    TRY(ask_resolving_event(request, handle, error));
    *error = not_found;
    return *handle != NULL;
}

bool native_libraries_bind(Method *method, const Import *import, void **function, Error *error) {
    Request request = {.name = import->library, .assembly = method->owner->assembly};
    read_search_flags(&request, method->token);
    read_search_flags(&request, token_make(TABLE_ASSEMBLY, 1));
    void *handle = NULL;
    TRY(ask_import_resolver(&request, &handle, error));
    if (handle == NULL)
        TRY(find_library(&request, true, &handle, error));
    *function = dlsym(handle, import->symbol);
    return *function != NULL || error_set(error, ERROR_ENTRY_POINT_NOT_FOUND,
                                          "Unable to find an entry point named '%s' in shared library '%s'.",
                                          import->symbol, import->library);
}

static void *load_from_path(const uint16_t *path, int32_t throws) {
    Arena arena = {0};
    void *handle;
    Error error;
    if (!native_library_open(utf16_text_to_utf8(&arena, path), &handle, &error) && throws)
        engine_raise(&error);
    arena_release(&arena);
    return handle;
}

static void *load_by_name(const uint16_t *name, QCallAssembly caller, int32_t has_flags, uint32_t flags,
                          int32_t throws) {
    Arena arena = {0};
    Request request = {utf16_text_to_utf8(&arena, name), caller.assembly, has_flags != 0, flags};
    read_search_flags(&request, token_make(TABLE_ASSEMBLY, 1));
    void *handle = NULL;
    Error error;
    if (!find_library(&request, false, &handle, &error) && (throws || error.kind != ERROR_DLL_NOT_FOUND))
        engine_raise(&error);
    arena_release(&arena);
    return handle;
}

static void *get_symbol(void *handle, const uint16_t *name_units, int32_t throws) {
    Arena arena = {0};
    const char *name = utf16_text_to_utf8(&arena, name_units);
    void *address = dlsym(handle, name);
    if (address == NULL && throws)
        engine_raise_new(ERROR_ENTRY_POINT_NOT_FOUND, "Unable to find an entry point named '%s' in shared library.",
                         name);
    arena_release(&arena);
    return address;
}

static void free_library(void *handle) {
    if (dlclose(handle) != 0)
        raise_error(ERROR_INVALID_OPERATION, NULL);
}

static __thread int32_t last_import_error;

static int32_t get_last_error(void) {
    return last_import_error;
}

static void set_last_error(int32_t code) {
    last_import_error = code;
}

NATIVE_ENTRIES(native_libraries, {"NativeLibrary_LoadFromPath", load_from_path},
               {"NativeLibrary_LoadByName", load_by_name}, {"NativeLibrary_GetSymbol", get_symbol},
               {"NativeLibrary_FreeLib", free_library}, {"Marshal.GetLastPInvokeError", get_last_error},
               {"Marshal.SetLastPInvokeError", set_last_error});
