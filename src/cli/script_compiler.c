#include "cli/script_compiler.h"
#include "host/config/application.h"
#include "host/config/framework.h"
#include <cjson/cJSON.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// Those of `dotnet run app.cs`, but for -optimize.
static const char *const compiler_flags[] = {
    "-nologo",
    "-noconfig",
    "-utf8output",
    "-fullpaths",
    "-deterministic",
    "-target:exe",
    "-optimize+",
    "-debug:portable",
    "-nullable:enable",
    "-langversion:14.0",
    "-features:FileBasedProgram",
    "-warn:10",
    "-nowarn:1701,1702,8002",
    "-define:TRACE;DEBUG;NET;NET10_0;NETCOREAPP;NET5_0_OR_GREATER;NET6_0_OR_GREATER;NET7_0_OR_GREATER",
    "-define:NET8_0_OR_GREATER;NET9_0_OR_GREATER;NET10_0_OR_GREATER;NETCOREAPP1_0_OR_GREATER;NETCOREAPP1_1_OR_GREATER",
    "-define:NETCOREAPP2_0_OR_GREATER;NETCOREAPP2_1_OR_GREATER;NETCOREAPP2_2_OR_GREATER;NETCOREAPP3_0_OR_GREATER",
    "-define:NETCOREAPP3_1_OR_GREATER",
};

static const char implicit_source[] =
    "global using System;\n"
    "global using System.Collections.Generic;\n"
    "global using System.IO;\n"
    "global using System.Linq;\n"
    "global using System.Net.Http;\n"
    "global using System.Threading;\n"
    "global using System.Threading.Tasks;\n"
    "[assembly: System.Reflection.AssemblyVersion(\"1.0.0.0\")]\n"
    "[assembly: System.Runtime.Versioning.TargetFramework(\".NETCoreApp,Version=v10.0\")]\n";

// Loading a source generator slows the compiler down, and each acts only on its attribute.
static const struct {
    const char *attribute, *files;
} generators[] = {
    {"GeneratedRegex", "System.Text.RegularExpressions.Generator.dll"},
    {"JsonSerializable", "System.Text.Json.SourceGeneration.dll"},
    {"LibraryImport", "Microsoft.Interop.*.dll"},
};

bool script_has_directive(const Script *script, const char *directive) {
    for (const char *line = script->text; *line != '\0';) {
        line += strspn(line, " \t\r\n");
        if (strncmp(line, directive, strlen(directive)) == 0)
            return true;
        line += strcspn(line, "\n");
    }
    return false;
}

static int compare_versioned_paths(const void *left, const void *right) {
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

// The files under `folder` that match, the latest version last.
static TextList find_files(const Script *script, const char *folder, const char *pattern) {
    char *escaped = arena_allocate(script->arena, 2 * strlen(folder) + 1);
    for (char *next = escaped; *folder != '\0'; folder++) {
        if (*folder != '/')
            *next++ = '\\';
        *next++ = *folder;
    }
    TextList paths = {0};
    glob_t found;
    if (glob(arena_format(script->arena, "%s/%s", escaped, pattern), GLOB_NOSORT, NULL, &found) != 0)
        return paths;
    qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, compare_versioned_paths);
    for (size_t index = 0; index < found.gl_pathc; index++)
        LIST_PUSH(script->arena, paths, arena_text(script->arena, found.gl_pathv[index]));
    globfree(&found);
    return paths;
}

static bool find_in_sdk(const Script *script, const char *pattern, const char **path, Error *error) {
    TextList paths = find_files(script, script->root, pattern);
    if (paths.count == 0)
        return error_set(error, ERROR_FILE_NOT_FOUND,
                         "running a .cs file needs the .NET %d SDK, which %s lacks; install it", SUPPORTED_MAJOR,
                         script->root);
    *path = paths.items[paths.count - 1];
    return true;
}

// The quotes keep the compiler from splitting a path at a comma or semicolon. It reads them as Windows does, where
// backslashes are special only before a quote.
static const char *quoted(const Script *script, const char *flag, const char *path) {
    char *text = arena_allocate(script->arena, 2 * strlen(path) + 1), *next = text;
    for (; *path != '\0'; path++) {
        char after_backslashes = path[strspn(path, "\\")];
        if (after_backslashes == '"' || after_backslashes == '\0')
            *next++ = '\\';
        *next++ = *path;
    }
    return arena_format(script->arena, "%s\"%s\"", flag, text);
}

static void add_files(const Script *script, TextList *words, const char *flag, TextList paths) {
    for (uint32_t index = 0; index < paths.count; index++)
        LIST_PUSH(script->arena, *words, quoted(script, flag, paths.items[index]));
}

