// intrinsics_memory.c: Unsafe, spans, strings and arrays.
#include "jit/import/intrinsics/intrinsics.h"

#include "heap/object.h"

static Node *offset_pointer(Expansion *expansion, Opcode opcode, Node *pointer, Node *bytes) {
    return node_is_constant(bytes) && bytes->integer == 0 ? pointer
                                                          : build_binary(expansion->builder, opcode, pointer, bytes);
}

static bool expand_add_elements(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Type *type;
    TRY(expansion_type_argument(expansion, &type));
    Node *bytes = pop_as(importer, SCALAR_I64);
    if (type->size != 1)
        bytes = build_binary(expansion->builder, OP_MULTIPLY, bytes,
                             build_constant(expansion->builder, SCALAR_I64, type->size));
    push_node(importer, offset_pointer(expansion, expansion->variant, pop_node(importer), bytes));
    return true;
}

static bool expand_add_bytes(Expansion *expansion) {
    Node *bytes = pop_node(expansion->importer);
    push_node(expansion->importer, offset_pointer(expansion, expansion->variant, pop_node(expansion->importer), bytes));
    return true;
}

static bool expand_byte_offset(Expansion *expansion) {
    Node *target = pop_node(expansion->importer);
    push_node(expansion->importer,
              build_binary(expansion->builder, OP_SUBTRACT, target, pop_node(expansion->importer)));
    return true;
}

static bool expand_address_comparison(Expansion *expansion) {
    push_node(expansion->importer, import_comparison(expansion->importer, expansion->variant));
    return true;
}

static bool expand_is_null(Expansion *expansion) {
    push_node(expansion->importer, import_truth(expansion->importer, CONDITION_EQUAL));
    return true;
}

// The operations on one value of the type argument.
enum { SIZE_OF, READ, WRITE, COPY, UNBOX };

static bool expand_typed_operation(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Type *type;
    TRY(expansion_type_argument(expansion, &type));
    if (expansion->variant == UNBOX)
        return import_unbox(importer, type, true);
    if (expansion->variant == SIZE_OF)
        push_node(importer, build_int32(expansion->builder, (int32_t)type->size));
    if (expansion->variant == READ)
        import_load_indirect(importer, type);
    if (expansion->variant == COPY)
        push(importer, borrow_value(importer, pointer_place(importer, pop_node(importer)), type));
    if (expansion->variant == WRITE || expansion->variant == COPY)
        import_store_indirect(importer, type);
    return true;
}

static bool expand_bit_cast(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Type *from = expansion->signature->parameters.types[0], *to = expansion->signature->result;
    if (!type_has(from, TRAIT_VALUE_TYPE) || !type_has(to, TRAIT_VALUE_TYPE) || from->size != to->size)
        return decline(expansion);
    if (from == to)
        return true;
    if (type_is_struct(from) || type_is_struct(to)) {
        Place place = local_place(temporary_for(importer, from));
        store_value(importer, place, from, pop(importer));
        push(importer, borrow_value(importer, place, to));
    } else if (scalar_is_float(from->scalar) != scalar_is_float(to->scalar)) {
        push_node(importer, build_unary(expansion->builder, OP_BIT_CAST, to->scalar, pop_node(importer)));
    } else {
        push_node(importer, build_narrow(expansion->builder, to->scalar, pop_node(importer)));
    }
    return true;
}

static bool expand_copy_block(Expansion *expansion) {
    import_copy_bytes(expansion->importer);
    return true;
}

static bool expand_fill_block(Expansion *expansion) {
    import_fill_bytes(expansion->importer);
    return true;
}

static bool expand_clear(Expansion *expansion) {
    Value size = pop(expansion->importer);
    push_node(expansion->importer, build_int32(expansion->builder, 0));
    push(expansion->importer, size);
    return expand_fill_block(expansion);
}

// Takes (destination, count, value).
static bool expand_fill(Expansion *expansion) {
    Type *type = expansion->signature->parameters.types[2];
    if (!type_has(type, TRAIT_VALUE_TYPE) || type_is_struct(type) || type->size != 1)
        return decline(expansion);
    Value value = pop(expansion->importer), count = pop(expansion->importer);
    push(expansion->importer, value);
    push(expansion->importer, count);
    return expand_fill_block(expansion);
}

static bool expand_move_with_references(Expansion *expansion) {
    Node *size = pop_node(expansion->importer), *source = pop_node(expansion->importer),
         *destination = pop_node(expansion->importer);
    BUILD_HELPER(expansion->builder, HELPER_MOVE_WITH_REFERENCES, SCALAR_NONE, destination, source, size);
    return true;
}

static Node *emit_array_data(Expansion *expansion, Node *array) {
    build_check_null(expansion->builder, array);
    Node *data = build_offset_address(expansion->builder, array,
                                      (MemoryAccess){.offset = VECTOR_DATA_OFFSET, .alias = ALIAS_ELEMENT});
    data->flags |= NODE_NOT_NULL;
    return data;
}

