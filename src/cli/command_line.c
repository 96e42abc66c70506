#include "cli/command_line.h"

#include "base/options.h"
#include "host/option_words.h"

#include "inspect/suggestions.h"
#include <stdio.h>
#include <unistd.h>

static const char *const command_words[] = {
    [COMMAND_EXPLAIN] = "explain", [COMMAND_IL] = "il",       [COMMAND_LAYOUT] = "layout",
    [COMMAND_COMPILE] = "compile", [COMMAND_CACHE] = "cache", [COMMAND_EXEC] = "exec"};

void command_line_print_help(void) {
    printf("Runs a .NET 10 program.\n\n"
           "  brisk [OPTION...] APP.dll [ARGUMENT...]\n"
           "  brisk explain APP.dll [OPTION...] [-- ARGUMENT...]   run it, then print the optimizer's decisions\n"
           "  brisk layout APP.dll TYPE                            print a type's fields, method table and interfaces\n"
           "  brisk il APP.dll [PATTERN]                           print its IL\n"
           "  brisk compile APP.dll [PATTERN] [OPTION...]          compile and verify its methods, running none\n"
           "  brisk exec [OPTION...] COMMAND...                    run a command with all its .NET processes on brisk\n"
           "  brisk cache list|clear                               show or empty the cache folder\n\n"
           "APP.cs, a single C# file, can stand in for APP.dll. A PATTERN is a glob on Type.Method.\n"
           "Options are also read from BRISK_OPTIONS.\n\n");
    option_words_print_help();
}

static CommandKind find_command(const char *word) {
    for (CommandKind kind = 0; kind < COUNT_OF(command_words); kind++)
        if (command_words[kind] != NULL && text_equals(command_words[kind], word))
            return kind;
    return COMMAND_RUN;
}

// The two `extend` commands are for the cache's own background work; see cache_extend.
static bool is_cache_command(int count, char **words) {
    return (count == 1 && (text_equals(words[0], "list") || text_equals(words[0], "clear"))) ||
           (count == 2 && (text_equals(words[0], "extend-frameworks") || text_equals(words[0], "extend-application")));
}

// A bare word that names no file is a mistyped command, a program without its extension, or a command of `dotnet`.
static bool check_names_program(const char *word, Error *error) {
    if (strpbrk(word, "./") != NULL || access(word, F_OK) == 0)
        return true;
    Arena arena = {0};
    Suggestions suggestions = {.wanted = word};
    const char *files[] = {arena_format(&arena, "%s.dll", word), arena_format(&arena, "%s.cs", word)};
    for (size_t index = 0; index < COUNT_OF(files); index++)
        if (access(files[index], F_OK) == 0)
            suggestions_offer(&suggestions, word, files[index]);
    for (CommandKind kind = 0; kind < COUNT_OF(command_words); kind++)
        if (command_words[kind] != NULL)
            suggestions_offer(&suggestions, command_words[kind], command_words[kind]);
    suggestions_offer(&suggestions, "help", "--help");
    suggestions_offer(&suggestions, "version", "--version");
    error_format(error, ERROR_ARGUMENT, "there is no file or command `%s`%s", word,
                 suggestions.count != 0 ? suggestions_text(&arena, &suggestions)
                                        : "; see brisk --help, or run a command of .NET with `brisk exec dotnet ...`");
    arena_release(&arena);
    return false;
}

static bool check(const Command *command, Error *error) {
    if (!options.explain &&
        (options.explain_pattern != NULL || options.explain_limit != 0 || options.explain_all ||
         options.explain_assembly || options.explain_ir || options.explain_json || options.explain_page_path != NULL))
        return error_set(error, ERROR_ARGUMENT,
                         "--method, --top, --all, --asm, --ir, --json and --html belong to `brisk explain`");
    if (command->kind == COMMAND_LAYOUT && command->argument_count != 1)
        return error_set(error, ERROR_ARGUMENT,
                         "use `brisk layout APP.dll TYPE`, and quote a name such as 'List<int>'");
    if ((command->kind == COMMAND_IL || command->kind == COMMAND_COMPILE) && command->argument_count > 1)
        return error_set(error, ERROR_ARGUMENT,
                         "brisk %s takes one pattern; quote it so that the shell leaves it alone",
                         command_words[command->kind]);
    return command->kind != COMMAND_RUN || check_names_program(command->subject, error);
}

bool command_line_parse(int count, char **words, Command *command, Error *error) {
    int rest;
    options.is_command = true;
    options.command_path = "/proc/self/exe";
    TRY(option_words_read_environment(error) && option_words_read(count, words, false, &rest, error));
    *command = (Command){.words = words + 1, .kind = rest < count ? find_command(words[rest]) : COMMAND_RUN};
    if (command->kind != COMMAND_RUN) {
        words += rest;
        count -= rest;
        TRY(option_words_read(count, words, command->kind != COMMAND_EXEC, &rest, error));
    }
    if (options.wants_help || options.wants_version) {
        command->kind = options.wants_help ? COMMAND_HELP : COMMAND_VERSION;
        return true;
    }
    if (command->kind == COMMAND_CACHE && !is_cache_command(count - rest, words + rest))
        return error_set(error, ERROR_ARGUMENT, "use `brisk cache list` or `brisk cache clear`");
    if (rest >= count && command->kind == COMMAND_EXEC)
        return error_set(error, ERROR_ARGUMENT, "no command was named; run, say, `brisk exec dotnet build`");
    if (rest >= count)
        return error_set(error, ERROR_ARGUMENT, "no program was named; run `brisk app.dll`, or see brisk --help");
    command->subject = words[rest];
    command->arguments = words + rest + 1;
    command->argument_count = count - rest - 1;
    options.explain |= command->kind == COMMAND_EXPLAIN;
    options.verify |= command->kind == COMMAND_COMPILE;
    return check(command, error);
}
