// intrinsics_text.c: comparing with, and encoding, text and spans of a short and constant length.
#include "jit/import/intrinsics/intrinsics.h"

#include "heap/object.h"
#include "jit/ir/pieces.h"

// Values of StringComparison.
enum { ORDINAL = 4, ORDINAL_IGNORING_CASE = 5 };
enum { CASE_BIT = 0x20, LAST_ASCII = 0x7F };

// The variants of a comparison.
enum { WHOLE, PREFIX, SUFFIX, DIFFERS };

// One side of a comparison: a span, or a string that is yet to be read.
typedef struct {
    Node *string, *data, *length;
} Side;

typedef struct {
    Node *data;
    const uint16_t *units; // If it is a literal.
    uint32_t length, element_size;
    bool ignores_case;
} Pattern;

static const String *literal_of(Node *node) {
    node = node_origin(node);
    bool is_literal = node_is_constant(node) && node->integer != 0 && node->known_class == known_type(KNOWN_STRING);
    return is_literal ? (const String *)node->integer : NULL;
}

// The units at an address, if so many lie there within a literal.
static const uint16_t *literal_units(Node *address, uint32_t count) {
    address = node_origin(address);
    const String *literal = address->opcode == OP_OFFSET_ADDRESS ? literal_of(address->inputs[0]) : NULL;
    bool is_within =
        literal != NULL && address->memory.offset == STRING_UNITS_OFFSET && count <= (uint32_t)literal->length;
    return is_within ? (const uint16_t *)((const char *)literal + STRING_UNITS_OFFSET) : NULL;
}

static bool is_ascii(const uint16_t *units, uint32_t count) {
    for (uint32_t index = 0; index < count; index++)
        TRY(units[index] <= LAST_ASCII);
    return true;
}

static Node *string_data(Builder *builder, Node *string) {
    Node *data =
        build_offset_address(builder, string, (MemoryAccess){.offset = STRING_UNITS_OFFSET, .alias = ALIAS_ELEMENT});
    data->flags |= NODE_NOT_NULL;
    return data;
}

static Side side_of(Builder *builder, const Value *value) {
    if (value->type != NULL)
        return (Side){NULL, value->nodes[0], node_resolve(value->nodes[1])};
    const String *literal = literal_of(value->nodes[0]);
    if (literal == NULL)
        return (Side){value->nodes[0], NULL, NULL};
    return (Side){NULL, string_data(builder, value->nodes[0]), build_int32(builder, literal->length)};
}

static bool read_pattern(Side side, Pattern *pattern) {
    TRY(side.length != NULL && node_is_constant(side.length));
    pattern->data = side.data;
    pattern->length = (uint32_t)side.length->integer;
    TRY(pattern->length != 0 && pattern->length <= LARGEST_PIECED_SIZE / pattern->element_size);
    pattern->units = literal_units(side.data, (pattern->length * pattern->element_size + 1) / 2);
    return !pattern->ignores_case || (pattern->units != NULL && is_ascii(pattern->units, pattern->length));
}

static Node *combine_bits(Builder *builder, Opcode opcode, Node *left, Node *right) {
    return left->type == SCALAR_V128
               ? build_vector(builder, opcode == OP_OR ? X64_POR : X64_PXOR, SCALAR_V128, left, right)
               : build_binary(builder, opcode, left, right);
}

// Without regard to case, only an ASCII letter equals an ASCII letter, so setting one bit in both is enough.
static Node *piece_difference(Builder *builder, Node *data, const Pattern *pattern, MemoryAccess piece) {
    Node *actual = build_load(builder, data, piece);
    if (pattern->units == NULL)
        return combine_bits(builder, OP_XOR, actual, build_load(builder, pattern->data, piece));
    if (!pattern->ignores_case)
        return combine_bits(builder, OP_XOR, actual, build_piece(builder, piece, (const uint8_t *)pattern->units));
    uint16_t lowered[LARGEST_PIECED_SIZE / 2], case_bits[LARGEST_PIECED_SIZE / 2];
    for (uint32_t index = 0; index < pattern->length; index++) {
        uint16_t unit = pattern->units[index];
        case_bits[index] = (unit | CASE_BIT) >= 'a' && (unit | CASE_BIT) <= 'z' ? CASE_BIT : 0;
        lowered[index] = unit | case_bits[index];
    }
    actual = combine_bits(builder, OP_OR, actual, build_piece(builder, piece, (const uint8_t *)case_bits));
    return combine_bits(builder, OP_XOR, actual, build_piece(builder, piece, (const uint8_t *)lowered));
}

