// call_to_native.c: the stub around a call of a C function. It converts the arguments, calls, converts what came back,
// and then, whatever happened, frees what it allocated.
#include "heap/object.h"
#include "interop/call_plan.h"
#include "types/known.h"

// A string of up to this many units is converted on the stack.
enum { SHORT_STRING_LENGTH = 256 };

#define ANY_MARSHALER "System.StubHelpers.AsAnyMarshaler"
enum { ANY_IS_IN = 0x10000000, ANY_IS_OUT = 0x20000000, ANY_IS_NARROW = 0xFF0000 };

typedef struct {
    IlBuilder *builder;
    const CallPlan *plan;
    Place cleanup;
    // For each parameter, and then for the result:
    Site *sites;
    uint32_t *passed;         // The local that holds what C is given.
    uint32_t *any_marshalers; // The local with the AsAnyMarshaler.
    uint32_t *new_handles;    // The local with a SafeHandle to fill. The next local has the handle that went in.
} Stub;

static bool is_handle(const Conversion *conversion) {
    return conversion->kind == CONVERT_SAFE_HANDLE || conversion->kind == CONVERT_CRITICAL_HANDLE;
}

// Whether C is given the managed memory itself.
static bool is_pinned(const Passing *passing) {
    const Conversion *conversion = passing->conversion;
    if (passing->is_by_reference)
        return conversion->kind == CONVERT_NOTHING;
    return (conversion->kind == CONVERT_STRING && conversion->is_wide) ||
           conversion->kind == CONVERT_ARRAY_WITH_OFFSET ||
           (conversion->kind == CONVERT_ARRAY && conversion->element->kind == CONVERT_NOTHING) ||
           (conversion->kind == CONVERT_CLASS && conversion->layout->marshaler == NULL);
}

// Takes a byref from the stack.
static void pin_and_pass(const Stub *stub, uint32_t index) {
    uint32_t pin = il_new_pinned_local(stub->builder, type_byref_to(primitive_type(KIND_U1)));
    il_store_local(stub->builder, pin);
    il_load_local(stub->builder, pin);
    il_emit(stub->builder, IL_CONV_U);
    il_store_local(stub->builder, stub->passed[index]);
}

static void pass_array_with_offset(const Stub *stub, uint32_t index) {
    static const char type[] = "System.Runtime.InteropServices.ArrayWithOffset";
    IlBuilder *builder = stub->builder;
    IlLabel is_null = il_new_label(builder);
    emit_place_address(builder, stub->sites[index].managed);
    il_call_corelib(builder, type, "GetArray", 0);
    il_branch(builder, IL_BRFALSE, is_null);
    emit_place_address(builder, stub->sites[index].managed);
    il_call_corelib(builder, type, "GetArray", 0);
    emit_interior_address(builder, VECTOR_DATA_OFFSET);
    emit_place_address(builder, stub->sites[index].managed);
    il_call_corelib(builder, type, "GetOffset", 0);
    il_emit(builder, IL_ADD);
    pin_and_pass(stub, index);
    il_place_label(builder, is_null);
}

static void pass_pinned_object(const Stub *stub, uint32_t index) {
    const Site *site = &stub->sites[index];
    Type *type = site->conversion->type;
    IlLabel is_null = il_new_label(stub->builder);
    emit_load_managed(stub->builder, site);
    il_branch(stub->builder, IL_BRFALSE, is_null);
    emit_load_managed(stub->builder, site);
    emit_interior_address(stub->builder,
                          site->conversion->kind == CONVERT_CLASS ? OBJECT_FIELDS_OFFSET : type->allocation_size);
    pin_and_pass(stub, index);
    il_place_label(stub->builder, is_null);
}

// Leaves the site's native value null, so that nothing is freed. Returns the label that follows the general case.
static IlLabel pass_short_string(const Stub *stub, uint32_t index) {
    IlBuilder *builder = stub->builder;
    const Site *site = &stub->sites[index];
    IlLabel is_general = il_new_label(builder), done = il_new_label(builder);
    emit_load_managed(builder, site);
    il_branch(builder, IL_BRFALSE, done);
    emit_load_managed(builder, site);
    il_call_corelib(builder, "System.String", "get_Length", 0);
    il_load_int32(builder, SHORT_STRING_LENGTH);
    il_branch(builder, IL_BGT, is_general);
    // CoreLib's converter wants 3 bytes for each unit and for the terminator, and one more.
    emit_load_managed(builder, site);
    il_call_corelib(builder, "System.String", "get_Length", 0);
    il_load_int32(builder, 3);
    il_emit(builder, IL_MUL);
    il_add_offset(builder, 4);
    il_emit(builder, IL_CONV_U);
    il_emit(builder, IL_LOCALLOC);
    il_store_local(builder, stub->passed[index]);
    il_load_int32(builder, 0);
    emit_load_managed(builder, site);
    il_load_local(builder, stub->passed[index]);
    il_call_corelib(builder, "System.StubHelpers.CSTRMarshaler", "ConvertToNative", 3);
    il_emit(builder, IL_POP);
    il_branch(builder, IL_BR, done);
    il_place_label(builder, is_general);
    return done;
}

