#include "host/embed/c_signature.h"

TypeList c_signature_arguments(Arena *arena, Method *method, const Signature *signature) {
    TypeList list = {ARENA_ZEROED(arena, Type *, signature->parameters.count + 1), 0};
    if (signature->has_this)
        list.types[list.count++] =
            type_has(method->owner, TRAIT_VALUE_TYPE) ? type_byref_to(method->owner) : method->owner;
    for (uint32_t index = 0; index < signature->parameters.count; index++)
        list.types[list.count++] = signature->parameters.types[index];
    return list;
}

static bool convert(Arena *arena, Method *method, Type **type, bool may_be_byref, Error *error) {
    bool is_byref = (*type)->kind == KIND_BYREF;
    if (type_is_reference(*type) || (is_byref && may_be_byref && type_is_unmanaged((*type)->element)))
        *type = primitive_type(KIND_NINT);
    return type_is_unmanaged(*type) ||
           error_set(error, ERROR_MARSHAL_DIRECTIVE,
                     "%s has %s%s in its signature, which C cannot take as it is; use a class, an array or a pointer",
                     method_display_name(arena, method), is_byref ? "ref " : "",
                     type_display_name(arena, is_byref ? (*type)->element : *type));
}

bool c_signature_make(Arena *arena, Method *method, bool boxes_this, Signature *result, Error *error) {
    Signature *managed;
    TRY(api_check_callable(arena, method, &managed, error));
    *result = (Signature){.result = managed->result, .parameters = c_signature_arguments(arena, method, managed)};
    if (boxes_this && managed->has_this)
        result->parameters.types[0] = known_type(KNOWN_OBJECT);
    for (uint32_t index = 0; index < result->parameters.count; index++)
        TRY(convert(arena, method, &result->parameters.types[index], true, error));
    return convert(arena, method, &result->result, false, error);
}

void emit_object_of_handle(IlBuilder *builder, Type *type) {
    uint32_t handle = il_new_local(builder, primitive_type(KIND_NINT)), object = il_new_local(builder, type);
    IlLabel done = il_new_label(builder);
    il_store_local(builder, handle);
    il_load_local(builder, handle);
    il_branch(builder, IL_BRFALSE, done);
    il_load_local(builder, handle);
    il_load_indirect(builder, known_type(KNOWN_OBJECT));
    il_emit_type(builder, IL_CASTCLASS, type);
    il_store_local(builder, object);
    il_place_label(builder, done);
    il_load_local(builder, object);
}

void emit_entry_call(IlBuilder *builder, Method **made, const char *name, Type *result, Type *parameter) {
    if (LOAD_ACQUIRE(*made) == NULL)
        STORE_RELEASE(*made, method_create_internal_call(name, SIGNATURE_OF(false, result, parameter)));
    il_emit_method(builder, IL_CALL, *made);
}
