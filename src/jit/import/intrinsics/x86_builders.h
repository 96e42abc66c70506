// x86_builders.h: what the rows of the table in intrinsics_x86.c are built with. Each says what its variant means.
#pragma once

#include "jit/import/intrinsics/vector_call.h"

// VectorIntrinsic.flags.
enum {
    X86_SWAPS = 1 << 0,        // The instruction takes the two operands in the other order.
    X86_IS_SCALAR = 1 << 1,    // It works on the first lane, and keeps the others of its first operand.
    X86_NO_IMMEDIATE = 1 << 2, // Its last parameter is a byte, but an ordinary operand.
};

// Whether the last argument has to be a constant.
bool x86_takes_immediate(const VectorCall *call);

// The row's instruction for the lane. The variant is its immediate, unless the last argument is.
VectorBuilder x86_instruction;
// Likewise, for instructions that need a little more.
VectorBuilder x86_shift, x86_conversion, x86_multiply_add, x86_blend_by_mask, x86_compare, x86_test;
// The variant is the index of the lane, or NO_IMMEDIATE for the last argument.
VectorBuilder x86_extract, x86_insert, x86_extract_half, x86_insert_half, x86_load_quadword, x86_store_part;
VectorBuilder x86_move_scalar, x86_broadcast, x86_broadcast_half, x86_from_number;
// The variant says whether it rounds to the nearest.
VectorBuilder x86_to_integer;
// The variant is the condition.
VectorBuilder x86_compare_first_lanes;
// The row's instruction on memory.
VectorBuilder x86_access, x86_store_past_cache, x86_masked_store_bytes, x86_gather;

// On general registers. The variant of the first is an opcode that counts bits, and of the second the one that
// combines the value with its predecessor or its negation.
VectorBuilder x86_count_bits, x86_lowest_bit, x86_highest_bit, x86_and_not, x86_integer_instruction;
VectorBuilder x86_multiply_wide, x86_divide_wide;
