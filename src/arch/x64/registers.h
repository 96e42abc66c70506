// registers.h: the machine's registers, and what the calling convention does with them.
#pragma once

#include "base/scalar.h"

// The low four bits are the number that instructions encode.
// clang-format off
typedef enum __attribute__((packed)) {
    RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15,
    XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7, XMM8, XMM9, XMM10, XMM11, XMM12, XMM13, XMM14, XMM15,
    REGISTER_COUNT,
    NO_REGISTER = REGISTER_COUNT,
} Register;
// clang-format on

typedef uint32_t RegisterSet;
#define REGISTER_BIT(reg) ((RegisterSet)(1ULL << (reg))) // Empty for NO_REGISTER.

// Neither scratch register is ever allocated, so any instruction's expansion may use them.
#define SCRATCH R11
#define VECTOR_SCRATCH XMM15

#define GENERAL_REGISTERS (0xFFFFU & ~(REGISTER_BIT(RSP) | REGISTER_BIT(RBP) | REGISTER_BIT(SCRATCH)))
#define VECTOR_REGISTERS (0xFFFF0000U & ~REGISTER_BIT(VECTOR_SCRATCH))
#define ALL_REGISTERS (GENERAL_REGISTERS | VECTOR_REGISTERS)
#define CALLEE_SAVED_REGISTERS \
    (REGISTER_BIT(RBX) | REGISTER_BIT(R12) | REGISTER_BIT(R13) | REGISTER_BIT(R14) | REGISTER_BIT(R15))
#define CALLER_SAVED_REGISTERS (ALL_REGISTERS & ~CALLEE_SAVED_REGISTERS)

static inline bool register_is_vector(Register reg) {
    return reg >= XMM0;
}

static inline bool registers_contain(RegisterSet set, Register reg) {
    return (set & REGISTER_BIT(reg)) != 0;
}

// The set is not empty.
static inline Register registers_first(RegisterSet set) {
    return (Register)__builtin_ctz(set);
}

static inline RegisterSet registers_for(Scalar scalar) {
    return scalar_uses_vector_register(scalar) ? VECTOR_REGISTERS : GENERAL_REGISTERS;
}

#define FOR_EACH_REGISTER(set, reg)                                                                         \
    for (RegisterSet reg##_rest = (set), reg; reg##_rest != 0 && (reg = registers_first(reg##_rest), true); \
         reg##_rest &= reg##_rest - 1)

// How many registers of each class the arguments, or the results, before this one have taken. All zero at first.
typedef struct {
    uint32_t general, vector;
} RegisterCursor;

// NO_REGISTER once the argument's class has run out.
static inline Register next_argument_register(RegisterCursor *cursor, Scalar scalar) {
    static const Register general[] = {RDI, RSI, RDX, RCX, R8, R9};
    if (scalar_uses_vector_register(scalar))
        return cursor->vector < 8 ? XMM0 + cursor->vector++ : NO_REGISTER;
    return cursor->general < COUNT_OF(general) ? general[cursor->general++] : NO_REGISTER;
}

static inline Register next_result_register(RegisterCursor *cursor, Scalar scalar) {
    static const Register general[] = {RAX, RDX, RCX, RSI};
    return scalar_uses_vector_register(scalar) ? XMM0 + cursor->vector++ : general[cursor->general++];
}

// The bytes that a value takes among the stack arguments, or when it is spilled.
static inline uint32_t stack_slot_size(Scalar scalar) {
    return MAXIMUM(scalar_size(scalar), 8U);
}
