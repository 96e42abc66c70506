// The `brisk` command. When brisk itself cannot go on, it prints one line and exits with 1, or 2 for wrong usage.
#include "base/region.h"
#include "cli/command_line.h"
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

static bool print_il(const Command *command, Error *error) {
    region_initialize();
    Image *image;
    return host_open_image(command->assembly, &image, error) && il_listing_print(image, pattern_of(command), error);
}

static bool start_and_use(const Command *command, Error *error) {
    Assembly *assembly;
    TRY(host_start(command->assembly, &assembly, error));
    if (command->kind == COMMAND_COMPILE)
        return compile_check_run(assembly, pattern_of(command), error);
    return host_run_main(assembly, command->arguments, command->argument_count, error);
}

static int report(const Error *error, int status) {
    fflush(stdout);
    fprintf(stderr, "brisk: %s\n", error->message);
    return status;
}

static int execute(void *context) {
    const Command *command = context;
    Error error;
    switch (command->kind) {
    case COMMAND_HELP:
        command_line_print_help();
        return EXIT_SUCCESS;
    case COMMAND_VERSION:
        puts("brisk " BRISK_VERSION);
        return EXIT_SUCCESS;
    case COMMAND_IL:
        return print_il(command, &error) ? EXIT_SUCCESS : report(&error, EXIT_FAILURE);
    default:
        return start_and_use(command, &error) ? EXIT_SUCCESS : report(&error, EXIT_FAILURE);
    }
}

int main(int count, char **words) {
    Command command;
    Error error;
    if (!command_line_parse(count, words, &command, &error))
        return report(&error, EXIT_USAGE);
    return thread_run_on_large_stack(execute, &command);
}
