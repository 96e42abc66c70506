#include "host/config/framework.h"

#include "host/config/application.h"

#include <ctype.h>
#include <dirent.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#define AS_TEXT(name, text) text,
static const char *const roll_forward_names[ROLL_COUNT] = {ROLL_FORWARD_POLICIES(AS_TEXT)};
#undef AS_TEXT

Version version_parse(const char *text) {
    Version version = {.prerelease = ""};
    for (size_t index = 0; index < COUNT_OF(version.parts) && isdigit((unsigned char)*text); index++) {
        char *end;
        version.parts[index] = strtoul(text, &end, 10);
        text = *end == '.' ? end + 1 : end;
    }
    if (*text == '-')
        version.prerelease = text;
    return version;
}

static int compare_parts(Version left, Version right, size_t count) {
    for (size_t index = 0; index < count; index++)
        if (left.parts[index] != right.parts[index])
            return left.parts[index] < right.parts[index] ? -1 : 1;
    return 0;
}

static bool is_release(Version version) {
    return version.prerelease[0] == '\0';
}

int version_compare(Version left, Version right) {
    int order = compare_parts(left, right, COUNT_OF(left.parts));
    if (order != 0)
        return order;
    if (is_release(left) || is_release(right))
        return (int)is_release(left) - (int)is_release(right);
    return strverscmp(left.prerelease, right.prerelease);
}

bool roll_forward_parse(const char *text, const char *source, RollForward *result, Error *error) {
    for (RollForward policy = 0; policy < ROLL_COUNT; policy++) {
        if (strcasecmp(text, roll_forward_names[policy]) == 0) {
            *result = policy;
            return true;
        }
    }
    return error_set(error, ERROR_ARGUMENT,
                     "%s has the roll-forward value `%s`; use Disable, LatestPatch, Minor, LatestMinor, Major or "
                     "LatestMajor",
                     source, text);
}

// Returns the folder if it is an installation, else NULL.
static const char *as_installation(Arena *arena, const char *folder) {
    if (folder == NULL || folder[0] == '\0' ||
        access(arena_format(arena, "%s/shared/" CORE_FRAMEWORK_NAME, folder), F_OK) != 0)
        return NULL;
    char absolute[PATH_MAX];
    if (folder[0] != '/' && realpath(folder, absolute) != NULL)
        folder = absolute;
    int length = (int)strlen(folder);
    return arena_format(arena, "%.*s", folder[length - 1] == '/' ? length - 1 : length, folder);
}

static const char *installation_on_path(Arena *arena) {
    const char *search_path = getenv("PATH");
    char *rest = arena_text(arena, search_path != NULL ? search_path : "");
    for (const char *folder; (folder = strsep(&rest, ":")) != NULL;) {
        const char *command = arena_format(arena, "%s/dotnet", folder);
        char resolved[PATH_MAX];
        if (access(command, X_OK) == 0 && realpath(command, resolved) != NULL)
            return as_installation(arena, dirname(resolved));
    }
    return NULL;
}

static const char *installation_named_in(Arena *arena, const char *path) {
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return NULL;
    char line[PATH_MAX] = "";
    if (fgets(line, sizeof line, file) != NULL)
        line[strcspn(line, "\r\n")] = '\0';
    fclose(file);
    return as_installation(arena, line);
}

bool installation_find(Arena *arena, const char **root, Error *error) {
    const char *home = getenv("HOME");
    *root = as_installation(arena, getenv("DOTNET_ROOT_X64"))
                ?: as_installation(arena, getenv("DOTNET_ROOT"))
                ?: installation_on_path(arena)
                ?: installation_named_in(arena, "/etc/dotnet/install_location_x64")
                ?: installation_named_in(arena, "/etc/dotnet/install_location")
                ?: as_installation(arena, "/usr/share/dotnet")
                ?: as_installation(arena, "/usr/lib/dotnet")
                ?: as_installation(arena, home != NULL ? arena_format(arena, "%s/.dotnet", home) : NULL);
    return *root != NULL || error_set(error, ERROR_FILE_NOT_FOUND,
                                      "no .NET installation was found; install the .NET %d runtime, or set DOTNET_ROOT "
                                      "to the folder that holds `dotnet`",
                                      SUPPORTED_MAJOR);
}

static bool is_supported(Version version) {
    return version.parts[0] == SUPPORTED_MAJOR && version.parts[1] == SUPPORTED_MINOR;
}

static bool satisfies(Version candidate, Version wanted, RollForward policy) {
    static const size_t fixed_parts[ROLL_COUNT] = {[ROLL_LATEST_PATCH] = 2, [ROLL_MINOR] = 1, [ROLL_LATEST_MINOR] = 1};
    int order = version_compare(candidate, wanted);
    return policy == ROLL_DISABLE ? order == 0
                                  : order >= 0 && compare_parts(candidate, wanted, fixed_parts[policy]) == 0;
}

// Whatever the policy, the candidates share one minor version, so the best is the latest. A release goes first.
static bool is_better(Version candidate, Version best) {
    return is_release(candidate) != is_release(best) ? is_release(candidate) : version_compare(candidate, best) > 0;
}

static bool report_no_match(Arena *arena, const char *folder, const FrameworkReference *reference, TextList installed,
                            Error *error) {
    Version wanted = version_parse(reference->version);
    if (!is_supported(wanted) &&
        !satisfies((Version){{SUPPORTED_MAJOR, SUPPORTED_MINOR}, ""}, wanted, reference->roll_forward))
        return error_set(error, ERROR_NOT_SUPPORTED,
                         "the application needs %s %s, and brisk runs only on %d.%d; build it for net%d.%d%s",
                         reference->name, reference->version, SUPPORTED_MAJOR, SUPPORTED_MINOR, SUPPORTED_MAJOR,
                         SUPPORTED_MINOR,
                         wanted.parts[0] < SUPPORTED_MAJOR ? ", or set DOTNET_ROLL_FORWARD=Major" : "");
    return error_set(error, ERROR_FILE_NOT_FOUND,
                     "the application needs %s %s (roll-forward: %s), and %s has %s; install a %d.%d version that "
                     "matches, or set DOTNET_ROOT",
                     reference->name, reference->version, roll_forward_names[reference->roll_forward], folder,
                     installed.count != 0 ? arena_join(arena, " ", installed) : "none", SUPPORTED_MAJOR,
                     SUPPORTED_MINOR);
}

bool framework_resolve(Arena *arena, const char *root, const FrameworkReference *reference, const char **folder,
                       Error *error) {
    const char *parent = arena_format(arena, "%s/shared/%s", root, reference->name);
    TextList installed = {0};
    DIR *directory = opendir(parent);
    if (directory != NULL) {
        for (const struct dirent *entry; (entry = readdir(directory)) != NULL;)
            if (isdigit((unsigned char)entry->d_name[0]))
                LIST_PUSH(arena, installed, arena_text(arena, entry->d_name));
        closedir(directory);
    }

    const char *best = NULL;
    for (uint32_t index = 0; index < installed.count; index++) {
        const char *name = installed.items[index];
        Version candidate = version_parse(name);
        // An uninstalled version can leave its folder behind, without the deps file.
        if (is_supported(candidate) &&
            satisfies(candidate, version_parse(reference->version), reference->roll_forward) &&
            (best == NULL || is_better(candidate, version_parse(best))) &&
            access(arena_format(arena, "%s/%s/%s.deps.json", parent, name, reference->name), F_OK) == 0)
            best = name;
    }
    if (best == NULL)
        return report_no_match(arena, parent, reference, installed, error);
    *folder = arena_format(arena, "%s/%s/", parent, best);
    return true;
}
