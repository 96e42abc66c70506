// method_handle.c: RuntimeMethodHandle's questions about a method. Every Method is exact, so where CoreLib asks for the
// stub or the exact form of shared code, the answer is the same method on the given type.
#include "corelib/reflection/internal.h"

#include "code/method_code.h"
#include "engine/stack_walk.h"

#define METHOD_BODY "System.Reflection.RuntimeMethodBody"
#define CLAUSE "System.Reflection.RuntimeExceptionHandlingClause"
#define LOCAL "System.Reflection.RuntimeLocalVariableInfo"

static uint32_t get_attributes(Method *method) {
    return method->attributes;
}

static uint32_t get_implementation_attributes(Object *method) {
    return method_from_object(method)->implementation_attributes;
}

static uint32_t get_token(Method *method) {
    return token_make(TABLE_METHOD_DEF, token_row(method->token));
}

static const char *get_name(Method *method) {
    return method->name;
}

static Type *get_owner(Method *method) {
    return method->owner;
}

static uint32_t get_generic_parameter_count(Method *method) {
    return method->generic_parameter_count;
}

static bool is_generic(Method *method) {
    return method->generic_parameter_count != 0;
}

static bool is_generic_definition(Method *method) {
    return is_generic(method) && method->uninstantiated == NULL;
}

static bool is_constructor(Method *method) {
    return text_equals(method->name, ".ctor") || text_equals(method->name, ".cctor");
}

static int32_t is_collectible(Method *method) {
    return zone_of(method) != NULL || method_is_dynamic(method);
}

static Method *typical_definition(Method *method) {
    return method->token == 0 ? method : method_definition(method);
}

static bool is_typical_definition(Object *object) {
    Method *method = method_from_object(object);
    return typical_definition(method) == method;
}

static void get_typical_definition(Method *method, Object **result) {
    TRY_OR_RAISE(method_object(typical_definition(method), result, error));
}

static void strip_instantiation(Method *method, Object **result) {
    if (method->uninstantiated != NULL)
        TRY_OR_RAISE(method_object(method->uninstantiated, result, error));
}

static void get_instantiation(Method *method, Array **result, int32_t as_runtime_types) {
    if (is_generic(method))
        TRY_OR_RAISE(types_expose(method_scope(method).method_arguments, as_runtime_types, result, error));
}

// The same MethodDef row on another instantiation of its owner, without its own arguments.
static bool move_to_owner(Method *method, Type *owner, Method **result, Error *error) {
    if (owner != method->owner && owner->generic_definition != NULL &&
        owner->generic_definition == method->owner->generic_definition)
        return type_method(owner, method->token, result, error);
    *result = method->uninstantiated != NULL ? method->uninstantiated : method;
    return true;
}

static Method *get_on_owner(Method *method, Object *owner) {
    TRY_OR_RAISE(move_to_owner(method, type_from_object(owner), &method, error), NULL);
    return method;
}

static Method *get_if_exact(Method *method, Object *owner) {
    return method->owner == type_from_object(owner) ? method : NULL;
}

static bool instantiate_checked(Method *generic, TypeList arguments, Method **result, Error *error) {
    if (arguments.count != generic->generic_parameter_count)
        return error_set(error, ERROR_ARGUMENT, "The given generic instantiation was invalid.");
    if (memcmp(arguments.types, method_variables(generic).types, arguments.count * sizeof(Type *)) == 0) {
        *result = generic;
        return true;
    }
    TRY(method_instantiate(generic, arguments, result, error));
    return method_check_constraints(*result, error);
}

static Method *get_instantiated(Method *method, QCallTypeHandle owner, Array **types) {
    TypeList arguments = method->arguments;
    uint32_t count = *types == NULL ? 0 : (*types)->length;
    Type *given[count + 1];
    for (uint32_t index = 0; index < count; index++)
        given[index] = type_from_object(((Object **)(*types)->data)[index]);
    if (count != 0)
        arguments = (TypeList){given, count};
    TRY_OR_RAISE(move_to_owner(method, type_from_handle(owner.handle), &method, error), NULL);
    if (arguments.count != 0)
        TRY_OR_RAISE(instantiate_checked(method, arguments, &method, error), NULL);
    return method;
}

static CodeAddress get_function_pointer(Method *method) {
    if (method_is_open(method)) {
        engine_raise_new(ERROR_INVALID_OPERATION, "Could not execute the method because either the method itself or "
                                                  "the containing type is not fully instantiated.");
        return 0;
    }
    return method_entry_point(method);
}

static Method *get_current_method(const int32_t *mark) {
    Method *method = stack_find_marked_method(mark);
    return method == NULL ? NULL : typical_definition(method);
}

