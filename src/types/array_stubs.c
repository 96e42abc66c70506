#include "types/array_stubs.h"

#include "base/region.h"
#include "types/known.h"

// An array's bounds start where a vector's elements do: first the lengths, then the lower bounds.
enum { BOUNDS_OFFSET = 16, VECTOR_BASE_SIZE = 24 };

// Bounds are read as read-only fields, which tells the optimizer that stores to elements leave them alone.
static void emit_bound(IlBuilder *builder, Type *array, uint32_t position) {
    Field *field = NEW_BESIDE(array, Field);
    *field = (Field){
        .owner = array,
        .type = primitive_type(KIND_I4),
        .name = text_beside(array, position < array->rank ? "length" : "lower_bound"),
        .attributes = FIELD_READ_ONLY,
        .offset = BOUNDS_OFFSET + position * (uint32_t)sizeof(int32_t),
    };
    il_load_argument(builder, 0);
    il_emit_field(builder, IL_LDFLD, field);
}

static void emit_class_of_this(IlBuilder *builder) {
    il_load_argument(builder, 0);
    il_emit_method(builder, IL_CALL,
                   corelib_method("System.Runtime.CompilerServices.RuntimeHelpers", "GetMethodTable", 1));
}

// Leaves the position among all elements in a new local. The count of elements fits 32 bits without a sign.
static uint32_t emit_position(IlBuilder *builder, Type *array, IlLabel out_of_range) {
    uint32_t position = il_new_local(builder, primitive_type(KIND_I4));
    uint32_t index = il_new_local(builder, primitive_type(KIND_I4));
    for (uint32_t dimension = 0; dimension < array->rank; dimension++) {
        il_load_argument(builder, 1 + dimension);
        emit_bound(builder, array, array->rank + dimension);
        il_emit(builder, IL_SUB);
        il_store_local(builder, index);
        il_load_local(builder, index);
        emit_bound(builder, array, dimension);
        il_branch(builder, IL_BGE_UN, out_of_range);
        il_load_local(builder, index);
        if (dimension > 0) {
            il_load_local(builder, position);
            emit_bound(builder, array, dimension);
            il_emit(builder, IL_MUL);
            il_emit(builder, IL_ADD);
        }
        il_store_local(builder, position);
    }
    return position;
}

// A class with subclasses may hide an array of one of them, which accepts less.
static void emit_variance_check(IlBuilder *builder, Type *array, ArrayMethod which) {
    if (which == ARRAY_METHOD_GET || !type_is_reference(array->element) || type_is_exact(array->element))
        return;
    IlLabel passed = il_new_label(builder);
    emit_class_of_this(builder);
    il_load_address(builder, array);
    il_branch(builder, IL_BEQ, passed);
    if (which == ARRAY_METHOD_SET) {
        Type *object = known_type(KNOWN_OBJECT);
        Signature *signature = SIGNATURE_OF(false, primitive_type(KIND_VOID), known_type(KNOWN_ARRAY), object);
        il_load_argument(builder, 0);
        il_load_argument(builder, 1 + array->rank);
        il_emit_method(builder, IL_CALL, method_shared_internal_call("check_array_store", signature));
    } else {
        il_throw(builder, ERROR_ARRAY_TYPE_MISMATCH, NULL);
    }
    il_place_label(builder, passed);
}

static void emit_vector_access(IlBuilder *builder, Type *element, ArrayMethod which, bool is_readonly) {
    static const IlOpcode opcodes[] = {
        [ARRAY_METHOD_GET] = IL_LDELEM, [ARRAY_METHOD_SET] = IL_STELEM, [ARRAY_METHOD_ADDRESS] = IL_LDELEMA};
    il_load_arguments(builder, 0, which == ARRAY_METHOD_SET ? 3 : 2);
    if (is_readonly)
        il_emit(builder, IL_READONLY);
    il_emit_type(builder, opcodes[which], element);
    il_emit(builder, IL_RET);
}

static void emit_array_access(IlBuilder *builder, Type *array, Method *data_reference, ArrayMethod which,
                              bool is_readonly) {
    IlLabel out_of_range = il_new_label(builder);
    uint32_t position = emit_position(builder, array, out_of_range);
    if (!is_readonly)
        emit_variance_check(builder, array, which);
    il_load_argument(builder, 0);
    il_emit_method(builder, IL_CALL, data_reference);
    il_add_offset(builder, array->allocation_size - BOUNDS_OFFSET);
    il_load_local(builder, position);
    il_emit(builder, IL_CONV_U);
    il_load_int32(builder, (int32_t)array->element->size);
    il_emit(builder, IL_CONV_I);
    il_emit(builder, IL_MUL);
    il_emit(builder, IL_ADD);
    if (which == ARRAY_METHOD_GET) {
        il_load_indirect(builder, array->element);
    } else if (which == ARRAY_METHOD_SET) {
        il_load_argument(builder, 1 + array->rank);
        il_store_indirect(builder, array->element);
    }
    il_emit(builder, IL_RET);

    il_place_label(builder, out_of_range);
    il_call_corelib(builder, "System.ThrowHelper", "ThrowIndexOutOfRangeException", 0);
    il_emit(builder, IL_LDNULL);
    il_emit(builder, IL_THROW);
}

