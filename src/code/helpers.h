// helpers.h: the routines that compiled code calls. Each is reached through a per-run slot, which the engine fills.
//
// A helper that throws does so as if the instruction that called it had thrown; compiled code tests nothing afterwards.
#pragma once

#include "base/base.h"

// What a call to a helper may do, for the optimizer.
enum {
    HELPER_IS_PURE = 0,
    HELPER_THROWS = 1,
    HELPER_WRITES = 2, // Reads and writes any memory, or runs managed code.
    HELPER_NEVER_RETURNS = 4,
};
#define HELPER_ANYTHING (HELPER_THROWS | HELPER_WRITES)
#define HELPER_ALWAYS_THROWS (HELPER_THROWS | HELPER_NEVER_RETURNS)

// With the C convention. Columns: name, effects. Comments give arguments and result.
#define ORDINARY_HELPERS(X)                                                                                        \
    X(THROW, HELPER_ALWAYS_THROWS)              /* Object *, or null for a NullReferenceException */               \
    X(RETHROW, HELPER_ALWAYS_THROWS)            /* Object * */                                                     \
    X(RESUME_UNWIND, HELPER_ALWAYS_THROWS)      /* Object *, the token that a fault handler received */            \
    X(THROW_ERROR, HELPER_ALWAYS_THROWS)        /* ErrorKind, saved message or NULL */                             \
    X(THROW_PENDING, HELPER_ALWAYS_THROWS)      /* nothing; takes the thread's pending exception */                \
    X(THROW_INVALID_CAST, HELPER_ALWAYS_THROWS) /* Object *, Type * */                                             \
    X(NEW_OBJECT, HELPER_THROWS)                /* Type * -> Object *; any type, finalizable too */                \
    X(NEW_ARRAY, HELPER_THROWS)                 /* vector Type *, int64 length -> Array * */                       \
    X(IS_INSTANCE, HELPER_IS_PURE)              /* Object * or null, Type * -> int32 0 or 1 */                     \
    X(IS_INSTANCE_OF_HANDLE, HELPER_ANYTHING)   /* the same, for any type handle */                                \
    X(CHECK_CAST, HELPER_THROWS)                /* Object * or null, Type * */                                     \
    X(CHECK_UNBOX, HELPER_THROWS)               /* Object *, Type *; an enum passes for its underlying type */     \
    X(CHECK_ARRAY_STORE, HELPER_THROWS)         /* Array *, Object * or null */                                    \
    X(MOVE_WITH_REFERENCES, HELPER_WRITES)      /* destination, source, size */                                    \
    X(MOVE_BYTES, HELPER_WRITES)                /* destination, source, size; a null pointer with a size throws */ \
    X(FILL_BYTES, HELPER_WRITES)                /* destination, int32 byte, size; likewise */                      \
    X(FLOAT_REMAINDER, HELPER_IS_PURE)          /* float, float -> float */                                        \
    X(DOUBLE_REMAINDER, HELPER_IS_PURE)         /* double, double -> double */                                     \
    X(VIRTUAL_ENTRY_POINT, HELPER_THROWS)       /* Object *, Method * -> the entry point for that receiver */      \
    X(TYPE_OBJECT_OF_CLASS, HELPER_IS_PURE)     /* Type * -> its RuntimeType */                                    \
    X(ENTER_FROM_NATIVE, HELPER_WRITES)         /* ENTRY_FRAME_SIZE bytes in the frame; attaches, enters managed mode */

// These take one argument in R11, return any result in R11, and preserve every other register but the flags, vector
// registers included, so that the slow path of an instruction costs its fast path nothing.
#define PRESERVING_HELPERS(X)                                                                               \
    X(ALLOCATE_OBJECT)      /* Type * -> Object * */                                                        \
    X(ALLOCATE_ARRAY)       /* vector Type * | int32 length << 32 -> Array *; the length may be negative */ \
    X(INITIALIZE_CLASS)     /* Type * */                                                                    \
    X(LOAD_LITERAL)         /* Literal * -> String *; fills its slot */                                     \
    X(LOAD_TYPE_OBJECT)     /* Type * -> RuntimeType; fills the type's state */                             \
    X(LOAD_NATIVE_FUNCTION) /* Method * -> C function; fills method_native_slot */                          \
    X(HOT_METHOD)           /* Method *, whose countdown went negative */                                   \
    X(SAMPLE_METHOD)        /* Method *, whose hurried code has emptied the thread's countdown */           \
    X(HOT_LOOP)             /* LoopSite *, likewise -> the continuation to call, or 0 */                    \
    X(PROFILE_VALUE)        /* ValueProfile * | value << 32; see value_profile_record */                    \
    X(WAIT_FOR_COLLECTION)  /* nothing; preserves errno too */

#define AS_ORDINARY(name, effects) HELPER_##name,
#define AS_PRESERVING(name) HELPER_##name,
typedef enum {
    ORDINARY_HELPERS(AS_ORDINARY) PRESERVING_HELPERS(AS_PRESERVING)
    // Called in place of an interface or generic virtual method whose receiver missed the cell: R11 is the
    // DispatchCell, EAX the receiver's class, and the arguments are in place. It may change R10, and jumps to the
    // method.
    HELPER_DISPATCH_MISS,
    // Stubs jump to these two with a call's arguments in place. EAX is the Method that has no code yet, or the number
    // of the receiver's unfilled vtable slot.
    HELPER_FIRST_CALL,
    HELPER_SLOT_MISS,
    // Called with an Exit in R11 and its values in any other registers. It returns the method's results.
    HELPER_EXIT,
    HELPER_COUNT
} Helper;
#undef AS_ORDINARY
#undef AS_PRESERVING

// A method that C calls returns by copying the three words at these offsets back into its Thread.
enum {
    ENTRY_FRAME_SIZE = 128,
    ENTRY_PREVIOUS_OFFSET = 8,
    ENTRY_NATIVE_FRAME_OFFSET = 24,
    ENTRY_NATIVE_STACK_OFFSET = 32
};

// Per-run, at the same address in every run of a cache file.
CodeAddress *helper_slot(Helper helper);
const char *helper_name(Helper helper);
unsigned helper_effects(Helper helper); // Of an ordinary helper.