static bool expose_clauses(const MethodBody *body, Object *owner, Error *error) {
    Type *type = LOOKED_UP_ONCE(corelib_type(CLAUSE));
    Array *clauses;
    TRY(vector_new(type, body->clause_count, &clauses, error));
    heap_store(&MANAGED_FIELD(Object *, owner, METHOD_BODY, "_exceptionHandlingClauses"), &clauses->header);
    for (uint32_t index = 0; index < body->clause_count; index++) {
        const Clause *clause = &body->clauses[index];
        Object *object;
        TRY(object_new(type, &object, error));
        vector_store(clauses, index, object);
        heap_store(&MANAGED_FIELD(Object *, object, CLAUSE, "_methodBody"), owner);
        MANAGED_FIELD(uint32_t, object, CLAUSE, "_flags") = clause->kind;
        MANAGED_FIELD(uint32_t, object, CLAUSE, "_tryOffset") = clause->try_start;
        MANAGED_FIELD(uint32_t, object, CLAUSE, "_tryLength") = clause->try_end - clause->try_start;
        MANAGED_FIELD(uint32_t, object, CLAUSE, "_handlerOffset") = clause->handler_start;
        MANAGED_FIELD(uint32_t, object, CLAUSE, "_handlerLength") = clause->handler_end - clause->handler_start;
        MANAGED_FIELD(uint32_t, object, CLAUSE, "_catchMetadataToken") = clause->catch_token;
        MANAGED_FIELD(uint32_t, object, CLAUSE, "_filterOffset") = clause->filter_start;
    }
    return true;
}

static bool expose_locals(const MethodBody *body, Object *owner, Error *error) {
    Type *type = LOOKED_UP_ONCE(corelib_type(LOCAL));
    Array *locals;
    TRY(vector_new(type, body->locals.count, &locals, error));
    heap_store(&MANAGED_FIELD(Object *, owner, METHOD_BODY, "_localVariables"), &locals->header);
    for (uint32_t index = 0; index < body->locals.count; index++) {
        Object *object, *local_type;
        TRY(type_expose(body->locals.types[index], &local_type, error));
        TRY(object_new(type, &object, error));
        vector_store(locals, index, object);
        heap_store(&MANAGED_FIELD(Object *, object, LOCAL, "_type"), local_type);
        MANAGED_FIELD(uint32_t, object, LOCAL, "_localIndex") = index;
        MANAGED_FIELD(bool, object, LOCAL, "_isPinned") = body->is_pinned != NULL && body->is_pinned[index];
    }
    return true;
}

// The body in the image, which is not always the one that runs.
static bool written_body(Method *method, MethodBody **result, Error *error) {
    *result = stub_find(method, STUB_WRITTEN_BODY);
    if (*result != NULL)
        return true;
    TRY(method_read_body(method, result, error));
    if (*result != NULL)
        *result = stub_remember(method, STUB_WRITTEN_BODY, *result);
    return true;
}

static bool expose_body(Method *method, Object **result, Error *error) {
    const Image *image = type_home(method->owner)->image;
    uint32_t address = metadata_cell(image, COLUMN_METHOD_DEF_RVA, token_row(method->token));
    MethodBody *body = NULL;
    TRY(address == 0 || written_body(method, &body, error));
    if (body == NULL)
        return true;
    IlHeader header;
    Array *il;
    Object *object;
    TRY(il_read_header(image, address, &header, error));
    TRY(bytes_expose((Blob){body->il, body->il_size}, &il, error));
    TRY(object_new(LOOKED_UP_ONCE(corelib_type(METHOD_BODY)), &object, error));
    heap_store(&MANAGED_FIELD(Object *, object, METHOD_BODY, "_IL"), &il->header);
    MANAGED_FIELD(uint32_t, object, METHOD_BODY, "_localSignatureMetadataToken") = header.locals_token;
    MANAGED_FIELD(uint32_t, object, METHOD_BODY, "_maxStackSize") = header.maximum_stack;
    MANAGED_FIELD(bool, object, METHOD_BODY, "_initLocals") = header.zeroes_locals;
    *result = object;
    return expose_clauses(body, object, error) && expose_locals(body, object, error);
}

static void get_body(Method *method, UNUSED QCallTypeHandle owner, Object **result) {
    TRY_OR_RAISE(expose_body(method, result, error));
}

NATIVE_ENTRIES(
    method_handle, {"MethodBase_GetCurrentMethod", get_current_method},

    {"RuntimeMethodHandle.GetAttributes", get_attributes},
    {"RuntimeMethodHandle.GetGenericParameterCount", get_generic_parameter_count},
    {"RuntimeMethodHandle.GetImplAttributes", get_implementation_attributes},

    {"RuntimeMethodHandle.GetMethodDef", get_token}, {"RuntimeMethodHandle.GetMethodFromCanonical", get_on_owner},
    {"RuntimeMethodHandle.GetMethodTable", get_owner}, {"RuntimeMethodHandle.GetStubIfNeededInternal", get_if_exact},
    {"RuntimeMethodHandle.GetUtf8NameInternal", get_name}, {"RuntimeMethodHandle.HasMethodInstantiation", is_generic},
    {"RuntimeMethodHandle.IsConstructor", is_constructor},
    {"RuntimeMethodHandle.IsGenericMethodDefinition", is_generic_definition},
    {"RuntimeMethodHandle.IsTypicalMethodDefinition", is_typical_definition},
    {"RuntimeMethodHandle_GetFunctionPointer", get_function_pointer},
    {"RuntimeMethodHandle_GetIsCollectible", is_collectible}, {"RuntimeMethodHandle_GetMethodBody", get_body},
    {"RuntimeMethodHandle_GetMethodInstantiation", get_instantiation},
    {"RuntimeMethodHandle_GetStubIfNeededSlow", get_instantiated},
    {"RuntimeMethodHandle_GetTypicalMethodDefinition", get_typical_definition},
    {"RuntimeMethodHandle_StripMethodInstantiation", strip_instantiation});
