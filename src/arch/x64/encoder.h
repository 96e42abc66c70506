// encoder.h: appends single instructions to a buffer. A Scalar gives the operand size.
#pragma once

#include "arch/x64/mnemonics.h"
#include "arch/x64/registers.h"
#include "base/arena.h"

typedef struct {
    Arena *arena;
    uint8_t *start, *next, *end;
} CodeBuffer;

typedef enum __attribute__((packed)) { PLACE_REGISTER, PLACE_MEMORY, PLACE_THREAD } PlaceKind;

// A register, or the memory at base + (index << shift) + displacement; PLACE_THREAD adds the base of GS.
typedef struct {
    PlaceKind kind;
    Register base, index;
    uint8_t shift;
    int32_t displacement;
} Place;

static inline Place in_register(Register reg) {
    return (Place){PLACE_REGISTER, reg, NO_REGISTER, 0, 0};
}

static inline Place at_indexed(Register base, Register index, uint8_t shift, int32_t displacement) {
    return (Place){PLACE_MEMORY, base, index, shift, displacement};
}

static inline Place at_offset(Register base, int32_t displacement) {
    return at_indexed(base, NO_REGISTER, 0, displacement);
}

// The address is below 2 GB.
static inline Place at_address(const void *address) {
    return at_offset(NO_REGISTER, (int32_t)(uintptr_t)address);
}

static inline Place at_thread(size_t offset) {
    return (Place){PLACE_THREAD, NO_REGISTER, NO_REGISTER, 0, (int32_t)offset};
}

static inline bool place_is(Place place, Register reg) {
    return place.kind == PLACE_REGISTER && place.base == reg;
}

void code_buffer_initialize(CodeBuffer *buffer, Arena *arena, size_t expected_size);

// mnemonic reg, place
void encode(CodeBuffer *buffer, Mnemonic mnemonic, Scalar size, Register reg, Place place);
// mnemonic place, reg
void encode_to(CodeBuffer *buffer, Mnemonic mnemonic, Scalar size, Place place, Register reg);
// mnemonic place
void encode_unary(CodeBuffer *buffer, Mnemonic mnemonic, Scalar size, Place place);
// mnemonic place, immediate
void encode_immediate(CodeBuffer *buffer, Mnemonic mnemonic, Scalar size, Place place, int32_t immediate);
// mnemonic reg, left, place. Without VEX, `left` is not encoded. It is NO_REGISTER in a form that has none.
void encode_three(CodeBuffer *buffer, Mnemonic mnemonic, Scalar size, Register reg, Register left, Place place);
// mnemonic reg, left, place, immediate; likewise.
void encode_three_immediate(CodeBuffer *buffer, Mnemonic mnemonic, Scalar size, Register reg, Register left,
                            Place place, int32_t immediate);
// mnemonic reg, source, count. Without VEX the two registers are the same.
void encode_lane_shift(CodeBuffer *buffer, Mnemonic mnemonic, Scalar size, Register reg, Register source,
                       uint8_t count);

// These take one of the processor's own conditions.
void encode_conditional_move(CodeBuffer *buffer, ConditionCode code, Scalar size, Register reg, Place place);
void encode_set(CodeBuffer *buffer, ConditionCode code, Register reg);

// Uses the shortest form that leaves the flags alone.
void encode_constant(CodeBuffer *buffer, Register reg, int64_t value);
void encode_push(CodeBuffer *buffer, Register reg);
void encode_pop(CodeBuffer *buffer, Register reg);
void encode_byte_swap(CodeBuffer *buffer, Scalar size, Register reg);
// CDQ or CQO.
void encode_extend_accumulator(CodeBuffer *buffer, Scalar size);
void encode_zero_upper_halves(CodeBuffer *buffer);
void encode_pause(CodeBuffer *buffer);

typedef enum { BYTE_RET = 0xC3, BYTE_LEAVE = 0xC9, BYTE_INT3 = 0xCC, BYTE_LOCK = 0xF0 } SingleByte;
void encode_byte(CodeBuffer *buffer, SingleByte byte);
