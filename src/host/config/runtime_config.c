#include "host/config/runtime_config.h"

#include "host/config/framework.h"
#include "host/config/json_file.h"

#include <stdlib.h>

typedef struct {
    Application *application;
    LIST_OF(FrameworkReference) references;
    bool is_self_contained;
} Configuration;

// The first file to set a property wins: the application's, then its frameworks'.
static void read_properties(Application *application, const cJSON *properties) {
    Arena *arena = &application->arena;
    const cJSON *entry;
    cJSON_ArrayForEach (entry, properties) {
        if (entry->string == NULL || application_property(application, entry->string) != NULL)
            continue;
        char *printed = cJSON_IsString(entry) ? NULL : cJSON_PrintUnformatted(entry);
        const char *value = arena_text(arena, printed != NULL ? printed : entry->valuestring);
        cJSON_free(printed);
        LIST_PUSH(arena, application->properties, (Property){arena_text(arena, entry->string), value});
    }
}

static void read_probing_folders(Application *application, const cJSON *paths) {
    Arena *arena = &application->arena;
    const cJSON *entry;
    if (cJSON_IsString(paths))
        LIST_PUSH(arena, application->probing_folders, arena_format(arena, "%s/", paths->valuestring));
    cJSON_ArrayForEach (entry, paths) {
        read_probing_folders(application, entry);
    }
}

// Leaves `policy` as it is if the object sets none.
static bool read_roll_forward(const cJSON *object, const char *path, RollForward *policy, Error *error) {
    const char *text = json_text(object, "rollForward", NULL);
    if (text != NULL)
        return roll_forward_parse(text, path, policy, error);
    const cJSON *older_form = json_member(object, "rollForwardOnNoCandidateFx");
    if (cJSON_IsNumber(older_form))
        *policy = older_form->valueint == 0 ? ROLL_LATEST_PATCH : older_form->valueint == 1 ? ROLL_MINOR : ROLL_MAJOR;
    return true;
}

// Two references to one framework become the higher version with the stricter policy.
static void add_reference(Configuration *configuration, FrameworkReference reference) {
    for (uint32_t index = 0; index < configuration->references.count; index++) {
        FrameworkReference *earlier = &configuration->references.items[index];
        if (!text_equals(earlier->name, reference.name))
            continue;
        if (version_compare(version_parse(reference.version), version_parse(earlier->version)) > 0)
            earlier->version = reference.version;
        earlier->roll_forward = MINIMUM(earlier->roll_forward, reference.roll_forward);
        return;
    }
    LIST_PUSH(&configuration->application->arena, configuration->references, reference);
}

static bool read_reference(Configuration *configuration, const cJSON *object, RollForward policy, const char *path,
                           Error *error) {
    const char *name = json_text(object, "name", NULL);
    const char *version = json_text(object, "version", NULL);
    if (name == NULL || version == NULL)
        return error_set(error, ERROR_FILE_LOAD, "a framework in %s lacks its name or version; correct it or rebuild",
                         path);
    TRY(read_roll_forward(object, path, &policy, error));
    const char *overriding = getenv("DOTNET_ROLL_FORWARD");
    if (overriding != NULL && overriding[0] != '\0')
        TRY(roll_forward_parse(overriding, "DOTNET_ROLL_FORWARD", &policy, error));
    Arena *arena = &configuration->application->arena;
    add_reference(configuration, (FrameworkReference){arena_text(arena, name), arena_text(arena, version), policy});
    return true;
}

static bool read_options(Configuration *configuration, const cJSON *options, const char *path, Error *error) {
    read_properties(configuration->application, json_member(options, "configProperties"));
    read_probing_folders(configuration->application, json_member(options, "additionalProbingPaths"));
    if (json_member(options, "includedFrameworks") != NULL)
        configuration->is_self_contained = true;

    RollForward policy = ROLL_MINOR;
    TRY(read_roll_forward(options, path, &policy, error));
    const cJSON *reference = json_member(options, "framework");
    if (reference != NULL)
        TRY(read_reference(configuration, reference, policy, path, error));
    cJSON_ArrayForEach (reference, json_member(options, "frameworks")) {
        TRY(read_reference(configuration, reference, policy, path, error));
    }
    return true;
}

static bool read_file(Configuration *configuration, const char *path, Error *error) {
    cJSON *document;
    TRY(json_file_read(path, &document, error));
    bool succeeded = read_options(configuration, json_member(document, "runtimeOptions"), path, error);
    cJSON_Delete(document);
    return succeeded;
}

static bool add_framework(Application *application, const char *root, FrameworkReference reference, Error *error) {
    const char *folder;
    TRY(framework_resolve(&application->arena, root, &reference, &folder, error));
    LIST_PUSH(&application->arena, application->frameworks, (Framework){reference.name, folder});
    return true;
}

// The core framework goes last, because the others add their own demands on it.
static bool resolve_frameworks(Configuration *configuration, Error *error) {
    Application *application = configuration->application;
    Arena *arena = &application->arena;
    const char *root;
    TRY(installation_find(arena, &root, error));
    FrameworkReference core = {CORE_FRAMEWORK_NAME, arena_format(arena, "%d.%d.0-0", SUPPORTED_MAJOR, SUPPORTED_MINOR),
                               ROLL_MINOR};
    for (uint32_t index = 0; index < configuration->references.count; index++) {
        FrameworkReference reference = configuration->references.items[index];
        if (text_equals(reference.name, core.name))
            continue;
        TRY(add_framework(application, root, reference, error));
        const char *folder = application_core_folder(application);
        TRY(read_file(configuration, arena_format(arena, "%s%s.runtimeconfig.json", folder, reference.name), error));
    }
    for (uint32_t index = 0; index < configuration->references.count; index++)
        if (text_equals(configuration->references.items[index].name, core.name))
            core = configuration->references.items[index];
    return add_framework(application, root, core, error);
}

bool runtime_config_read(Application *application, const char *stem, Error *error) {
    Arena *arena = &application->arena;
    Configuration configuration = {.application = application};
    TRY(read_file(&configuration, arena_format(arena, "%s.runtimeconfig.json", stem), error));
    TRY(read_file(&configuration, arena_format(arena, "%s.runtimeconfig.dev.json", stem), error));
    if (!configuration.is_self_contained)
        return resolve_frameworks(&configuration, error);
    LIST_PUSH(arena, application->frameworks, (Framework){CORE_FRAMEWORK_NAME, application->folder});
    return true;
}
