// command_line.h: reads BRISK_OPTIONS and the arguments of the `brisk` command.
#pragma once

#include "base/error.h"

typedef enum {
    COMMAND_RUN,
    COMMAND_EXPLAIN,
    COMMAND_IL,
    COMMAND_LAYOUT,
    COMMAND_COMPILE,
    COMMAND_CACHE,
    COMMAND_EXEC,
    COMMAND_HELP,
    COMMAND_VERSION
} CommandKind;

typedef struct {
    CommandKind kind;
    char **words;        // All of them, after brisk's own name.
    const char *subject; // The program; for `brisk cache`, what to do.
    // What follows the program: the program's arguments, or a pattern.
    char **arguments;
    int argument_count;
} Command;

// Also fills `options`.
MUST_USE bool command_line_parse(int count, char **words, Command *command, Error *error);
void command_line_print_help(void);
