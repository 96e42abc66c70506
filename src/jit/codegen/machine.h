// machine.h: the form between the graph and the bytes: x86 instructions on values that have no registers yet.
//
// Invariants:
//   - A value is defined once. It has one *home*, where it is found when it is in no register: a frame slot, or for a
//     constant or the address of a local, nowhere, since those are made again.
//   - No operand demands a particular register. An instruction that needs some lists them as clobbered and moves its
//     operands there itself; hints make those moves vanish.
//   - What an allocator inserts leaves live flags alone, and flags never live across blocks.
//   - An I32 value has a zero upper half, in its register and in its slot, except that a parameter or a result has one
//     only if `needs_zero_upper_half` is set.
#pragma once

#include "arch/x64/assembler.h"
#include "jit/ir/graph.h"

typedef enum __attribute__((packed)) { HOME_SLOT, HOME_CONSTANT, HOME_LOCAL_ADDRESS } Home;

typedef struct {
    uint32_t id; // Its index in Machine.values.
    Scalar type;
    Home home;
    Register hint;    // Where its first use would like it.
    Register current; // The allocator's record of where it is.
    bool needs_zero_upper_half;
    bool crosses_blocks;
    bool has_distant_bits; // A vector constant whose `bits` are the address of its bytes.
    bool is_stored;        // The quick allocator's record that the slot holds it.
    uint32_t use_count;
    // Of HOME_SLOT: how far below the top of the spill area it starts, or zero. Of HOME_LOCAL_ADDRESS: as the
    // displacement of ADDRESS_LOCAL. Of a floating or vector constant: the address of its copy, once there is one.
    int32_t slot;
    int64_t bits; // Of a constant. An I32 is zero-extended, and a vector repeats them.
} Value;

// Operand.role.
enum {
    ROLE_USE = 0,
    ROLE_DEFINE = 1 << 0,
    ROLE_ANYWHERE = 1 << 1, // It may be at its home.
    // A use that shares no register with the results and clobbers, or a result that shares none with the uses.
    ROLE_APART = 1 << 2,
};

typedef struct __attribute__((packed, aligned(4))) {
    Value *value; // NULL if there is no such operand.
    uint8_t role;
    // Where the instruction would like it. For what is passed or received, its place in the convention, where
    // NO_REGISTER is the next stack slot.
    Register hint;
    Register reg; // What the allocator chose; NO_REGISTER is the home.
} Operand;

// The operands of most forms. The *source* is the address if `source_is_memory`, and otherwise RIGHT.
enum { RESULT, LEFT, RIGHT, BASE, INDEX, USUAL_OPERAND_COUNT, THIRD = USUAL_OPERAND_COUNT };

enum {
    FORM_READS_FLAGS = 1 << 0,
    FORM_KEEPS_FLAGS = 1 << 1, // Unless its mnemonic sets them.
    FORM_IS_SILENT = 1 << 2,   // Does nothing but read its source and compute its result.
    FORM_TIES_LEFT = 1 << 3,   // Is shortest with its result in the register of LEFT.
    FORM_HAS_LIST = 1 << 4,    // Its operands are a list.
};
#define FORM_IS_PLAIN (FORM_KEEPS_FLAGS | FORM_IS_SILENT)

