// The C side of calling-convention.cs.
#include <stdarg.h>
#include <stdint.h>

typedef struct {
    float x, y, z;
} Three;

typedef struct {
    float real;
    int32_t whole;
    double wide;
} Mixed;

typedef struct {
    float items[4];
} Floats;

typedef union {
    double real;
    int64_t whole;
} Either;

typedef struct {
    uint8_t items[3];
} Bytes;

Three turn_three(Three value) {
    return (Three){value.y, value.z, value.x};
}

// The vector registers run out before the second struct, and serve the double after it.
Mixed run_out_of_vectors(Floats a, Floats b, Floats c, double d, Floats spilled, double last, Mixed mixed) {
    return (Mixed){a.items[0] + b.items[1] + c.items[2] + spilled.items[3], mixed.whole + (int32_t)mixed.real,
                   d + last + mixed.wide};
}

Either add_bytes(Either either, Bytes bytes) {
    return (Either){.whole = either.whole + bytes.items[0] + bytes.items[2]};
}

double sum_variadic(int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    double sum = 0;
    while (count-- > 0)
        sum += va_arg(arguments, double);
    va_end(arguments);
    return sum;
}

// Declared in C# with small types. The bits above a small result or argument may be anything, but clang counts on an
// argument's being extended to 32 bits.
int64_t with_high_bits(int32_t value) {
    return (int64_t)0x1234567812345600 + value;
}

int32_t same_int(int32_t value) {
    return value;
}

int32_t call_with_high_bits(int32_t (*callback)(int64_t, int64_t, int64_t)) {
    return callback(with_high_bits(0x80), with_high_bits(0x80), with_high_bits(0x80));
}

int32_t misalignment(void) {
    return (int32_t)((uintptr_t)__builtin_frame_address(0) % 16);
}

// Whether the callee-saved registers, the rounding mode and the direction flag outlast the callback.
int32_t keeps_state(void (*callback)(void)) {
    register int64_t rbx __asm__("rbx") = 3, r12 __asm__("r12") = 12, r13 __asm__("r13") = 13, r14 __asm__("r14") = 14,
                         r15 __asm__("r15") = 15;
    enum { CONTROL_BITS = 0xFFC0, DIRECTION_FLAG = 0x400 };
    uint32_t control = __builtin_ia32_stmxcsr() & CONTROL_BITS;
    __asm__ volatile("" : "+r"(rbx), "+r"(r12), "+r"(r13), "+r"(r14), "+r"(r15));
    callback();
    __asm__ volatile("" : "+r"(rbx), "+r"(r12), "+r"(r13), "+r"(r14), "+r"(r15));
    return rbx == 3 && r12 == 12 && r13 == 13 && r14 == 14 && r15 == 15 &&
           control == (__builtin_ia32_stmxcsr() & CONTROL_BITS) &&
           (__builtin_ia32_readeflags_u64() & DIRECTION_FLAG) == 0;
}
