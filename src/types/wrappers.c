#include "types/wrappers.h"

#include "types/known.h"

bool delegate_invoke_method(Type *type, Method **invoke, Signature **signature, Error *error) {
    *invoke = stub_find(type, STUB_INVOKE_METHOD);
    if (*invoke == NULL) {
        *invoke = type_find_method(type, "Invoke", -1);
        if (*invoke == NULL)
            return error_set(error, ERROR_MISSING_METHOD, "The delegate type %s has no Invoke method.", type->name);
        stub_remember(type, STUB_INVOKE_METHOD, *invoke);
    }
    return method_signature(*invoke, signature, error);
}

static void emit_constructor(IlBuilder *builder) {
    Type *object = known_type(KNOWN_OBJECT);
    Signature *signature = SIGNATURE_OF(false, primitive_type(KIND_VOID), object, object, primitive_type(KIND_NINT));
    il_load_arguments(builder, 0, 3);
    il_emit_method(builder, IL_CALL, method_shared_internal_call("construct_delegate", signature));
    il_emit(builder, IL_RET);
}

static void emit_invoke(IlBuilder *builder, Signature *signature) {
    il_load_argument(builder, 0);
    il_emit_field(builder, IL_LDFLD, corelib_field("System.Delegate", "_target"));
    il_load_arguments(builder, 1, signature->parameters.count);
    il_load_argument(builder, 0);
    il_emit_field(builder, IL_LDFLD, corelib_field("System.Delegate", "_methodPtr"));
    il_emit_calli(builder, signature);
    il_emit(builder, IL_RET);
}

bool delegate_method_body(Method *method, MethodBody **result, Error *error) {
    Signature *signature;
    TRY(method_signature(method, &signature, error));
    IlBuilder builder = {0};
    if (text_equals(method->name, ".ctor") && signature->parameters.count == 2) {
        emit_constructor(&builder);
        method->is_hidden = true;
    } else if (text_equals(method->name, "Invoke") && signature->has_this) {
        emit_invoke(&builder, signature);
        method->is_hidden = true;
    } else {
        il_throw(&builder, ERROR_PLATFORM_NOT_SUPPORTED, NULL);
    }
    *result = il_finish(&builder);
    return true;
}

static MethodBody *multicast_body(Method *invoke, Signature *signature) {
    IlBuilder builder = {0};
    bool has_result = signature->result->kind != KIND_VOID;
    uint32_t index = il_new_local(&builder, primitive_type(KIND_I4));
    uint32_t list = il_new_local(&builder, type_vector_of(known_type(KNOWN_OBJECT)));
    uint32_t last_result = has_result ? il_new_local(&builder, signature->result) : 0;
    il_load_argument(&builder, 0);
    il_emit_field(&builder, IL_LDFLD, corelib_field("System.MulticastDelegate", "_invocationList"));
    il_store_local(&builder, list);

    IlLabel next = il_label_here(&builder);
    il_load_local(&builder, list);
    il_load_local(&builder, index);
    il_emit(&builder, IL_LDELEM_REF);
    il_load_arguments(&builder, 1, signature->parameters.count);
    il_emit_method(&builder, IL_CALLVIRT, invoke);
    if (has_result)
        il_store_local(&builder, last_result);
    il_load_local(&builder, index);
    il_add_offset(&builder, 1);
    il_store_local(&builder, index);
    il_load_local(&builder, index);
    il_load_argument(&builder, 0);
    il_emit_field(&builder, IL_LDFLD, corelib_field("System.MulticastDelegate", "_invocationCount"));
    il_emit(&builder, IL_CONV_I4);
    il_branch(&builder, IL_BLT, next);

    if (has_result)
        il_load_local(&builder, last_result);
    il_emit(&builder, IL_RET);
    return il_finish(&builder);
}

bool delegate_multicast_thunk(Type *type, Method **result, Error *error) {
    *result = stub_find(type, STUB_MULTICAST);
    if (*result != NULL)
        return true;
    Method *invoke;
    Signature *signature;
    TRY(delegate_invoke_method(type, &invoke, &signature, error));
    Method *stub = method_create_stub(type, "InvokeEach", signature);
    stub->body = multicast_body(invoke, signature);
    *result = stub_remember(type, STUB_MULTICAST, stub);
    return true;
}

Method *method_create_twin(const Method *method, Signature *signature) {
    Method *twin = method_create_stub_beside(method, method->owner, method->name, signature);
    twin->token = method->token;
    twin->attributes = method->attributes & ~(METHOD_VIRTUAL | METHOD_FINAL | METHOD_NEW_SLOT);
    twin->implementation_attributes = method->implementation_attributes & ~METHOD_IMPL_SYNCHRONIZED;
    twin->generic_parameter_count = method->generic_parameter_count;
    twin->arguments = method->arguments;
    twin->uninstantiated = method->uninstantiated;
    return twin;
}

static void emit_monitor_owner(IlBuilder *builder, Method *method) {
    if (method_is_static(method)) {
        il_emit_type(builder, IL_LDTOKEN, method->owner);
        il_call_corelib(builder, "System.Type", "GetTypeFromHandle", 1);
    } else {
        il_load_argument(builder, 0);
    }
}

bool synchronized_method_body(Method *method, MethodBody *inner, MethodBody **result, Error *error) {
    Signature *signature;
    TRY(method_signature(method, &signature, error));
    if (signature->has_this && type_has(method->owner, TRAIT_VALUE_TYPE))
        return error_set(error, ERROR_TYPE_LOAD, "The value type %s has a synchronized method.", method->owner->name);
    // Stack traces show the twin, whose IL offsets are the ones that debug information describes.
    Method *twin = method_create_twin(method, signature);
    twin->body = inner;
    twin->is_hidden = false;
    method->is_hidden = true;

    IlBuilder builder = {0};
    bool has_result = signature->result->kind != KIND_VOID;
    uint32_t value = has_result ? il_new_local(&builder, signature->result) : 0;
    IlLabel done = il_new_label(&builder);
    emit_monitor_owner(&builder, method);
    il_call_corelib(&builder, "System.Threading.Monitor", "Enter", 1);

    IlLabel try_start = il_label_here(&builder);
    il_load_arguments(&builder, 0, signature->parameters.count + signature->has_this);
    il_emit_method(&builder, IL_CALL, twin);
    if (has_result)
        il_store_local(&builder, value);
    il_branch(&builder, IL_LEAVE, done);

    IlLabel handler = il_label_here(&builder);
    emit_monitor_owner(&builder, method);
    il_call_corelib(&builder, "System.Threading.Monitor", "Exit", 1);
    il_emit(&builder, IL_ENDFINALLY);

    il_place_label(&builder, done);
    il_add_clause(&builder, (IlClause){CLAUSE_FINALLY, try_start, handler, handler, done, NULL});
    if (has_result)
        il_load_local(&builder, value);
    il_emit(&builder, IL_RET);
    *result = il_finish(&builder);
    return true;
}