// Columns: name, the function that emits it, traits.
#define FORMS(X)                                                                                                       \
    X(MOVE, move, FORM_IS_PLAIN)                      /* result = right; either may be at home */                      \
    X(PARALLEL_MOVE, parallel_move, FORM_HAS_LIST)    /* pairs of destination and source */                            \
    X(COMPUTE, compute, FORM_IS_PLAIN)                /* mnemonic result, source [, immediate] */                      \
    X(BINARY, binary, FORM_IS_PLAIN | FORM_TIES_LEFT) /* result = left; mnemonic result, source or immediate */        \
    X(UNARY, unary, FORM_IS_PLAIN | FORM_TIES_LEFT)   /* result = left; mnemonic result */                             \
    X(BYTE_SWAP, byte_swap, FORM_IS_PLAIN | FORM_TIES_LEFT)                                                            \
    X(THREE, three, FORM_IS_PLAIN)                            /* mnemonic result, left, source [, immediate] */        \
    X(EXTRACT, extract, FORM_IS_PLAIN)                        /* mnemonic result, left, in the form that stores */     \
    X(LANE_SHIFT, lane_shift, FORM_IS_PLAIN | FORM_TIES_LEFT) /* mnemonic result, left, immediate */                   \
    X(FUSED, fused, FORM_IS_PLAIN | FORM_TIES_LEFT)           /* result = left; mnemonic result, third, source */      \
    X(BLEND, blend, FORM_IS_PLAIN)                            /* mnemonic result, left, source, third */               \
    X(COPY, copy, FORM_IS_PLAIN | FORM_TIES_LEFT)             /* result = left, of another type */                     \
    X(VECTOR_ACCESS, vector_access, 0)                                                                                 \
    X(DIVIDE_WIDE, divide_wide, 0)      /* third and left, by right */                                                 \
    X(COMPARE, compare, FORM_IS_PLAIN)  /* mnemonic left, source */                                                    \
    X(EXAMINE, modify, FORM_IS_PLAIN)   /* mnemonic source, left or immediate */                                       \
    X(MODIFY, modify, FORM_KEEPS_FLAGS) /* the same, writing the source; or mnemonic source */                         \
    X(SHIFT_BY_CL, shift_by_cl, FORM_IS_SILENT | FORM_TIES_LEFT)                                                       \
    X(ACCUMULATE, accumulate, FORM_IS_SILENT) /* RAX = left; mnemonic source; result from its hint */                  \
    X(SET, set, FORM_IS_PLAIN | FORM_READS_FLAGS)                                                                      \
    X(CHOOSE, choose, FORM_IS_PLAIN | FORM_READS_FLAGS | FORM_TIES_LEFT) /* right if the condition holds, else left */ \
    X(UNSIGNED_TO_FLOAT, unsigned_to_float, FORM_IS_SILENT)                                                            \
    X(SATURATE, saturate, FORM_IS_SILENT)    /* float_to_integer of left */                                            \
    X(EXCHANGE, exchange, FORM_TIES_LEFT)    /* result = left; lock mnemonic source, result */                         \
    X(COMPARE_EXCHANGE, compare_exchange, 0) /* left is expected, and right is stored */                               \
    X(FENCE, fence, 0)                                                                                                 \
    X(KEEP_ALIVE, keep_alive, FORM_KEEPS_FLAGS)                                                                        \
    X(BARRIER, barrier, 0)       /* left has been stored at the address */                                             \
    X(BLOCK_LOOP, block_loop, 0) /* fills `immediate` bytes at left from right, or zeros */                            \
    X(STACK_ALLOCATE, stack_allocate, 0)                                                                               \
    X(ALLOCATE, allocate, 0) /* left, or else the immediate, is an array's length */                                   \
    X(LOAD_LAZY, load_lazy, 0)                                                                                         \
    X(HELP_IF, help_if, FORM_READS_FLAGS) /* calls a preserving helper with the immediate */                           \
    X(ENTER_CONTINUATION_IF, enter_continuation_if, FORM_READS_FLAGS)                                                  \
    X(PROFILE, profile, 0)                                                                                             \
    X(THROW_IF, conditional_throw, FORM_READS_FLAGS | FORM_KEEPS_FLAGS) /* the immediate is an ErrorKind */            \
    X(CHECK_DIVISION, check_division, 0)                                                                               \
    X(RECEIVE, receive, FORM_HAS_LIST) /* what a method, handler or filter is entered with */                          \
    X(CALL, call, FORM_HAS_LIST)       /* arguments, any target, results */                                            \
    X(TAIL_CALL, tail_call, FORM_HAS_LIST)                                                                             \
    X(RETURN, return, FORM_HAS_LIST)                                                                                   \
    X(RESUME_POINT, resume_point, FORM_HAS_LIST)                                                                       \
    X(RESUME_BASELINE, resume_baseline, FORM_HAS_LIST)                                                                 \
    X(EXIT, exit, FORM_HAS_LIST)                                                                                       \
    X(END_FILTER, end_filter, FORM_HAS_LIST)                                                                           \
    X(JUMP, jump, FORM_HAS_LIST) /* to the first successor */                                                          \
    X(BRANCH, branch, FORM_READS_FLAGS | FORM_HAS_LIST)                                                                \
    X(SWITCH, switch, 0)                                                                                               \
    X(TRAP, trap, FORM_HAS_LIST)

