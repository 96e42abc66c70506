#include "jit/ir/vectors.h"

#include "arch/x64/cpu.h"

static Node *with_form(Node *node, VectorForm form) {
    node->vector.mnemonic = form.mnemonic;
    node->vector.size = form.size;
    node->vector.has_immediate = form.immediate != NO_IMMEDIATE;
    node->vector.immediate = form.immediate != NO_IMMEDIATE ? (uint8_t)form.immediate : 0;
    return node;
}

Node *build_vector_node(Builder *builder, VectorForm form, Node *const *inputs, uint32_t input_count) {
    Node *node = with_form(build_node(builder, OP_VECTOR, form.type, inputs, input_count), form);
    Node *simpler = fold_vector(builder, node);
    if (simpler == NULL)
        return node;
    node_remove(node);
    return simpler;
}

Node *build_vector_access(Builder *builder, VectorForm form, Node *const *inputs, uint32_t input_count) {
    return with_form(build_node(builder, OP_VECTOR_ACCESS, form.type, inputs, input_count), form);
}

static Node *build_sized(Builder *builder, VectorForm form, Node *left, Node *right) {
    return build_vector_node(builder, form, (Node *const[]){left, right}, right != NULL ? 2 : 1);
}

static Scalar length_of(Scalar type) {
    return type == SCALAR_V256 ? SCALAR_V256 : SCALAR_V128;
}

Node *build_vector(Builder *builder, Mnemonic mnemonic, Scalar type, Node *left, Node *right) {
    return build_sized(builder, (VectorForm){mnemonic, type, length_of(type), NO_IMMEDIATE}, left, right);
}

Node *build_vector_with(Builder *builder, Mnemonic mnemonic, Scalar type, Node *left, Node *right, uint8_t immediate) {
    return build_sized(builder, (VectorForm){mnemonic, type, length_of(type), immediate}, left, right);
}

Node *build_from_bits(Builder *builder, Scalar type, const VectorBits *bits) {
    uint32_t size = scalar_size(type);
    int64_t first = 0;
    memcpy(&first, bits->bytes, MINIMUM(size, sizeof first));
    if (size <= sizeof first || memcmp(bits->bytes, bits->bytes + sizeof first, size - sizeof first) == 0)
        return build_constant(builder, type, first);
    uint8_t *bytes = memcpy(arena_allocate(builder->graph->arena, size), bits->bytes, size);
    Node *node = BUILD_LEAF(builder, OP_VECTOR_CONSTANT, type);
    node->vector_constant.first_word = (uint64_t)first;
    node->vector_constant.bytes = bytes;
    return node;
}

bool node_bits(const Node *node, VectorBits *bits) {
    TRY(node->opcode == OP_CONSTANT || node->opcode == OP_VECTOR_CONSTANT);
    *bits = (VectorBits){0};
    uint32_t size = scalar_size(node->type);
    if (node->opcode == OP_VECTOR_CONSTANT)
        memcpy(bits->bytes, node->vector_constant.bytes, size);
    for (uint32_t offset = 0; node->opcode == OP_CONSTANT && offset < size; offset += sizeof node->integer)
        memcpy(bits->bytes + offset, &node->integer, MINIMUM(size, sizeof node->integer));
    return true;
}

Node *build_repeated_bits(Builder *builder, Scalar type, uint32_t lane_size, int64_t bits) {
    uint64_t lane = UINT64_MAX >> (64 - 8 * lane_size);
    return build_constant(builder, type, (int64_t)(((uint64_t)bits & lane) * (UINT64_MAX / lane)));
}

Node *build_resized(Builder *builder, Scalar type, Node *value) {
    return value->type == type ? value : build_vector(builder, X64_NONE, type, value, NULL);
}

