// module_handle.c: describes a module, and resolves its tokens.
#include "corelib/reflection/internal.h"

enum { MACHINE_I386 = 0x14C };
// The flags of the CLI header (ECMA-335 II.25.3.3.1), and CoreLib's PortableExecutableKinds.
enum { CLI_IL_ONLY = 1, CLI_32_BIT_REQUIRED = 2, CLI_32_BIT_PREFERRED = 0x20000 };
enum { PE_IL_ONLY = 1, PE_REQUIRES_32_BIT = 2, PE_64_BIT = 4, PE_PREFERS_32_BIT = 0x10 };

static uint32_t get_stream_version(QCallModule module) {
    return module.assembly->image->table_version;
}

static uint32_t get_token(UNUSED QCallModule module) {
    return token_make(TABLE_MODULE, 1);
}

static void get_module_type(QCallModule module, Object **result) {
    Type *type;
    TRY_OR_RAISE(assembly_module_type(module.assembly, &type, error) && type_expose(type, result, error));
}

// Only the IL of a precompiled image is used, so it counts as the neutral image that it was made from.
static void get_kind(QCallModule module, uint32_t *kind, uint32_t *machine) {
    const Image *image = module.assembly->image;
    if (image->is_dynamic || image->is_precompiled) {
        *kind = image->is_dynamic ? 0 : PE_IL_ONLY;
        *machine = image->is_dynamic ? 0 : MACHINE_I386;
        return;
    }
    *machine = image->machine;
    *kind = ((image->cli_flags & CLI_IL_ONLY) != 0 ? PE_IL_ONLY : 0) | (image->is_64_bit ? PE_64_BIT : 0);
    if ((image->cli_flags & CLI_32_BIT_REQUIRED) != 0)
        *kind |= (image->cli_flags & CLI_32_BIT_PREFERRED) != 0 ? PE_PREFERS_32_BIT : PE_REQUIRES_32_BIT;
}

static void get_scope_name(QCallModule module, String **result) {
    return_text(metadata_string(module.assembly->image, COLUMN_MODULE_NAME, 1), result);
}

static void get_path(QCallModule module, String **result) {
    const Image *image = module.assembly->image;
    const char *path = image->is_dynamic ? "<In Memory Module>" : image->path[0] == '\0' ? "<Unknown>" : image->path;
    return_text(path, result);
}

static bool resolve(QCallModule module, uint32_t token, const uintptr_t *type_arguments, int32_t type_count,
                    const uintptr_t *method_arguments, int32_t method_count, TokenTarget *result, Error *error) {
    Arena arena = {0};
    Scope scope = {module.assembly, types_from_handles(&arena, type_arguments, type_count),
                   types_from_handles(&arena, method_arguments, method_count)};
    bool is_resolved = scope_resolve_any(&scope, token, result, error);
    arena_release(&arena);
    return is_resolved;
}

static bool check_kind(const void *target, uint32_t token, Error *error) {
    return target != NULL || error_set(error, ERROR_BAD_IMAGE, "The token 0x%08x is of the wrong kind.", token);
}

static void resolve_type_token(QCallModule module, uint32_t token, const uintptr_t *type_arguments, int32_t type_count,
                               const uintptr_t *method_arguments, int32_t method_count, Object **result) {
    TokenTarget target;
    TRY_OR_RAISE(resolve(module, token, type_arguments, type_count, method_arguments, method_count, &target, error) &&
                 check_kind(target.type, token, error) && type_expose_verified(target.type, result, error));
}

static Method *resolve_method_token(QCallModule module, uint32_t token, const uintptr_t *type_arguments,
                                    int32_t type_count, const uintptr_t *method_arguments, int32_t method_count) {
    TokenTarget target;
    TRY_OR_RAISE(resolve(module, token, type_arguments, type_count, method_arguments, method_count, &target, error) &&
                     check_kind(target.method, token, error) && type_load(target.method->owner, error),
                 NULL);
    return target.method;
}

// A literal has no handle: on this exception, CoreLib describes it from the metadata.
static bool check_not_literal(const Field *field, Error *error) {
    return (field->attributes & FIELD_LITERAL) == 0 ||
           error_set(error, ERROR_MISSING_FIELD, "Field not found: '%s'.", field->name);
}

static void resolve_field_token(QCallModule module, uint32_t token, const uintptr_t *type_arguments, int32_t type_count,
                                const uintptr_t *method_arguments, int32_t method_count, Object **result) {
    TokenTarget target;
    TRY_OR_RAISE(resolve(module, token, type_arguments, type_count, method_arguments, method_count, &target, error) &&
                 check_kind(target.field, token, error) && check_not_literal(target.field, error) &&
                 field_object(target.field, result, error));
}

NATIVE_ENTRIES(module_handle, {"ModuleHandle_GetMDStreamVersion", get_stream_version},
               {"ModuleHandle_GetModuleType", get_module_type}, {"ModuleHandle_GetPEKind", get_kind},
               {"ModuleHandle_GetToken", get_token}, {"ModuleHandle_ResolveField", resolve_field_token},
               {"ModuleHandle_ResolveMethod", resolve_method_token}, {"ModuleHandle_ResolveType", resolve_type_token},
               {"RuntimeModule_GetFullyQualifiedName", get_path}, {"RuntimeModule_GetScopeName", get_scope_name});
