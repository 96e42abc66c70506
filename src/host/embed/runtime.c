// runtime.c: starts the runtime for a host, the `brisk` command among them, and ends its work.
#include "host/embed/embed.h"

#include "base/options.h"
#include "heap/collector.h"
#include "host/exit_reports.h"
#include "host/host.h"
#include "host/option_words.h"
#include "host/shutdown.h"
#include "inspect/gdb_symbols.h"

#include <stdlib.h>

const char *brisk_version(void) {
    return BRISK_VERSION;
}

// A report on compiling needs the compiler to run, and options for experiments should not fill the cache folder.
// Saving copies the process, which a host other than the command must ask for.
CacheMode api_choose_cache_mode(void) {
    if (options.forbids_cache || options.explain || options.perf_map || options.gdb_symbols)
        return CACHE_OFF;
    if (options.cache_path != NULL)
        return CACHE_NAMED_FILE;
    bool is_experiment = options.jit != JIT_TIERED || options.passes_off != NULL || options.stress_gc ||
                         options.stress_tier || options.stress_deopt || options.stress_foreground ||
                         options.stress_registers || options.stress_inline || options.is_bisecting;
    return is_experiment || options.command_path == NULL ? CACHE_OFF : CACHE_AUTOMATIC;
}

static bool set_properties(const char *const *properties, Error *error) {
    for (; properties != NULL && properties[0] != NULL; properties += 2) {
        if (properties[1] == NULL)
            return error_set(error, ERROR_ARGUMENT, "the property %s has no value", properties[0]);
        host_set_property(properties[0], properties[1]);
    }
    return true;
}

static bool start(const BriskSettings *settings, Error *error) {
    static bool was_tried;
    if (__atomic_exchange_n(&was_tried, true, __ATOMIC_ACQ_REL))
        return error_set(error, ERROR_INVALID_OPERATION, "brisk_start has been called before in this process");
    // The command has read its options, among its other words.
    TRY(options.is_command || (option_words_read_environment(error) &&
                               option_words_read_text(settings->options, "BriskSettings.options", error)));
    TRY(set_properties(settings->properties, error));
    options.gdb_symbols |= gdb_symbols_are_awaited();
    Assembly *assembly;
    TRY(settings->application != NULL ? host_start(settings->application, api_choose_cache_mode(), &assembly, error)
                                      : host_start_without_program(api_choose_cache_mode(), error));
    if (options.is_command) {
        exit_reports_watch_signals();
    } else {
        internal_calls_set_hooks();
        host_assemblies_set_hooks();
    }
    api_set_started();
    return true;
}

bool brisk_start(const BriskSettings *settings, BriskError **error) {
    TRY(error == NULL || *error == NULL);
    Error failure;
    if (start(settings ?: &(BriskSettings){0}, &failure))
        return true;
    api_report_error(error, &failure);
    return false;
}

static bool run_main(int argument_count, char *const *arguments, Error *error) {
    if (reflection_entry_assembly == NULL)
        return error_set(error, ERROR_INVALID_OPERATION, "there is no Main to run; give brisk_start an application");
    return host_run_main(reflection_entry_assembly, (char **)arguments, MAXIMUM(argument_count, 0), error);
}

bool brisk_run_main(int argument_count, char *const *arguments, BriskError **error) {
    API_ENTER(error, false);
    return API_DID((argument_count <= 0 || API_NEEDS(arguments)) && run_main(argument_count, arguments, &call.error));
}

int brisk_shutdown(void) {
    static bool was_called;
    static int exit_code;
    API_ENTER(NULL, 0);
    if (!__atomic_exchange_n(&was_called, true, __ATOMIC_ACQ_REL))
        exit_code = shutdown_runtime();
    return exit_code;
}

void brisk_collect(void) {
    API_ENTER(NULL, );
    // What earlier calls left in this part of the stack would count as references.
    explicit_bzero(&call.error, sizeof call.error);
    heap_collect(COLLECT_ALL);
    if (!engine_call(corelib_method("System.GC", "WaitForPendingFinalizers", 0), NULL, 0, NULL, &call.error))
        api_report(&call);
}
