// The `brisk` command. When brisk itself cannot go on, it prints one line and exits with 1, or 2 for wrong usage.
#include "base/options.h"
#include "base/region.h"
#include "brisk.h"
#include "cli/command_line.h"
#include "cli/exec.h"
#include "cli/script.h"
#include "host/cache/cache_folder.h"
#include "host/host.h"
#include "inspect/compile_check.h"
#include "inspect/il_listing.h"
#include "inspect/layout_report.h"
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
    Assembly *assembly;
    TRY(text_equals(command->subject, "extend-frameworks")
            ? host_start_frameworks(command->arguments[0], error)
            : host_start(command->arguments[0], CACHE_EXTENDING_APPLICATION, &assembly, error));
    cache_extend();
    return true;
}

// The command is a host like any other.
static bool run_program(const char *path, const Command *command, Error *error) {
    BriskError *failure = NULL;
    if (brisk_start(&(BriskSettings){.application = path}, &failure) &&
        brisk_run_main(command->argument_count, command->arguments, &failure))
        exit(brisk_shutdown());
    return error_set(error, ERROR_INVALID_OPERATION, "%s", failure->message);
}

static bool use_program(const Command *command, Error *error) {
    const char *path = command->subject;
    if (script_is_named_by(path))
        TRY(script_compile(command->subject, !options.forbids_cache, &path, error));
    if (command->kind == COMMAND_IL) {
        region_initialize();
        Image *image;
        return host_open_image(path, &image, error) && il_listing_print(image, pattern_of(command), error);
    }
    if (command->kind == COMMAND_RUN || command->kind == COMMAND_EXPLAIN)
        return run_program(path, command, error);
    Assembly *assembly;
    TRY(host_start(path, CACHE_OFF, &assembly, error));
    return command->kind == COMMAND_LAYOUT ? layout_report_print(assembly, command->arguments[0], error)
                                           : compile_check_run(assembly, pattern_of(command), error);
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
    if (command.kind == COMMAND_EXEC)
        return report(&error, exec_command(&command, &error));
    return thread_run_on_large_stack(execute, &command);
}
