#include "interop/import.h"

#include "interop/call_plan.h"
#include "types/wrappers.h"

bool import_read(const Method *method, Import *result, Error *error) {
    const Image *image = method->owner->assembly->image;
    uint32_t row = metadata_find_row(image, COLUMN_IMPL_MAP_MEMBER, method->token);
    if (row == 0)
        return error_set(error, ERROR_BAD_IMAGE, "The P/Invoke %s names no library.", method->name);
    *result = (Import){
        .library =
            metadata_string(image, COLUMN_MODULE_REF_NAME, metadata_cell(image, COLUMN_IMPL_MAP_IMPORT_SCOPE, row)),
        .symbol = metadata_string(image, COLUMN_IMPL_MAP_IMPORT_NAME, row),
        .flags = metadata_cell(image, COLUMN_IMPL_MAP_FLAGS, row),
    };
    if (result->symbol[0] == '\0')
        result->symbol = method->name;
    return true;
}

static bool emit_import(IlBuilder *builder, Method *method, CallOptions options, MethodBody **result, Error *error) {
    CallPlan plan;
    TRY(call_plan_make(&builder->arena, method, method->signature, options, &plan, error));
    if (call_plan_is_direct(&plan))
        return true;
    Method *unconverted = method_create_twin(method, plan.native);
    TRY(emit_call_to_native(builder, &plan, unconverted, error));
    *result = il_finish(builder);
    return true;
}

bool import_body(Method *method, MethodBody **result, Error *error) {
    *result = NULL;
    // A hidden import is the twin that another's body calls.
    if (method->is_hidden || type_has(method->owner, TRAIT_CORELIB))
        return true;
    Import import;
    Signature *signature;
    TRY(import_read(method, &import, error));
    TRY(method_signature(method, &signature, error));
    CallOptions options = {
        .is_wide = (import.flags & IMPORT_CHARACTER_SET_MASK) == IMPORT_UNICODE,
        .sets_last_error = (import.flags & IMPORT_SETS_LAST_ERROR) != 0,
        .returns_status = (method->implementation_attributes & METHOD_IMPL_PRESERVE_SIGNATURE) == 0,
    };
    if (!options.sets_last_error && !options.returns_status && signature_is_plain(signature))
        return true;
    options.is_unconverted = assembly_disables_marshalling(method->owner->assembly);
    IlBuilder builder = {0};
    bool succeeded = emit_import(&builder, method, options, result, error);
    il_discard(&builder);
    return succeeded;
}

bool import_indirect_body(Method *thunk, MethodBody **result, Error *error) {
    TypeList parameters = thunk->signature->parameters;
    IlBuilder builder = {0};
    CallPlan plan;
    bool succeeded = call_plan_make(&builder.arena, thunk, parameters.types[parameters.count - 1]->signature,
                                    (CallOptions){0}, &plan, error) &&
                     emit_call_to_native(&builder, &plan, NULL, error);
    if (succeeded)
        *result = il_finish(&builder);
    il_discard(&builder);
    return succeeded;
}
