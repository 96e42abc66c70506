// exit.h: where optimized code gives up, and the state that baseline code needs to go on from there.
//
// The optimized frame stays on the stack, superseded, so no variable whose address is taken moves. Above it, each
// method that was inlined at the exit gets a frame of baseline code, outermost first: a *resumption*, which is compiled
// when the exit is first taken. A resumption receives the address of its part of one buffer, and returns what its
// method returns. A part is the resumption's own address, then each of its values in a slot of exit_slot_size bytes.
#pragma once

#include "code/method_code.h"

// An entry of the evaluation stack.
typedef struct {
    Type *type; // NULL for a scalar.
    Scalar scalar;
    bool is_in_memory; // Its one value is its address, which is read only after any call.
} StackShape;

typedef enum __attribute__((packed)) {
    RESUME_AT_INSTRUCTION,
    RESUME_IN_CALL,   // Calls the next resumption, in place of the inlined method.
    RESUME_WITH_CALL, // Makes the call whose guards failed. The call's inputs are the last values.
} ResumeKind;

// One method's place. Its values are those of its variables, then those of its stack. A variable that is a large
// struct, or whose address the method takes, has its address as its one value.
typedef struct ResumeSite {
    struct ResumeSite *caller;
    Method *method;
    Type *result;       // Of a call, unless that gives nothing in registers.
    uint32_t il_offset; // Of the instruction or the call.
    ResumeKind kind;
    bool is_sampled; // The exit is taken only when the thread's countdown runs out; optimized code has the path too.
    uint16_t variable_count, stack_depth, value_count;
    const uint16_t *variables; // Numbered as in IL, arguments first.
    const StackShape *stack;
    CodeAddress resumption; // Or 0.
} ResumeSite;

// A *place* is a negative offset from RBP, or a positive one in the buffer, which ends with room for the shadows.
typedef enum __attribute__((packed)) {
    SOURCE_REGISTER, // By encoding number, with the vector registers from 16.
    SOURCE_FRAME,
    SOURCE_ADDRESS, // Of a place.
    SOURCE_INTEGER,
    SOURCE_LITERAL, // At an address below 2 GB.
} ValueSource;

typedef struct {
    ValueSource source;
    uint8_t size;
    int32_t where;
    int32_t destination; // The place of a field to fill, or 0 for the buffer's next slot.
} ExitValue;

// A removed object, or a *shadow*: new memory for what was kept in registers, cleared and then filled from the values.
typedef struct {
    int32_t place;
    uint32_t size;

    bool is_object; // It stands for an object that must now be allocated, or for null if its type is zero. Its sync
                    // word counts how often it is locked.
} ExitLocal;

typedef struct {
    uint32_t buffer_size; // A multiple of 16.
    uint32_t value_count, local_count;
    bool is_in_loop;
    uint32_t *count; // Per-run: how often it has been taken.
    ResumeSite *innermost;
    LoopSite *loop; // If the code is a continuation.
    const ExitValue *values;
    const ExitLocal *locals;
} Exit;

static inline uint32_t exit_slot_size(uint32_t value_size) {
    return (uint32_t)align_up(value_size, sizeof(uintptr_t));
}