// MemoryMarshal.GetArrayDataReference<byte>, which the compiler expands to an address known to lie among elements.
static bool find_data_reference(Method **result, Error *error) {
    Type *owner = corelib_type("System.Runtime.InteropServices.MemoryMarshal");
    for (uint32_t index = 0; index < type_method_count(owner); index++) {
        Method *method = type_method_at(owner, index);
        if (method->generic_parameter_count == 1 && text_equals(method->name, "GetArrayDataReference"))
            return method_instantiate(method, TYPE_LIST(primitive_type(KIND_U1)), result, error);
    }
    return error_set(error, ERROR_MISSING_METHOD, "This class library has no MemoryMarshal.GetArrayDataReference<T>.");
}

static bool access_body(Type *array, ArrayMethod which, bool is_readonly, MethodBody **result, Error *error) {
    TRY(type_load(array, error));
    Method *data_reference;
    TRY(find_data_reference(&data_reference, error));
    IlBuilder builder = {0};
    IlLabel is_vector = il_new_label(&builder);
    // A variable of type T[*] may hold a vector.
    if (array->kind == KIND_ARRAY && array->rank == 1) {
        emit_class_of_this(&builder);
        il_add_offset(&builder, offsetof(Type, base_size));
        il_emit(&builder, IL_LDIND_U4);
        il_load_int32(&builder, VECTOR_BASE_SIZE);
        il_branch(&builder, IL_BEQ, is_vector);
    }
    if (array->kind == KIND_ARRAY)
        emit_array_access(&builder, array, data_reference, which, is_readonly);
    if (array->kind == KIND_VECTOR || array->rank == 1) {
        il_place_label(&builder, is_vector);
        emit_vector_access(&builder, array->element, which, is_readonly);
    }
    *result = il_finish(&builder);
    return true;
}

bool array_method_body(Method *method, MethodBody **result, Error *error) {
    uint32_t position = method_position(method);
    if (position >= ARRAY_METHOD_CONSTRUCTOR)
        return error_set(error, ERROR_INVALID_PROGRAM, "An array's constructor can be called only by newobj.");
    method->is_hidden = true;
    method->implementation_attributes |= METHOD_IMPL_AGGRESSIVE_INLINING;
    return access_body(method->owner, (ArrayMethod)position, false, result, error);
}

bool array_readonly_address(Method *address, Method **result, Error *error) {
    *result = stub_find(address->owner, STUB_ARRAY_ADDRESS);
    if (*result != NULL)
        return true;
    Signature *signature;
    TRY(method_signature(address, &signature, error));
    Method *stub = method_create_stub(address->owner, address->name, signature);
    stub->implementation_attributes |= METHOD_IMPL_AGGRESSIVE_INLINING;
    TRY(access_body(address->owner, ARRAY_METHOD_ADDRESS, true, &stub->body, error));
    *result = stub_remember(address->owner, STUB_ARRAY_ADDRESS, stub);
    return true;
}

static MethodBody *factory_body(Type *array, uint32_t argument_count) {
    IlBuilder builder = {0};
    uint32_t arguments = il_new_local(&builder, primitive_type(KIND_NINT));
    il_load_int32(&builder, (int32_t)(argument_count * sizeof(int32_t)));
    il_emit(&builder, IL_CONV_U);
    il_emit(&builder, IL_LOCALLOC);
    il_store_local(&builder, arguments);
    for (uint32_t index = 0; index < argument_count; index++) {
        il_load_local(&builder, arguments);
        il_add_offset(&builder, index * (uint32_t)sizeof(int32_t));
        il_load_argument(&builder, index);
        il_emit(&builder, IL_STIND_I4);
    }
    Type *pointer = primitive_type(KIND_NINT);
    Signature *signature = SIGNATURE_OF(false, known_type(KNOWN_ARRAY), pointer, primitive_type(KIND_U4), pointer);
    il_load_address(&builder, array);
    il_load_int32(&builder, (int32_t)argument_count);
    il_load_local(&builder, arguments);
    il_emit_method(&builder, IL_CALL, method_shared_internal_call("construct_array", signature));
    il_emit(&builder, IL_RET);
    return il_finish(&builder);
}

bool array_constructor_factory(Method *constructor, Method **result, Error *error) {
    *result = stub_find(constructor, STUB_ARRAY_FACTORY);
    if (*result != NULL)
        return true;
    Signature *signature;
    TRY(method_signature(constructor, &signature, error));
    Method *stub = method_create_stub(known_type(KNOWN_OBJECT), "NewArray",
                                      signature_make(false, constructor->owner, signature->parameters));
    stub->body = factory_body(constructor->owner, signature->parameters.count);
    *result = stub_remember(constructor, STUB_ARRAY_FACTORY, stub);
    return true;
}
