#include "arch/x64/encoder.h"

#include "arch/x64/cpu.h"

#define AS_ENCODING(name, prefix, map, load, store, immediate, extension, traits) \
    [X64_##name] = {PREFIX_##prefix, MAP_##map, load, store, immediate, extension, traits},
const Encoding encodings[MNEMONIC_COUNT] = {MNEMONICS(AS_ENCODING)};
#undef AS_ENCODING

// More than the longest instruction, since displacements and immediates are written whole and then cut.
enum { INSTRUCTION_ROOM = 32 };
enum { REX = 0x40, REX_W = 8, REX_R = 4, REX_X = 2, REX_B = 1 };
// Marks a ModRM `reg` field that holds an opcode extension.
enum { EXTENSION = 0x40 };

void code_buffer_initialize(CodeBuffer *buffer, Arena *arena, size_t expected_size) {
    size_t capacity = expected_size + INSTRUCTION_ROOM;
    uint8_t *start = arena_allocate(arena, capacity);
    *buffer = (CodeBuffer){arena, start, start, start + capacity};
}

__attribute__((noinline)) static void grow(CodeBuffer *buffer) {
    CodeBuffer old = *buffer;
    size_t size = old.next - old.start;
    code_buffer_initialize(buffer, old.arena, size * 2);
    memcpy(buffer->start, old.start, size);
    buffer->next += size;
}

static inline uint8_t *reserve(CodeBuffer *buffer) {
    if (UNLIKELY(buffer->end - buffer->next < INSTRUCTION_ROOM))
        grow(buffer);
    return buffer->next;
}

static inline uint8_t *put(uint8_t *out, int64_t value, size_t size) {
    memcpy(out, &value, sizeof value);
    return out + size;
}

static inline bool is_wide(Scalar size) {
    return size == SCALAR_I64 || size == SCALAR_REF;
}

static inline bool is_byte(Scalar size) {
    return size == SCALAR_I8 || size == SCALAR_U8;
}

static inline bool is_word(Scalar size) {
    return size == SCALAR_I16 || size == SCALAR_U16;
}

// Without a REX prefix these numbers mean AH to BH.
static inline bool needs_rex_as_byte(unsigned reg) {
    return reg >= RSP && reg <= RDI;
}

static inline uint8_t *put_operands(uint8_t *out, unsigned reg, Place place) {
    enum { USES_SIB = 4, NO_INDEX_FIELD = 4, NO_BASE_FIELD = 5 };
    unsigned reg_field = (reg & 7) << 3, base = place.base & 7;
    if (place.kind == PLACE_REGISTER) {
        *out = 0xC0 | reg_field | base;
        return out + 1;
    }
    unsigned index = place.index == NO_REGISTER ? NO_INDEX_FIELD << 3 : place.shift << 6 | (place.index & 7) << 3;
    if (place.base == NO_REGISTER) {
        *out++ = reg_field | USES_SIB;
        *out++ = index | NO_BASE_FIELD;
        return put(out, place.displacement, 4);
    }
    bool is_short = place.displacement == (int8_t)place.displacement;
    unsigned mode = place.displacement == 0 && base != NO_BASE_FIELD ? 0 : is_short ? 1 : 2;
    if (place.index != NO_REGISTER || base == USES_SIB) {
        *out++ = mode << 6 | reg_field | USES_SIB;
        *out++ = index | base;
    } else {
        *out++ = mode << 6 | reg_field | base;
    }
    return put(out, place.displacement, mode * mode);
}

static inline MandatoryPrefix mandatory_prefix(const Encoding *encoding, Scalar size) {
    if ((encoding->traits & IS_SCALAR_FLOAT) != 0)
        return size == SCALAR_F32 ? PREFIX_F3 : PREFIX_F2;
    if ((encoding->traits & IS_PACKED_FLOAT) != 0 && size == SCALAR_F64)
        return PREFIX_66;
    return encoding->prefix;
}

static uint8_t *put_vex(uint8_t *out, const Encoding *encoding, Scalar size, unsigned rex, Register left) {
    unsigned last = (~left & 15) << 3 | (size == SCALAR_V256) << 2 | mandatory_prefix(encoding, size);
    if (encoding->map == MAP_0F && (rex & ~REX_R) == 0) {
        *out++ = 0xC5;
        *out++ = (~rex & REX_R) << 5 | last;
    } else {
        *out++ = 0xC4;
        *out++ = (~rex & 7) << 5 | encoding->map;
        *out++ = (rex & REX_W) << 4 | last;
    }
    return out;
}

// Everything but an immediate.
static void put_instruction(CodeBuffer *buffer, const Encoding *encoding, unsigned opcode, Scalar size, unsigned reg,
                            Register left, Place place) {
    static const uint8_t prefix_bytes[] = {[PREFIX_66] = 0x66, [PREFIX_F3] = 0xF3, [PREFIX_F2] = 0xF2};
    ASSERT(opcode != 0 || (encoding->traits & HAS_OPCODE_ZERO) != 0);
    uint8_t *out = reserve(buffer);
    unsigned traits = encoding->traits;
    unsigned rex = (reg & 8) >> 1 | (place.index & 8) >> 2 | (place.base & 8) >> 3;
    if (is_wide(size) || (traits & IS_ALWAYS_WIDE) != 0)
        rex |= REX_W;
    if (place.kind == PLACE_THREAD)
        *out++ = 0x65;

    if ((traits & IS_VEX_ONLY) != 0 || ((traits & IS_VECTOR) != 0 && cpu_has(CPU_AVX2))) {
        out = put_vex(out, encoding, size, rex, left);
    } else {
        if (is_word(size))
            *out++ = 0x66;
        MandatoryPrefix prefix = mandatory_prefix(encoding, size);
        if (prefix != PREFIX_NONE)
            *out++ = prefix_bytes[prefix];
        bool is_byte_form = is_byte(size) && (traits & HAS_BYTE_FORM) != 0;
        if (is_byte_form) {
            opcode &= ~1U;
            rex |= needs_rex_as_byte(reg) ? REX : 0;
        }
        if ((is_byte_form || (traits & READS_BYTE) != 0) && place.kind == PLACE_REGISTER)
            rex |= needs_rex_as_byte(place.base) ? REX : 0;
        if (rex != 0)
            *out++ = REX | rex;
        if (encoding->map != MAP_NONE)
            *out++ = 0x0F;
        if (encoding->map >= MAP_0F38)
            *out++ = encoding->map == MAP_0F38 ? 0x38 : 0x3A;
    }
    *out++ = opcode;
    buffer->next = put_operands(out, reg, place);
}

static void put_with_immediate(CodeBuffer *buffer, const Encoding *encoding, Scalar size, unsigned reg, Register left,
                               Place place, int32_t immediate) {
    unsigned opcode = encoding->immediate_opcode;
    size_t immediate_size = is_word(size) ? 2 : 4;
    if (is_byte(size) || (encoding->traits & HAS_BYTE_IMMEDIATE) != 0) {
        immediate_size = 1;
    } else if ((encoding->traits & HAS_SHORT_IMMEDIATE) != 0 && immediate == (int8_t)immediate) {
        opcode |= 2;
        immediate_size = 1;
    }
    put_instruction(buffer, encoding, opcode, size, reg, left, place);
    buffer->next = put(buffer->next, immediate, immediate_size);
}

void encode(CodeBuffer *buffer, Mnemonic mnemonic, Scalar size, Register reg, Place place) {
    encode_three(buffer, mnemonic, size, reg, NO_REGISTER, place);
}

void encode_to(CodeBuffer *buffer, Mnemonic mnemonic, Scalar size, Place place, Register reg) {
    const Encoding *encoding = &encodings[mnemonic];
    put_instruction(buffer, encoding, encoding->store_opcode, size, reg, NO_REGISTER, place);
}

void encode_unary(CodeBuffer *buffer, Mnemonic mnemonic, Scalar size, Place place) {
    const Encoding *encoding = &encodings[mnemonic];
    put_instruction(buffer, encoding, encoding->load_opcode, size, EXTENSION | encoding->extension, NO_REGISTER, place);
}

void encode_immediate(CodeBuffer *buffer, Mnemonic mnemonic, Scalar size, Place place, int32_t immediate) {
    const Encoding *encoding = &encodings[mnemonic];
    put_with_immediate(buffer, encoding, size, EXTENSION | encoding->extension, NO_REGISTER, place, immediate);
}

void encode_three(CodeBuffer *buffer, Mnemonic mnemonic, Scalar size, Register reg, Register left, Place place) {
    const Encoding *encoding = &encodings[mnemonic];
    put_instruction(buffer, encoding, encoding->load_opcode, size, reg, left, place);
}

void encode_three_immediate(CodeBuffer *buffer, Mnemonic mnemonic, Scalar size, Register reg, Register left,
                            Place place, int32_t immediate) {
    put_with_immediate(buffer, &encodings[mnemonic], size, reg, left, place, immediate);
}

void encode_lane_shift(CodeBuffer *buffer, Mnemonic mnemonic, Scalar size, Register reg, Register source,
                       uint8_t count) {
    const Encoding *encoding = &encodings[mnemonic];
    put_with_immediate(buffer, encoding, size, EXTENSION | encoding->extension, reg, in_register(source), count);
}

void encode_conditional_move(CodeBuffer *buffer, ConditionCode code, Scalar size, Register reg, Place place) {
    const Encoding *encoding = &encodings[X64_CMOVO];
    put_instruction(buffer, encoding, encoding->load_opcode + code, size, reg, NO_REGISTER, place);
}

void encode_set(CodeBuffer *buffer, ConditionCode code, Register reg) {
    const Encoding *encoding = &encodings[X64_SETO];
    put_instruction(buffer, encoding, encoding->load_opcode + code, SCALAR_U8, EXTENSION, NO_REGISTER,
                    in_register(reg));
}

// For the instructions that carry their register in the opcode, which takes two bytes if it starts with 0F.
static void put_with_register(CodeBuffer *buffer, unsigned opcode, bool wide, Register reg) {
    uint8_t *out = reserve(buffer);
    unsigned rex = (wide ? REX_W : 0) | reg >> 3;
    if (rex != 0)
        *out++ = REX | rex;
    if (opcode > UINT8_MAX)
        *out++ = opcode >> 8;
    *out++ = opcode + (reg & 7);
    buffer->next = out;
}

void encode_constant(CodeBuffer *buffer, Register reg, int64_t value) {
    bool wide = value != (uint32_t)value;
    if (wide && fits_int32(value)) {
        encode_immediate(buffer, X64_MOV, SCALAR_I64, in_register(reg), (int32_t)value);
        return;
    }
    put_with_register(buffer, 0xB8, wide, reg);
    buffer->next = put(buffer->next, value, wide ? 8 : 4);
}

void encode_push(CodeBuffer *buffer, Register reg) {
    put_with_register(buffer, 0x50, false, reg);
}

void encode_pop(CodeBuffer *buffer, Register reg) {
    put_with_register(buffer, 0x58, false, reg);
}

void encode_byte_swap(CodeBuffer *buffer, Scalar size, Register reg) {
    put_with_register(buffer, 0x0FC8, is_wide(size), reg);
}

void encode_extend_accumulator(CodeBuffer *buffer, Scalar size) {
    put_with_register(buffer, 0x99, is_wide(size), RAX);
}

void encode_zero_upper_halves(CodeBuffer *buffer) {
    buffer->next = put(reserve(buffer), 0x77F8C5, 3);
}

void encode_pause(CodeBuffer *buffer) {
    buffer->next = put(reserve(buffer), 0x90F3, 2);
}

void encode_byte(CodeBuffer *buffer, SingleByte byte) {
    buffer->next = put(reserve(buffer), byte, 1);
}