Node *build_lane(Builder *builder, Node *vector, Scalar lane, uint32_t index) {
    enum { UPPER_QUADWORD = 0xEE };
    uint32_t size = scalar_size(lane), per_half = NARROW_VECTOR_BYTES / size;
    if (index >= per_half)
        vector = build_sized(builder, (VectorForm){X64_EXTRACTI128, SCALAR_V128, SCALAR_V256, 1}, vector, NULL);
    vector = build_resized(builder, SCALAR_V128, vector);
    index %= per_half;
    if (scalar_uses_vector_register(lane)) {
        if (index != 0)
            vector = build_vector_with(builder, X64_PSHUFD, SCALAR_V128, vector, NULL,
                                       size == 4 ? (uint8_t)index : UPPER_QUADWORD);
        return build_resized(builder, lane, vector);
    }
    if (size >= 4)
        return build_sized(builder,
                           index == 0 ? (VectorForm){X64_MOVD, lane, lane, NO_IMMEDIATE}
                                      : (VectorForm){X64_PEXTRD, lane, lane, (int)index},
                           vector, NULL);
    Node *value = build_vector_with(builder, size == 1 ? X64_PEXTRB : X64_PEXTRW, SCALAR_I32, vector, NULL, index);
    return lane == SCALAR_I8 || lane == SCALAR_I16 ? build_narrow(builder, lane, value) : value;
}

Node *build_with_lane(Builder *builder, Node *vector, Scalar lane, uint32_t index, Node *value) {
    uint32_t size = scalar_size(lane), per_half = NARROW_VECTOR_BYTES / size;
    if (vector->type == SCALAR_V256) {
        uint32_t half = index / per_half;
        if (lane != SCALAR_V128)
            value =
                build_with_lane(builder, build_lane(builder, vector, SCALAR_V128, half), lane, index % per_half, value);
        return build_vector_with(builder, X64_INSERTI128, SCALAR_V256, vector, value, half);
    }
    if (lane == SCALAR_F32)
        return build_vector_with(builder, X64_INSERTPS, SCALAR_V128, vector, value, index << 4);
    if (lane == SCALAR_F64)
        return index == 0 ? build_vector_with(builder, X64_BLENDPD, SCALAR_V128, vector, value, 1)
                          : build_vector(builder, X64_UNPCKLPD, SCALAR_V128, vector, value);
    Mnemonic mnemonic = size == 1 ? X64_PINSRB : size == 2 ? X64_PINSRW : X64_PINSRD;
    return build_sized(builder, (VectorForm){mnemonic, SCALAR_V128, size >= 4 ? lane : SCALAR_V128, (int)index}, vector,
                       value);
}

Node *build_first_lane(Builder *builder, Node *value) {
    if (scalar_uses_vector_register(value->type))
        return build_resized(builder, SCALAR_V128, value);
    return build_sized(builder, (VectorForm){X64_MOVD, SCALAR_V128, value->type, NO_IMMEDIATE}, value, NULL);
}

Node *build_splat(Builder *builder, Scalar type, uint32_t lane_size, Node *value) {
    enum { LOWER_QUADWORD = 0x44 };
    if (node_is_constant(value))
        return build_repeated_bits(builder, type, lane_size, value->integer);
    if (cpu_has(CPU_AVX2))
        return build_vector(builder, X64_PBROADCASTB + __builtin_ctz(lane_size), type, value, NULL);
    Node *vector = build_first_lane(builder, value);
    if (lane_size >= 4)
        return build_vector_with(builder, X64_PSHUFD, type, vector, NULL, lane_size == 4 ? 0 : LOWER_QUADWORD);
    return build_vector(builder, X64_PSHUFB, type, vector, build_repeated_bits(builder, type, lane_size, 0x0100));
}

uint8_t float_predicate(Condition condition) {
    static const uint8_t predicates[] = {
        [CONDITION_EQUAL] = 0x00,          [CONDITION_NOT_EQUAL] = 0x04,      [CONDITION_LESS] = 0x11,
        [CONDITION_LESS_OR_EQUAL] = 0x12,  [CONDITION_GREATER] = 0x1E,        [CONDITION_GREATER_OR_EQUAL] = 0x1D,
        [CONDITION_BELOW] = 0x19,          [CONDITION_BELOW_OR_EQUAL] = 0x1A, [CONDITION_ABOVE] = 0x16,
        [CONDITION_ABOVE_OR_EQUAL] = 0x15,
    };
    return predicates[condition];
}