static Node *matches(Builder *builder, Node *data, const Pattern *pattern) {
    Pieces pieces = pieces_of(pattern->length * pattern->element_size);
    Node *difference = piece_difference(builder, data, pattern, piece_at(pieces, 0));
    for (uint32_t index = 1; index < pieces.count; index++)
        difference =
            combine_bits(builder, OP_OR, difference, piece_difference(builder, data, pattern, piece_at(pieces, index)));
    if (difference->type != SCALAR_V128)
        return build_compare(builder, CONDITION_EQUAL, difference, build_constant(builder, difference->type, 0));
    return build_vector_node(builder, (VectorForm){X64_PTEST, SCALAR_I32, SCALAR_V128, TEST_NONE_SHARED},
                             (Node *const[]){difference, difference}, 2);
}

static Node *emit_match(Importer *importer, Side subject, const Pattern *pattern, int where) {
    Builder *builder = &importer->builder;
    if (subject.string != NULL)
        subject = (Side){NULL, string_data(builder, subject.string), emit_length(importer, subject.string)};
    Node *length = build_int32(builder, (int32_t)pattern->length), *data = subject.data;
    Condition fits = where == PREFIX || where == SUFFIX ? CONDITION_ABOVE_OR_EQUAL : CONDITION_EQUAL;
    Choice choice = choice_begin(importer, build_compare(builder, fits, subject.length, length), 0.5F);
    if (where == SUFFIX) {
        data = BUILD(builder, OP_ELEMENT_ADDRESS, SCALAR_I64, data,
                     build_binary(builder, OP_SUBTRACT, subject.length, length));
        data->memory.scale = (uint16_t)pattern->element_size;
    }
    choice_otherwise(importer, &choice, matches(builder, data, pattern));
    return choice_end(importer, &choice, build_int32(builder, 0));
}

static Node *emit_match_unless_null(Importer *importer, Side subject, const Pattern *pattern, int where) {
    Builder *builder = &importer->builder;
    Node *is_there = build_compare(builder, CONDITION_NOT_EQUAL, subject.string, build_object(builder, NULL));
    Choice choice = choice_begin(importer, is_there, 0.99F);
    choice_otherwise(importer, &choice, emit_match(importer, subject, pattern, where));
    return choice_end(importer, &choice, build_int32(builder, 0));
}

// The size of the elements of a string, or of a span whose elements are equal when their bits are. Otherwise zero.
static uint32_t comparable_size(Type *type) {
    if (type == known_type(KNOWN_STRING))
        return sizeof(uint16_t);
    if (!type_has(type, TRAIT_BYREF_LIKE) || type->arguments.count != 1)
        return 0;
    TypeKind kind = type->arguments.types[0]->kind;
    static const uint8_t sizes[] = {[KIND_CHAR] = 2, [KIND_I1] = 1, [KIND_U1] = 1, [KIND_I2] = 2, [KIND_U2] = 2,
                                    [KIND_I4] = 4,   [KIND_U4] = 4, [KIND_I8] = 8, [KIND_U8] = 8};
    return kind < COUNT_OF(sizes) ? sizes[kind] : 0;
}

// Takes two strings or spans, and perhaps a StringComparison. Without one, a string's ends are compared by culture.
static bool expand_comparison(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Builder *builder = expansion->builder;
    const Signature *signature = expansion->signature;
    uint32_t count = signature->parameters.count + signature->has_this;
    int where = expansion->variant;
    if (!importer->is_optimizing || count < 2 || count > 3)
        return decline(expansion);
    Type *compared = signature->parameters.types[1 - signature->has_this];
    Node *comparison = node_resolve(stack_at(importer, 0)->nodes[0]);
    bool is_symmetric = where == WHOLE || where == DIFFERS;
    bool is_ordinal = count == 2 ? is_symmetric || type_is_struct(compared)
                                 : node_is_constant(comparison) && comparison->type == SCALAR_I32 &&
                                       (comparison->integer == ORDINAL || comparison->integer == ORDINAL_IGNORING_CASE);
    Pattern pattern = {.element_size = comparable_size(compared),
                       .ignores_case = count == 3 && comparison->integer == ORDINAL_IGNORING_CASE};
    // A single element to look for may itself be a string.
    if (!is_ordinal || pattern.element_size == 0 ||
        (!signature->has_this && type_is_struct(signature->parameters.types[0]) != type_is_struct(compared)))
        return decline(expansion);

    Side subject = side_of(builder, stack_at(importer, count - 1)),
         other = side_of(builder, stack_at(importer, count - 2));
    bool may_be_null = !signature->has_this;
    if (!read_pattern(other, &pattern)) {
        if (!is_symmetric || !read_pattern(subject, &pattern))
            return decline(expansion);
        subject = other;
        may_be_null = true;
    }
    importer->depth -= count;
    Node *result = (subject.string != NULL && may_be_null ? emit_match_unless_null : emit_match)(importer, subject,
                                                                                                 &pattern, where);
    push_node(importer,
              where == DIFFERS ? build_compare(builder, CONDITION_EQUAL, result, build_int32(builder, 0)) : result);
    return true;
}

