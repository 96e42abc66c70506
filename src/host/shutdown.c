#include "host/shutdown.h"

#include "corelib/corelib.h"
#include "corelib/environment.h"
#include "engine/engine.h"
#include "heap/values.h"
#include "host/cache/cache.h"
#include "host/exit_reports.h"
#include "threads/thread.h"
#include "types/known.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// The steps of AppContext.OnProcessExit. Each has nothing to do while its static field is null, and then is not
// compiled.
static const struct {
    const char *type_name, *field_name, *method_name;
} exit_steps[] = {
    {LOAD_CONTEXT, "s_allContexts", "OnProcessExit"},
    {"System.Diagnostics.Tracing.EventListener", "s_EventSources", "DisposeOnShutdown"},
    {"System.AppDomain", "s_domain", "OnProcessExit"},
};

static void raise_exit_events(void) {
    for (size_t index = 0; index < COUNT_OF(exit_steps); index++) {
        if (*corelib_static(exit_steps[index].type_name, exit_steps[index].field_name) != NULL)
            engine_call_root(corelib_method(exit_steps[index].type_name, exit_steps[index].method_name, 0), NULL, 0);
    }
}

// Stock's message names an assembly that could not be found; this adds what to do about it.
static void suggest_remedy(Object *exception) {
    if (exception == NULL || object_type(exception) != corelib_type("System.IO.FileNotFoundException"))
        return;
    uint32_t offset = CORELIB_OFFSET("System.IO.FileNotFoundException", "<FileName>k__BackingField");
    Arena arena = {0};
    const char *name = string_to_utf8(&arena, OBJECT_FIELD(String *, exception, offset));
    if (name != NULL && strstr(name, ", PublicKeyToken=") != NULL)
        fprintf(stderr,
                "brisk: %.*s.dll is not beside the application, or not in its deps.json; build or publish it again\n",
                (int)strcspn(name, ","), name);
    arena_release(&arena);
}

static void save_cache(void) {
    Error error;
    if (!cache_save(&error))
        fprintf(stderr, "brisk: %s\n", error.message);
}

void shutdown_before_abort(Object *exception) {
    suggest_remedy(exception);
    exit_reports_print();
    if (exception != NULL)
        save_cache();
}

int shutdown_runtime(void) {
    static Thread *exiting;
    Thread *earlier = NULL;
    if (__atomic_compare_exchange_n(&exiting, &earlier, current_thread, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        raise_exit_events();
    // A handler of those events may itself call Environment.Exit, and then carries on from here.
    while (earlier != NULL && earlier != current_thread)
        pause();

    int exit_code = environment_exit_code;
    exit_reports_print();
    save_cache();
    return exit_code;
}

static void environment_exit(int exit_code) {
    environment_exit_code = exit_code;
    exit(shutdown_runtime());
}

NATIVE_ENTRIES(shutdown, {"Environment_Exit", environment_exit});
