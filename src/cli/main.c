// The `brisk` command. When brisk itself cannot go on, it prints one line and exits with 1, or 2 for wrong usage.
#include "base/options.h"
#include "base/region.h"
#include "cli/command_line.h"
#include "cli/script.h"
#include "host/cache_folder.h"
#include "host/host.h"
#include "inspect/compile_check.h"
#include "inspect/il_listing.h"
#include "threads/thread.h"

#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

static const char *pattern_of(const Command *command) {
    return command->argument_count != 0 ? command->arguments[0] : NULL;
}

static bool manage_cache(const Command *command, Error *error) {
    if (text_equals(command->subject, "clear"))
        return cache_folder_clear(error);
    if (text_equals(command->subject, "list")) {
        cache_folder_list();
        return true;
    }
    TRY(host_start_frameworks(command->arguments[0], error));
    cache_extend();
    return true;
}

// A report on compiling needs the compiler to run, and options for experiments should not fill the cache folder.
static CacheMode choose_cache_mode(const Command *command) {
    if (command->kind != COMMAND_RUN || command->forbids_cache || options.perf_map)
        return CACHE_OFF;
    if (options.cache_path != NULL)
        return CACHE_NAMED_FILE;
    bool is_experiment = options.jit != JIT_TIERED || options.passes_off != NULL || options.stress_gc ||
                         options.stress_tier || options.stress_foreground || options.stress_registers ||
                         options.stress_inline || options.is_bisecting;
    return is_experiment || getenv("BRISK_CACHE_MEGABYTES") == NULL ? CACHE_OFF : CACHE_AUTOMATIC;
}

static bool use_program(const Command *command, Error *error) {
    const char *path = command->subject;
    if (script_is_named_by(path))
        TRY(script_compile(command->subject, !command->forbids_cache, &path, error));
    if (command->kind == COMMAND_IL) {
        region_initialize();
        Image *image;
        return host_open_image(path, &image, error) && il_listing_print(image, pattern_of(command), error);
    }
    Assembly *assembly;
    TRY(host_start(path, choose_cache_mode(command), &assembly, error));
    if (command->kind == COMMAND_COMPILE)
        return compile_check_run(assembly, pattern_of(command), error);
    return host_run_main(assembly, command->arguments, command->argument_count, error);
}

static bool carry_out(const Command *command, Error *error) {
    switch (command->kind) {
    case COMMAND_HELP:
        command_line_print_help();
        return true;
    case COMMAND_VERSION:
        puts("brisk " BRISK_VERSION);
        return true;
    case COMMAND_CACHE:
        return manage_cache(command, error);
    default:
        return use_program(command, error);
    }
}

static int report(const Error *error, int status) {
    fflush(stdout);
    fprintf(stderr, "brisk: %s\n", error->message);
    return status;
}

static int execute(void *command) {
    Error error;
    return carry_out(command, &error) ? EXIT_SUCCESS : report(&error, EXIT_FAILURE);
}

int main(int count, char **words) {
    Command command;
    Error error;
    if (!command_line_parse(count, words, &command, &error))
        return report(&error, EXIT_USAGE);
    return thread_run_on_large_stack(execute, &command);
}
