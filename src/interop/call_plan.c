#include "interop/call_plan.h"

#include "types/known.h"

// The Param row of the result (sequence 0) or of a parameter, or 0.
static uint32_t find_parameter_row(const Method *method, uint32_t sequence) {
    const Image *image = method->owner->assembly->image;
    RowList rows = metadata_members(image, COLUMN_METHOD_DEF_PARAM_LIST, token_row(method->token));
    for (uint32_t index = 0; index < rows.count; index++)
        if (metadata_cell(image, COLUMN_PARAM_SEQUENCE, row_list_at(rows, index)) == sequence)
            return row_list_at(rows, index);
    return 0;
}

static bool pass_unconverted(Arena *arena, Type *type, Passing *passing, Error *error) {
    TRY(type_load(type, error));
    if (type->kind == KIND_BYREF || type_is_reference(type) || type->reference_count != 0)
        return error_set(error, ERROR_MARSHAL_DIRECTIVE,
                         "Cannot marshal managed types when the runtime marshalling system is disabled.");
    Conversion *conversion = ARENA_NEW(arena, Conversion);
    *conversion = (Conversion){.kind = CONVERT_NOTHING, .type = type, .count_parameter = NO_COUNT_PARAMETER};
    *passing = (Passing){.conversion = conversion, .carrier = type, .is_in = true};
    return true;
}

static bool check_passing(const CallPlan *plan, const Passing *passing, bool is_result, Error *error) {
    ConversionKind kind = passing->conversion->kind;
    bool is_outward_only = kind == CONVERT_HANDLE_REFERENCE || kind == CONVERT_ARRAY_WITH_OFFSET || kind == CONVERT_ANY;
    if ((is_result && (passing->is_by_reference || kind == CONVERT_ARRAY)) ||
        (is_outward_only && (is_result || passing->is_by_reference)))
        return error_set(error, ERROR_MARSHAL_DIRECTIVE, "Invalid managed/unmanaged type combination.");
    if (passing->is_by_reference && kind == CONVERT_ARRAY && passing->conversion->type->kind == KIND_ARRAY)
        return error_set(error, ERROR_MARSHAL_DIRECTIVE, ONLY_TO_NATIVE);
    int32_t counter = passing->conversion->count_parameter;
    if (counter == NO_COUNT_PARAMETER)
        return true;
    if ((uint32_t)counter >= plan->managed->parameters.count)
        return error_set(error, ERROR_MARSHAL_DIRECTIVE, "Array size control parameter index is out of range.");
    return true;
}

static bool choose_passing(Arena *arena, const CallPlan *plan, Method *declared, uint32_t sequence, Passing *passing,
                           Error *error) {
    Type *type = sequence == 0 ? plan->managed->result : plan->managed->parameters.types[sequence - 1];
    if (plan->options.is_unconverted)
        return pass_unconverted(arena, type, passing, error);
    Assembly *assembly = declared->owner->assembly;
    uint32_t row = find_parameter_row(declared, sequence);
    Declaration declaration = {.use = USE_PARAMETER, .assembly = assembly, .is_wide = plan->options.is_wide};
    if (row != 0)
        declaration.directive = conversion_directive(assembly, token_make(TABLE_PARAM, row));
    passing->is_by_reference = type->kind == KIND_BYREF;
    TRY(conversion_choose(passing->is_by_reference ? type->element : type, &declaration, &passing->conversion, error));

    uint32_t direction = metadata_cell(assembly->image, COLUMN_PARAM_FLAGS, row) & (PARAMETER_IN | PARAMETER_OUT);
    if (direction == 0)
        direction =
            PARAMETER_IN |
            (passing->is_by_reference || passing->conversion->kind == CONVERT_STRING_BUILDER ? PARAMETER_OUT : 0);
    passing->is_in = (direction & PARAMETER_IN) != 0;
    passing->is_out = (direction & PARAMETER_OUT) != 0;
    TRY(check_passing(plan, passing, sequence == 0, error));
    // Behind a pointer, a struct needs only room: how C would pass it by value does not matter.
    Conversion carried = *passing->conversion;
    if (passing->is_by_reference && carried.kind == CONVERT_STRUCT)
        carried.size = MAXIMUM(carried.size, 3 * sizeof(void *));
    return conversion_carrier(&carried, &passing->carrier, error);
}

