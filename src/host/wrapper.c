#include "host/wrapper.h"

#include "types/known.h"
#include "types/thunks.h"

bool wrapper_call_original(IlBuilder *builder, Method *method, Error *error) {
    Signature *signature;
    MethodBody *body;
    if (!method_signature(method, &signature, error) || !method_read_body(method, &body, error)) {
        il_discard(builder);
        return false;
    }
    Method *original = method_create_stub_beside(method, method->owner,
                                                 arena_format(&builder->arena, "%sOriginal", method->name), signature);
    original->body = body;
    il_load_arguments(builder, 0, signature->parameters.count + signature->has_this);
    il_emit_method(builder, IL_CALL, original);
    return true;
}

bool wrapper_finish(IlBuilder *builder, MethodBody **result) {
    il_emit(builder, IL_RET);
    *result = il_finish(builder);
    return true;
}

bool wrapper_with_prelude(const char *entry_name, Method *method, MethodBody **result, Error *error) {
    Signature *signature = signature_make(false, primitive_type(KIND_VOID), (TypeList){0});
    IlBuilder builder = {0};
    il_emit_method(&builder, IL_CALL, method_create_internal_call(entry_name, signature));
    return wrapper_call_original(&builder, method, error) && wrapper_finish(&builder, result);
}