static void pass_any(const Stub *stub, uint32_t index) {
    IlBuilder *builder = stub->builder;
    const Passing *passing = &stub->plan->parameters[index];
    uint32_t marshaler = stub->any_marshalers[index] = il_new_local(builder, corelib_type(ANY_MARSHALER));
    il_load_local_address(builder, marshaler);
    il_load_local_address(
        builder, il_new_local(builder, corelib_type("System.StubHelpers.MngdNativeArrayMarshaler+MarshalerState")));
    il_emit(builder, IL_CONV_U);
    il_call_corelib(builder, ANY_MARSHALER, ".ctor", 1);
    il_load_local_address(builder, marshaler);
    emit_load_managed(builder, &stub->sites[index]);
    il_load_int32(builder, (passing->is_in ? ANY_IS_IN : 0) | (passing->is_out ? ANY_IS_OUT : 0) |
                               (passing->conversion->is_wide ? 0 : ANY_IS_NARROW));
    il_call_corelib(builder, ANY_MARSHALER, "ConvertToNative", 2);
    il_store_local(builder, stub->passed[index]);
}

static void finish_any(const Stub *stub, uint32_t index, MarshalStep step) {
    il_load_local_address(stub->builder, stub->any_marshalers[index]);
    if (step == MARSHAL_TO_MANAGED)
        emit_load_managed(stub->builder, &stub->sites[index]);
    il_load_local(stub->builder, stub->passed[index]);
    il_call_corelib(stub->builder, ANY_MARSHALER, step == MARSHAL_TO_MANAGED ? "ConvertToManaged" : "ClearNative", -1);
}

static void pass_by_value(const Stub *stub, uint32_t index) {
    IlBuilder *builder = stub->builder;
    const Site *site = &stub->sites[index];
    IlLabel done = site->conversion->kind == CONVERT_STRING ? pass_short_string(stub, index) : il_new_label(builder);
    if (site->conversion->kind == CONVERT_NOTHING) {
        il_load_argument(builder, site->managed.index);
    } else if (site->conversion->kind == CONVERT_HANDLE_REFERENCE) {
        emit_place_address(builder, site->managed);
        il_call_corelib(builder, "System.Runtime.InteropServices.HandleRef", "get_Handle", 0);
    } else {
        emit_to_native(builder, site);
        il_load_local(builder, site->native.index);
    }
    il_store_local(builder, stub->passed[index]);
    il_place_label(builder, done);
}

// The object is made before the call, so that nothing can fail between getting a handle and owning it.
static bool prepare_new_handle(const Stub *stub, uint32_t index, Error *error) {
    const Site *site = &stub->sites[index];
    Type *type = site->conversion->type;
    if (type_has(type, TRAIT_ABSTRACT))
        return error_set(error, ERROR_MARSHAL_DIRECTIVE,
                         "Returned SafeHandles and CriticalHandles cannot be abstract.");
    Method *constructor = type_default_constructor(type);
    if (constructor == NULL)
        return error_set(error, ERROR_MISSING_METHOD, ".ctor");
    stub->new_handles[index] = il_new_local(stub->builder, type);
    il_new_local(stub->builder, primitive_type(KIND_NINT));
    il_emit_method(stub->builder, IL_NEWOBJ, constructor);
    il_store_local(stub->builder, stub->new_handles[index]);
    return true;
}

