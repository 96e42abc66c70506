// allocator.h: what the files of the optimizing tier's register allocator share.
//
// It is a linear scan of the second-chance kind: it walks the blocks in reverse postorder with the contents of the
// registers in hand, and when they run out it splits the lifetime of the value whose next use is furthest away. An
// unlikely edge counts as a long way, so cold code does not compete with hot code. A block starts from the registers of
// its hottest predecessor, a loop from a plan made for it, and moves on the other edges make up the difference.
//
// Invariants:
//   - A live value is in at most one register. If it is in none, or its register is not *dirty*, its home holds it.
//   - Constants and addresses of locals are live only within a block, or throughout a loop that keeps them resident.
#pragma once

#include "jit/codegen/machine.h"

// Distances count instructions.
typedef uint32_t Distance;
#define NEVER UINT32_MAX
enum { CALL_DISTANCE = 20, LOOP_EXIT_DISTANCE = 4000, COLD_DISTANCE = 100000 };

typedef struct {
    Value *value;
    Distance distance; // From the start of the block to its next use.
} LiveValue;

typedef LIST_OF(LiveValue) LiveList;

typedef struct {
    Value *holders[REGISTER_COUNT];
    RegisterSet occupied, dirty;
} RegisterState;

typedef struct ScanLoop {
    struct ScanLoop *parent;
    Block *header;
    uint32_t depth;
    BlockList blocks; // Those of inner loops too.
} ScanLoop;

typedef struct {
    ScanLoop *loop;   // The innermost.
    LiveList live_in; // Without its phis.
    RegisterState entry, exit;
    bool is_allocated;
} ScanBlock;

// Weights are sums of block frequencies.
typedef struct Lifetime {
    Block *block;          // Where it is defined.
    struct Lifetime *web;  // Union-find: a phi and those of its inputs that can share its register and slot.
    struct Lifetime *heir; // The result of the instruction that overwrites it.
    float use_weight, call_weight, hint_weight, store_weight;
    uint32_t store_count;
    Register web_register; // Of a web's root.
    bool is_in_web, crosses_division;
    bool is_parked; // A handler uses it.
    bool needs_slot;
    // Scratch for one block or loop.
    Distance next_use, last_use;
    uint32_t mark, index;
} Lifetime;

typedef struct {
    Machine *machine;
    Arena *arena;
    ScanBlock *blocks;   // By order.
    Lifetime *lifetimes; // By value id.
    uint32_t latest_mark;
    LiveList live_out;                     // The result of gather_live_out.
    uint32_t *candidate_table;             // Scratch for planning loops; all zero between them.
    uint32_t phi_inputs, coalesced_inputs; // Constants apart.
    // The walk:
    Block *block;
    RegisterState state; // Value.current mirrors it.
    Instruction **link;  // Before the current instruction.
    Distance position;
    // The block's next instruction that wants operands in particular registers.
    Distance constraint_position;
    RegisterSet constraint_registers;
    LIST_OF(Distance) later_uses; // A stack: for each operand still to come, where its value is next used after that.
} Allocator;

static inline Lifetime *lifetime_of(const Allocator *allocator, const Value *value) {
    return &allocator->lifetimes[value->id];
}

static inline ScanBlock *scan_block(const Allocator *allocator, const Block *block) {
    return &allocator->blocks[block->order];
}

static inline Lifetime *web_of(Lifetime *lifetime) {
    while (lifetime->web != NULL) {
        if (lifetime->web->web != NULL)
            lifetime->web = lifetime->web->web;
        lifetime = lifetime->web;
    }
    return lifetime;
}

static inline bool is_call(const Instruction *instruction) {
    return instruction->form == FORM_CALL;
}

static inline Distance instruction_length(const Instruction *instruction) {
    return is_call(instruction) ? CALL_DISTANCE : 1;
}

static inline bool loop_contains(const ScanLoop *outer, const ScanLoop *inner) {
    while (inner != NULL && inner->depth > outer->depth)
        inner = inner->parent;
    return inner == outer;
}

// NO_REGISTER if it is at home.
static inline Register register_holding(const RegisterState *state, const Value *value) {
    FOR_EACH_REGISTER (state->occupied &registers_for(value->type), reg)
        if (state->holders[reg] == value)
            return reg;
    return NO_REGISTER;
}

// Before the walk (liveness.c and allocate_preferences.c).

typedef LIST_OF(Instruction *) InstructionList;

// Finds the loops too. False if it would take too long.
bool find_live_values(Allocator *allocator);
void find_preferences(Allocator *allocator);
// Fills `live_out`, with distances from the end of the block, and gives those values a new mark and their index there.
void gather_live_out(Allocator *allocator, const Block *block);
// Replaces the contents of the list.
void list_instructions(Allocator *allocator, const Block *block, InstructionList *list);

// The walk (allocate.c).

// A free register out of `allowed`, or NO_REGISTER.
Register choose_free_register(Allocator *allocator, const Value *value, RegisterSet allowed, Register preferred);
void occupy_register(Allocator *allocator, Value *value, Register reg, bool is_dirty);
void note_store(Allocator *allocator, const Value *value, float frequency);

// The registers at the start of the current block (allocate_entry.c and allocate_loop.c).

// The index of the allocated predecessor that most often leads here, and the weight of any such edge.
uint32_t hottest_predecessor(const Allocator *allocator);
float incoming_weight(const Block *block, uint32_t predecessor_index);
void enter_block(Allocator *allocator);
void enter_loop(Allocator *allocator);

// After the walk (allocate_edges.c and allocate_slots.c).

void resolve_edges(Allocator *allocator);
// Stores a value once where it is defined if that costs less than wherever it is evicted, and drops idle moves.
void place_stores(Allocator *allocator);
void assign_slots(Allocator *allocator);
