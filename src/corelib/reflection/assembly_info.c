// assembly_info.c: what a loaded assembly says about itself: its name, file, references and resources.
#include "corelib/reflection/internal.h"

#include "engine/stack_walk.h"

// CoreLib's ResourceLocation.
enum { RESOURCE_MISSING = -1, RESOURCE_EMBEDDED = 1, RESOURCE_IN_OTHER_ASSEMBLY = 2, RESOURCE_IN_MANIFEST_FILE = 4 };
enum { RESOURCE_MAXIMUM_FORWARDS = 16 };

AssemblyName assembly_name_from_parts(Arena *arena, const AssemblyNameParts *parts) {
    AssemblyName name = {.name = parts->name == NULL ? "" : utf16_text_to_utf8(arena, parts->name),
                         .culture = parts->culture == NULL ? "" : utf16_text_to_utf8(arena, parts->culture),
                         .flags = parts->flags,
                         .public_key = {parts->public_key, (uint32_t)parts->public_key_size}};
    memcpy(name.version, parts->version, sizeof name.version);
    return name;
}

static Method *assembly_name_constructor(Type *type) {
    Type *parts = corelib_type("System.Reflection.NativeAssemblyNameParts");
    return corelib_overload(type, ".ctor", TYPE_LIST(type_pointer_to(parts)));
}

bool assembly_name_object(const AssemblyName *name, Object **result, Error *error) {
    String *simple_name, *culture;
    TRY(string_from_utf8(name->name, &simple_name, error) && string_from_utf8(name->culture, &culture, error));
    // A name with no version came from a program, which then left the rest out too.
    bool is_partial = name->version[0] == VERSION_UNSPECIFIED;
    AssemblyNameParts parts = {.name = simple_name->units,
                               .culture = is_partial && culture->length == 0 ? NULL : culture->units,
                               .public_key = name->public_key.bytes,
                               .public_key_size = (int32_t)name->public_key.size,
                               .flags = name->flags};
    if (name->public_key.size == 0)
        parts.public_key = is_partial ? NULL : (const uint8_t *)"";
    memcpy(parts.version, name->version, sizeof parts.version);
    Type *type = corelib_type("System.Reflection.AssemblyName");
    TRY(object_new(type, result, error));
    return engine_call(assembly_name_constructor(type), ARGUMENTS((uintptr_t)*result, (uintptr_t)&parts), NULL, error);
}

static void get_full_name(QCallAssembly handle, String **result) {
    Arena arena = {0};
    return_text(assembly_name_text(&arena, &handle.assembly->name), result);
    arena_release(&arena);
}

static void get_simple_name(QCallAssembly handle, String **result) {
    return_text(handle.assembly->name.name, result);
}

static void get_culture(QCallAssembly handle, String **result) {
    if (handle.assembly->name.culture[0] != '\0')
        return_text(handle.assembly->name.culture, result);
}

static void get_version(QCallAssembly handle, int32_t *major, int32_t *minor, int32_t *build, int32_t *revision) {
    const uint16_t *version = handle.assembly->name.version;
    *major = version[0];
    *minor = version[1];
    *build = version[2];
    *revision = version[3];
}

static uint32_t get_flags(QCallAssembly handle) {
    return handle.assembly->name.flags;
}

static uint32_t get_hash_algorithm(QCallAssembly handle) {
    return metadata_cell(handle.assembly->image, COLUMN_ASSEMBLY_HASH_ALGORITHM, 1);
}

static void get_public_key(QCallAssembly handle, Array **result) {
    TRY_OR_RAISE(bytes_expose(handle.assembly->name.public_key, result, error));
}

static void get_location(QCallAssembly handle, String **result) {
    return_text(handle.assembly->image->path, result);
}

static int32_t get_code_base(QCallAssembly handle, String **result) {
    const char *path = handle.assembly->image->path;
    Arena arena = {0};
    return_text(path[0] == '\0' ? "" : arena_format(&arena, "file://%s", path), result);
    arena_release(&arena);
    return true;
}

static void get_runtime_version(QCallAssembly handle, String **result) {
    return_text(handle.assembly->image->metadata_version, result);
}

static uint32_t get_token(UNUSED Object *assembly) {
    return token_make(TABLE_ASSEMBLY, 1);
}

static bool is_dynamic(Assembly *assembly) {
    return assembly->image->is_dynamic;
}