static bool pass_by_reference(const Stub *stub, uint32_t index, Error *error) {
    IlBuilder *builder = stub->builder;
    const Passing *passing = &stub->plan->parameters[index];
    const Site *site = &stub->sites[index];
    if (passing->is_in)
        emit_to_native(builder, site);
    if (passing->is_out && is_handle(site->conversion)) {
        TRY(prepare_new_handle(stub, index, error));
        if (!passing->is_in) {
            // A function that writes nothing leaves the handle that the constructor chose.
            il_load_local(builder, stub->new_handles[index]);
            il_emit_field(builder, IL_LDFLD, conversion_handle_field(site->conversion));
            il_store_local(builder, site->native.index);
        }
        il_load_local(builder, site->native.index);
        il_store_local(builder, stub->new_handles[index] + 1);
    }
    emit_place_address(builder, site->native);
    il_emit(builder, IL_CONV_U);
    il_store_local(builder, stub->passed[index]);
    return true;
}

static bool pass(const Stub *stub, uint32_t index, Error *error) {
    const Passing *passing = &stub->plan->parameters[index];
    if (passing->is_by_reference && !is_pinned(passing))
        return pass_by_reference(stub, index, error);
    if (passing->is_by_reference) {
        emit_place_address(stub->builder, stub->sites[index].managed);
        pin_and_pass(stub, index);
    } else if (passing->conversion->kind == CONVERT_ARRAY_WITH_OFFSET) {
        pass_array_with_offset(stub, index);
    } else if (passing->conversion->kind == CONVERT_ANY) {
        pass_any(stub, index);
    } else if (is_pinned(passing)) {
        pass_pinned_object(stub, index);
    } else {
        pass_by_value(stub, index);
    }
    return true;
}

static void receive_handle(const Stub *stub, uint32_t index, bool only_if_changed) {
    IlBuilder *builder = stub->builder;
    const Site *site = &stub->sites[index];
    IlLabel done = il_new_label(builder);
    if (only_if_changed) {
        il_load_local(builder, site->native.index);
        il_load_local(builder, stub->new_handles[index] + 1);
        il_branch(builder, IL_BEQ, done);
    }
    il_load_local(builder, stub->new_handles[index]);
    il_load_local(builder, site->native.index);
    il_emit_field(builder, IL_STFLD, conversion_handle_field(site->conversion));
    emit_place_address(builder, site->managed);
    il_load_local(builder, stub->new_handles[index]);
    il_emit(builder, IL_STIND_REF);
    il_place_label(builder, done);
}

static void receive(const Stub *stub, uint32_t index) {
    IlBuilder *builder = stub->builder;
    const Passing *passing = &stub->plan->parameters[index];
    const Site *site = &stub->sites[index];
    ConversionKind kind = site->conversion->kind;
    if (kind == CONVERT_HANDLE_REFERENCE) {
        emit_place_address(builder, site->managed);
        il_call_corelib(builder, "System.Runtime.InteropServices.HandleRef", "get_Wrapper", 0);
        il_call_corelib(builder, "System.GC", "KeepAlive", 1);
    }
    if (!passing->is_out || is_pinned(passing))
        return;
    if (!passing->is_by_reference) {
        if (kind == CONVERT_ARRAY || kind == CONVERT_CLASS || kind == CONVERT_STRING_BUILDER)
            emit_contents(builder, site, MARSHAL_TO_MANAGED);
        else if (kind == CONVERT_CUSTOM)
            emit_to_managed(builder, site);
        else if (kind == CONVERT_ANY)
            finish_any(stub, index, MARSHAL_TO_MANAGED);
    } else if (is_handle(site->conversion)) {
        receive_handle(stub, index, passing->is_in);
    } else {
        if (kind == CONVERT_CUSTOM && passing->is_in)
            emit_release_custom_object(builder, site);
        emit_declared_count(builder, stub->plan, site, stub->sites, false);
        emit_to_managed(builder, site);
    }
}

static void emit_call(const Stub *stub, Method *import) {
    IlBuilder *builder = stub->builder;
    const CallPlan *plan = stub->plan;
    uint32_t count = plan->managed->parameters.count;
    bool has_result = plan->result.conversion != NULL;
    if (plan->options.sets_last_error) {
        il_load_int32(builder, 0);
        il_call_corelib(builder, MARSHAL, "SetLastSystemError", 1);
    }
    for (uint32_t index = 0; index < count; index++)
        il_load_local(builder, stub->passed[index]);
    if (has_result && plan->options.returns_status) {
        emit_place_address(builder, stub->sites[count].native);
        il_emit(builder, IL_CONV_U);
    }
    if (import != NULL) {
        il_emit_method(builder, IL_CALL, import);
    } else {
        il_load_argument(builder, plan->managed->has_this ? 0 : count);
        if (plan->managed->has_this)
            il_emit_field(builder, IL_LDFLD, corelib_field("System.Delegate", "_methodPtrAux"));
        il_emit_calli(builder, call_plan_unmanaged_signature(plan));
    }
    if (has_result && !plan->options.returns_status)
        il_store_local(builder, stub->sites[count].native.index);
    if (plan->options.sets_last_error) {
        il_call_corelib(builder, MARSHAL, "GetLastSystemError", 0);
        il_call_corelib(builder, MARSHAL, "SetLastPInvokeError", 1);
    }
    if (plan->options.returns_status)
        il_call_corelib(builder, MARSHAL, "ThrowExceptionForHR", 1);
}

