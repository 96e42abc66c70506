#include "host/host.h"

#include "base/memory.h"
#include "base/options.h"
#include "base/region.h"
#include "base/utf.h"
#include "corelib/corelib.h"
#include "corelib/environment.h"
#include "corelib/finalizer_thread.h"
#include "corelib/managed_threads.h"
#include "corelib/reflection/reflection.h"
#include "engine/engine.h"
#include "heap/values.h"
#include "host/cache/saved_assemblies.h"
#include "host/config/properties.h"
#include "host/corelib_check.h"
#include "host/deferred_startup.h"
#include "host/shutdown.h"
#include "inspect/explain/explain_report.h"
#include "inspect/gdb_symbols.h"
#include "inspect/perf_map.h"
#include "interop/native_library.h"
#include "threads/thread.h"
#include "types/known.h"
#include "types/loader.h"

#include <stdlib.h>

static Application application;

// The result lasts until the thread's next search.
static const char *find_assembly(const char *name) {
    static __thread Arena arena;
    arena_release(&arena);
    const char *path = application_find_assembly(&application, &arena, name);
    cache_note_search(name, path);
    return path;
}

static void announce_assembly(Assembly *assembly) {
    saved_assemblies_note_arrival(assembly);
    if (current_thread != NULL)
        reflection_assembly_loaded(assembly);
}

static void note_compiled(const CodeInfo *code) {
    cache_note_compiled(code);
    if (options.perf_map)
        perf_map_add(code);
    if (options.gdb_symbols)
        gdb_symbols_add(code);
}

static void note_entered(Method *method) {
    cache_note_entered(method);
    saved_assemblies_note_entry(method);
}

static const char *configured_property(const char *name) {
    return application_property(&application, name);
}

// Turns the message of an exception into the command's one line.
static bool add_remedy(Error *error, const char *remedy) {
    int length = (int)strcspn(error->message, "\r\n");
    length -= length > 0 && error->message[length - 1] == '.';
    return error_set(error, error->kind, "%.*s; %s", length, error->message, remedy);
}

static bool explain_bad_assembly(Error *error) {
    return add_remedy(error, "give the path of a .dll that `dotnet build` made");
}

bool host_open_image(const char *path, Image **result, Error *error) {
    return image_open(path, result, error) || explain_bad_assembly(error);
}

static void set_hooks(void) {
    engine_set_hooks();
    managed_threads_initialize();
    heap_hooks.find_setting = configured_property;
    loader_hooks.find_assembly = find_assembly;
    loader_hooks.synthesize_body = corelib_synthesize_body;
    loader_hooks.resolve_assembly = reflection_resolve_assembly;
    loader_hooks.assembly_loaded = announce_assembly;
    loader_hooks.request_type = reflection_request_type;
    engine_hooks.find_native_function = deferred_startup_find_function;
    engine_hooks.code_compiled = note_compiled;
    engine_hooks.method_entered = note_entered;
    engine_hooks.before_abort = shutdown_before_abort;
    native_library_set_search_folders(application.native_folders.items, application.native_folders.count);
}

static bool load_corelib(Error *error) {
    const char *path =
        arena_format(&application.arena, "%sSystem.Private.CoreLib.dll", application_core_folder(&application));
    if (!loader_initialize(path, error))
        return add_remedy(error, "install .NET again");
    return corelib_check_layouts(error);
}

// Each compilation takes and frees some arena chunks, and malloc would hand them back to the kernel every time. Freeing
// one mapped block raises that threshold to twice the block's size; mallopt would also stop it from adapting further.
static void keep_freed_memory(void) {
    enum { BLOCK_SIZE = 2 << 20 };
    void *volatile block = malloc(BLOCK_SIZE);
    free(block);
}

// These otherwise wait for their first use, when a limited address space may be used up.
static void prepare_for_limit(void) {
    utf_load_converters();
    finalizer_thread_start();
}