static bool expand_array_data(Expansion *expansion) {
    if (expansion->method->arguments.count == 0)
        return decline(expansion);
    push_node(expansion->importer, emit_array_data(expansion, pop_node(expansion->importer)));
    return true;
}

static bool expand_length(Expansion *expansion) {
    push_node(expansion->importer, emit_length(expansion->importer, pop_node(expansion->importer)));
    return true;
}

enum { BOUND_LENGTH, BOUND_LOWER, BOUND_UPPER };

// A rectangular array has its lengths, then its lower bounds, where a vector has its elements.
static bool expand_array_bound(Expansion *expansion) {
    Importer *importer = expansion->importer;
    const Type *type = node_resolve(stack_at(importer, 1)->nodes[0])->known_class;
    const Node *dimension = node_resolve(stack_at(importer, 0)->nodes[0]);
    if (type == NULL || type->kind != KIND_ARRAY || type->rank < 2 || !node_is_constant(dimension) ||
        (uint64_t)dimension->integer >= type->rank)
        return decline(expansion);
    pop_node(importer);
    Node *array = pop_as(importer, SCALAR_REF), *bounds[2];
    build_check_null(expansion->builder, array);
    for (int64_t part = 0; part < 2; part++) {
        int32_t offset = (int32_t)(VECTOR_DATA_OFFSET + (part * type->rank + dimension->integer) * sizeof(int32_t));
        bounds[part] = build_load(expansion->builder, array, (MemoryAccess){.offset = offset, .scalar = SCALAR_I32});
        bounds[part]->flags |= NODE_IMMUTABLE;
    }
    if (expansion->variant == BOUND_UPPER) {
        Node *end = build_binary(expansion->builder, OP_ADD, bounds[BOUND_LOWER], bounds[BOUND_LENGTH]);
        push_node(importer, build_binary(expansion->builder, OP_ADD, end, build_int32(expansion->builder, -1)));
    } else {
        push_node(importer, bounds[expansion->variant]);
    }
    return true;
}

static bool expand_string_character(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Node *index = pop_node(importer), *string = pop_as(importer, SCALAR_REF);
    MemoryAccess shape = {.offset = STRING_UNITS_OFFSET, .alias = ALIAS_ELEMENT, .scale = 2};
    Node *address = emit_element_address(importer, string, emit_length(importer, string), index, shape);
    push_node(importer, load_scalar(importer, address_place(address), 0, SCALAR_U16));
    return true;
}

// A span is a reference, then a length.
enum { SPAN_LENGTH_OFFSET = 8 };

static bool expand_span_length(Expansion *expansion) {
    Importer *importer = expansion->importer;
    push_node(importer,
              load_scalar(importer, pointer_place(importer, pop_node(importer)), SPAN_LENGTH_OFFSET, SCALAR_I32));
    return true;
}

static bool expand_span_item(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Type *element = expansion->method->owner->arguments.types[0];
    TRY(prepare_type(importer, element));
    uint32_t size = type_has(element, TRAIT_VALUE_TYPE) ? element->size : sizeof(void *);
    if (size > UINT16_MAX)
        return decline(expansion);
    Node *index = pop_node(importer);
    Place span = pointer_place(importer, pop_node(importer));
    Node *length = load_scalar(importer, span, SPAN_LENGTH_OFFSET, SCALAR_I32),
         *first = load_scalar(importer, span, 0, SCALAR_I64);
    push_node(importer, emit_element_address(importer, first, length, index, (MemoryAccess){.scale = (uint16_t)size}));
    return true;
}

static bool expand_array_initializer(Expansion *expansion, const void *data, uint32_t data_size, bool *is_expanded) {
    Importer *importer = expansion->importer;
    Node *array = node_resolve(stack_at(importer, 0)->nodes[0]);
    if (array->opcode != OP_NEW_ARRAY || !node_is_constant(array->inputs[0]))
        return true;
    Type *element = array->class_type->element;
    int64_t size = array->inputs[0]->integer * element->size;
    if (!type_has(element, TRAIT_VALUE_TYPE) || type_is_struct(element) || size < 0 || size > data_size)
        return true;
    push_node(importer, emit_array_data(expansion, pop_node(importer)));
    push_node(importer, build_pointer(expansion->builder, data));
    push_node(importer, build_constant(expansion->builder, SCALAR_I64, size));
    import_copy_bytes(importer);
    *is_expanded = true;
    return true;
}

static bool expand_constant_span(Expansion *expansion, const void *data, uint32_t data_size, bool *is_expanded) {
    Type *element, *span = expansion->signature->result;
    TRY(expansion_type_argument(expansion, &element));
    TRY(prepare_type(expansion->importer, span));
    if (!type_has(element, TRAIT_VALUE_TYPE) || type_is_struct(element))
        return true;
    Node *length = build_int32(expansion->builder, (int32_t)(data_size / element->size));
    push(expansion->importer, (Value){span, 2, {build_pointer(expansion->builder, data), length}});
    *is_expanded = true;
    return true;
}