static int32_t is_collectible(QCallAssembly handle) {
    return zone_of(handle.assembly) != NULL;
}

static int32_t get_raw_metadata(QCallAssembly handle, const uint8_t **bytes, uint32_t *size) {
    *bytes = handle.assembly->image->metadata.bytes;
    *size = handle.assembly->image->metadata.size;
    return !handle.assembly->image->is_dynamic;
}

static void get_entry_point(QCallAssembly handle, Object **result) {
    Method *method;
    TRY_OR_RAISE(assembly_entry_point(handle.assembly, &method, error) &&
                 (method == NULL || method_object(method, result, error)));
}

static void get_executing_assembly(const int32_t *mark, Object **result) {
    Method *method = stack_find_marked_method(mark);
    if (method != NULL)
        TRY_OR_RAISE(assembly_object(type_home(method->owner), result, error));
}

static Object *get_module_if_exists(Object *assembly) {
    return LOAD_ACQUIRE(assembly_from_object(assembly)->state->runtime_module);
}

static void get_manifest_module(Object **assembly, Object **result) {
    TRY_OR_RAISE(module_object(assembly_from_object(*assembly), result, error));
}

static void get_modules(QCallAssembly handle, UNUSED int32_t loads, UNUSED int32_t wants_resources, Array **result) {
    Object *module;
    TRY_OR_RAISE(module_object(handle.assembly, &module, error) && vector_new(object_type(module), 1, result, error));
    vector_store(*result, 0, module);
}

static void get_module_by_name(QCallAssembly handle, const uint16_t *name, Object **result) {
    TRY_OR_RAISE(name != NULL || error_set_kind(error, ERROR_ARGUMENT_NULL));
    TRY_OR_RAISE(name[0] != 0 || error_set(error, ERROR_ARGUMENT, "Empty file name is not legal."));
    Arena arena = {0};
    bool matches = strcasecmp(utf16_text_to_utf8(&arena, name),
                              metadata_string(handle.assembly->image, COLUMN_MODULE_NAME, 1)) == 0;
    arena_release(&arena);
    if (matches)
        TRY_OR_RAISE(module_object(handle.assembly, result, error));
}

static void get_references(QCallAssembly handle, Array **result) {
    uint32_t count = metadata_row_count(handle.assembly->image, TABLE_ASSEMBLY_REF);
    TRY_OR_RAISE(vector_new(corelib_type("System.Reflection.AssemblyName"), count, result, error));
    for (uint32_t index = 0; index < count; index++) {
        AssemblyName name = assembly_reference_name(handle.assembly, token_make(TABLE_ASSEMBLY_REF, index + 1));
        Object *object;
        TRY_OR_RAISE(assembly_name_object(&name, &object, error));
        vector_store(*result, index, object);
    }
}

static void get_resource_names(QCallAssembly handle, Array **result) {
    const Image *image = handle.assembly->image;
    uint32_t count = metadata_row_count(image, TABLE_MANIFEST_RESOURCE);
    TRY_OR_RAISE(vector_new(known_type(KNOWN_STRING), count, result, error));
    for (uint32_t index = 0; index < count; index++) {
        String *name;
        TRY_OR_RAISE(string_from_utf8(metadata_string(image, COLUMN_MANIFEST_RESOURCE_NAME, index + 1), &name, error));
        vector_store(*result, index, name);
    }
}

// A ManifestResource row, which is 0 if the resource was not found.
typedef struct {
    Assembly *assembly;
    uint32_t row;
} Resource;

static uint32_t find_resource_row(const Image *image, const char *name) {
    for (uint32_t row = 1; row <= metadata_row_count(image, TABLE_MANIFEST_RESOURCE); row++)
        if (text_equals(metadata_string(image, COLUMN_MANIFEST_RESOURCE_NAME, row), name))
            return row;
    return 0;
}

static uint32_t resource_holder(Resource resource) {
    return metadata_token(resource.assembly->image, COLUMN_MANIFEST_RESOURCE_IMPLEMENTATION, resource.row);
}

