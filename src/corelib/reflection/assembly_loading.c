// assembly_loading.c: loads assemblies at a program's request, and lets managed code take part in binding.
#include "corelib/reflection/internal.h"

#include "engine/stack_walk.h"
#include "heap/handle.h"
#include "threads/thread.h"

Assembly *reflection_entry_assembly;

// The events are static fields, so a program with no handler runs no managed code for them.
static bool event_has_handler(const char *event) {
    return *corelib_static(LOAD_CONTEXT, event) != NULL;
}

// Calls a static method of AssemblyLoadContext that returns a RuntimeAssembly or null.
static bool call_resolver(const char *name, uintptr_t first, void *second, Assembly **result, Error *error) {
    uintptr_t assembly;
    TRY(engine_call(corelib_method(LOAD_CONTEXT, name, 2), ARGUMENTS(first, (uintptr_t)second), &assembly, error));
    *result = assembly_from_object((Object *)assembly);
    return true;
}

bool raise_resolve_event(const char *event, Assembly *requester, const char *name, Assembly **result, Error *error) {
    *result = NULL;
    if (!event_has_handler(event))
        return true;
    Object *sender = NULL;
    String *text;
    TRY(requester == NULL || assembly_object(requester, &sender, error));
    TRY(string_from_utf8(name, &text, error));
    Arena arena = {0};
    bool succeeded = call_resolver(arena_format(&arena, "On%s", event), (uintptr_t)sender, text, result, error);
    arena_release(&arena);
    return succeeded;
}

// Does nothing if there is a result already, or if managed code has never seen the context.
static bool ask_context(LoadContext *context, const char *resolver, const AssemblyName *name, Assembly **result,
                        Error *error) {
    if (*result != NULL || *context->managed_handle == 0 || ((Handle *)*context->managed_handle)->target == NULL)
        return true;
    Object *managed_name;
    TRY(assembly_name_object(name, &managed_name, error));
    return call_resolver(resolver, *context->managed_handle, managed_name, result, error);
}

static bool ask_handlers(LoadContext *context, const AssemblyName *name, Assembly *requester, ResolveStep step,
                         Assembly **result, Error *error) {
    LoadContext *default_context = load_context_default();
    *result = NULL;
    if (step == RESOLVE_FIRST)
        return context == default_context || ask_context(context, "Resolve", name, result, error);
    if (name->culture[0] != '\0') {
        TRY(engine_call(corelib_method(LOAD_CONTEXT, "InitializeDefaultContext", 0), NULL, 0, NULL, error));
        TRY(ask_context(context, "ResolveSatelliteAssembly", name, result, error));
    } else if (context != default_context) {
        TRY(ask_context(default_context, "ResolveUsingResolvingEvent", name, result, error));
    }
    TRY(ask_context(context, "ResolveUsingResolvingEvent", name, result, error));
    if (*result != NULL)
        return true;
    Arena arena = {0};
    bool succeeded = raise_resolve_event("AssemblyResolve", requester, assembly_name_text(&arena, name), result, error);
    arena_release(&arena);
    return succeeded;
}

static bool is_pending(const Error *error, ErrorKind kind) {
    return error->kind == ERROR_PENDING && type_is_instance_of(object_type(current_thread->pending_exception),
                                                               corelib_type(error_exception_name(kind)));
}

