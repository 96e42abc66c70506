// pieces.h: covers a few bytes of memory with scalars of one size, of which the last may overlap the one before.
#pragma once

#include "jit/ir/vectors.h"

enum { MAXIMUM_PIECES = 4, LARGEST_PIECED_SIZE = MAXIMUM_PIECES * NARROW_VECTOR_BYTES };

typedef struct {
    Scalar scalar;
    uint32_t count, size;
} Pieces;

// The size is from 1 to LARGEST_PIECED_SIZE. Wide vectors would make the whole method pay to clear their upper halves.
static inline Pieces pieces_of(uint32_t size) {
    Scalar scalar = size >= NARROW_VECTOR_BYTES ? SCALAR_V128
                    : size >= 8                 ? SCALAR_I64
                    : size >= 4                 ? SCALAR_I32
                    : size >= 2                 ? SCALAR_U16
                                                : SCALAR_U8;
    return (Pieces){scalar, (size + scalar_size(scalar) - 1) / scalar_size(scalar), size};
}

static inline MemoryAccess piece_at(Pieces pieces, uint32_t index) {
    uint32_t step = scalar_size(pieces.scalar);
    return (MemoryAccess){.offset = (int32_t)MINIMUM(index * step, pieces.size - step), .scalar = pieces.scalar};
}

// The constant that a load of the piece would give if memory held these bytes.
static inline Node *build_piece(Builder *builder, MemoryAccess piece, const uint8_t *bytes) {
    VectorBits bits = {0};
    memcpy(bits.bytes, bytes + piece.offset, scalar_size(piece.scalar));
    return build_from_bits(builder, scalar_widened(piece.scalar), &bits);
}