static Site make_site(const Stub *stub, const Passing *passing, Place managed) {
    Site site = {.conversion = passing->conversion, .managed = managed, .cleanup = stub->cleanup};
    site.native.index = il_new_local(stub->builder, passing->carrier);
    site.count = passing->conversion->kind == CONVERT_ARRAY ? il_new_local(stub->builder, primitive_type(KIND_I4)) : 0;
    site.skips_contents = !passing->is_by_reference && !passing->is_in;
    return site;
}

static bool needs_cleanup(const Passing *passing) {
    ConversionKind kind = passing->conversion->kind;
    return !is_pinned(passing) && kind >= CONVERT_STRUCT && kind != CONVERT_HANDLE_REFERENCE;
}

static void emit_cleanup(const Stub *stub, IlLabel try_start) {
    IlBuilder *builder = stub->builder;
    uint32_t count = stub->plan->managed->parameters.count;
    IlLabel done = il_new_label(builder);
    il_branch(builder, IL_LEAVE, done);
    IlLabel handler = il_label_here(builder);
    for (uint32_t index = 0; index < count; index++) {
        if (stub->sites[index].conversion->kind == CONVERT_ANY)
            finish_any(stub, index, MARSHAL_RELEASE);
        else if (needs_cleanup(&stub->plan->parameters[index]))
            emit_release(builder, &stub->sites[index]);
    }
    if (stub->plan->result.conversion != NULL)
        emit_release(builder, &stub->sites[count]);
    emit_place_address(builder, stub->cleanup);
    il_call_corelib(builder, "System.StubHelpers.StubHelpers", "DestroyCleanupList", 1);
    il_emit(builder, IL_ENDFINALLY);
    il_place_label(builder, done);
    il_add_clause(builder, (IlClause){CLAUSE_FINALLY, try_start, handler, handler, done, NULL});
}

bool emit_call_to_native(IlBuilder *builder, const CallPlan *plan, Method *import, Error *error) {
    uint32_t count = plan->managed->parameters.count;
    Stub stub = {
        .builder = builder,
        .plan = plan,
        .cleanup = {.index = il_new_local(builder, cleanup_list_type())},
        .sites = ARENA_ZEROED(&builder->arena, Site, count + 1),
        .passed = ARENA_ZEROED(&builder->arena, uint32_t, count + 1),
        .any_marshalers = ARENA_ZEROED(&builder->arena, uint32_t, count + 1),
        .new_handles = ARENA_ZEROED(&builder->arena, uint32_t, count + 1),
    };
    const Conversion *result = plan->result.conversion;
    bool has_cleanup = result != NULL && conversion_needs_release(result);
    IlLabel try_start = il_label_here(builder);
    for (uint32_t index = 0; index < count; index++) {
        const Passing *passing = &plan->parameters[index];
        stub.sites[index] =
            make_site(&stub, passing, (Place){true, passing->is_by_reference, index + plan->managed->has_this, 0});
        stub.passed[index] = il_new_local(builder, plan->native->parameters.types[index]);
        has_cleanup |= needs_cleanup(passing);
        TRY(pass(&stub, index, error));
    }
    if (result != NULL) {
        stub.sites[count] = make_site(&stub, &plan->result, (Place){.index = il_new_local(builder, result->type)});
        stub.sites[count].skips_contents = false;
        if (is_handle(result))
            TRY(prepare_new_handle(&stub, count, error));
    }

    emit_call(&stub, import);
    if (result != NULL && is_handle(result))
        receive_handle(&stub, count, false);
    else if (result != NULL)
        emit_to_managed(builder, &stub.sites[count]);
    for (uint32_t index = 0; index < count; index++)
        receive(&stub, index);
    if (has_cleanup)
        emit_cleanup(&stub, try_start);
    if (result != NULL)
        il_load_local(builder, stub.sites[count].managed.index);
    il_emit(builder, IL_RET);
    return true;
}
