// vectors.h: builds `vector` nodes, and the operations on lanes that take a few of them. They fold as they are built.
//
// A float is also the first lane of a vector whose other lanes are undefined.
#pragma once

#include "arch/x64/mnemonics.h"
#include "jit/ir/builder.h"

enum { NO_IMMEDIATE = -1, NARROW_VECTOR_BYTES = 16, WIDE_VECTOR_BYTES = 32 };

// A bit of the immediate of the ROUND instructions, beside the mode.
enum { ROUND_WITHOUT_EXCEPTION = 8 };

// What a PTEST or a VTESTPS tells, as its immediate.
enum { TEST_NONE_SHARED, TEST_ALL_SHARED, TEST_SOME_SHARED };

typedef struct {
    Mnemonic mnemonic; // X64_NONE gives the input's low bits another type.
    Scalar type, size; // See codegen/select_vector.c.
    int immediate;
} VectorForm;

typedef struct {
    uint8_t bytes[WIDE_VECTOR_BYTES];
} VectorBits;

Node *build_vector_node(Builder *builder, VectorForm form, Node *const *inputs, uint32_t input_count);
// These two take the instruction's length from the type. `right` may be NULL.
Node *build_vector(Builder *builder, Mnemonic mnemonic, Scalar type, Node *left, Node *right);
Node *build_vector_with(Builder *builder, Mnemonic mnemonic, Scalar type, Node *left, Node *right, uint8_t immediate);
// An instruction that reads or writes memory at its first input, or that has no input and only an effect.
Node *build_vector_access(Builder *builder, VectorForm form, Node *const *inputs, uint32_t input_count);

// A constant of any type, from the first of the bits.
Node *build_from_bits(Builder *builder, Scalar type, const VectorBits *bits);
// Gives false unless the node is a constant. Bits beyond its size are zero.
bool node_bits(const Node *node, VectorBits *bits);
Node *build_repeated_bits(Builder *builder, Scalar type, uint32_t lane_size, int64_t bits);

// The low bits of a float or a vector, as another of these. Any further bits are undefined.
Node *build_resized(Builder *builder, Scalar type, Node *value);
// A lane is of any scalar but REF; V128 is a half.
Node *build_lane(Builder *builder, Node *vector, Scalar lane, uint32_t index);
Node *build_with_lane(Builder *builder, Node *vector, Scalar lane, uint32_t index, Node *value);
// A V128 with the scalar in its first lane, and zeros in the others if the scalar is an integer.
Node *build_first_lane(Builder *builder, Node *value);
// Repeats a scalar, or the first lane of a vector.
Node *build_splat(Builder *builder, Scalar type, uint32_t lane_size, Node *value);

// The quiet predicate of VCMPPS and its kin.
uint8_t float_predicate(Condition condition);

// A simpler node with the value of a `vector` node, or NULL.
Node *fold_vector(Builder *builder, Node *node);
