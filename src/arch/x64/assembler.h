// assembler.h: labels, jumps and alignment around a buffer of instructions.
//
// Their sizes depend on the final offsets, so they are kept beside the buffer as *gaps*, and a position in unfinished
// code is a buffer offset together with the count of gaps before it.
#pragma once

#include "arch/x64/encoder.h"

typedef struct {
    uint32_t offset, gap_count;
} Label;

typedef struct Gap Gap;

typedef struct {
    CodeBuffer buffer;
    LIST_OF(Gap *) gaps;
} Assembler;

// What code with an aligned loop must itself be aligned to.
enum { CODE_LINE_SIZE = 64 };

void assembler_initialize(Assembler *assembler, Arena *arena, size_t expected_size);

static inline Label assembler_here(const Assembler *assembler) {
    return (Label){(uint32_t)(assembler->buffer.next - assembler->buffer.start), assembler->gaps.count};
}

// Give it a position, `*label = assembler_here(assembler)`, at any time before assembler_finish.
static inline Label *assembler_new_label(Assembler *assembler) {
    return ARENA_NEW(assembler->buffer.arena, Label);
}

void assembler_jump(Assembler *assembler, const Label *target);
void assembler_jump_if(Assembler *assembler, ConditionCode code, const Label *target);
void assembler_call_label(Assembler *assembler, const Label *target);
// The target is below 2 GB, as the code will be.
void assembler_call(Assembler *assembler, CodeAddress target);
void assembler_jump_away(Assembler *assembler, CodeAddress target);
// Pads if the loop from here to `end` then spans fewer cache lines.
void assembler_align_loop(Assembler *assembler, const Label *end);

// Gives each jump its shortest form, and returns the size of the code.
uint32_t assembler_finish(Assembler *assembler);
// These two follow assembler_finish.
uint32_t assembler_offset(const Assembler *assembler, Label label);
void assembler_copy(const Assembler *assembler, uint8_t *destination, CodeAddress address);
