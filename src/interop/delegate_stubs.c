#include "interop/delegate_stubs.h"

#include "interop/call_plan.h"
#include "types/known.h"
#include "types/wrappers.h"

enum { CHARACTER_SET_UNICODE = 3 };

// UnmanagedFunctionPointerAttribute has a calling convention, which is moot here, and then named flags and a CharSet.
static bool read_options(Type *type, CallOptions *options, Error *error) {
    *options = (CallOptions){.is_unconverted = assembly_disables_marshalling(type->assembly)};
    const Image *image = type->assembly->image;
    uint32_t row = metadata_find_attribute(image, type->token, "System.Runtime.InteropServices",
                                           "UnmanagedFunctionPointerAttribute");
    if (row == 0)
        return true;
    Reader reader = reader_of(metadata_attribute_arguments(image, row));
    const uint8_t *fixed, *tags, *value;
    TRY(reader_read_bytes(&reader, sizeof(uint32_t) + sizeof(uint16_t), &fixed, error));
    for (uint32_t count = load_u16(fixed + sizeof(uint32_t)); count > 0; count--) {
        Blob name;
        TRY(reader_read_bytes(&reader, 2, &tags, error));
        if (tags[1] == SERIALIZED_ENUM)
            TRY(reader_read_text(&reader, &name, error));
        TRY(reader_read_text(&reader, &name, error));
        TRY(reader_read_bytes(&reader, tags[1] == KIND_BOOL ? 1 : 4, &value, error));
        if (blob_equals_text(name, "CharSet"))
            options->is_wide = *value == CHARACTER_SET_UNICODE;
        else if (blob_equals_text(name, "SetLastError"))
            options->sets_last_error = *value != 0;
    }
    return true;
}

static bool build_stub(IlBuilder *builder, Type *type, StubKind kind, Method **result, Error *error) {
    Method *invoke;
    Signature *signature;
    CallOptions options;
    CallPlan plan;
    TRY(delegate_invoke_method(type, &invoke, &signature, error));
    TRY(read_options(type, &options, error));
    TRY(call_plan_make(&builder->arena, invoke, signature, options, &plan, error));
    if (kind == STUB_CALLBACK) {
        TRY(emit_call_from_native(builder, &plan, invoke, error));
        *result = method_create_stub_beside(type, known_type(KNOWN_OBJECT), "CallFromNative",
                                            call_plan_unmanaged_signature(&plan));
    } else {
        TRY(emit_call_to_native(builder, &plan, NULL, error));
        *result = method_create_stub(type, "CallToNative", signature);
    }
    (*result)->body = il_finish(builder);
    return true;
}

static bool find_stub(Type *type, StubKind kind, Method **result, Error *error) {
    *result = stub_find(type, kind);
    if (*result != NULL)
        return true;
    IlBuilder builder = {0};
    bool succeeded = build_stub(&builder, type, kind, result, error);
    il_discard(&builder);
    if (succeeded)
        *result = stub_remember(type, kind, *result);
    return succeeded;
}

bool delegate_native_stub(Type *type, Method **result, Error *error) {
    return find_stub(type, STUB_NATIVE_DELEGATE, result, error);
}

bool delegate_callback_stub(Type *type, Method **result, Error *error) {
    return find_stub(type, STUB_CALLBACK, result, error);
}
