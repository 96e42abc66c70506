// allocate_quickly.c: the baseline's register allocator. It makes one pass, with no analysis: a value that crosses
// blocks is stored as soon as it is defined, registers are forgotten between blocks, and none that a callee saves is
// used.
#include "jit/codegen/machine.h"

typedef struct {
    Machine *machine;
    Block *block;
    Instruction **link; // Before the current instruction.
    RegisterSet occupied;
    Value *holders[REGISTER_COUNT];
    LIST_OF(int32_t) free_slots; // Of 8 bytes, once held by values that stayed within a block.
} QuickAllocator;

static bool shares_slots(const QuickAllocator *allocator, const Value *value) {
    return !value->crosses_blocks && stack_slot_size(value->type) == 8 && !block_is_in_filter(allocator->block);
}

static void give_slot(QuickAllocator *allocator, Value *value) {
    if (value->slot != 0 || value->home != HOME_SLOT)
        return;
    if (allocator->free_slots.count != 0 && shares_slots(allocator, value))
        value->slot = allocator->free_slots.items[--allocator->free_slots.count];
    else
        value->slot = frame_add_spill_slot(&allocator->machine->frame, value->type);
}

static void insert_move(QuickAllocator *allocator, Value *value, Register to, Register from) {
    allocator->link = instruction_insert(allocator->link, move_create(allocator->machine, value, to, from));
}

static void store(QuickAllocator *allocator, Value *value) {
    give_slot(allocator, value);
    insert_move(allocator, value, NO_REGISTER, value->current);
    value->is_stored = true;
}

static void occupy(QuickAllocator *allocator, Value *value, Register reg) {
    allocator->occupied |= REGISTER_BIT(reg);
    allocator->holders[reg] = value;
    value->current = reg;
}

static void release(QuickAllocator *allocator, Value *value) {
    if (value->current != NO_REGISTER)
        allocator->occupied &= ~REGISTER_BIT(value->current);
    value->current = NO_REGISTER;
}

static void evict(QuickAllocator *allocator, RegisterSet registers) {
    FOR_EACH_REGISTER(registers & allocator->occupied, reg) {
        Value *value = allocator->holders[reg];
        if (value->home == HOME_SLOT && !value->is_stored)
            store(allocator, value);
        release(allocator, value);
    }
}

static Register take_register(QuickAllocator *allocator, Value *value, Register preferred, RegisterSet forbidden) {
    RegisterSet allowed = registers_for(value->type) & CALLER_SAVED_REGISTERS & ~forbidden;
    RegisterSet available = allowed & ~allocator->occupied;
    Register reg = registers_contain(available, preferred)     ? preferred
                   : registers_contain(available, value->hint) ? value->hint
                                                               : registers_first(available != 0 ? available : allowed);
    evict(allocator, REGISTER_BIT(reg));
    occupy(allocator, value, reg);
    return reg;
}

// Returns the registers that the uses are in.
static RegisterSet place_uses(QuickAllocator *allocator, Instruction *instruction) {
    RegisterSet used = 0;
    bool needs_loads = false;
    FOR_EACH_OPERAND(instruction, operand) {
        if (operand_is(operand, ROLE_DEFINE))
            continue;
        Value *value = operand->value;
        if (operand_is(operand, ROLE_APART) && registers_contain(instruction->clobbers, value->current))
            evict(allocator, REGISTER_BIT(value->current));
        operand->reg = value->current;
        if (operand->reg != NO_REGISTER)
            used |= REGISTER_BIT(operand->reg);
        else
            needs_loads |= !operand_is(operand, ROLE_ANYWHERE);
    }
    if (!needs_loads)
        return used;
    FOR_EACH_OPERAND(instruction, operand) {
        if (operand_is(operand, ROLE_DEFINE | ROLE_ANYWHERE) || operand->reg != NO_REGISTER)
            continue;
        Value *value = operand->value;
        if (value->current == NO_REGISTER) {
            used |= REGISTER_BIT(take_register(allocator, value, NO_REGISTER, used | instruction->clobbers));
            insert_move(allocator, value, value->current, NO_REGISTER);
        }
        operand->reg = value->current;
    }
    return used;
}