// What a handler throws becomes the cause of a failure to load.
static bool wrap_failure(const AssemblyName *name, Error *error) {
    TRY(error->kind == ERROR_PENDING && !is_pending(error, ERROR_OUT_OF_MEMORY));
    ErrorKind kind = is_pending(error, ERROR_FILE_NOT_FOUND) ? ERROR_FILE_NOT_FOUND
                     : is_pending(error, ERROR_BAD_IMAGE)    ? ERROR_BAD_IMAGE
                                                             : ERROR_FILE_LOAD;
    Object *cause = error_catch(error);
    Arena arena = {0};
    const char *text = assembly_name_text(&arena, name);
    String *file, *message;
    bool has_texts = string_from_utf8(text, &file, error) &&
                     string_from_utf8(arena_format(&arena, "Could not load file or assembly '%s'. A handler threw %s.",
                                                   text, type_full_name(&arena, object_type(cause))),
                                      &message, error);
    arena_release(&arena);
    Method *constructor = corelib_method(error_exception_name(kind), ".ctor", 3);
    return has_texts &&
           error_throw(error, constructor, ARGUMENTS((uintptr_t)message, (uintptr_t)file, (uintptr_t)cause));
}

bool reflection_resolve_assembly(LoadContext *context, const AssemblyName *name, Assembly *requester, ResolveStep step,
                                 Assembly **result, Error *error) {
    return ask_handlers(context, name, requester, step, result, error) || wrap_failure(name, error);
}

// As on stock, what a handler throws is dropped.
void reflection_assembly_loaded(Assembly *assembly) {
    Object *object;
    Error error;
    if (event_has_handler("AssemblyLoad") &&
        !(assembly_object(assembly, &object, &error) &&
          engine_call(corelib_method(LOAD_CONTEXT, "OnAssemblyLoad", 1), ARGUMENTS((uintptr_t)object), NULL, &error)))
        error_catch(&error);
}

static void load_by_name(const AssemblyNameParts *parts, Object **requesting, const int32_t *mark, int32_t must_exist,
                         Object **managed_context, Object **result) {
    Assembly *requester = assembly_from_object(*requesting), *assembly;
    if (requester == NULL && *managed_context == NULL && mark != NULL) {
        Method *caller = stack_find_marked_method(mark);
        requester = caller == NULL ? NULL : type_home(caller->owner);
    }
    LoadContext *context = requester != NULL ? requester->context : load_context_default();
    TRY_OR_RAISE(*managed_context == NULL || load_context_from_object(*managed_context, &context, error));
    TRY_OR_RAISE((parts->name != NULL && parts->name[0] != 0) ||
                 error_set(error, ERROR_ARGUMENT, "String cannot have zero length."));
    Arena arena = {0};
    Error error;
    AssemblyName name = assembly_name_from_parts(&arena, parts);
    if (!(assembly_bind(context, &name, requester, &assembly, &error) && assembly_object(assembly, result, &error)) &&
        (must_exist || error.kind != ERROR_FILE_NOT_FOUND))
        engine_raise(&error);
    arena_release(&arena);
}

// These messages reach the program, so they are stock's.
static bool refuse_file(const char *path, ErrorKind kind, Error *error) {
    if (kind == ERROR_BAD_IMAGE)
        return error_set(error, kind, "Bad IL format. The format of the file '%s' is invalid.", path);
    return error_set(error, kind, "Could not load file or assembly '%s'. %s\n", path,
                     kind == ERROR_FILE_NOT_FOUND ? "The system cannot find the file specified." : "Access is denied.");
}

// A scan of a folder for plug-ins meets both of these.
static bool check_loadable(LoadContext *context, const Image *image, Error *error) {
    const char *name = metadata_string(image, COLUMN_ASSEMBLY_NAME, 1);
    if (context != load_context_default() && text_equals(name, assembly_corelib()->name.name))
        return refuse_file(image->path, ERROR_FILE_NOT_FOUND, error);
    if (metadata_find_attribute(image, token_make(TABLE_ASSEMBLY, 1), "System.Runtime.CompilerServices",
                                "ReferenceAssemblyAttribute") != 0)
        return error_set(error, ERROR_BAD_IMAGE,
                         "Could not load file or assembly '%s'. Reference assemblies cannot be loaded for execution.",
                         name);
    return true;
}

static bool load_image(LoadContext *context, Image *image, Assembly **result, Error *error) {
    bool is_loaded = check_loadable(context, image, error) && assembly_load_image(context, image, result, error);
    if (!is_loaded || (*result)->image != image)
        image_discard(image, image);
    return is_loaded;
}

