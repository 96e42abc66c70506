// opcodes.h: the instructions of the IR.
//
// Values are I32, I64, REF, F32, F64 or vectors. REF and I64 are one register class and mix freely; only the scalar of
// a store decides on a write barrier. There are no struct values: a struct is its leaves, or lives in a Local.
#pragma once

enum {
    EFFECT_NONE = 0,
    // Depends only on its inputs, but is safe only below the checks and branches that dominate it.
    EFFECT_GUARDED = 1 << 0,
    EFFECT_READS = 1 << 1,
    EFFECT_WRITES = 1 << 2,
    EFFECT_THROWS = 1 << 3,
    // Gives a new value each time, yet may be dropped when unused.
    EFFECT_FRESH = 1 << 4,
    // Stays where it is even when unused.
    EFFECT_FIXED = 1 << 5,
    EFFECT_TERMINATES = 1 << 6,
    EFFECT_COMMUTES = 1 << 7,
};
#define EFFECT_ANYTHING (EFFECT_READS | EFFECT_WRITES | EFFECT_THROWS)

enum { ANY_INPUTS = -1 };

// Columns: name, text form, input count, effects. A comment names the inputs, and after a semicolon the Node's payload.
#define IR_OPCODES(X)                                                                                                  \
    X(CONSTANT, "constant", 0, EFFECT_NONE) /* ; integer: I32 sign-extended, a float's bits, null or an immortal */    \
    X(PARAMETER, "parameter", 0, EFFECT_GUARDED) /* ; index. Parameters come first in the entry block */               \
    X(PHI, "phi", ANY_INPUTS, EFFECT_GUARDED)    /* one per predecessor. Phis come first in a block */                 \
    X(ASSUME, "assume", 1, EFFECT_GUARDED)       /* its input, with the facts that hold here; gone before codegen */   \
    /* Integer or floating arithmetic on inputs of the node's own type. A shift count is I32 and is masked. */         \
    X(ADD, "add", 2, EFFECT_COMMUTES)                                                                                  \
    X(SUBTRACT, "subtract", 2, EFFECT_NONE)                                                                            \
    X(MULTIPLY, "multiply", 2, EFFECT_COMMUTES)                                                                        \
    X(DIVIDE, "divide", 2, EFFECT_GUARDED)                                                                             \
    X(DIVIDE_UNSIGNED, "divide_unsigned", 2, EFFECT_GUARDED)                                                           \
    X(REMAINDER, "remainder", 2, EFFECT_GUARDED) /* integers only */                                                   \
    X(REMAINDER_UNSIGNED, "remainder_unsigned", 2, EFFECT_GUARDED)                                                     \
    X(MULTIPLY_HIGH, "multiply_high", 2, EFFECT_COMMUTES) /* I64 only */                                               \
    X(MULTIPLY_HIGH_UNSIGNED, "multiply_high_unsigned", 2, EFFECT_COMMUTES)                                            \
    X(NEGATE, "negate", 1, EFFECT_NONE)                                                                                \
    X(AND, "and", 2, EFFECT_COMMUTES)                                                                                  \
    X(OR, "or", 2, EFFECT_COMMUTES)                                                                                    \
    X(XOR, "xor", 2, EFFECT_COMMUTES)                                                                                  \
    X(NOT, "not", 1, EFFECT_NONE)                                                                                      \
    X(SHIFT_LEFT, "shift_left", 2, EFFECT_NONE)                                                                        \
    X(SHIFT_RIGHT, "shift_right", 2, EFFECT_NONE)                                                                      \
    X(SHIFT_RIGHT_UNSIGNED, "shift_right_unsigned", 2, EFFECT_NONE)                                                    \
    X(ROTATE_LEFT, "rotate_left", 2, EFFECT_NONE)                                                                      \
    X(POPULATION_COUNT, "population_count", 1, EFFECT_NONE) /* these three give I32, and the width for zero */         \
    X(LEADING_ZEROS, "leading_zeros", 1, EFFECT_NONE)                                                                  \
    X(TRAILING_ZEROS, "trailing_zeros", 1, EFFECT_NONE)                                                                \
    X(BYTE_SWAP, "byte_swap", 1, EFFECT_NONE)                                                                          \
    X(SQUARE_ROOT, "square_root", 1, EFFECT_NONE)                                                                      \
    X(ABSOLUTE, "absolute", 1, EFFECT_NONE)         /* floats only */                                                  \
    X(ROUND, "round", 1, EFFECT_NONE)               /* ; index: 0 to even, 1 down, 2 up, 3 toward zero */              \
    X(ADD_CHECKED, "add_checked", 2, EFFECT_THROWS) /* ; is_unsigned. These throw OverflowException */                 \
    X(SUBTRACT_CHECKED, "subtract_checked", 2, EFFECT_THROWS)                                                          \
    X(MULTIPLY_CHECKED, "multiply_checked", 2, EFFECT_THROWS)                                                          \
    X(COMPARE, "compare", 2, EFFECT_NONE)        /* ; condition. Gives I32 0 or 1 */                                   \
    X(SELECT, "select", 3, EFFECT_NONE)          /* I32 condition, value if not zero, value if zero */                 \
    X(VECTOR, "vector", ANY_INPUTS, EFFECT_NONE) /* ; vector. One x86 instruction: see codegen/select_vector.c */      \
    X(VECTOR_CONSTANT, "vector_constant", 0, EFFECT_NONE)          /* ; vector_constant, which repeats no 64 bits */   \
    X(VECTOR_ACCESS, "vector_access", ANY_INPUTS, EFFECT_ANYTHING) /* ; vector. Likewise: any address first */         \
    X(DIVIDE_WIDE, "divide_wide", 3, EFFECT_THROWS) /* low, high, a divisor above high. The unsigned quotient */       \
    /* Conversions. */                                                                                                 \
    X(NARROW, "narrow", 1, EFFECT_NONE)           /* I32 to I32; narrow_to: I8, U8, I16 or U16 */                      \
    X(SIGN_EXTEND, "sign_extend", 1, EFFECT_NONE) /* I32 to I64 */                                                     \
    X(ZERO_EXTEND, "zero_extend", 1, EFFECT_NONE)                                                                      \
    X(TRUNCATE, "truncate", 1, EFFECT_NONE)                               /* I64 to I32 */                             \
    X(INTEGER_TO_FLOAT, "integer_to_float", 1, EFFECT_NONE)               /* ; is_unsigned. Rounds once */             \
    X(FLOAT_TO_INTEGER, "float_to_integer", 1, EFFECT_NONE)               /* ; is_unsigned. Saturates; NaN gives 0 */  \
    X(FLOAT_TO_INTEGER_NATIVE, "float_to_integer_native", 1, EFFECT_NONE) /* the minimum when out of range */          \
    X(FLOAT_TO_FLOAT, "float_to_float", 1, EFFECT_NONE)                                                                \
    X(BIT_CAST, "bit_cast", 1, EFFECT_NONE) /* between an integer and the float of its size */                         \
    /* Locals. A small scalar is widened when loaded and cut when stored, here and in memory. */                       \
    X(LOAD_LOCAL, "load_local", 0, EFFECT_READS)                         /* ; memory: local, offset, scalar */         \
    X(STORE_LOCAL, "store_local", 1, EFFECT_WRITES)                      /* value; likewise */                         \
    X(LOCAL_ADDRESS, "local_address", 0, EFFECT_NONE)                    /* ; memory: local, offset */                 \
    X(STACK_ALLOCATE, "stack_allocate", 1, EFFECT_FIXED | EFFECT_WRITES) /* I64 size; zeroes. Null for size 0 */       \
    /* Memory. A load or store is preceded by a check_null of its address unless that is known to be valid. */         \
    X(OFFSET_ADDRESS, "offset_address", 1, EFFECT_NONE)      /* base; memory: offset, alias, field */                  \
    X(ELEMENT_ADDRESS, "element_address", 2, EFFECT_GUARDED) /* base, I64 or non-negative I32; memory: also scale */   \
    X(LOAD, "load", 1, EFFECT_READS | EFFECT_GUARDED)        /* address; memory: offset, scalar, alias, field */       \
    X(STORE, "store", 2, EFFECT_WRITES)                      /* address, value; likewise */                            \
    X(COPY_BLOCK, "copy_block", 2, EFFECT_READS | EFFECT_WRITES) /* destination, source, equal or apart; block */      \
    X(ZERO_BLOCK, "zero_block", 1, EFFECT_WRITES)                /* destination; block */                              \
    X(EXCHANGE, "exchange", 2, EFFECT_READS | EFFECT_WRITES) /* address, value; memory: scalar. Gives the old value */ \
    X(EXCHANGE_ADD, "exchange_add", 2, EFFECT_READS | EFFECT_WRITES)                                                   \
    X(COMPARE_EXCHANGE, "compare_exchange", 3, EFFECT_READS | EFFECT_WRITES) /* address, value, expected */            \
    X(FENCE, "fence", 0, EFFECT_READS | EFFECT_WRITES) /* ; is_full. Otherwise it orders only the compiler */          \
    X(KEEP_ALIVE, "keep_alive", 1, EFFECT_FIXED)                                                                       \
    X(CURRENT_THREAD, "current_thread", 0, EFFECT_NONE)                                                                \
    /* Objects. Except in is_instance and the checks, an object input is not null. */                                  \
    X(NEW_OBJECT, "new_object", 0, EFFECT_FRESH) /* ; type, a class or a value type to box, with no finalizer */       \
    X(NEW_ARRAY, "new_array", 1, EFFECT_FRESH | EFFECT_THROWS) /* I32 length; type, a vector */                        \
    X(LOAD_CLASS, "load_class", 1, EFFECT_GUARDED)             /* gives the Type as I64 */                             \
    X(LENGTH, "length", 1, EFFECT_GUARDED)                     /* of an array or string, as I32 */                     \
    X(IS_INSTANCE, "is_instance", 1, EFFECT_NONE) /* object or null; type, profile. Gives I32, 0 for null */           \
    X(LOAD_LAZY, "load_lazy", 0, EFFECT_NONE)     /* ; lazy: the word in the slot, or if zero the helper's result */   \
    /* Checks. */                                                                                                      \
    X(CHECK_NULL, "check_null", 1, EFFECT_THROWS)         /* reference or pointer; one faulting instruction or none */ \
    X(CHECK_BOUNDS, "check_bounds", 2, EFFECT_THROWS)     /* index, length, of one type; unsigned index < length */    \
    X(CHECK_DIVISION, "check_division", 2, EFFECT_THROWS) /* dividend, divisor; is_unsigned */                         \
    X(CHECK_CAST, "check_cast", 1, EFFECT_THROWS)         /* object or null; type, profile */                          \
    X(CHECK_UNBOX, "check_unbox", 1, EFFECT_THROWS)       /* object, not null; type */                                 \
    X(CHECK_ARRAY_STORE, "check_array_store", 2, EFFECT_THROWS)        /* array, not null; object or null */           \
    X(CHECK_PENDING, "check_pending", 0, EFFECT_THROWS | EFFECT_FIXED) /* throws what a C function left pending */     \
    X(THROW_IF, "throw_if", 1, EFFECT_THROWS)                          /* I32 condition; error_kind */                 \
    X(INITIALIZE_CLASS, "initialize_class", 0, EFFECT_ANYTHING)        /* ; type. Tests its state's is_initialized */  \
    /* Calls. A call has no value: call_result nodes follow it at once, at most one for each result. */                \
    X(CALL, "call", ANY_INPUTS, EFFECT_ANYTHING)     /* arguments, then any target address; call */                    \
    X(CALL_RESULT, "call_result", 1, EFFECT_GUARDED) /* the call; index */                                             \
    /* Leaving for baseline code: see state.h. An unreachable follows an exit. */                                      \
    X(STATE, "state", ANY_INPUTS, EFFECT_FIXED)              /* ; state */                                             \
    X(EXIT, "exit", ANY_INPUTS, EFFECT_FIXED | EFFECT_READS) /* ; state */                                             \
    /* What a handler or filter receives. They come first in its block. */                                             \
    X(CAUGHT_EXCEPTION, "caught_exception", 0, EFFECT_READS | EFFECT_WRITES | EFFECT_FIXED)                            \
    X(UNWIND_TOKEN, "unwind_token", 0, EFFECT_FRESH | EFFECT_GUARDED)                                                  \
    /* Profiling, in baseline code.      */                                                                            \
    X(COUNT, "count", 0, EFFECT_FIXED)           /* ; counter, a per-run uint32_t to increment */                      \
    X(COUNT_CALL, "count_call", 0, EFFECT_FIXED) /* decrements the method's countdown; HELPER_HOT_METHOD */            \
    X(COUNT_LOOP, "count_loop", 0, EFFECT_FIXED) /* ; loop. No value is live. Returns what a continuation returns */   \
    X(RESUME_POINT, "resume_point", 0, EFFECT_FIXED)   /* first in its block; counter receives its code offset */      \
    X(PROFILE_CLASS, "profile_class", 1, EFFECT_FIXED) /* object, ignored if null; profile */                          \
    X(PROFILE_VALUE, "profile_value", 1, EFFECT_FIXED) /* I64, ignored unless in (0, 2 GB); profile */                 \
    X(SAMPLE, "sample", 0, EFFECT_FIXED) /* ; index: the work that it stands for. Only in hurried code */              \
    /* Terminators. */                                                                                                 \
    X(JUMP, "jump", 0, EFFECT_TERMINATES)                                                                              \
    X(BRANCH, "branch", 1, EFFECT_TERMINATES) /* I32: to successor 0 if not zero, else 1; probability of the first */  \
    X(SWITCH, "switch", 1, EFFECT_TERMINATES) /* I32 index of the successor; the last is the default */                \
    X(ENTER_TRY, "enter_try", 0, EFFECT_TERMINATES) /* ; region. To successor 0; successor 1 is its handler */         \
    X(RETURN, "return", ANY_INPUTS, EFFECT_TERMINATES)                                                                 \
    X(TAIL_CALL, "tail_call", ANY_INPUTS, EFFECT_TERMINATES)    /* as call, after the frame is gone */                 \
    X(RESUME_BASELINE, "resume_baseline", 0, EFFECT_TERMINATES) /* leaves a continuation; integer: the address */      \
    X(END_FILTER, "end_filter", 1, EFFECT_TERMINATES)           /* I32 verdict */                                      \
    X(UNREACHABLE, "unreachable", 0, EFFECT_TERMINATES)         /* follows a call that never returns */

#define AS_ENUM(name, text, inputs, effects) OP_##name,
typedef enum __attribute__((packed)) { IR_OPCODES(AS_ENUM) OPCODE_COUNT } Opcode;
#undef AS_ENUM

typedef struct {
    const char *text;
    int input_count;
    unsigned effects;
} OpcodeInfo;

extern const OpcodeInfo opcode_info[OPCODE_COUNT];

// On integers the second group is unsigned. On floats it also holds when either side is NaN, as does NOT_EQUAL; so
// every condition has an exact opposite.
#define CONDITIONS(X)         \
    X(EQUAL, "==")            \
    X(NOT_EQUAL, "!=")        \
    X(LESS, "<")              \
    X(LESS_OR_EQUAL, "<=")    \
    X(GREATER, ">")           \
    X(GREATER_OR_EQUAL, ">=") \
    X(BELOW, "<u")            \
    X(BELOW_OR_EQUAL, "<=u")  \
    X(ABOVE, ">u")            \
    X(ABOVE_OR_EQUAL, ">=u")

#define AS_ENUM(name, text) CONDITION_##name,
typedef enum __attribute__((packed)) { CONDITIONS(AS_ENUM) } Condition;
#undef AS_ENUM