// Returns the registers that results must stay out of.
static RegisterSet finish_uses(QuickAllocator *allocator, Instruction *instruction) {
    RegisterSet apart = 0;
    FOR_EACH_OPERAND(instruction, operand) {
        if (operand_is(operand, ROLE_DEFINE))
            continue;
        if (operand_is(operand, ROLE_APART) && operand->reg != NO_REGISTER)
            apart |= REGISTER_BIT(operand->reg);
        if (--operand->value->use_count == 0)
            release(allocator, operand->value);
    }
    return apart;
}

// This comes last, since whatever is evicted for an instruction is stored before the instruction reads its operands.
static void recycle_slots(QuickAllocator *allocator, Instruction *instruction) {
    FOR_EACH_OPERAND(instruction, operand) {
        Value *value = operand->value;
        if (value->is_stored && value->use_count == 0 && shares_slots(allocator, value)) {
            LIST_PUSH(allocator->machine->arena, allocator->free_slots, value->slot);
            value->is_stored = false;
        }
    }
}

static void allocate_instruction(QuickAllocator *allocator, Instruction *instruction) {
    RegisterSet used = place_uses(allocator, instruction);
    RegisterSet forbidden = finish_uses(allocator, instruction);
    evict(allocator, instruction->clobbers);

    bool needs_attention = false;
    FOR_EACH_OPERAND(instruction, operand) {
        Value *value = operand->value;
        if (!operand_is(operand, ROLE_DEFINE)) {
            needs_attention |= value->is_stored;
            continue;
        }
        Register preferred = form_has(instruction->form, FORM_TIES_LEFT) ? instruction->operands[LEFT].reg : operand->hint;
        operand->reg = take_register(allocator, value, preferred, forbidden | (operand_is(operand, ROLE_APART) ? used : 0));
        forbidden |= REGISTER_BIT(operand->reg);
        needs_attention |= value->crosses_blocks || value->use_count == 0;
    }
    allocator->link = &instruction->next;
    if (!needs_attention)
        return;
    FOR_EACH_OPERAND(instruction, operand) {
        if (operand_is(operand, ROLE_DEFINE) && operand->value->use_count == 0)
            release(allocator, operand->value);
        else if (operand_is(operand, ROLE_DEFINE) && operand->value->crosses_blocks)
            store(allocator, operand->value);
    }
    recycle_slots(allocator, instruction);
}

// Only an optimized graph too large for the other allocator has phis. They and their inputs are all at home.
static void add_phi_moves(QuickAllocator *allocator, MachineBlock *from, uint32_t successor_index) {
    Machine *machine = allocator->machine;
    MachineBlock *to = machine_block(machine, from->block->successors.items[successor_index]);
    if (to->phis.count == 0)
        return;
    uint32_t input_index = edge_predecessor_index(from->block, successor_index);
    Instruction *moves = instruction_create(machine, FORM_PARALLEL_MOVE, 2 * to->phis.count);
    for (uint32_t index = 0; index < to->phis.count; index++) {
        Phi *phi = &to->phis.items[index];
        give_slot(allocator, phi->value);
        moves->operands[2 * index] = (Operand){.value = phi->value, .reg = NO_REGISTER};
        moves->operands[2 * index + 1] = (Operand){.value = phi->inputs[input_index], .reg = NO_REGISTER};
        phi->value->is_stored = true;
    }
    edge_set_moves(machine, from, successor_index, moves);
}

void allocate_registers_quickly(Machine *machine) {
    QuickAllocator allocator = {.machine = machine};
    FOR_EACH_BLOCK(machine->graph, block) {
        MachineBlock *selected = machine_block(machine, block);
        allocator.block = block;
        for (allocator.link = &selected->first; *allocator.link != NULL;)
            allocate_instruction(&allocator, *allocator.link);
        FOR_EACH_REGISTER(allocator.occupied, reg)
            release(&allocator, allocator.holders[reg]);
        for (uint32_t index = 0; machine->graph->tier == TIER_OPTIMIZED && index < block->successors.count; index++)
            add_phi_moves(&allocator, selected, index);
    }
}
