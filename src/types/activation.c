#include "types/activation.h"

#include "types/known.h"
#include "types/thunks.h"

// Whatever the constructor throws is wrapped in a TargetInvocationException.
static void emit_construction(IlBuilder *builder, Method *constructor, uint32_t result) {
    IlClause clause = {.kind = CLAUSE_CATCH,
                       .try_start = il_label_here(builder),
                       .handler_end = il_new_label(builder),
                       .catch_type = known_type(KNOWN_EXCEPTION)};
    il_emit_method(builder, IL_NEWOBJ, constructor);
    il_store_local(builder, result);
    il_branch(builder, IL_LEAVE, clause.handler_end);
    clause.try_end = clause.handler_start = il_label_here(builder);
    Type *wrapper = corelib_type("System.Reflection.TargetInvocationException");
    il_emit_method(builder, IL_NEWOBJ, corelib_overload(wrapper, ".ctor", TYPE_LIST(known_type(KNOWN_EXCEPTION))));
    il_emit(builder, IL_THROW);
    il_place_label(builder, clause.handler_end);
    il_add_clause(builder, clause);
}

bool activation_stub(Type *type, Method **result, Error *error) {
    *result = stub_find(type, STUB_ACTIVATION);
    if (*result != NULL)
        return true;
    TRY(type_load(type, error));
    bool is_class = type->kind == KIND_CLASS && !type_has(type, TRAIT_ABSTRACT);
    if (!is_class && !type_has(type, TRAIT_VALUE_TYPE))
        return true;
    Method *constructor = type_default_constructor(type);
    if (constructor != NULL ? (constructor->attributes & ACCESS_MASK) != ACCESS_PUBLIC : is_class)
        return true;

    IlBuilder builder = {0};
    uint32_t instance = il_new_local(&builder, type);
    if (constructor != NULL)
        emit_construction(&builder, constructor, instance);
    il_load_local(&builder, instance);
    il_emit(&builder, IL_RET);
    Method *stub =
        method_create_stub(known_type(KNOWN_OBJECT), "CreateInstance", signature_make(false, type, (TypeList){0}));
    stub->body = il_finish(&builder);
    *result = stub_remember(type, STUB_ACTIVATION, stub);
    return true;
}
