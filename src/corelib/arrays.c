// arrays.c: the entry points of arrays, strings and block copies.
#include "code/method_code.h"
#include "corelib/corelib.h"
#include "engine/dynamic_interfaces.h"
#include "engine/engine.h"
#include "heap/handle.h"
#include "heap/immortal.h"
#include "heap/values.h"
#include "types/known.h"
#include "types/thunks.h"

static bool check_element_type(Type *element, Error *error) {
    if (element->kind == KIND_BYREF)
        return error_set(error, ERROR_NOT_SUPPORTED, "Cannot create arrays of ByRef values.");
    if (type_has(element, TRAIT_OPEN))
        return error_set(error, ERROR_NOT_SUPPORTED, "Cannot create arrays of open type.");
    if (type_has(element, TRAIT_BYREF_LIKE))
        return error_set(error, ERROR_NOT_SUPPORTED, "Cannot create arrays of ByRef-like values.");
    if (element->kind == KIND_VOID)
        return error_set(error, ERROR_NOT_SUPPORTED, "Arrays of System.Void are not supported.");
    return true;
}

static void create_instance(QCallTypeHandle handle, uint32_t rank, const int32_t *lengths, const int32_t *lower_bounds,
                            int32_t is_array_type, Array **result) {
    Type *type = type_from_handle(handle.handle);
    Type *element = is_array_type ? type->element : type;
    TRY_OR_RAISE(check_element_type(element, error));
    type = rank == 1 ? type_vector_of(element) : type_array_of(element, rank);
    TRY_OR_RAISE(array_new(type, lengths, lower_bounds, result, error));
}

// The arguments are those of one of the type's constructors; see ArrayMethod.
static bool construct(Type *type, uint32_t count, const int32_t *arguments, Array **result, Error *error) {
    if (type->kind == KIND_ARRAY && count != type->rank) {
        int32_t lengths[MAXIMUM_RANK], lower_bounds[MAXIMUM_RANK];
        CHECK(type->rank <= MAXIMUM_RANK);
        for (size_t dimension = 0; dimension < type->rank; dimension++) {
            lower_bounds[dimension] = arguments[2 * dimension];
            lengths[dimension] = arguments[2 * dimension + 1];
        }
        return array_new(type, lengths, lower_bounds, result, error);
    }
    TRY(array_new(type, arguments, NULL, result, error));
    for (uint32_t index = 0; type->kind == KIND_VECTOR && count > 1 && index < (*result)->length; index++) {
        Array *inner;
        TRY(construct(type->element, count - 1, arguments + 1, &inner, error));
        vector_store(*result, index, inner);
    }
    return true;
}

static Array *construct_array(Type *type, uint32_t count, const int32_t *arguments) {
    Array *array;
    Error error;
    return corelib_check(construct(type, count, arguments, &array, &error), &error) ? array : NULL;
}

static void check_array_store(Object *array, Object *value) {
    Type *element = object_type(array)->element;
    bool is_claimed;
    Error error;
    if (value != NULL && !type_is_instance_of(object_type(value), element) &&
        corelib_check(object_claims_type(value, element, false, &is_claimed, &error), &error) && !is_claimed)
        raise_error(ERROR_ARRAY_TYPE_MISMATCH, NULL);
}

static CodeAddress get_element_constructor(QCallTypeHandle array) {
    Method *constructor = type_default_constructor(type_from_handle(array.handle)->element);
    return constructor == NULL ? 0 : method_entry_point(constructor);
}

static uint32_t get_element_kind(Object *array) {
    return type_underlying_kind(object_type(array)->element);
}

static void clear_bytes(void *start, size_t size) {
    memset(start, 0, size);
}

// CoreLib's own code stores one word at a time, which pays only for a few of them.
static bool build_clear_with_references(Method *method, MethodBody **result, Error *error) {
    enum { MOST_SINGLE_WORDS = 8 };
    Signature *signature;
    TRY(method_signature(method, &signature, error));
    IlBuilder builder = {0};
    IlLabel is_short = il_new_label(&builder), done = il_new_label(&builder);
    il_load_argument(&builder, 1);
    il_load_int32(&builder, MOST_SINGLE_WORDS);
    il_branch(&builder, IL_BLE_UN, is_short);
    il_load_arguments(&builder, 0, 2);
    il_emit_method(&builder, IL_CALL, method_create_internal_call("clear_words", signature));
    il_emit(&builder, IL_RET);

    il_place_label(&builder, is_short);
    for (int32_t index = 0; index < MOST_SINGLE_WORDS; index++) {
        il_load_argument(&builder, 1);
        il_load_int32(&builder, index);
        il_branch(&builder, IL_BLE_UN, done);
        il_load_argument(&builder, 0);
        il_add_offset(&builder, index * sizeof(void *));
        il_emit_type(&builder, IL_INITOBJ, primitive_type(KIND_NINT));
    }
    il_place_label(&builder, done);
    il_emit(&builder, IL_RET);
    *result = il_finish(&builder);
    return true;
}
REPLACE_METHOD("SpanHelpers", "ClearWithReferences", 2, build_clear_with_references);

// Likewise, and it passes the barrier for each reference.
static bool build_fill(Method *method, MethodBody **result, Error *error) {
    Signature *signature;
    TRY(method_signature(method, &signature, error));
    if (!type_is_reference(signature->parameters.types[2]))
        return method_read_body(method, result, error);
    IlBuilder builder = {0};
    il_load_arguments(&builder, 0, 3);
    Signature *untyped = SIGNATURE_OF(false, signature->result, type_byref_to(known_type(KNOWN_OBJECT)),
                                      primitive_type(KIND_NUINT), known_type(KNOWN_OBJECT));
    il_emit_method(&builder, IL_CALL, method_shared_internal_call("fill_references", untyped));
    il_emit(&builder, IL_RET);
    *result = il_finish(&builder);
    return true;
}
REPLACE_METHOD("SpanHelpers", "Fill", 3, build_fill);

static String *allocate_string(Type *type UNUSED, size_t length) {
    String *string = heap_new_string(length);
    if (UNLIKELY(string == NULL))
        raise_error(ERROR_OUT_OF_MEMORY, NULL);
    return string;
}

static void intern(String **string) {
    if (handle_make_room(HANDLE_STRONG))
        *string = string_intern_object(*string, true);
    else
        raise_error(ERROR_OUT_OF_MEMORY, NULL);
}

static void find_interned(String **string) {
    *string = string_intern_object(*string, false);
}

NATIVE_ENTRIES(arrays, {"Array_CreateInstance", create_instance}, {"construct_array", construct_array},
               {"check_array_store", check_array_store},
               {"Array_GetElementConstructorEntrypoint", get_element_constructor},
               {"Array.GetCorElementTypeOfElementType", get_element_kind}, {"Buffer_Clear", clear_bytes},
               {"clear_words", heap_clear_words}, {"fill_references", heap_fill_references},
               {"Buffer_MemMove", memmove}, {"Buffer.BulkMoveWithWriteBarrierInternal", heap_move_with_references},
               {"CastHelpers.WriteBarrier", heap_store}, {"String.FastAllocateString", allocate_string},
               {"String_Intern", intern}, {"String_IsInterned", find_interned});
