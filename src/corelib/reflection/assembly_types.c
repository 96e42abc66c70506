// assembly_types.c: finds and lists the types of an assembly.
#include "corelib/reflection/internal.h"

static bool resolve_definition(Assembly *assembly, uint32_t token, Type **result, Error *error) {
    return scope_resolve_type(&(Scope){.assembly = assembly}, token, result, error);
}

static bool find_top_level(Assembly *assembly, Arena *arena, const char *full_name, Type **result, Error *error) {
    const char *name, *name_space = split_type_name(arena_text(arena, full_name), &name);
    return assembly_find_type(assembly, name_space, name, result, error);
}

static bool has_name_ignoring_case(const Image *image, uint32_t token, const char *full_name) {
    const char *name_space, *name;
    if (!metadata_type_name(image, token, &name_space, &name))
        return false;
    size_t length = strlen(name_space);
    if (length != 0) {
        if (strncasecmp(name_space, full_name, length) != 0 || full_name[length] != '.')
            return false;
        full_name += length + 1;
    }
    return strlen(name) == strlen(full_name) && names_equal_ignoring_case(name, full_name, (uint32_t)strlen(name));
}

static bool find_top_level_ignoring_case(Assembly *assembly, const char *full_name, Type **result, Error *error) {
    static const MetadataTable tables[] = {TABLE_TYPE_DEF, TABLE_EXPORTED_TYPE};
    const Image *image = assembly->image;
    *result = NULL;
    for (size_t index = 0; index < COUNT_OF(tables); index++) {
        for (uint32_t row = 1; *result == NULL && row <= metadata_row_count(image, tables[index]); row++) {
            uint32_t token = token_make(tables[index], row);
            const char *name_space, *name;
            if (has_name_ignoring_case(image, token, full_name) && metadata_type_name(image, token, &name_space, &name))
                TRY(assembly_find_type(assembly, name_space, name, result, error));
        }
    }
    return true;
}

// With its namespace, which a nested type rarely has.
static bool find_nested(Type *enclosing, const char *full_name, bool ignores_case, Type **result, Error *error) {
    TRY(type_find_nested(enclosing, full_name, result, error));
    if (*result != NULL || (!ignores_case && strchr(full_name, '.') == NULL))
        return true;
    const Image *image = enclosing->assembly->image;
    RowList rows = metadata_find(image, COLUMN_NESTED_CLASS_ENCLOSING, enclosing->token);
    for (uint32_t index = 0; index < rows.count; index++) {
        uint32_t token = metadata_token(image, COLUMN_NESTED_CLASS_NESTED, row_list_at(rows, index));
        if (has_name_ignoring_case(image, token, full_name))
            return resolve_definition(enclosing->assembly, token, result, error);
    }
    return true;
}

static void get_type(QCallAssembly handle, const char *name, const char **nested_names, int32_t count,
                     Object **result) {
    Arena arena = {0};
    Error error;
    Type *type;
    bool succeeded = find_top_level(handle.assembly, &arena, name, &type, &error);
    for (int32_t index = 0; succeeded && type != NULL && index < count; index++)
        succeeded = find_nested(type, nested_names[index], false, &type, &error);
    corelib_check(succeeded && (type == NULL || type_expose_verified(type, result, &error)), &error);
    arena_release(&arena);
}

static void get_type_ignoring_case(QCallAssembly handle, const uint16_t *name, const uint16_t **nested_names,
                                   int32_t count, Object **result) {
    Arena arena = {0};
    Error error;
    Type *type;
    bool succeeded = find_top_level_ignoring_case(handle.assembly, utf16_text_to_utf8(&arena, name), &type, &error);
    for (int32_t index = 0; succeeded && type != NULL && index < count; index++)
        succeeded = find_nested(type, utf16_text_to_utf8(&arena, nested_names[index]), true, &type, &error);
    corelib_check(succeeded && (type == NULL || type_expose_verified(type, result, &error)), &error);
    arena_release(&arena);
}

// Nested types are forwarded with the type that encloses them.
static void get_forwarded_type(QCallAssembly handle, uint32_t token, Object **result) {
    const Image *image = handle.assembly->image;
    const char *name_space, *name;
    Type *type;
    if (token_table(metadata_token(image, COLUMN_EXPORTED_TYPE_IMPLEMENTATION, token_row(token))) !=
            TABLE_ASSEMBLY_REF ||
        !metadata_type_name(image, token, &name_space, &name))
        return;
    TRY_OR_RAISE(assembly_find_type(handle.assembly, name_space, name, &type, error) &&
                 (type == NULL || type_expose_verified(type, result, error)));
}

static bool expose_definition(Assembly *assembly, uint32_t row, Object **result, Error *error) {
    Type *type;
    return resolve_definition(assembly, token_make(TABLE_TYPE_DEF, row), &type, error) &&
           type_expose_verified(type, result, error);
}

static void get_exported_types(QCallAssembly handle, Array **result) {
    const Image *image = handle.assembly->image;
    uint32_t row_count = metadata_row_count(image, TABLE_TYPE_DEF), count = 0;
    for (uint32_t row = 1; row <= row_count; row++)
        count += type_token_is_exported(image, token_make(TABLE_TYPE_DEF, row));
    TRY_OR_RAISE(vector_new(LOOKED_UP_ONCE(corelib_type("System.Type")), count, result, error));
    for (uint32_t row = 1, used = 0; used < count; row++) {
        Object *type;
        if (!type_token_is_exported(image, token_make(TABLE_TYPE_DEF, row)))
            continue;
        TRY_OR_RAISE(expose_definition(handle.assembly, row, &type, error));
        vector_store(*result, used++, type);
    }
}

static bool fail_with_load_failures(Array *types, Array *failures, uint32_t failure_count, Error *error) {
    Array *exceptions;
    String *message;
    TRY(vector_new(known_type(KNOWN_EXCEPTION), failure_count, &exceptions, error));
    heap_move_with_references(exceptions->data, failures->data, failure_count * sizeof(Object *));
    TRY(string_from_utf8("Unable to load one or more of the requested types.", &message, error));
    return error_throw(error, corelib_method("System.Reflection.ReflectionTypeLoadException", ".ctor", 3),
                       ARGUMENTS((uintptr_t)types, (uintptr_t)exceptions, (uintptr_t)message));
}

// All but `<Module>`, which is the first row. A type that does not load is null.
static bool expose_all_types(Assembly *assembly, Array **result, Error *error) {
    uint32_t count = MAXIMUM(metadata_row_count(assembly->image, TABLE_TYPE_DEF), 1) - 1, failure_count = 0;
    Array *failures;
    TRY(vector_new(LOOKED_UP_ONCE(corelib_type("System.Type")), count, result, error));
    TRY(vector_new(known_type(KNOWN_EXCEPTION), count, &failures, error));
    for (uint32_t index = 0; index < count; index++) {
        Object *type;
        if (expose_definition(assembly, index + 2, &type, error))
            vector_store(*result, index, type);
        else
            vector_store(failures, failure_count++, error_catch(error));
    }
    return failure_count == 0 || fail_with_load_failures(*result, failures, failure_count, error);
}

static void get_types(QCallModule module, Array **result) {
    TRY_OR_RAISE(expose_all_types(module.assembly, result, error));
}

NATIVE_ENTRIES(assembly_types, {"AssemblyNative_GetExportedTypes", get_exported_types},
               {"AssemblyNative_GetForwardedType", get_forwarded_type}, {"AssemblyNative_GetTypeCore", get_type},
               {"AssemblyNative_GetTypeCoreIgnoreCase", get_type_ignoring_case}, {"RuntimeModule_GetTypes", get_types});