static bool expand_equal_bytes(Expansion *expansion) {
    Importer *importer = expansion->importer;
    if (!importer->is_optimizing || expansion->method->arguments.count != 0)
        return decline(expansion);
    Node *size = node_resolve(stack_at(importer, 0)->nodes[0]);
    Pattern pattern = {.element_size = 1};
    if (!fits_int32(size->integer) || !read_pattern((Side){NULL, stack_at(importer, 1)->nodes[0], size}, &pattern))
        return decline(expansion);
    importer->depth -= 2;
    Node *data = pop_node(importer);
    build_check_null(expansion->builder, data);
    build_check_null(expansion->builder, pattern.data);
    push_node(importer, matches(expansion->builder, data, &pattern));
    return true;
}

static bool expand_literal_as_span(Expansion *expansion) {
    Value *text = stack_at(expansion->importer, 0);
    const Signature *signature = expansion->signature;
    if (signature->parameters.count != 1 || signature->parameters.types[0] != known_type(KNOWN_STRING) ||
        literal_of(text->nodes[0]) == NULL)
        return decline(expansion);
    Side side = side_of(expansion->builder, text);
    *text = (Value){signature->result, 2, {side.data, side.length}};
    return true;
}

// Takes (units, their count, destination, its size), and gives the count of bytes, or -1 if they do not fit.
static bool expand_literal_as_utf8(Expansion *expansion) {
    Importer *importer = expansion->importer;
    Builder *builder = expansion->builder;
    Node *count = node_resolve(stack_at(importer, 2)->nodes[0]);
    uint32_t size = node_is_constant(count) ? (uint32_t)count->integer : 0;
    const uint16_t *units = literal_units(stack_at(importer, 3)->nodes[0], size);
    if (size == 0 || size > LARGEST_PIECED_SIZE || units == NULL || !is_ascii(units, size))
        return decline(expansion);
    uint8_t bytes[LARGEST_PIECED_SIZE];
    for (uint32_t index = 0; index < size; index++)
        bytes[index] = (uint8_t)units[index];
    Node *room = pop_node(importer), *destination = pop_node(importer);
    importer->depth -= 2;
    Choice choice = choice_begin(importer, build_compare(builder, CONDITION_GREATER_OR_EQUAL, room, count), 0.99F);
    Pieces pieces = pieces_of(size);
    for (uint32_t index = 0; index < pieces.count; index++)
        build_store(builder, destination, piece_at(pieces, index),
                    build_piece(builder, piece_at(pieces, index), bytes));
    choice_otherwise(importer, &choice, count);
    push_node(importer, choice_end(importer, &choice, build_int32(builder, -1)));
    return true;
}

bool import_constant_span(Importer *importer, Method *constructor, const Signature *signature) {
    Type *span = constructor->owner;
    TRY(type_has(span, TRAIT_CORELIB) && text_equals(span->name, "ReadOnlySpan`1") && comparable_size(span) != 0);
    TRY(signature->parameters.count == 2 && signature->parameters.types[0]->kind == KIND_POINTER);
    Node *length = stack_at(importer, 0)->nodes[0];
    TRY(node_is_constant(length) && length->type == SCALAR_I32 && length->integer >= 0);
    pop(importer);
    Node *data = pop_as(importer, SCALAR_I64);
    push(importer, (Value){span, 2, {data, length}});
    return true;
}

// clang-format off
const IntrinsicClass text_intrinsics[] = {
    {"System", "String", INTRINSICS(
        {"Equals", expand_comparison, WHOLE},
        {"op_Equality", expand_comparison, WHOLE},
        {"op_Inequality", expand_comparison, DIFFERS},
        {"StartsWith", expand_comparison, PREFIX},
        {"EndsWith", expand_comparison, SUFFIX},
        {"op_Implicit", expand_literal_as_span, 0})},
    {"System", "MemoryExtensions", INTRINSICS(
        {"Equals", expand_comparison, WHOLE},
        {"SequenceEqual", expand_comparison, WHOLE},
        {"StartsWith", expand_comparison, PREFIX},
        {"EndsWith", expand_comparison, SUFFIX},
        {"AsSpan", expand_literal_as_span, 0})},
    {"System", "SpanHelpers", INTRINSICS({"SequenceEqual", expand_equal_bytes, 0})},
    {"", "UTF8EncodingSealed", INTRINSICS({"ReadUtf8", expand_literal_as_utf8, 0})},
    {NULL, NULL, NULL},
};
// clang-format on