// The program's input, output and options are not the compiler's.
static bool run_compiler(const Script *script, TextList words, Error *error) {
    TextList environment = {0};
    for (char **entry = environ; *entry != NULL; entry++)
        if (strncmp(*entry, "BRISK_OPTIONS=", strlen("BRISK_OPTIONS=")) != 0)
            LIST_PUSH(script->arena, environment, *entry);
    LIST_PUSH(script->arena, environment, NULL);
    LIST_PUSH(script->arena, words, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    // The exit status is lost if brisk was started with SIGCHLD ignored.
    sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    pid_t child;
    int cause = posix_spawn(&child, words.items[0], &actions, NULL, (char **)words.items, (char **)environment.items);
    posix_spawn_file_actions_destroy(&actions);
    int status;
    bool succeeded = cause == 0 && waitpid(child, &status, 0) == child && status == 0;
    (void)signal(SIGCHLD, inherited);
    if (cause != 0)
        return error_set(error, ERROR_FILE_LOAD, "cannot start %s: %s", words.items[0], strerror(cause));
    return succeeded || error_set(error, ERROR_INVALID_PROGRAM, "%s did not compile", script->path);
}

static bool write_file(const char *path, const char *text, Error *error) {
    FILE *file = fopen(path, "we");
    bool is_written = file != NULL && fputs(text, file) >= 0;
    return ((file == NULL || fclose(file) == 0) && is_written) ||
           error_set(error, ERROR_FILE_LOAD, "cannot write %s: %s", path, strerror(errno));
}

static bool write_runtime_config(const Script *script, Error *error) {
    cJSON *document = cJSON_CreateObject();
    cJSON *properties =
        cJSON_AddObjectToObject(cJSON_AddObjectToObject(document, "runtimeOptions"), "configProperties");
    int folder_length = (int)MAXIMUM(basename(script->path) - script->path - 1, 1);
    cJSON_AddStringToObject(properties, "EntryPointFilePath", script->path);
    cJSON_AddStringToObject(properties, "EntryPointFileDirectoryPath",
                            arena_format(script->arena, "%.*s", folder_length, script->path));
    char *text = cJSON_Print(document);
    CHECK(text != NULL);
    bool succeeded =
        write_file(arena_format(script->arena, "%s/%s.runtimeconfig.json", script->output, script->name), text, error);
    cJSON_free(text);
    cJSON_Delete(document);
    return succeeded;
}

// A wildcard anywhere in a path makes the compiler read the file's name as a pattern, which may match other files or
// none. It then gets a copy.
static bool find_source(const Script *script, const char **path, Error *error) {
    *path = script->path;
    if (strpbrk(script->path, "*?") == NULL || strpbrk(basename(script->path), "*?\"<>\\") == NULL)
        return true;
    *path = arena_format(script->arena, "%s/%s.source.cs", script->output, script->name);
    return write_file(*path, script->text, error);
}

static bool build_with_csc(const Script *script, bool may_cache, Error *error) {
    const char *compiler, *pack, *source;
    TRY(find_in_sdk(script, "sdk/10.0.*/Roslyn/bincore/csc.dll", &compiler, error));
    TRY(find_in_sdk(script, "packs/" CORE_FRAMEWORK_NAME ".Ref/10.0.*", &pack, error));
    const char *implicit_path = arena_format(script->arena, "%s/implicit.cs", script->output);
    TRY(write_file(implicit_path, implicit_source, error) && write_runtime_config(script, error) &&
        find_source(script, &source, error));

    TextList words = {0};
    LIST_PUSH(script->arena, words, "/proc/self/exe");
    if (!may_cache)
        LIST_PUSH(script->arena, words, "--no-cache");
    LIST_PUSH(script->arena, words, compiler);
    for (size_t index = 0; index < COUNT_OF(compiler_flags); index++)
        LIST_PUSH(script->arena, words, compiler_flags[index]);
    add_files(script, &words, "-reference:", find_files(script, pack, "ref/*/*.dll"));
    for (size_t index = 0; index < COUNT_OF(generators); index++)
        if (strstr(script->text, generators[index].attribute) != NULL)
            add_files(script, &words, "-analyzer:",
                      find_files(script, pack,
                                 arena_format(script->arena, "analyzers/dotnet/cs/%s", generators[index].files)));
    LIST_PUSH(script->arena, words,
              quoted(script, "-out:", arena_format(script->arena, "%s/%s.dll", script->output, script->name)));
    LIST_PUSH(script->arena, words, quoted(script, "", source));
    LIST_PUSH(script->arena, words, quoted(script, "", implicit_path));
    return run_compiler(script, words, error);
}

// Packages, properties and projects are the SDK's business. Its default of ahead-of-time publishing would switch
// reflection features off and download a compiler, neither of which a run on brisk needs.
static bool build_with_sdk(const Script *script, Error *error) {
    if (strchr(script->path, '"') != NULL)
        return error_set(error, ERROR_ARGUMENT,
                         "the SDK cannot build a script with a double quote in its path; rename %s", script->path);
    const char *command[] = {arena_format(script->arena, "%s/dotnet", script->root),
                             "build",
                             script->path,
                             "--output",
                             script->output,
                             "--nologo",
                             "--verbosity:quiet",
                             "-consoleLoggerParameters:NoSummary",
                             "--disable-build-servers",
                             "-property:PublishAot=false",
                             "-property:UseAppHost=false"};
    TextList words = {0};
    for (size_t index = 0; index < COUNT_OF(command); index++)
        LIST_PUSH(script->arena, words, command[index]);
    return run_compiler(script, words, error);
}

bool script_build(const Script *script, bool may_cache, Error *error) {
    return script_has_directive(script, "#:") ? build_with_sdk(script, error)
                                              : build_with_csc(script, may_cache, error);
}