// As on stock, a context answers a path as it did the first time, whatever has become of the file.
static Assembly *find_loaded_file(const LoadContext *context, const char *path) {
    Assembly *assembly = NULL;
    while ((assembly = assembly_next(assembly)) != NULL &&
           !(assembly->context == context && assembly->state->is_announced && text_equals(assembly->image->path, path)))
        continue;
    return assembly;
}

static bool load_file(LoadContext *context, const char *path, Assembly **result, Error *error) {
    Image *image;
    if ((*result = find_loaded_file(context, path)) != NULL)
        return true;
    if (image_open_transient(context, path, &image, error))
        return load_image(context, image, result, error);
    return error->kind != ERROR_OUT_OF_MEMORY && refuse_file(path, error->kind, error);
}

static void load_from_path(LoadContext *context, const uint16_t *path, const uint16_t *native_path, Object **result) {
    Arena arena = {0};
    Error error;
    Assembly *assembly;
    corelib_check(
        load_file(context, utf16_text_to_utf8(&arena, path != NULL ? path : native_path), &assembly, &error) &&
            assembly_object(assembly, result, &error),
        &error);
    arena_release(&arena);
}

static void load_from_bytes(LoadContext *context, const uint8_t *bytes, uint32_t size, const uint8_t *symbols,
                            uint32_t symbols_size, Object **result) {
    Image *image;
    Assembly *assembly;
    TRY_OR_RAISE(image_from_bytes(context, bytes, size, &image, error));
    if (symbols_size != 0)
        image->symbols = (Blob){copy_beside(image, symbols, symbols_size), symbols_size};
    TRY_OR_RAISE(load_image(context, image, &assembly, error) && assembly_object(assembly, result, error));
}

static uintptr_t get_context(QCallAssembly handle) {
    LoadContext *context = handle.assembly->context;
    return context == load_context_default() ? 0 : *context->managed_handle;
}

// A cache file also holds assemblies that this run has not asked for.
static bool is_in_use(const Assembly *assembly) {
    return assembly == assembly_corelib() || assembly->state->is_announced;
}

static uint32_t count_assemblies(void) {
    uint32_t count = 0;
    for (Assembly *assembly = NULL; (assembly = assembly_next(assembly)) != NULL;)
        count += is_in_use(assembly);
    return count;
}

// Leaves the result NULL if some were unloaded after they had been counted.
static bool list_assemblies(Array **result, Error *error) {
    uint32_t count = count_assemblies(), used = 0;
    Array *array;
    TRY(vector_new(corelib_type("System.Reflection.Assembly"), count, &array, error));
    for (Assembly *assembly = NULL; used < count && (assembly = assembly_next(assembly)) != NULL;) {
        Object *object;
        if (!is_in_use(assembly))
            continue;
        TRY(assembly_object(assembly, &object, error));
        vector_store(array, used++, object);
    }
    *result = used == count ? array : NULL;
    return true;
}

static void get_assemblies(Array **result) {
    do
        TRY_OR_RAISE(list_assemblies(result, error));
    while (*result == NULL);
}

static void get_entry_assembly(Object **result) {
    if (reflection_entry_assembly != NULL)
        TRY_OR_RAISE(assembly_object(reflection_entry_assembly, result, error));
}

NATIVE_ENTRIES(assembly_loading, {"AssemblyNative_GetAssemblyCount", count_assemblies},
               {"AssemblyNative_GetEntryAssembly", get_entry_assembly},
               {"AssemblyNative_GetLoadContextForAssembly", get_context},
               {"AssemblyNative_GetLoadedAssemblies", get_assemblies},

               {"AssemblyNative_InternalLoad", load_by_name}, {"AssemblyNative_LoadFromPath", load_from_path},
               {"AssemblyNative_LoadFromStream", load_from_bytes});