bool import_field_data_use(Importer *importer, Field *field, bool *is_expanded) {
    IlInstruction next = peek(importer, importer->instruction.next);
    Expansion expansion = {.importer = importer, .builder = &importer->builder};
    StaticLocation location;
    if (next.opcode != IL_CALL || (field->attributes & FIELD_HAS_RVA) == 0)
        return true;
    TRY(resolve_method(importer->method, (uint32_t)next.operand, &expansion.method, importer->error));
    const Method *method = expansion.method;
    if (!type_has(method->owner, TRAIT_CORELIB) || !text_equals(method->owner->name, "RuntimeHelpers"))
        return true;
    TRY(method_signature(expansion.method, &expansion.signature, importer->error));
    TRY(type_load(field->type, importer->error));
    TRY(field_static_location(field, &location, importer->error));
    if (text_equals(method->name, "InitializeArray"))
        TRY(expand_array_initializer(&expansion, location.address, field->type->size, is_expanded));
    else if (text_equals(method->name, "CreateSpan") && method->arguments.count == 1)
        TRY(expand_constant_span(&expansion, location.address, field->type->size, is_expanded));
    if (*is_expanded)
        importer->instruction.next = next.next;
    return true;
}

#define SPAN_INTRINSICS INTRINSICS({"get_Item", expand_span_item, 0}, {"get_Length", expand_span_length, 0})

// clang-format off
const IntrinsicClass memory_intrinsics[] = {
    {"System.Runtime.CompilerServices", "Unsafe", INTRINSICS(
        {"As", expand_to_argument, 0},
        {"AsRef", expand_to_argument, 0},
        {"AsPointer", expand_to_argument, 0},
        {"Add", expand_add_elements, OP_ADD},
        {"Subtract", expand_add_elements, OP_SUBTRACT},
        {"AddByteOffset", expand_add_bytes, OP_ADD},
        {"SubtractByteOffset", expand_add_bytes, OP_SUBTRACT},
        {"ByteOffset", expand_byte_offset, 0},
        {"AreSame", expand_address_comparison, CONDITION_EQUAL},
        {"IsAddressGreaterThan", expand_address_comparison, CONDITION_ABOVE},
        {"IsAddressGreaterThanOrEqualTo", expand_address_comparison, CONDITION_ABOVE_OR_EQUAL},
        {"IsAddressLessThan", expand_address_comparison, CONDITION_BELOW},
        {"IsAddressLessThanOrEqualTo", expand_address_comparison, CONDITION_BELOW_OR_EQUAL},
        {"IsNullRef", expand_is_null, 0},
        {"NullRef", expand_to_constant, 0},
        {"SkipInit", expand_to_constant, 0},
        {"SizeOf", expand_typed_operation, SIZE_OF},
        {"Read", expand_typed_operation, READ},
        {"ReadUnaligned", expand_typed_operation, READ},
        {"Write", expand_typed_operation, WRITE},
        {"WriteUnaligned", expand_typed_operation, WRITE},
        {"Copy", expand_typed_operation, COPY},
        {"Unbox", expand_typed_operation, UNBOX},
        {"BitCast", expand_bit_cast, 0},
        {"CopyBlock", expand_copy_block, 0},
        {"CopyBlockUnaligned", expand_copy_block, 0},
        {"InitBlock", expand_fill_block, 0},
        {"InitBlockUnaligned", expand_fill_block, 0})},
    {"System", "Span`1", SPAN_INTRINSICS},
    {"System", "ReadOnlySpan`1", SPAN_INTRINSICS},
    {"System", "String", INTRINSICS(
        {"get_Length", expand_length, 0},
        {"get_Chars", expand_string_character, 0})},
    {"System", "Array", INTRINSICS(
        {"get_Length", expand_length, 0},
        {"GetLength", expand_array_bound, BOUND_LENGTH},
        {"GetLowerBound", expand_array_bound, BOUND_LOWER},
        {"GetUpperBound", expand_array_bound, BOUND_UPPER})},
    {"System", "SpanHelpers", INTRINSICS(
        {"Memmove", expand_copy_block, 0},
        {"Fill", expand_fill, 0},
        {"ClearWithoutReferences", expand_clear, 0})},
    {"System", "Buffer", INTRINSICS({"BulkMoveWithWriteBarrier", expand_move_with_references, 0})},
    {"System", "BitConverter", INTRINSICS(
        {"DoubleToInt64Bits", expand_bit_cast, 0},
        {"DoubleToUInt64Bits", expand_bit_cast, 0},
        {"Int64BitsToDouble", expand_bit_cast, 0},
        {"UInt64BitsToDouble", expand_bit_cast, 0},
        {"SingleToInt32Bits", expand_bit_cast, 0},
        {"SingleToUInt32Bits", expand_bit_cast, 0},
        {"Int32BitsToSingle", expand_bit_cast, 0},
        {"UInt32BitsToSingle", expand_bit_cast, 0})},
    {"System.Runtime.InteropServices", "MemoryMarshal", INTRINSICS({"GetArrayDataReference", expand_array_data, 0})},
    {NULL, NULL, NULL},
};
// clang-format on
