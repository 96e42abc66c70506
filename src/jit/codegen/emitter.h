// emitter.h: what the files that turn allocated instructions into bytes share.
#pragma once

#include "jit/codegen/machine.h"

typedef struct Emitter Emitter;
typedef struct SlowPath SlowPath;
typedef void SlowPathEmitter(Emitter *emitter, const SlowPath *path);

// Code that goes after all the blocks.
struct SlowPath {
    SlowPath *next;
    SlowPathEmitter *emit;
    const Instruction *instruction;
    MachineBlock *block;
    uint32_t detail; // For `emit`.
    Label entry, resume;
};

typedef struct {
    Label position;
    CodeSite site;
} PendingSite;

typedef struct {
    Label start, end;
} PendingRestart;

typedef struct {
    CodeAddress *entry;
    const Label *target;
} PendingTableEntry;

typedef struct {
    uint32_t *offset;
    Label position;
} PendingResumePoint;

struct Emitter {
    Machine *machine;
    Assembler assembler;
    MachineBlock *block, *next_block;
    const Instruction *instruction;
    SlowPath *slow_paths, **last_slow_path;
    SlowPath *latest_throw, *return_from_exit;
    Label start;
    // Distances below RBP.
    int32_t spill_top, locals_top, frame_size;
    RegisterSet saved_registers;
    LIST_OF(PendingSite) sites;
    LIST_OF(PendingRestart) restarts;
    LIST_OF(PendingTableEntry) table_entries;
    LIST_OF(PendingResumePoint) resume_points;
    LIST_OF(Region *) regions; // Those that some site is in. Each one's `mark` is its index plus one.
};

#define AS_DECLARATION(name, function, traits) void emit_##function(Emitter *emitter, const Instruction *instruction);
FORMS(AS_DECLARATION) // NOLINT(readability-redundant-declaration): two forms share a function.
#undef AS_DECLARATION

static inline CodeBuffer *bytes(Emitter *emitter) {
    return &emitter->assembler.buffer;
}

static inline Label *new_label(Emitter *emitter) {
    return assembler_new_label(&emitter->assembler);
}

static inline void bind_label(Emitter *emitter, Label *label) {
    *label = assembler_here(&emitter->assembler);
}

static inline void jump_to(Emitter *emitter, const Label *label) {
    assembler_jump(&emitter->assembler, label);
}

static inline void jump_if(Emitter *emitter, ConditionCode code, const Label *label) {
    assembler_jump_if(&emitter->assembler, code, label);
}

static inline Register result_register(const Instruction *instruction) {
    return instruction->operands[RESULT].reg;
}

// Blocks and slow paths (emit.c).

// The caller jumps to its entry and, if it comes back, binds its resume label.
SlowPath *add_slow_path(Emitter *emitter, SlowPathEmitter *emit);
// Leaves for a slow path if the condition holds, to resume right after.
SlowPath *detour_if(Emitter *emitter, ConditionCode code, SlowPathEmitter *emit);

// Side tables (publish.c).

// Attributes the code from here on to the current instruction.
void record_site(Emitter *emitter);
void record_superseded_site(Emitter *emitter);
// Memory below 2 GB that lasts as long as the code.
void *allocate_code_data(const Emitter *emitter, size_t size, size_t alignment);
const CodeInfo *publish_method(Emitter *emitter);
// Places a finished routine beside its owner.
CodeAddress place_code(Assembler *assembler, const void *owner, Tier tier, uint32_t *size);

// Operands and moves (emit_moves.c).

Place addressed_place(const Emitter *emitter, const Instruction *instruction);
// An integer constant or the address of a local is first made in the scratch register.
Place operand_place(Emitter *emitter, const Operand *operand);
Place source_place(Emitter *emitter, const Instruction *instruction);
Place literal_place(Emitter *emitter, Scalar type, int64_t bits);
void load_operand(Emitter *emitter, Register reg, const Operand *operand);
void move_register(Emitter *emitter, Scalar type, Register to, Register from);
void clear_vector_register(Emitter *emitter, Register reg);
// Move all of a list's uses to their places in the convention, and all of its results from theirs.
void pass_operands(Emitter *emitter, const Instruction *instruction);
void receive_operands(Emitter *emitter, const Instruction *instruction);

// Frames and calls (emit_frame.c and emit_call.c).

void lay_out_frame(Emitter *emitter);
void emit_prologue(Emitter *emitter);
void restore_saved_registers(Emitter *emitter);
// All but the final RET.
void emit_epilogue(Emitter *emitter);
// Spares SSE code in other methods the cost of dirty upper halves, unless the instruction passes a wide vector.
void clean_vector_state(Emitter *emitter, const Instruction *instruction);
void call_helper(Emitter *emitter, Helper helper);

// Routines in saved code that all methods share (stubs.c).

// The write barrier for the slot at R11. It changes only R11 and the flags.
CodeAddress barrier_stub(void);
// The body of the write barrier once R11 is the slot's offset in the old space.
void encode_card_marking(CodeBuffer *buffer);

// Entered with an RBP frame that has `area_size` bytes of arguments, it calls R10 and returns.
typedef struct {
    CodeAddress entry, return_address;
} TailTrampoline;
TailTrampoline tail_trampoline(uint32_t area_size);
