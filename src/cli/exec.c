#include "cli/exec.h"

#include "base/arena.h"
#include "host/drop_in.h"

#include "base/file.h"
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define PRELOADED_LIBRARY "libbrisk-coreclr.so"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static void prepend(Arena *arena, const char *variable, const char *item) {
    const char *rest = getenv(variable) ?: "";
    CHECK(setenv(variable, arena_format(arena, "%s%s%s", item, *rest != '\0' ? ":" : "", rest), true) == 0);
}

// The libraries lie beside the command in a build folder, and one level up once installed.
static bool find_libraries(Arena *arena, const char *command, char folder[PATH_MAX], Error *error) {
    static const char *const places[] = {"lib", "../lib"};
    const char *home = path_folder(arena, command);
    for (size_t index = 0; index < COUNT_OF(places); index++)
        if (realpath(arena_format(arena, "%s%s", home, places[index]), folder) != NULL &&
            access(arena_format(arena, "%s/" PRELOADED_LIBRARY, folder), R_OK) == 0)
            return true;
    return error_set(error, ERROR_FILE_NOT_FOUND,
                     PRELOADED_LIBRARY " is not in %slib or %s../lib; run `make library`, or install brisk again", home,
                     home);
}

// The dynamic linker splits LD_PRELOAD at spaces too, and its search path only at colons and semicolons.
static bool preload(Arena *arena, Error *error) {
    char command[PATH_MAX], folder[PATH_MAX];
    if (realpath("/proc/self/exe", command) == NULL)
        return error_set(error, ERROR_FILE_NOT_FOUND, "cannot find brisk's own file: %s", strerror(errno));
    TRY(find_libraries(arena, command, folder, error));
    if (strpbrk(folder, ":;$") != NULL)
        return error_set(error, ERROR_ARGUMENT,
                         "no library can be preloaded from %s; move brisk to a path without `:`, `;` or `$`", folder);
    bool has_space = strchr(folder, ' ') != NULL;
    if (has_space)
        prepend(arena, "LD_LIBRARY_PATH", folder);
    prepend(arena, "LD_PRELOAD", has_space ? PRELOADED_LIBRARY : arena_format(arena, "%s/" PRELOADED_LIBRARY, folder));
    CHECK(setenv(DROP_IN_COMMAND_VARIABLE, command, true) == 0);
    return true;
}

static const char *quoted(Arena *arena, const char *word) {
    char *text = arena_allocate(arena, 4 * strlen(word) + 3), *end = stpcpy(text, "'");
    for (; *word != '\0'; word++)
        end = *word == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, word, 1);
    *end = '\'';
    return text;
}

static void pass_options_on(Arena *arena, const Command *command) {
    for (char **word = command->words; *word != command->subject; word++) {
        if (text_equals(*word, "exec") || text_equals(*word, "--"))
            continue;
        const char *options = arena_format(arena, "%s %s", getenv("BRISK_OPTIONS") ?: "", quoted(arena, *word));
        CHECK(setenv("BRISK_OPTIONS", options, true) == 0);
    }
}

int exec_command(const Command *command, Error *error) {
    Arena arena = {0};
    pass_options_on(&arena, command);
    bool is_ready = preload(&arena, error);
    arena_release(&arena);
    if (!is_ready)
        return EXIT_FAILURE;
    execvp(command->subject, command->arguments - 1);
    int cause = errno;
    error_format(error, ERROR_FILE_NOT_FOUND, "cannot run %s: %s", command->subject, strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
