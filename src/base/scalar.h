// scalar.h: the machine-level shapes of a value in memory, shared by field layout, the ABI and the compiler.
#pragma once

#include "base/base.h"

// Columns: name, text form, size. Byrefs, pointers and native integers are I64: stacks are scanned conservatively, so
// only references, which the heap holds, need telling apart.
#define SCALAR_KINDS(X) \
    X(NONE, "none", 0)  \
    X(I8, "i8", 1)      \
    X(U8, "u8", 1)      \
    X(I16, "i16", 2)    \
    X(U16, "u16", 2)    \
    X(I32, "i32", 4)    \
    X(I64, "i64", 8)    \
    X(REF, "ref", 8)    \
    X(F32, "f32", 4)    \
    X(F64, "f64", 8)    \
    X(V128, "v128", 16) \
    X(V256, "v256", 32)

#define AS_ENUM(name, text, size) SCALAR_##name,
typedef enum __attribute__((packed)) { SCALAR_KINDS(AS_ENUM) } Scalar;
#undef AS_ENUM

static inline uint32_t scalar_size(Scalar scalar) {
#define AS_SIZE(name, text, size) size,
    static const uint8_t sizes[] = {SCALAR_KINDS(AS_SIZE)};
#undef AS_SIZE
    return sizes[scalar];
}

static inline const char *scalar_name(Scalar scalar) {
#define AS_NAME(name, text, size) text,
    static const char *const names[] = {SCALAR_KINDS(AS_NAME)};
#undef AS_NAME
    return names[scalar];
}

// The shape in a register: small integers widen to I32.
static inline Scalar scalar_widened(Scalar scalar) {
    return scalar != SCALAR_NONE && scalar < SCALAR_I32 ? SCALAR_I32 : scalar;
}

static inline bool scalar_is_float(Scalar scalar) {
    return scalar == SCALAR_F32 || scalar == SCALAR_F64;
}

static inline bool scalar_uses_vector_register(Scalar scalar) {
    return scalar >= SCALAR_F32;
}
