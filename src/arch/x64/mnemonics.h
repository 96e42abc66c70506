// mnemonics.h: the instructions that take a ModRM byte, and how each is encoded.
#pragma once

#include "arch/x64/vector_mnemonics.h"
#include "base/base.h"

enum {
    HAS_BYTE_FORM = 1 << 0,       // Clearing the opcode's low bit gives the 8-bit form.
    HAS_SHORT_IMMEDIATE = 1 << 1, // Setting bit 1 of the immediate opcode gives a sign-extended 8-bit immediate.
    HAS_BYTE_IMMEDIATE = 1 << 2,  // The immediate is always one byte.
    READS_BYTE = 1 << 3,          // The ModRM operand is a byte whatever the size.
    IS_VECTOR = 1 << 4,           // VEX-encoded when the processor can.
    IS_VEX_ONLY = 1 << 5,
    IS_SCALAR_FLOAT = 1 << 6, // The size picks the prefix of the `ss` or `sd` form.
    IS_PACKED_FLOAT = 1 << 7, // F64 adds the prefix 66.
    IS_ALWAYS_WIDE = 1 << 8,
    SETS_FLAGS = 1 << 9,
    COMMUTES = 1 << 10,
    MERGES = 1 << 11,          // Has one input, yet keeps the rest of its destination and so waits for it.
    HAS_OPCODE_ZERO = 1 << 12, // Its one form really has the opcode 0.
    SHIFTS_LANES = 1 << 13,    // With an immediate it has an opcode extension, and VEX names the destination.
    EXTRACTS = 1 << 14,        // The ModRM operand of its immediate form is the destination.
    NEEDS_REGISTER = 1 << 15,  // Its source cannot be memory.
    ACCUMULATES = 1 << 16,     // It has two inputs, and adds to its destination.
    GATHERS = 1 << 17,         // The index of its address is a vector.
};
#define ARITHMETIC (HAS_BYTE_FORM | HAS_SHORT_IMMEDIATE | SETS_FLAGS)
#define SHIFT (HAS_BYTE_FORM | HAS_BYTE_IMMEDIATE | SETS_FLAGS)
#define SCALAR_SSE (IS_VECTOR | IS_SCALAR_FLOAT)

// Values as in a VEX prefix.
typedef enum __attribute__((packed)) { PREFIX_NONE, PREFIX_66, PREFIX_F3, PREFIX_F2 } MandatoryPrefix;
typedef enum __attribute__((packed)) { MAP_NONE, MAP_0F, MAP_0F38, MAP_0F3A } OpcodeMap;

