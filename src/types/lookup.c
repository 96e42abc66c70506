// lookup.c: finds types by name. Each assembly's top-level names are indexed on the first search, and its nested ones
// on the first search for a nested type; an emitted assembly's index catches up with new rows.
#include "types/internal.h"

enum { MAXIMUM_FORWARDS = 64 };

static uint32_t nested_hash(const char *name, uint32_t enclosing_token) {
    return hash_combine(hash_text(name), enclosing_token);
}

static bool is_top_level_definition(const Image *image, uint32_t row) {
    return (metadata_cell(image, COLUMN_TYPE_DEF_FLAGS, row) & TYPE_VISIBILITY_MASK) <= TYPE_PUBLIC;
}

static void index_top_level_types(Assembly *assembly, uint32_t type_count) {
    const Image *image = assembly->image;
    AssemblyDetails *details = assembly->details;
    uint32_t first = details->indexed_type_count + 1;
    uint32_t exported_count = first == 1 ? metadata_row_count(image, TABLE_EXPORTED_TYPE) : 0;
    table_reserve(&details->type_names, type_count + 1 - first + exported_count);
    for (uint32_t row = first; row <= type_count; row++)
        if (is_top_level_definition(image, row))
            table_add(&details->type_names, hash_text(metadata_string(image, COLUMN_TYPE_DEF_NAME, row)),
                      token_make(TABLE_TYPE_DEF, row));
    for (uint32_t row = 1; row <= exported_count; row++)
        if (token_table(metadata_token(image, COLUMN_EXPORTED_TYPE_IMPLEMENTATION, row)) != TABLE_EXPORTED_TYPE)
            table_add(&details->type_names, hash_text(metadata_string(image, COLUMN_EXPORTED_TYPE_NAME, row)),
                      token_make(TABLE_EXPORTED_TYPE, row));
    STORE_RELEASE(details->indexed_type_count, type_count);
}

static void index_nested_types(Assembly *assembly, uint32_t nested_count) {
    const Image *image = assembly->image;
    AssemblyDetails *details = assembly->details;
    for (uint32_t row = details->indexed_nested_count + 1; row <= nested_count; row++) {
        uint32_t nested = metadata_token(image, COLUMN_NESTED_CLASS_NESTED, row);
        const char *name = metadata_string(image, COLUMN_TYPE_DEF_NAME, token_row(nested));
        table_add(&details->type_names, nested_hash(name, metadata_token(image, COLUMN_NESTED_CLASS_ENCLOSING, row)),
                  nested);
    }
    STORE_RELEASE(details->indexed_nested_count, nested_count);
}

// The TypeDef or ExportedType token of that name, or 0.
static uint32_t find_token(Assembly *assembly, const char *name_space, const char *name, uint32_t enclosing) {
    const Image *image = assembly->image;
    AssemblyDetails *details = assembly->details;
    const uint32_t *indexed = enclosing == 0 ? &details->indexed_type_count : &details->indexed_nested_count;
    uint32_t row_count = metadata_row_count(image, enclosing == 0 ? TABLE_TYPE_DEF : TABLE_NESTED_CLASS);
    if (LOAD_ACQUIRE(*indexed) < row_count) {
        lock_acquire(&loader_lock);
        if (*indexed < row_count)
            (enclosing == 0 ? index_top_level_types : index_nested_types)(assembly, row_count);
        lock_release(&loader_lock);
    }

    TableCursor cursor =
        table_search(&details->type_names, enclosing == 0 ? hash_text(name) : nested_hash(name, enclosing));
    for (uint32_t token; (token = (uint32_t)table_next(&cursor)) != 0;) {
        const char *found_space, *found_name;
        if (!metadata_type_name(image, token, &found_space, &found_name) || !text_equals(found_name, name) ||
            !text_equals(found_space, name_space) || !definition_is_complete(assembly, token))
            continue;
        if (enclosing != 0 ? metadata_enclosing_type(image, token) == enclosing
                           : token_table(token) != TABLE_TYPE_DEF || is_top_level_definition(image, token_row(token)))
            return token;
    }
    return 0;
}