static bool blame_parameter(Arena *arena, uint32_t sequence, Error *error) {
    if (error->kind != ERROR_MARSHAL_DIRECTIVE)
        return false;
    const char *reason = arena_text(arena, error->message);
    const char *subject = sequence == 0 ? "return value" : arena_format(arena, "parameter #%u", sequence);
    return error_set(error, ERROR_MARSHAL_DIRECTIVE, "Cannot marshal '%s': %s", subject, reason);
}

static bool check_count_parameters(const CallPlan *plan, Error *error) {
    for (uint32_t index = 0; index < plan->managed->parameters.count; index++) {
        int32_t counter = plan->parameters[index].conversion->count_parameter;
        TypeKind kind =
            counter == NO_COUNT_PARAMETER ? KIND_I4 : type_underlying(plan->parameters[counter].conversion->type)->kind;
        if ((kind < KIND_I1 || kind > KIND_U8) && kind != KIND_NINT && kind != KIND_NUINT)
            return error_set(error, ERROR_MARSHAL_DIRECTIVE, "Array size control parameter must be an integral type.");
    }
    return true;
}

bool call_plan_make(Arena *arena, Method *declared, Signature *signature, CallOptions options, CallPlan *plan,
                    Error *error) {
    *plan = (CallPlan){.options = options, .managed = signature};
    if (plan->managed->is_vararg)
        return error_set(error, ERROR_INVALID_PROGRAM, "Vararg calling convention not supported.");
    if (options.is_unconverted && (options.sets_last_error || options.returns_status))
        return error_set(error, ERROR_MARSHAL_DIRECTIVE,
                         "Setting SetLastError to 'true' or PreserveSig to 'false' is not supported when runtime "
                         "marshalling is disabled.");
    uint32_t count = plan->managed->parameters.count;
    plan->parameters = ARENA_ZEROED(arena, Passing, count);
    TypeList native = {ARENA_ZEROED(arena, Type *, count + 1), count};
    for (uint32_t index = 0; index < count; index++) {
        Passing *passing = &plan->parameters[index];
        if (!choose_passing(arena, plan, declared, index + 1, passing, error))
            return blame_parameter(arena, index + 1, error);
        native.types[index] = passing->is_by_reference ? primitive_type(KIND_NINT) : passing->carrier;
    }
    TRY(check_count_parameters(plan, error));

    Type *result = plan->managed->result;
    if (result->kind != KIND_VOID) {
        if (!choose_passing(arena, plan, declared, 0, &plan->result, error))
            return blame_parameter(arena, 0, error);
        result = plan->result.carrier;
        if (options.returns_status)
            native.types[native.count++] = primitive_type(KIND_NINT);
    }
    plan->native = signature_make(false, options.returns_status ? primitive_type(KIND_I4) : result, native);
    return true;
}

bool call_plan_is_direct(const CallPlan *plan) {
    bool is_direct = !plan->options.sets_last_error && !plan->options.returns_status &&
                     (plan->result.conversion == NULL || plan->result.conversion->kind == CONVERT_NOTHING);
    for (uint32_t index = 0; index < plan->managed->parameters.count; index++)
        is_direct &=
            !plan->parameters[index].is_by_reference && plan->parameters[index].conversion->kind == CONVERT_NOTHING;
    return is_direct;
}

Signature *call_plan_unmanaged_signature(const CallPlan *plan) {
    Signature pattern = *plan->native;
    pattern.is_unmanaged = true;
    pattern.suppresses_transition = plan->managed->suppresses_transition;
    return signature_intern(&pattern);
}

void emit_declared_count(IlBuilder *builder, const CallPlan *plan, const Site *site, const Site *sites,
                         bool is_native) {
    if (site->conversion->kind != CONVERT_ARRAY)
        return;
    int32_t counter = site->conversion->count_parameter;
    il_load_int32(builder, (int32_t)site->conversion->count);
    if (counter != NO_COUNT_PARAMETER) {
        emit_place_address(builder, is_native ? sites[counter].native : sites[counter].managed);
        il_load_indirect(builder, plan->parameters[counter].conversion->type);
        il_emit(builder, IL_CONV_OVF_I4);
        il_emit(builder, IL_ADD_OVF);
    }
    il_store_local(builder, site->count);
}