#define AS_ENUM(name, function, traits) FORM_##name,
typedef enum __attribute__((packed)) { FORMS(AS_ENUM) FORM_COUNT } Form;
#undef AS_ENUM

extern const uint8_t form_traits[FORM_COUNT];

// What the displacement, BASE and INDEX are added to.
typedef enum __attribute__((packed)) { ADDRESS_PLAIN, ADDRESS_LOCAL, ADDRESS_ARGUMENT, ADDRESS_THREAD } AddressKind;

typedef struct Instruction {
    struct Instruction *next;
    const Node *node; // Gives the site, and for some forms a payload.
    union {
        const Call *call;
        Helper helper;
    };
    Form form;
    Mnemonic mnemonic;
    Scalar size;
    ConditionCode condition;
    AddressKind address_kind;
    uint8_t shift;
    bool source_is_memory : 1, has_immediate : 1;
    bool checks_null : 1;      // Its access stands for the check_null that is its node.
    bool flags_are_needed : 1; // So an addition may not become LEA.
    int16_t pointer_offset;
    uint32_t pointer_id; // If not zero: the address is this far from the value of the node with this id, less one.
    int32_t displacement, immediate;
    RegisterSet clobbers;
    uint32_t operand_count;
    Operand operands[];
} Instruction;

typedef struct {
    Value *value;
    Value **inputs;    // One per predecessor.
    uint32_t distance; // For the allocator: how far off its first use is.
} Phi;

typedef struct MachineBlock {
    Block *block;
    Instruction *first; // The last is the terminator.
    LIST_OF(Phi) phis;
    // Per successor, a parallel move to be made on that edge, or NULL. The array may be NULL too.
    Instruction **edge_moves;
    bool is_handler, is_filter;
    // For the emitter:
    uint32_t position, calls_before;
    struct MachineBlock *destination; // Where a jump to it really goes.
    struct MachineBlock *loop_end;    // The last block that jumps back to it, if it is worth aligning.
    CodeAddress *jump_table;          // Of its switch, once that has been emitted.
    Label start, end;
} MachineBlock;

// The last two are offsets from RBP.
enum { STACK_ALIGNMENT = 16, RETURN_ADDRESS_OFFSET = 8, FIRST_ARGUMENT_OFFSET = 16 };

// From RBP down, a frame holds the saved registers, the spill area, the locals, and the outgoing arguments.
typedef struct {
    RegisterSet used_registers;
    uint32_t spill_size, locals_size, outgoing_size, incoming_size;
    uint32_t zeroed_size;       // At the top of the locals.
    int32_t *local_positions;   // By id: the (negative) offset from the top of the locals, or zero.
    int32_t stack_pointer_slot; // Among the locals: what RSP is, in a method with stack_allocate.
    uint32_t tail_area_size;    // The argument area of the trampoline that its tail calls need, or zero.
    uint64_t scratch_slots;     // Of the quick allocator. Bit N: the slot 8 * N holds nothing between blocks.
    bool starts_clean;          // All of it is zeroed on entry.
    bool needs_alignment;       // Something in it is aligned to 16 bytes.
} Frame;

