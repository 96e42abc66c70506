// builder.h: adds nodes at a position. Operations on constants fold as they are built.
#pragma once

#include "jit/ir/graph.h"

typedef struct {
    Graph *graph;
    Block *block;
    Node *before; // NULL to append to the block.
    uint32_t il_offset;
    uint16_t inline_frame;
} Builder;

// Builds before the node, at its IL position.
static inline Builder builder_before(Graph *graph, Node *node) {
    return (Builder){graph, node->block, node, node->il_offset, node->inline_frame};
}

// Any node, unfolded, with its inputs given as in `BUILD(builder, OP_STORE, SCALAR_NONE, address, value)`.
Node *build_node(Builder *builder, Opcode opcode, Scalar type, Node *const *inputs, uint32_t input_count);
#define BUILD(builder, opcode, type, ...)                           \
    build_node(builder, opcode, type, (Node *const[]){__VA_ARGS__}, \
               sizeof((Node *const[]){__VA_ARGS__}) / sizeof(Node *))
#define BUILD_LEAF(builder, opcode, type) build_node(builder, opcode, type, NULL, 0)

Node *build_constant(Builder *builder, Scalar type, int64_t bits);
Node *build_int32(Builder *builder, int32_t value);
Node *build_pointer(Builder *builder, const void *address);
Node *build_real(Builder *builder, Scalar type, double value);
// Null, or an immortal object with its exact class.
Node *build_object(Builder *builder, Object *object);

// Turns a node that was just built, payload included, into a constant if it is one.
Node *build_folded(Node *node);
// For operations with no payload. A binary result has the type of `left`, except that a REF gives I64.
Node *build_unary(Builder *builder, Opcode opcode, Scalar type, Node *value);
Node *build_binary(Builder *builder, Opcode opcode, Node *left, Node *right);
Node *build_compare(Builder *builder, Condition condition, Node *left, Node *right);
// Does nothing unless the scalar is a small integer that the value might not fit.
Node *build_narrow(Builder *builder, Scalar scalar, Node *value);

// These turn an access through a local_address or an offset_address into one of the local or of the base.
Node *build_load(Builder *builder, Node *address, MemoryAccess access);
Node *build_store(Builder *builder, Node *address, MemoryAccess access, Node *value);
Node *build_offset_address(Builder *builder, Node *base, MemoryAccess access);
Node *build_load_local(Builder *builder, Local *local, int32_t offset, Scalar scalar);
Node *build_store_local(Builder *builder, Local *local, int32_t offset, Scalar scalar, Node *value);
Node *build_local_address(Builder *builder, Local *local, int32_t offset);
// Does nothing if the value is flagged NODE_NOT_NULL.
void build_check_null(Builder *builder, Node *value);

// Adds the call and its call_result nodes, which go to `results` if that is not NULL. The Call is copied.
Node *build_call(Builder *builder, const Call *call, Node *const *inputs, uint32_t input_count, Node **results);
// Returns the result, or the call itself if `result` is SCALAR_NONE.
Node *build_helper_call(Builder *builder, Helper helper, Scalar result, Node *const *inputs, uint32_t input_count);
#define BUILD_HELPER(builder, helper, result, ...)                           \
    build_helper_call(builder, helper, result, (Node *const[]){__VA_ARGS__}, \
                      sizeof((Node *const[]){__VA_ARGS__}) / sizeof(Node *))

// Terminators, with their edges.
void build_jump(Builder *builder, Block *target);
void build_branch(Builder *builder, Node *condition, Block *if_true, Block *if_false, float probability);

// Evaluates a node whose inputs are all constants. Returns false if it cannot, or if the node would throw.
bool node_fold(Node *node, int64_t *bits);
double node_real(const Node *constant);
int64_t real_bits(Scalar type, double value);
// Whether the I32 value is already in the range of the small scalar.
bool node_fits(const Node *value, Scalar scalar);