static bool follow_resource(Assembly *assembly, const char *name, Resource *result, Error *error) {
    *result = (Resource){assembly, find_resource_row(assembly->image, name)};
    if (result->row == 0) {
        TRY(raise_resolve_event("ResourceResolve", assembly, name, &assembly, error));
        if (assembly != NULL)
            *result = (Resource){assembly, find_resource_row(assembly->image, name)};
    }
    for (uint32_t forwards = 0; token_table(resource_holder(*result)) == TABLE_ASSEMBLY_REF; forwards++) {
        if (forwards == RESOURCE_MAXIMUM_FORWARDS)
            return error_set(error, ERROR_BAD_IMAGE, "The resource '%s' is forwarded in a circle.", name);
        TRY(assembly_bind_reference(result->assembly, resource_holder(*result), &assembly, error));
        *result = (Resource){assembly, find_resource_row(assembly->image, name)};
    }
    return true;
}

static bool find_resource(Assembly *assembly, const uint16_t *name, Resource *result, Error *error) {
    if (name == NULL)
        return error_set_kind(error, ERROR_ARGUMENT_NULL);
    if (name[0] == 0)
        return error_set(error, ERROR_ARGUMENT, "String cannot have zero length.");
    Arena arena = {0};
    bool succeeded = follow_resource(assembly, utf16_text_to_utf8(&arena, name), result, error);
    arena_release(&arena);
    // As on stock, a resource in a linked file counts as missing.
    if (succeeded && token_row(resource_holder(*result)) != 0)
        result->row = 0;
    return succeeded;
}

static const uint8_t *get_resource(QCallAssembly handle, const uint16_t *name, uint32_t *size) {
    Resource resource;
    Blob contents = {0};
    TRY_OR_RAISE(find_resource(handle.assembly, name, &resource, error), NULL);
    const Image *image = resource.assembly->image;
    if (resource.row != 0)
        TRY_OR_RAISE(image_resource(image, metadata_cell(image, COLUMN_MANIFEST_RESOURCE_OFFSET, resource.row),
                                    &contents, error),
                     NULL);
    *size = contents.size;
    return contents.bytes;
}

static int32_t get_resource_info(QCallAssembly handle, const uint16_t *name, Object **holder, UNUSED String **file) {
    Resource resource;
    TRY_OR_RAISE(find_resource(handle.assembly, name, &resource, error), RESOURCE_MISSING);
    if (resource.row == 0)
        return RESOURCE_MISSING;
    if (resource.assembly == handle.assembly)
        return RESOURCE_EMBEDDED | RESOURCE_IN_MANIFEST_FILE;
    TRY_OR_RAISE(assembly_object(resource.assembly, holder, error), RESOURCE_MISSING);
    return RESOURCE_EMBEDDED | RESOURCE_IN_MANIFEST_FILE | RESOURCE_IN_OTHER_ASSEMBLY;
}

NATIVE_ENTRIES(
    assembly_info, {"AssemblyHandle_GetManifestModuleSlow", get_manifest_module},
    {"AssemblyNative_GetCodeBase", get_code_base}, {"AssemblyNative_GetEntryPoint", get_entry_point},
    {"AssemblyNative_GetExecutingAssembly", get_executing_assembly}, {"AssemblyNative_GetFlags", get_flags},
    {"AssemblyNative_GetFullName", get_full_name}, {"AssemblyNative_GetHashAlgorithm", get_hash_algorithm},
    {"AssemblyNative_GetImageRuntimeVersion", get_runtime_version}, {"AssemblyNative_GetIsCollectible", is_collectible},
    {"AssemblyNative_GetLocale", get_culture}, {"AssemblyNative_GetLocation", get_location},
    {"AssemblyNative_GetManifestResourceInfo", get_resource_info},
    {"AssemblyNative_GetManifestResourceNames", get_resource_names}, {"AssemblyNative_GetModule", get_module_by_name},
    {"AssemblyNative_GetModules", get_modules}, {"AssemblyNative_GetPublicKey", get_public_key},
    {"AssemblyNative_GetReferencedAssemblies", get_references}, {"AssemblyNative_GetResource", get_resource},
    {"AssemblyNative_GetSimpleName", get_simple_name}, {"AssemblyNative_GetVersion", get_version},
    {"AssemblyNative_InternalTryGetRawMetadata", get_raw_metadata}, {"RuntimeAssembly.GetIsDynamic", is_dynamic},
    {"RuntimeAssembly.GetManifestModule", get_module_if_exists}, {"RuntimeAssembly.GetTokenInternal", get_token});
