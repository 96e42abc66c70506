#include "cli/script.h"

#include "host/cache/cache_folder.h"
#include "host/config/framework.h"

#include "base/file.h"
#include "base/utf.h"
#include "cli/script_compiler.h"
#include "cli/seal.h"
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

static Arena arena;                  // Holds the result for the whole run.
static const char *temporary_folder; // To remove at exit.

static bool has_extension(const char *path, const char *extension) {
    return strcasecmp(strrchr(path, '.') ?: "", extension) == 0;
}

bool script_is_named_by(const char *path) {
    if (has_extension(path, ".cs") || has_extension(path, ".dll") || has_extension(path, ".exe"))
        return has_extension(path, ".cs");
    char start[2] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_script = file >= 0 && pread(file, start, sizeof start, 0) > 0 && memcmp(start, "#!", sizeof start) == 0;
    close(file);
    return is_script;
}

// Replaces what the compiler refuses in the name of an assembly, or would take for a wildcard.
static const char *assembly_name_for(const char *name) {
    char *text = arena_text(&arena, *name != '\0' ? name : "_");
    for (char *next = text; *next != '\0'; next++)
        if (strchr("\"\\:*?", *next) != NULL || (isspace((unsigned char)*next) && (next == text || next[1] == '\0')))
            *next = '_';
    return text;
}

static bool read_script(const char *path, Script *script, Error *error) {
    char resolved[PATH_MAX];
    size_t size, unit_count;
    const char *bytes = realpath(path, resolved) != NULL ? file_read(&arena, resolved, LARGEST_READ_FILE, &size) : NULL;
    if (bytes == NULL)
        return error_set(error, ERROR_FILE_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
    const char *name = basename(resolved);
    int length = (int)(strlen(name) - (has_extension(name, ".cs") ? strlen(".cs") : 0));
    const uint16_t *units = utf16_from_source(&arena, bytes, size, &unit_count);
    *script = (Script){.arena = &arena,
                       .path = arena_text(&arena, resolved),
                       .name = arena_format(&arena, "%.*s", length, name),
                       .text = utf8_from_utf16(&arena, units, unit_count),
                       .key = XXH3_64bits_withSeed(bytes, size, XXH3_64bits(resolved, strlen(resolved)))};
    if (!script_has_directive(script, "#:")) // The SDK chooses the name itself.
        script->name = assembly_name_for(script->name);
    return true;
}

static void remove_temporary_folder(void) {
    if (temporary_folder != NULL)
        file_remove_tree(temporary_folder);
}

static const char *make_folder_in(const char *parent) {
    return parent != NULL ? mkdtemp(arena_format(&arena, "%s/brisk-script-XXXXXX", parent)) : NULL;
}

// `kept` is where the result belongs in the cache folder, or NULL. It is renamed into place, so it is whole or absent.
static bool build(Script *script, const char *folder, const char *kept, Error *error) {
    TRY(installation_find(&arena, &script->root, error));
    script->output = make_folder_in(folder) ?: make_folder_in(getenv("TMPDIR")) ?: make_folder_in(P_tmpdir);
    if (script->output == NULL)
        return error_set(error, ERROR_FILE_LOAD, "cannot make a folder for the compiled %s: %s; set TMPDIR",
                         script->path, strerror(errno));
    temporary_folder = script->output;
    atexit(remove_temporary_folder);
    TRY(script_build(script, folder != NULL, error));
    if (kept != NULL && seal_write(script->output, script->name) && rename(script->output, kept) == 0) {
        script->output = kept;
        temporary_folder = NULL;
    }
    return true;
}

bool script_compile(const char *path, bool may_keep, const char **assembly, Error *error) {
    Script script;
    TRY(read_script(path, &script, error));
    const char *folder = may_keep ? cache_folder_find(&arena) : NULL;
    // Only the SDK can tell whether other files that a script takes in have changed.
    bool stands_alone = !script_has_directive(&script, "#:project") && !script_has_directive(&script, "#:include");
    const char *kept = folder != NULL && stands_alone
                           ? arena_format(&arena, "%s/%.64s-%016" PRIx64 ".script", folder, script.name, script.key)
                           : NULL;
    struct stat status;
    bool is_kept = kept != NULL && stat(kept, &status) == 0;
    if (is_kept && seal_is_intact(kept, script.name)) {
        cache_folder_note_use(kept, &status);
        script.output = kept;
    } else {
        if (is_kept)
            file_remove_tree(kept);
        TRY(build(&script, folder, kept, error));
    }
    *assembly = arena_format(&arena, "%s/%s.dll", script.output, script.name);
    return true;
}
