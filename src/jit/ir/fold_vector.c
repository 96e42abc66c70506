// fold_vector.c: evaluates the `vector` nodes that make constants, and shortens a few common pairs of instructions.
#include "jit/ir/vectors.h"

static bool is_instruction(const Node *node, Mnemonic mnemonic) {
    return node->opcode == OP_VECTOR && node->vector.mnemonic == mnemonic;
}

static bool is_repeated(const Node *node, int64_t bits) {
    return node_is_constant(node) && node->type >= SCALAR_V128 && node->integer == bits;
}

// The size of what an instruction inserts or extracts at the index in its immediate, or zero.
static uint32_t indexed_size(const Node *node) {
    switch (node->vector.mnemonic) {
    case X64_PINSRB:
    case X64_PEXTRB:
        return 1;
    case X64_PINSRW:
    case X64_PEXTRW:
        return 2;
    case X64_PINSRD:
    case X64_PEXTRD:
        return scalar_size(node->vector.size);
    case X64_INSERTI128:
    case X64_EXTRACTI128:
        return NARROW_VECTOR_BYTES;
    default:
        return 0;
    }
}

static bool evaluate_byte(const Node *node, const uint8_t *left, const uint8_t *right, uint32_t at, uint8_t *result) {
    Mnemonic mnemonic = node->vector.mnemonic;
    uint32_t immediate = node->vector.immediate, size = indexed_size(node);
    if (size != 0 && node->input_count == 2)
        *result = at / size == immediate ? right[at % size] : left[at];
    else if (size != 0)
        *result = at < size ? left[(immediate * size + at) % WIDE_VECTOR_BYTES] : 0;
    else if (mnemonic == X64_NONE || mnemonic == X64_MOVD || mnemonic == X64_MOVUPS)
        *result = at < scalar_size(node->vector.size) ? left[at] : 0;
    else if (mnemonic >= X64_PBROADCASTB && mnemonic <= X64_PBROADCASTQ)
        *result = left[at % (1U << (mnemonic - X64_PBROADCASTB))];
    else if (mnemonic == X64_PSHUFD)
        *result = left[at / 16 * 16 + (immediate >> (at / 4 % 4 * 2) & 3) * 4 + at % 4];
    else if (mnemonic == X64_INSERTPS && (immediate & 0xCF) == 0)
        *result = at / 4 == immediate >> 4 ? right[at % 4] : left[at];
    else if (mnemonic == X64_PAND || mnemonic == X64_PANDN)
        *result = (mnemonic == X64_PAND ? left[at] : ~left[at]) & right[at];
    else if (mnemonic == X64_POR || mnemonic == X64_PXOR)
        *result = mnemonic == X64_POR ? left[at] | right[at] : left[at] ^ right[at];
    else
        return false;
    return true;
}

static Node *evaluate(Builder *builder, Node *node) {
    VectorBits left, right = {0}, result = {0};
    if (node->input_count > 2 || !node_bits(node_input(node, 0), &left) ||
        (node->input_count == 2 && !node_bits(node_input(node, 1), &right)))
        return NULL;
    for (uint32_t at = 0; at < scalar_size(node->type); at++) {
        if (!evaluate_byte(node, left.bytes, right.bytes, at, &result.bytes[at]))
            return NULL;
    }
    return build_from_bits(builder, node->type, &result);
}

// If the float is a lane of a V128, gives that vector.
static Node *source_of_single(Node *single, uint32_t *index) {
    if (single->type != SCALAR_F32 || !is_instruction(single, X64_NONE))
        return NULL;
    Node *vector = node_input(single, 0);
    *index = is_instruction(vector, X64_PSHUFD) ? vector->vector.immediate & 3 : 0;
    if (is_instruction(vector, X64_PSHUFD))
        vector = node_input(vector, 0);
    return vector->type == SCALAR_V128 ? vector : NULL;
}

static bool inserts_single(Node *node) {
    return is_instruction(node, X64_INSERTPS) && (node->vector.immediate & 0xCF) == 0 &&
           node_input(node, 1)->type == SCALAR_F32;
}

static Node *fold_resize(Builder *builder, Node *node) {
    Node *input = node_input(node, 0);
    if (is_instruction(input, X64_NONE))
        return build_resized(builder, node->type, node_input(input, 0));
    uint32_t index;
    Node *vector = source_of_single(node, &index);
    if (vector == NULL || !inserts_single(vector))
        return NULL;
    return vector->vector.immediate >> 4 == index ? node_input(vector, 1)
                                                  : build_lane(builder, node_input(vector, 0), SCALAR_F32, index);
}

static Node *fold_insertion(Node *node) {
    uint32_t index = 0;
    Node *vector = inserts_single(node) ? source_of_single(node_input(node, 1), &index) : NULL;
    return vector == node_input(node, 0) && index == node->vector.immediate >> 4U ? vector : NULL;
}

static Node *complemented(Node *node) {
    return is_instruction(node, X64_PXOR) && is_repeated(node_input(node, 1), -1) ? node_input(node, 0) : NULL;
}

// Tried with the inputs in both orders.
static Node *fold_bitwise(Builder *builder, Node *node, Node *left, Node *right) {
    Mnemonic mnemonic = node->vector.mnemonic;
    if (left->type != node->type || right->type != node->type)
        return NULL;
    if (is_repeated(right, mnemonic == X64_PAND ? -1 : 0))
        return left;
    Node *opposite = complemented(left);
    if (opposite == NULL || opposite->type != node->type)
        return NULL;
    if (mnemonic == X64_PAND)
        return build_vector(builder, X64_PANDN, node->type, opposite, right);
    return mnemonic == X64_PXOR && is_repeated(right, -1) ? opposite : NULL;
}

static Node *fold_test(Builder *builder, Node *node) {
    Node *tested = node_input(node, 0);
    if (tested != node_input(node, 1) || node->vector.immediate != TEST_NONE_SHARED ||
        !is_instruction(tested, X64_PAND) || tested->type != node->vector.size)
        return NULL;
    return build_vector_node(builder, (VectorForm){X64_PTEST, SCALAR_I32, tested->type, TEST_NONE_SHARED},
                             (Node *const[]){node_input(tested, 0), node_input(tested, 1)}, 2);
}

static Node *fold_shift(Builder *builder, Node *node) {
    VectorBits bits;
    uint64_t count;
    if (node->input_count != 2 || !node_bits(node_input(node, 1), &bits))
        return NULL;
    memcpy(&count, bits.bytes, sizeof count);
    return build_vector_with(builder, node->vector.mnemonic, node->type, node_input(node, 0), NULL,
                             (uint8_t)MINIMUM(count, UINT8_MAX));
}

Node *fold_vector(Builder *builder, Node *node) {
    Node *result = evaluate(builder, node);
    if (result != NULL)
        return result;
    switch (node->vector.mnemonic) {
    case X64_NONE:
        return fold_resize(builder, node);
    case X64_INSERTPS:
        return fold_insertion(node);
    case X64_PAND:
    case X64_POR:
    case X64_PXOR:
        result = fold_bitwise(builder, node, node_input(node, 0), node_input(node, 1));
        return result != NULL ? result : fold_bitwise(builder, node, node_input(node, 1), node_input(node, 0));
    case X64_PTEST:
        return fold_test(builder, node);
    default:
        return mnemonic_has(node->vector.mnemonic, SHIFTS_LANES) ? fold_shift(builder, node) : NULL;
    }
}
