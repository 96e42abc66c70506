// call_from_native.c: the stub through which C calls a delegate. C keeps what it passes in, and owns what it gets back.
#include "interop/call_plan.h"
#include "types/known.h"

static bool check_supported(const Passing *passing, Error *error) {
    if (passing->conversion != NULL && passing->conversion->kind >= CONVERT_SAFE_HANDLE &&
        passing->conversion->kind != CONVERT_CUSTOM)
        return error_set(error, ERROR_MARSHAL_DIRECTIVE, "A %s cannot be marshaled from unmanaged to managed.",
                         passing->conversion->type->name);
    if (passing->conversion != NULL && passing->conversion->kind == CONVERT_ARRAY &&
        passing->conversion->type->kind == KIND_ARRAY)
        return error_set(error, ERROR_MARSHAL_DIRECTIVE, ONLY_TO_NATIVE);
    return true;
}

// The delegate gets C's own value, or C's own pointer as a byref.
static bool is_shared(const Passing *passing) {
    return passing->conversion->kind == CONVERT_NOTHING;
}

static Site make_site(IlBuilder *builder, const Passing *passing, Place native, Place cleanup) {
    Site site = {.conversion = passing->conversion, .native = native, .cleanup = cleanup};
    site.managed.index = il_new_local(builder, passing->conversion->type);
    site.count = passing->conversion->kind == CONVERT_ARRAY ? il_new_local(builder, primitive_type(KIND_I4)) : 0;
    return site;
}

static void hand_back(IlBuilder *builder, const Passing *passing, const Site *site) {
    ConversionKind kind = passing->conversion->kind;
    if (passing->is_out && passing->is_by_reference && !is_shared(passing)) {
        if (passing->is_in)
            emit_release(builder, site);
        emit_to_native(builder, site);
    } else if (passing->is_out && (kind == CONVERT_ARRAY || kind == CONVERT_CLASS || kind == CONVERT_STRING_BUILDER)) {
        emit_contents(builder, site, MARSHAL_TO_NATIVE);
    }
    if (kind == CONVERT_CUSTOM)
        emit_release_custom_object(builder, site);
}

bool emit_call_from_native(IlBuilder *builder, const CallPlan *plan, Method *invoke, Error *error) {
    uint32_t count = plan->managed->parameters.count;
    TRY(check_supported(&plan->result, error));
    uint32_t delegate = il_new_local(builder, invoke->owner);
    il_emit_method(builder, IL_CALL,
                   method_shared_internal_call("get_entered_delegate",
                                               signature_make(false, known_type(KNOWN_DELEGATE), (TypeList){0})));
    il_store_local(builder, delegate);

    // A null byref: no call is under way whose end could release a list.
    Place cleanup = {.is_indirect = true, .index = il_new_local(builder, type_byref_to(cleanup_list_type()))};
    Site *sites = ARENA_ZEROED(&builder->arena, Site, count);
    for (uint32_t index = 0; index < count; index++) {
        const Passing *passing = &plan->parameters[index];
        TRY(check_supported(passing, error));
        sites[index] = make_site(builder, passing, (Place){true, passing->is_by_reference, index, 0}, cleanup);
        sites[index].skips_contents = !passing->is_by_reference && !passing->is_in;
    }
    for (uint32_t index = 0; index < count; index++) {
        const Passing *passing = &plan->parameters[index];
        if (!is_shared(passing) && (passing->is_in || !passing->is_by_reference)) {
            emit_declared_count(builder, plan, &sites[index], sites, true);
            emit_to_managed(builder, &sites[index]);
        }
    }

    il_load_local(builder, delegate);
    for (uint32_t index = 0; index < count; index++) {
        if (is_shared(&plan->parameters[index]))
            il_load_argument(builder, index);
        else
            (plan->parameters[index].is_by_reference ? il_load_local_address
                                                     : il_load_local)(builder, sites[index].managed.index);
    }
    il_emit_method(builder, IL_CALLVIRT, invoke);

    Site result = {0};
    if (plan->result.conversion != NULL) {
        result =
            make_site(builder, &plan->result, (Place){.index = il_new_local(builder, plan->result.carrier)}, cleanup);
        il_store_local(builder, result.managed.index);
        emit_to_native(builder, &result);
    }
    for (uint32_t index = 0; index < count; index++)
        hand_back(builder, &plan->parameters[index], &sites[index]);
    if (plan->result.conversion != NULL)
        il_load_local(builder, result.native.index);
    il_emit(builder, IL_RET);
    return true;
}
