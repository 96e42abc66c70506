#include "interop/import.h"

#include "interop/call_plan.h"
#include "types/known.h"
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

// Whether the signature and the options say all that there is to say about the call.
static bool is_plainly_declared(Method *method, CallOptions options) {
    const Image *image = method->owner->assembly->image;
    RowList rows = metadata_members(image, COLUMN_METHOD_DEF_PARAM_LIST, token_row(method->token));
    for (uint32_t index = 0; index < rows.count; index++) {
        uint32_t row = row_list_at(rows, index);
        TRY(metadata_cell(image, COLUMN_PARAM_FLAGS, row) == 0 &&
            metadata_find_row(image, COLUMN_FIELD_MARSHAL_PARENT, token_make(TABLE_PARAM, row)) == 0);
    }
    return !options.is_unconverted && method_is_static(method) &&
           !method_has_attribute(method, "System.Runtime.InteropServices", "SuppressGCTransitionAttribute");
}

// A method that converts as the plan says, and calls the function in its last argument.
static bool create_shared_stub(IlBuilder *builder, const CallPlan *plan, Method **result, Error *error) {
    TypeList parameters = {ARENA_ZEROED(&builder->arena, Type *, plan->managed->parameters.count + 1), 0};
    for (; parameters.count < plan->managed->parameters.count; parameters.count++)
        parameters.types[parameters.count] = plan->managed->parameters.types[parameters.count];
    parameters.types[parameters.count++] = primitive_type(KIND_NINT);
    Signature *signature = signature_make(false, plan->managed->result, parameters);
    TRY(emit_call_to_native(builder, plan, NULL, error));
    MethodBody *body = il_finish(builder);
    *result = method_create_stub_beside(body, known_type(KNOWN_OBJECT), "CallImport", signature);
    (*result)->body = body;
    return true;
}

// A library's bindings repeat a few signatures many times, so the imports of one shape share their conversions.
static bool emit_shared_call(IlBuilder *builder, Method *method, const CallPlan *plan, MethodBody **result,
                             Error *error) {
    CallOptions options = plan->options;
    uint32_t kind = STUB_IMPORT + (options.is_wide | options.sets_last_error << 1 | options.returns_status << 2);
    Method *unconverted = method_create_twin(method, plan->native), *shared = stub_find(plan->managed, kind);
    if (shared == NULL) {
        TRY(create_shared_stub(builder, plan, &shared, error));
        shared = stub_remember(plan->managed, kind, shared);
    }
    il_load_arguments(builder, 0, method->signature->parameters.count);
    il_emit_method(builder, IL_LDFTN, unconverted);
    il_emit_method(builder, IL_CALL, shared);
    il_emit(builder, IL_RET);
    *result = il_finish(builder);
    return true;
}

// Such a conversion costs far more than the further call that sharing it takes.
static bool converts_references(const Signature *signature) {
    bool result = type_is_reference(signature->result);
    for (uint32_t index = 0; index < signature->parameters.count; index++)
        result |=
            type_is_reference(signature->parameters.types[index]) && !type_is_array(signature->parameters.types[index]);
    return result;
}

static bool emit_import(IlBuilder *builder, Method *method, CallOptions options, MethodBody **result, Error *error) {
    CallPlan plan;
    TRY(call_plan_make(&builder->arena, method, method->signature, options, &plan, error));
    if (call_plan_is_direct(&plan))
        return true;
    if (converts_references(plan.managed) && is_plainly_declared(method, options))
        return emit_shared_call(builder, method, &plan, result, error);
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