typedef struct {
    Graph *graph;
    Arena *arena;
    MachineBlock *blocks; // By id.
    BlockList layout;     // The order of emission. Graph.blocks has definitions before their uses.
    LIST_OF(Value *) values;
    uint32_t instruction_count;
    Frame frame;
    bool uses_wide_vectors;
} Machine;

#define FOR_EACH_INSTRUCTION(machine_block, instruction) \
    for (Instruction *instruction = (machine_block)->first; instruction != NULL; instruction = instruction->next)

#define FOR_EACH_OPERAND(instruction, operand)                                                                \
    for (Operand *operand = (instruction)->operands, *operand##_end = operand + (instruction)->operand_count; \
         operand != operand##_end; operand++)                                                                 \
        if (operand->value != NULL)

static inline bool form_has(Form form, unsigned trait) {
    return (form_traits[form] & trait) != 0;
}

static inline bool operand_is(const Operand *operand, unsigned role) {
    return (operand->role & role) != 0;
}

static inline bool instruction_changes_flags(const Instruction *instruction) {
    return !form_has(instruction->form, FORM_KEEPS_FLAGS) || mnemonic_has(instruction->mnemonic, SETS_FLAGS);
}

static inline MachineBlock *machine_block(const Machine *machine, const Block *block) {
    return &machine->blocks[block->id];
}

// NULL past the end of the layout.
static inline MachineBlock *block_at(const Machine *machine, uint32_t position) {
    return position < machine->layout.count ? machine_block(machine, machine->layout.items[position]) : NULL;
}

static inline const Instruction *moves_on_edge(const MachineBlock *from, uint32_t index) {
    return from->edge_moves == NULL ? NULL : from->edge_moves[index];
}

// Once the blocks are arranged.
static inline MachineBlock *edge_target(const Machine *machine, const MachineBlock *from, uint32_t index) {
    return machine_block(machine, from->block->successors.items[index])->destination;
}

static inline Instruction *instruction_create(Machine *machine, Form form, uint32_t operand_count) {
    Instruction *instruction = arena_allocate(machine->arena, sizeof(Instruction) + operand_count * sizeof(Operand));
    instruction->form = form;
    instruction->operand_count = operand_count;
    machine->instruction_count++;
    return instruction;
}

// Inserts at a link of a block's list, and returns the link after the instruction.
static inline Instruction **instruction_insert(Instruction **link, Instruction *instruction) {
    instruction->next = *link;
    *link = instruction;
    return &instruction->next;
}

// Moves a value between two registers, or a register and its home.
Instruction *move_create(Machine *machine, Value *value, Register to, Register from);
void edge_set_moves(Machine *machine, MachineBlock *from, uint32_t successor_index, Instruction *moves);
// Returns the offset of the local from the top of the locals, giving it room on first request.
int32_t frame_local_position(Frame *frame, const Local *local);
int32_t frame_add_local(Frame *frame, uint32_t size, uint32_t alignment);
int32_t frame_add_spill_slot(Frame *frame, Scalar type);
// The expected count of taken jumps if a branch's conditional jump is for this edge and the other edge's code follows
// it.
float branch_cost(const Machine *machine, const MachineBlock *block, uint32_t taken, const MachineBlock *next);

// The stages, in order.
void schedule_loop_steps(Graph *graph);
void select_instructions(Machine *machine);
// Drops comparisons whose outcome is in the flags already.
void reuse_flags(Machine *machine);
// One pass, keeping in the frame whatever crosses blocks.
void allocate_registers_quickly(Machine *machine);
// Returns false, having changed nothing, if the method is too large for it.
bool allocate_registers(Machine *machine);
// Leaves in the layout the blocks that are emitted, in their final order.
void arrange_blocks(Machine *machine);
const CodeInfo *emit_method(Machine *machine);