static bool start_runtime(CacheMode cache_mode, Error *error) {
    memory_initialize();
    keep_freed_memory();
    TRY(cache_start(cache_mode, &application, error));
    TRY(!options.perf_map || perf_map_open(error));
    TRY(!options.explain || explain_report_start(error));
    set_hooks();
    TRY(load_corelib(error));
    heap_initialize();
    thread_attach();
    engine_initialize();
    deferred_startup_initialize(&application);
    if (address_space_is_limited())
        prepare_for_limit();
    return true;
}

void host_set_property(const char *name, const char *value) {
    Arena *arena = &application.arena;
    LIST_PUSH(arena, application.properties, (Property){arena_text(arena, name), arena_text(arena, value)});
}

bool host_start_without_program(CacheMode cache_mode, Error *error) {
    return application_open(&application, "/proc/self/exe", error) && start_runtime(cache_mode, error);
}

bool host_start_resolved(const char *path, CacheMode cache_mode, Error *error) {
    return application_adopt(&application, path ?: "/proc/self/exe", error) && start_runtime(cache_mode, error);
}

bool host_start_frameworks(const char *path, Error *error) {
    TRY(application_open(&application, path, error));
    application.assets.count = 0;
    application.has_deps = true;
    return start_runtime(CACHE_EXTENDING_FRAMEWORKS, error);
}

bool host_start(const char *path, CacheMode cache_mode, Assembly **result, Error *error) {
    TRY(application_open(&application, path, error) && start_runtime(cache_mode, error));
    if (!assembly_load_path(application.path, result, error))
        return explain_bad_assembly(error);
    reflection_entry_assembly = *result;
    return true;
}

// What Environment.InitializeCommandLineArgs does, with nothing to compile. The result is Main's argument.
static bool publish_arguments(char **arguments, int count, Array **result, Error *error) {
    Array *command_line;
    TRY(vector_new(known_type(KNOWN_STRING), (size_t)count + 1, &command_line, error));
    TRY(vector_new(known_type(KNOWN_STRING), (size_t)count, result, error));
    for (int index = 0; index <= count; index++) {
        String *text;
        TRY(string_from_utf8(index == 0 ? application.path : arguments[index - 1], &text, error));
        vector_store(command_line, (size_t)index, text);
        if (index != 0)
            vector_store(*result, (size_t)index - 1, text);
    }
    heap_store(corelib_static("System.Environment", "s_commandLineArgs"), &command_line->header);
    return true;
}

static bool is_valid_main(const Method *method, const Signature *signature) {
    TypeKind result = signature->result->kind;
    TypeList parameters = signature->parameters;
    return method_is_static(method) && method->generic_parameter_count == 0 && !type_has(method->owner, TRAIT_OPEN) &&
           (result == KIND_VOID || result == KIND_I4 || result == KIND_U4) &&
           (parameters.count == 0 ||
            (parameters.count == 1 && parameters.types[0] == type_vector_of(known_type(KNOWN_STRING))));
}

static bool find_main(Assembly *assembly, Method **method, Signature **signature, Error *error) {
    if (!assembly_entry_point(assembly, method, error) ||
        (*method != NULL && !(type_load((*method)->owner, error) && method_signature(*method, signature, error))))
        return add_remedy(error, "restore the missing or damaged file, or build the application again");
    if (*method == NULL)
        return error_set(error, ERROR_MISSING_METHOD,
                         "%s is a library: it has no Main; run the application that uses it", application.path);
    return is_valid_main(*method, *signature) ||
           error_set(error, ERROR_INVALID_PROGRAM,
                     "the entry point of %s must be static, take nothing or string[], and return void, int or uint",
                     application.path);
}

bool host_run_main(Assembly *assembly, char **arguments, int argument_count, Error *error) {
    Method *method;
    Signature *signature;
    Array *array;
    TRY(find_main(assembly, &method, &signature, error) && publish_arguments(arguments, argument_count, &array, error));
    if (properties_name_startup_hooks(&application))
        engine_call_root(corelib_method("System.StartupHookProvider", "ManagedStartup", 1), ARGUMENTS(0));

    uintptr_t result = engine_call_root(method, (const uintptr_t[]){(uintptr_t)array}, signature->parameters.count);
    if (signature->result->kind != KIND_VOID)
        environment_exit_code = (int)result;
    managed_threads_wait_for_foreground();
    return true;
}
