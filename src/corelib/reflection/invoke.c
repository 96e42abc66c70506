// invoke.c: calls a method through reflection. Each method gets one stub, `object (object target, void **arguments)`,
// which is saved like any other code. CoreLib has checked and converted the arguments, and passes the address of each.
#include "corelib/reflection/internal.h"

#include "code/method_code.h"

static Signature *invoker_signature(void) {
    Type *object = known_type(KNOWN_OBJECT);
    return SIGNATURE_OF(false, object, object, primitive_type(KIND_NINT));
}

static void load_target(IlBuilder *builder, Type *owner) {
    il_load_argument(builder, 0);
    if (type_has(owner, TRAIT_NULLABLE)) {
        uint32_t copy = il_new_local(builder, owner);
        il_emit_type(builder, IL_UNBOX_ANY, owner);
        il_store_local(builder, copy);
        il_load_local_address(builder, copy);
    } else if (type_has(owner, TRAIT_VALUE_TYPE)) {
        il_emit_type(builder, IL_UNBOX, owner);
    }
}

static void load_arguments(IlBuilder *builder, TypeList parameters) {
    for (uint32_t index = 0; index < parameters.count; index++) {
        il_load_argument(builder, 1);
        il_add_offset(builder, index * sizeof(void *));
        il_emit(builder, IL_LDIND_I);
        if (parameters.types[index]->kind != KIND_BYREF)
            il_load_indirect(builder, parameters.types[index]);
    }
}

static void box_result(IlBuilder *builder, Type *type) {
    if (type->kind == KIND_BYREF) {
        IlLabel is_present = il_new_label(builder);
        uint32_t reference = il_new_local(builder, type);
        il_store_local(builder, reference);
        il_load_local(builder, reference);
        il_branch(builder, IL_BRTRUE, is_present);
        il_throw(builder, ERROR_NULL_REFERENCE, "The target method returned a null reference.");
        il_place_label(builder, is_present);
        il_load_local(builder, reference);
        type = type->element;
        il_load_indirect(builder, type);
    }
    if (type->kind == KIND_VOID) {
        il_emit(builder, IL_LDNULL);
    } else if (type->kind == KIND_POINTER) {
        il_emit_type(builder, IL_LDTOKEN, type);
        il_call_corelib(builder, "System.Type", "GetTypeFromHandle", 1);
        il_call_corelib(builder, "System.Reflection.Pointer", "Box", 2);
    } else if (!type_is_reference(type)) {
        il_emit_type(builder, IL_BOX, type->kind == KIND_FUNCTION_POINTER ? primitive_type(KIND_NINT) : type);
    }
}

static MethodBody *build_invoker(Method *method, const Signature *signature, bool constructs) {
    IlBuilder builder = {0};
    if (signature->has_this && !constructs)
        load_target(&builder, method->owner);
    load_arguments(&builder, signature->parameters);
    bool is_dispatched =
        (method->attributes & METHOD_VIRTUAL) != 0 && signature->has_this && !type_has(method->owner, TRAIT_VALUE_TYPE);
    il_emit_method(&builder, constructs ? IL_NEWOBJ : is_dispatched ? IL_CALLVIRT : IL_CALL, method);
    box_result(&builder, constructs ? method->owner : signature->result);
    il_emit(&builder, IL_RET);
    return il_finish(&builder);
}

static bool find_invoker(Method *method, bool constructs, Method **result, Error *error) {
    uint32_t kind = constructs ? STUB_CONSTRUCTING_INVOKER : STUB_INVOKER;
    *result = stub_find(method, kind);
    if (LIKELY(*result != NULL))
        return true;
    Signature *signature;
    TRY(method_signature(method, &signature, error));
    if (signature->is_vararg)
        return error_set(error, ERROR_NOT_SUPPORTED, "Calls of methods with variable arguments are not supported.");
    Method *stub = method_create_stub_beside(method, known_type(KNOWN_OBJECT), "Invoker", invoker_signature());
    stub->body = build_invoker(method, signature, constructs);
    *result = stub_remember(method, kind, stub);
    return true;
}

bool reflection_invoke(Method *method, Object *target, void **arguments, bool constructs, Object **result,
                       Error *error) {
    Method *invoker;
    TRY(find_invoker(method, constructs, &invoker, error));
    return engine_call(invoker, ARGUMENTS((uintptr_t)target, (uintptr_t)arguments), (uintptr_t *)result, error);
}

// A Signature has a field that only the stock runtime uses. Here it keeps the stub's entry point, plus one if that stub
// constructs.
static Field *remembered_entry(void) {
    return corelib_field("System.Signature", "_nSizeOfArgStack");
}

static CodeAddress get_invoker_entry(Object *signature, bool constructs) {
    Method *method = MANAGED_FIELD(Method *, signature, "System.Signature", "_pMethod"), *invoker;
    TRY_OR_RAISE(find_invoker(method, constructs, &invoker, error), 0);
    CodeAddress entry = method_entry_point(invoker);
    OBJECT_FIELD(uint32_t, signature, remembered_entry()->offset) = (uint32_t)entry + constructs;
    return entry;
}

// InvokeMethod(target, arguments, signature, constructs) calls the stub directly, so an exception passes no C frame.
static bool build_invoke_method(UNUSED Method *method, MethodBody **result, UNUSED Error *error) {
    Signature *lookup =
        SIGNATURE_OF(false, primitive_type(KIND_NINT), known_type(KNOWN_OBJECT), primitive_type(KIND_BOOL));
    IlBuilder builder = {0};
    uint32_t entry = il_new_local(&builder, primitive_type(KIND_NINT));
    IlLabel look_up = il_new_label(&builder), call = il_new_label(&builder);
    il_load_argument(&builder, 2);
    il_emit_field(&builder, IL_LDFLD, remembered_entry());
    il_load_argument(&builder, 3);
    il_emit(&builder, IL_SUB);
    il_emit(&builder, IL_CONV_I);
    il_store_local(&builder, entry);
    il_load_local(&builder, entry);
    il_branch(&builder, IL_BRFALSE, look_up);
    il_load_local(&builder, entry);
    il_load_int32(&builder, 1);
    il_emit(&builder, IL_AND);
    il_branch(&builder, IL_BRFALSE, call);

    il_place_label(&builder, look_up);
    il_load_arguments(&builder, 2, 2);
    il_emit_method(&builder, IL_CALL, method_create_internal_call("Reflection.GetInvokerEntry", lookup));
    il_store_local(&builder, entry);

    il_place_label(&builder, call);
    il_load_arguments(&builder, 0, 2);
    il_load_local(&builder, entry);
    il_emit_calli(&builder, invoker_signature());
    il_emit(&builder, IL_RET);
    *result = il_finish(&builder);
    return true;
}
REPLACE_METHOD("RuntimeMethodHandle", "InvokeMethod", 4, build_invoke_method);

// Otherwise CoreLib would emit a DynamicMethod at the second call, to do what the stub already does.
static bool build_keeps_stubs(UNUSED Method *method, MethodBody **result, UNUSED Error *error) {
    IlBuilder builder = {0};
    il_load_int32(&builder, true);
    il_emit(&builder, IL_RET);
    *result = il_finish(&builder);
    return true;
}
REPLACE_METHOD("LocalAppContextSwitches", "get_ForceInterpretedInvoke", 0, build_keeps_stubs);

NATIVE_ENTRIES(invoke, {"Reflection.GetInvokerEntry", get_invoker_entry});