// Columns: name, prefix, map, the opcodes for `register, place` (or a lone place), for `place, register` and for an
// immediate, the opcode extension, traits. An opcode of zero is a form that does not exist.
#define MNEMONICS(X)                                                               \
    X(MOV, NONE, NONE, 0x8B, 0x89, 0xC7, 0, HAS_BYTE_FORM)                         \
    X(LEA, NONE, NONE, 0x8D, 0, 0, 0, 0)                                           \
    X(MOVZX_BYTE, NONE, 0F, 0xB6, 0, 0, 0, READS_BYTE)                             \
    X(MOVZX_WORD, NONE, 0F, 0xB7, 0, 0, 0, 0)                                      \
    X(MOVSX_BYTE, NONE, 0F, 0xBE, 0, 0, 0, READS_BYTE)                             \
    X(MOVSX_WORD, NONE, 0F, 0xBF, 0, 0, 0, 0)                                      \
    X(MOVSXD, NONE, NONE, 0x63, 0, 0, 0, IS_ALWAYS_WIDE)                           \
    X(ADD, NONE, NONE, 0x03, 0x01, 0x81, 0, ARITHMETIC | COMMUTES)                 \
    X(OR, NONE, NONE, 0x0B, 0x09, 0x81, 1, ARITHMETIC | COMMUTES)                  \
    X(AND, NONE, NONE, 0x23, 0x21, 0x81, 4, ARITHMETIC | COMMUTES)                 \
    X(SUB, NONE, NONE, 0x2B, 0x29, 0x81, 5, ARITHMETIC)                            \
    X(XOR, NONE, NONE, 0x33, 0x31, 0x81, 6, ARITHMETIC | COMMUTES)                 \
    X(CMP, NONE, NONE, 0x3B, 0x39, 0x81, 7, ARITHMETIC)                            \
    X(TEST, NONE, NONE, 0x85, 0x85, 0xF7, 0, HAS_BYTE_FORM | SETS_FLAGS)           \
    X(BT, NONE, 0F, 0, 0xA3, 0xBA, 4, HAS_BYTE_IMMEDIATE | SETS_FLAGS)             \
    X(BTS, NONE, 0F, 0, 0xAB, 0xBA, 5, HAS_BYTE_IMMEDIATE | SETS_FLAGS)            \
    X(IMUL, NONE, 0F, 0xAF, 0, 0, 0, SETS_FLAGS | COMMUTES)                        \
    X(IMUL_IMMEDIATE, NONE, NONE, 0, 0, 0x69, 0, HAS_SHORT_IMMEDIATE | SETS_FLAGS) \
    X(INC, NONE, NONE, 0xFF, 0, 0, 0, HAS_BYTE_FORM | SETS_FLAGS)                  \
    X(DEC, NONE, NONE, 0xFF, 0, 0, 1, HAS_BYTE_FORM | SETS_FLAGS)                  \
    X(NOT, NONE, NONE, 0xF7, 0, 0, 2, HAS_BYTE_FORM)                               \
    X(NEG, NONE, NONE, 0xF7, 0, 0, 3, HAS_BYTE_FORM | SETS_FLAGS)                  \
    X(MUL, NONE, NONE, 0xF7, 0, 0, 4, HAS_BYTE_FORM | SETS_FLAGS)                  \
    X(IMUL_WIDE, NONE, NONE, 0xF7, 0, 0, 5, HAS_BYTE_FORM | SETS_FLAGS)            \
    X(DIV, NONE, NONE, 0xF7, 0, 0, 6, HAS_BYTE_FORM | SETS_FLAGS)                  \
    X(IDIV, NONE, NONE, 0xF7, 0, 0, 7, HAS_BYTE_FORM | SETS_FLAGS)                 \
    X(ROL, NONE, NONE, 0xD3, 0, 0xC1, 0, SHIFT)                                    \
    X(SHL, NONE, NONE, 0xD3, 0, 0xC1, 4, SHIFT)                                    \
    X(SHR, NONE, NONE, 0xD3, 0, 0xC1, 5, SHIFT)                                    \
    X(SAR, NONE, NONE, 0xD3, 0, 0xC1, 7, SHIFT)                                    \
    X(XCHG, NONE, NONE, 0, 0x87, 0, 0, HAS_BYTE_FORM)                              \
    X(XADD, NONE, 0F, 0, 0xC1, 0, 0, HAS_BYTE_FORM | SETS_FLAGS)                   \
    X(CMPXCHG, NONE, 0F, 0, 0xB1, 0, 0, HAS_BYTE_FORM | SETS_FLAGS)                \
    X(CALL, NONE, NONE, 0xFF, 0, 0, 2, 0)                                          \
    X(JMP, NONE, NONE, 0xFF, 0, 0, 4, 0)                                           \
    X(CMOVO, NONE, 0F, 0x40, 0, 0, 0, 0)                                           \
    X(SETO, NONE, 0F, 0x90, 0, 0, 0, READS_BYTE)                                   \
    X(BSF, NONE, 0F, 0xBC, 0, 0, 0, SETS_FLAGS)                                    \
    X(BSR, NONE, 0F, 0xBD, 0, 0, 0, SETS_FLAGS)                                    \
    X(POPCNT, F3, 0F, 0xB8, 0, 0, 0, SETS_FLAGS)                                   \
    X(TZCNT, F3, 0F, 0xBC, 0, 0, 0, SETS_FLAGS)                                    \
    X(LZCNT, F3, 0F, 0xBD, 0, 0, 0, SETS_FLAGS)                                    \
    X(ANDN, NONE, 0F38, 0xF2, 0, 0, 0, IS_VEX_ONLY | SETS_FLAGS)                   \
    X(SHLX, 66, 0F38, 0xF7, 0, 0, 0, IS_VEX_ONLY)                                  \
    X(SARX, F3, 0F38, 0xF7, 0, 0, 0, IS_VEX_ONLY)                                  \
    X(SHRX, F2, 0F38, 0xF7, 0, 0, 0, IS_VEX_ONLY)                                  \
    X(RORX, F2, 0F3A, 0, 0, 0xF0, 0, IS_VEX_ONLY | HAS_BYTE_IMMEDIATE)             \
    X(PDEP, F2, 0F38, 0xF5, 0, 0, 0, IS_VEX_ONLY)                                  \
    X(PEXT, F3, 0F38, 0xF5, 0, 0, 0, IS_VEX_ONLY)                                  \
    X(BZHI, NONE, 0F38, 0xF5, 0, 0, 0, IS_VEX_ONLY | SETS_FLAGS)                   \
    X(BEXTR, NONE, 0F38, 0xF7, 0, 0, 0, IS_VEX_ONLY | SETS_FLAGS)                  \
    X(CRC32, F2, 0F38, 0xF1, 0, 0, 0, HAS_BYTE_FORM)                               \
    X(MOVNTI, NONE, 0F, 0, 0xC3, 0, 0, 0)                                          \
    X(PREFETCHNTA, NONE, 0F, 0x18, 0, 0, 0, 0)                                     \
    X(PREFETCHT0, NONE, 0F, 0x18, 0, 0, 1, 0)                                      \
    X(PREFETCHT1, NONE, 0F, 0x18, 0, 0, 2, 0)                                      \
    X(PREFETCHT2, NONE, 0F, 0x18, 0, 0, 3, 0)                                      \
    X(LFENCE, NONE, 0F, 0xAE, 0, 0, 5, NEEDS_REGISTER)                             \
    X(MFENCE, NONE, 0F, 0xAE, 0, 0, 6, NEEDS_REGISTER)                             \
    X(SFENCE, NONE, 0F, 0xAE, 0, 0, 7, NEEDS_REGISTER)                             \
    X(MOVUPS, NONE, 0F, 0x10, 0x11, 0, 0, IS_VECTOR)                               \
    X(MOVAPS, NONE, 0F, 0x28, 0x29, 0, 0, IS_VECTOR)                               \
    X(MOVD, 66, 0F, 0x6E, 0x7E, 0, 0, IS_VECTOR)                                   \
    X(MOVS, NONE, 0F, 0x10, 0x11, 0, 0, SCALAR_SSE)                                \
    X(ADDS, NONE, 0F, 0x58, 0, 0, 0, SCALAR_SSE | COMMUTES)                        \
    X(MULS, NONE, 0F, 0x59, 0, 0, 0, SCALAR_SSE | COMMUTES)                        \
    X(SUBS, NONE, 0F, 0x5C, 0, 0, 0, SCALAR_SSE)                                   \
    X(MINS, NONE, 0F, 0x5D, 0, 0, 0, SCALAR_SSE)                                   \
    X(DIVS, NONE, 0F, 0x5E, 0, 0, 0, SCALAR_SSE)                                   \
    X(MAXS, NONE, 0F, 0x5F, 0, 0, 0, SCALAR_SSE)                                   \
    X(SQRTS, NONE, 0F, 0x51, 0, 0, 0, SCALAR_SSE | MERGES)                         \
    X(CMPS, NONE, 0F, 0, 0, 0xC2, 0, SCALAR_SSE | HAS_BYTE_IMMEDIATE)              \
    X(UCOMIS, NONE, 0F, 0x2E, 0, 0, 0, IS_VECTOR | IS_PACKED_FLOAT | SETS_FLAGS)   \
    X(ROUNDSS, 66, 0F3A, 0, 0, 0x0A, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE | MERGES)   \
    X(ROUNDSD, 66, 0F3A, 0, 0, 0x0B, 0, IS_VECTOR | HAS_BYTE_IMMEDIATE | MERGES)   \
    X(CVTSS2SD, F3, 0F, 0x5A, 0, 0, 0, IS_VECTOR | MERGES)                         \
    X(CVTSD2SS, F2, 0F, 0x5A, 0, 0, 0, IS_VECTOR | MERGES)                         \
    X(CVTSI2SS, F3, 0F, 0x2A, 0, 0, 0, IS_VECTOR | MERGES)                         \
    X(CVTSI2SD, F2, 0F, 0x2A, 0, 0, 0, IS_VECTOR | MERGES)                         \
    X(CVTTSS2SI, F3, 0F, 0x2C, 0, 0, 0, IS_VECTOR)                                 \
    X(CVTTSD2SI, F2, 0F, 0x2C, 0, 0, 0, IS_VECTOR)                                 \
    X(ANDPS, NONE, 0F, 0x54, 0, 0, 0, IS_VECTOR | COMMUTES)                        \
    X(ANDNPS, NONE, 0F, 0x55, 0, 0, 0, IS_VECTOR)                                  \
    X(ORPS, NONE, 0F, 0x56, 0, 0, 0, IS_VECTOR | COMMUTES)                         \
    X(XORPS, NONE, 0F, 0x57, 0, 0, 0, IS_VECTOR | COMMUTES)                        \
    VECTOR_MNEMONICS(X)

