// function_pointers.c: C functions that call managed methods. Each is a stub that the compiler gives C's convention,
// and into which it can inline the method.
#include "host/embed/c_signature.h"

#include "code/method_code.h"

static __thread BriskObject *caught;
static Method *keep_exception_entry, *new_handle_entry;

static void keep_exception(Object *exception) {
    if (caught == NULL)
        caught = api_handle(exception);
}

NATIVE_ENTRIES(function_pointers, {"Embed.KeepException", keep_exception}, {"Embed.NewHandle", api_handle});

BriskError *brisk_take_error(void) {
    if (caught == NULL)
        return NULL;
    BriskError *error = NULL;
    API_ENTER(&error, error);
    current_thread->pending_exception = api_object(caught);
    brisk_release(caught);
    caught = NULL;
    error_set_kind(&call.error, ERROR_PENDING);
    api_report(&call);
    return error;
}

static void emit_call(IlBuilder *builder, Method *method) {
    bool has_this = method->signature->has_this, is_of_struct = type_has(method->owner, TRAIT_VALUE_TYPE);
    TypeList arguments = c_signature_arguments(&builder->arena, method, method->signature);
    for (uint32_t index = 0; index < arguments.count; index++) {
        il_load_argument(builder, index);
        if (index == 0 && has_this && is_of_struct) {
            emit_object_of_handle(builder, known_type(KNOWN_OBJECT));
            il_emit_type(builder, IL_UNBOX, method->owner);
        } else if (type_is_reference(arguments.types[index])) {
            emit_object_of_handle(builder, arguments.types[index]);
        }
    }
    il_emit_method(builder, has_this && !is_of_struct ? IL_CALLVIRT : IL_CALL, method);
    if (type_is_reference(method->signature->result))
        emit_entry_call(builder, &new_handle_entry, "Embed.NewHandle", primitive_type(KIND_NINT),
                        known_type(KNOWN_OBJECT));
}

static MethodBody *build_body(Method *method, Type *result_type) {
    IlBuilder builder = {0};
    bool has_result = result_type->kind != KIND_VOID;
    uint32_t result = has_result ? il_new_local(&builder, result_type) : 0;
    IlLabel done = il_new_label(&builder), start = il_label_here(&builder);
    emit_call(&builder, method);
    if (has_result)
        il_store_local(&builder, result);
    il_branch(&builder, IL_LEAVE, done);

    IlLabel handler = il_label_here(&builder);
    emit_entry_call(&builder, &keep_exception_entry, "Embed.KeepException", primitive_type(KIND_VOID),
                    known_type(KNOWN_OBJECT));
    il_branch(&builder, IL_LEAVE, done);

    il_place_label(&builder, done);
    il_add_clause(&builder, (IlClause){CLAUSE_CATCH, start, handler, handler, done, known_type(KNOWN_OBJECT)});
    if (has_result)
        il_load_local(&builder, result);
    il_emit(&builder, IL_RET);
    return il_finish(&builder);
}

static bool find_stub(Arena *arena, Method *method, Method **result, Error *error) {
    bool is_own_stub = method_has_attribute(method, "System.Runtime.InteropServices", "UnmanagedCallersOnlyAttribute");
    *result = is_own_stub ? method : stub_find(method, STUB_FUNCTION_POINTER);
    if (*result != NULL)
        return true;
    Signature signature;
    TRY(c_signature_make(arena, method, true, &signature, error));
    signature.is_unmanaged = true;
    Method *stub =
        method_create_stub_beside(method, known_type(KNOWN_OBJECT), "CallFromHost", signature_intern(&signature));
    stub->body = build_body(method, signature.result);
    *result = stub_remember(method, STUB_FUNCTION_POINTER, stub);
    return true;
}

// The stub is compiled now, because the first call may come from a thread that is not attached.
BriskFunction brisk_function_pointer(BriskMethod *method, BriskError **error) {
    API_ENTER(error, NULL);
    Method *stub;
    return API_DID(API_NEEDS(method) && find_stub(&call.arena, (Method *)method, &stub, &call.error) &&
                   engine_prepare_method(stub, &call.error))
               ? (BriskFunction)method_entry_point(stub)
               : NULL;
}
