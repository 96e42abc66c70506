// framework.h: finds the .NET installation, and chooses a framework's version by the stock host's roll-forward rules.
#pragma once

#include "base/arena.h"
#include "base/error.h"

// Columns: name, text in runtimeconfig.json. Each allows more than the one before.
#define ROLL_FORWARD_POLICIES(X)   \
    X(DISABLE, "Disable")          \
    X(LATEST_PATCH, "LatestPatch") \
    X(MINOR, "Minor")              \
    X(LATEST_MINOR, "LatestMinor") \
    X(MAJOR, "Major")              \
    X(LATEST_MAJOR, "LatestMajor")

#define AS_ENUM(name, text) ROLL_##name,
typedef enum { ROLL_FORWARD_POLICIES(AS_ENUM) ROLL_COUNT } RollForward;
#undef AS_ENUM

// The one release of the class library whose layouts the runtime mirrors.
enum { SUPPORTED_MAJOR = 10, SUPPORTED_MINOR = 0 };

typedef struct {
    const char *name, *version;
    RollForward roll_forward;
} FrameworkReference;

typedef struct {
    unsigned long parts[4];
    const char *prerelease; // Empty for a release.
} Version;

// Reads up to four numbers and a suffix such as "-rc.1". Text that is no version reads as 0.0.0.
Version version_parse(const char *text);
int version_compare(Version left, Version right);

// `source` names where the text came from.
MUST_USE bool roll_forward_parse(const char *text, const char *source, RollForward *result, Error *error);

// The folder that holds `shared/` and `sdk/`.
MUST_USE bool installation_find(Arena *arena, const char **root, Error *error);

// The folder, ending with a slash, of the installed version that satisfies the reference.
MUST_USE bool framework_resolve(Arena *arena, const char *root, const FrameworkReference *reference,
                                const char **folder, Error *error);