#define AS_ENUM(name, prefix, map, load, store, immediate, extension, traits) X64_##name,
typedef enum __attribute__((packed)) { X64_NONE, MNEMONICS(AS_ENUM) MNEMONIC_COUNT } Mnemonic;
#undef AS_ENUM

typedef struct {
    MandatoryPrefix prefix;
    OpcodeMap map;
    uint8_t load_opcode, store_opcode, immediate_opcode, extension;
    uint32_t traits;
} Encoding;

extern const Encoding encodings[MNEMONIC_COUNT];

static inline bool mnemonic_has(Mnemonic mnemonic, uint32_t trait) {
    return (encodings[mnemonic].traits & trait) != 0;
}

// The first sixteen are the processor's. The last two follow a comparison of floats, and read the parity flag too.
// clang-format off
typedef enum __attribute__((packed)) {
    IF_OVERFLOW, IF_NO_OVERFLOW, IF_BELOW, IF_ABOVE_OR_EQUAL, IF_EQUAL, IF_NOT_EQUAL, IF_BELOW_OR_EQUAL, IF_ABOVE,
    IF_SIGN, IF_NO_SIGN, IF_PARITY, IF_NO_PARITY, IF_LESS, IF_GREATER_OR_EQUAL, IF_LESS_OR_EQUAL, IF_GREATER,
    IF_FLOATS_EQUAL, IF_FLOATS_DIFFER,
} ConditionCode;
// clang-format on

// The processor numbers each condition beside its opposite.
static inline ConditionCode condition_code_negated(ConditionCode code) {
    return code ^ 1;
}