bool lookup_type(Assembly *assembly, const char *name_space, const char *name, TypeDefinition **result, Error *error) {
    *result = NULL;
    for (uint32_t forwards = 0; forwards < MAXIMUM_FORWARDS; forwards++) {
        uint32_t token = find_token(assembly, name_space, name, 0);
        if (token_table(token) != TABLE_EXPORTED_TYPE)
            return token == 0 || definition_of_token(assembly, token, result, error);
        uint32_t target = metadata_token(assembly->image, COLUMN_EXPORTED_TYPE_IMPLEMENTATION, token_row(token));
        if (token_table(target) != TABLE_ASSEMBLY_REF)
            return error_set(error, ERROR_FILE_LOAD,
                             "The assembly '%s' has several modules, which .NET does not support.",
                             assembly->name.name);
        TRY(assembly_bind_reference(assembly, target, &assembly, error));
    }
    return true; // The forwarders form a cycle.
}

bool lookup_nested_type(const TypeDefinition *enclosing, const char *name_space, const char *name,
                        TypeDefinition **result, Error *error) {
    uint32_t token = find_token(enclosing->assembly, name_space, name, enclosing->token);
    *result = NULL;
    return token == 0 || definition_of_token(enclosing->assembly, token, result, error);
}

static Type *type_or_null(TypeDefinition *definition) {
    return definition == NULL ? NULL : definition_type(definition);
}

bool assembly_find_type(Assembly *assembly, const char *name_space, const char *name, Type **result, Error *error) {
    TypeDefinition *definition;
    TRY(lookup_type(assembly, name_space, name, &definition, error));
    *result = type_or_null(definition);
    return true;
}

// Splits "Namespace.Name" in place. A nested type rarely has a namespace, so its whole text is tried as a name first.
static bool lookup_dotted(Assembly *assembly, const TypeDefinition *enclosing, char *text, TypeDefinition **result,
                          Error *error) {
    *result = NULL;
    char *dot = strrchr(text, '.');
    if (enclosing != NULL)
        TRY(lookup_nested_type(enclosing, "", text, result, error));
    if (*result != NULL)
        return true;
    const char *name_space = "", *name = text;
    if (dot != NULL && dot != text) {
        *dot = '\0';
        name_space = text;
        name = dot + 1;
    }
    return enclosing != NULL ? lookup_nested_type(enclosing, name_space, name, result, error)
                             : lookup_type(assembly, name_space, name, result, error);
}

static bool lookup_path(Assembly *assembly, TypeDefinition *enclosing, const char *path, const char *separators,
                        Type **result, Error *error) {
    enum { LONGEST_NAME = 4096 };
    char part[LONGEST_NAME];
    *result = NULL;
    for (;; path++) {
        size_t length = strcspn(path, separators);
        if (length >= sizeof part)
            return true;
        memcpy(part, path, length);
        part[length] = '\0';
        TRY(lookup_dotted(assembly, enclosing, part, &enclosing, error));
        path += length;
        if (enclosing == NULL || *path == '\0')
            break;
    }
    *result = type_or_null(enclosing);
    return true;
}

bool assembly_find_type_by_full_name(Assembly *assembly, const char *full_name, Type **result, Error *error) {
    return lookup_path(assembly, NULL, full_name, "+", result, error);
}

bool type_find_nested(Type *enclosing, const char *name, Type **result, Error *error) {
    *result = NULL;
    return enclosing->definition == NULL ||
           lookup_path(enclosing->assembly, enclosing->definition, name, "", result, error);
}

bool type_enclosing(Type *type, Type **result, Error *error) {
    uint32_t token = type->definition == NULL ? 0 : metadata_enclosing_type(type->assembly->image, type->token);
    *result = NULL;
    return token == 0 || scope_resolve_type(&(Scope){.assembly = type->assembly}, token, result, error);
}
