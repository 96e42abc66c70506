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

static inline void evict(QuickAllocator *allocator, RegisterSet registers) {
    FOR_EACH_REGISTER (registers & allocator->occupied, reg) {
        Value *value = allocator->holders[reg];
        if (value->home == HOME_SLOT && !value->is_stored)
            store(allocator, value);
        release(allocator, value);
    }
}

static inline Register take_register(QuickAllocator *allocator, Value *value, Register preferred,
                                     RegisterSet forbidden) {
    RegisterSet allowed = registers_for(value->type) & CALLER_SAVED_REGISTERS & ~forbidden;
    RegisterSet available = allowed & ~allocator->occupied;
    Register reg = registers_contain(available, preferred)     ? preferred
                   : registers_contain(available, value->hint) ? value->hint
                                                               : registers_first(available != 0 ? available : allowed);
    evict(allocator, REGISTER_BIT(reg));
    occupy(allocator, value, reg);
    return reg;
}

// What one look at an instruction's operands finds. Most instructions then need no second one.
typedef struct {
    RegisterSet used, apart; // The registers of the uses, and those of them that results must stay out of.
    RegisterSet dying;
    Operand *first_result;
    uint32_t result_count;
    bool needs_loads, frees_slot;
} Survey;

static inline void note_register(Survey *survey, Operand *operand) {
    operand->reg = operand->value->current;
    survey->used |= REGISTER_BIT(operand->reg);
    survey->apart |= operand_is(operand, ROLE_APART) ? REGISTER_BIT(operand->reg) : 0;
    survey->dying |= operand->value->use_count == 0 ? REGISTER_BIT(operand->reg) : 0;
}

static void survey_operands(QuickAllocator *allocator, Instruction *instruction, Survey *survey) {
    FOR_EACH_OPERAND (instruction, operand) {
        Value *value = operand->value;
        if (operand_is(operand, ROLE_DEFINE)) {
            survey->first_result = survey->result_count++ == 0 ? operand : survey->first_result;
            continue;
        }
        if (UNLIKELY(operand->role == ROLE_APART && registers_contain(instruction->clobbers, value->current)))
            evict(allocator, REGISTER_BIT(value->current));
        value->use_count--;
        note_register(survey, operand);
        survey->needs_loads |= operand->reg == NO_REGISTER && !operand_is(operand, ROLE_ANYWHERE);
        survey->frees_slot |= value->is_stored;
    }
}

static void load_uses(QuickAllocator *allocator, Instruction *instruction, Survey *survey) {
    FOR_EACH_OPERAND (instruction, operand) {
        if (operand_is(operand, ROLE_DEFINE | ROLE_ANYWHERE) || operand->reg != NO_REGISTER)
            continue;
        Value *value = operand->value;
        if (value->current == NO_REGISTER) {
            take_register(allocator, value, NO_REGISTER, survey->used | instruction->clobbers);
            insert_move(allocator, value, value->current, NO_REGISTER);
        }
        note_register(survey, operand);
    }
}

// Returns whether any of them is unused, or has to be stored.
static bool place_results(QuickAllocator *allocator, Instruction *instruction, Survey *survey) {
    bool needs_attention = false;
    for (Operand *result = survey->first_result; survey->result_count != 0; result++) {
        if (result->value == NULL || !operand_is(result, ROLE_DEFINE))
            continue;
        Register preferred =
            form_has(instruction->form, FORM_TIES_LEFT) ? instruction->operands[LEFT].reg : result->hint;
        result->reg = take_register(allocator, result->value, preferred,
                                    operand_is(result, ROLE_APART) ? survey->used : survey->apart);
        survey->apart |= REGISTER_BIT(result->reg);
        needs_attention |= result->value->crosses_blocks || result->value->use_count == 0;
        survey->result_count--;
    }
    return needs_attention;
}

// Slots are freed last, since whatever is evicted for an instruction is stored before it reads its operands.
static void finish_instruction(QuickAllocator *allocator, Instruction *instruction) {
    FOR_EACH_OPERAND (instruction, operand) {
        Value *value = operand->value;
        if (value->use_count == 0) {
            release(allocator, value);
            if (value->is_stored && shares_slots(allocator, value))
                LIST_PUSH(allocator->machine->arena, allocator->free_slots, value->slot);
            value->is_stored = false;
        } else if (operand_is(operand, ROLE_DEFINE) && value->crosses_blocks) {
            store(allocator, value);
        }
    }
}

static void allocate_instruction(QuickAllocator *allocator, Instruction *instruction) {
    Survey survey = {0};
    survey_operands(allocator, instruction, &survey);
    if (survey.needs_loads)
        load_uses(allocator, instruction, &survey);
    FOR_EACH_REGISTER (survey.dying, reg)
        release(allocator, allocator->holders[reg]);
    evict(allocator, instruction->clobbers);
    bool needs_attention = place_results(allocator, instruction, &survey);
    allocator->link = &instruction->next;
    if (needs_attention || survey.frees_slot)
        finish_instruction(allocator, instruction);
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
    FOR_EACH_BLOCK (machine->graph, block) {
        MachineBlock *selected = machine_block(machine, block);
        allocator.block = block;
        for (allocator.link = &selected->first; *allocator.link != NULL;)
            allocate_instruction(&allocator, *allocator.link);
        FOR_EACH_REGISTER (allocator.occupied, reg)
            release(&allocator, allocator.holders[reg]);
        for (uint32_t index = 0; machine->graph->tier == TIER_OPTIMIZED && index < block->successors.count; index++)
            add_phi_moves(&allocator, selected, index);
    }
    for (uint32_t index = 0; index < allocator.free_slots.count; index++) {
        int32_t word = allocator.free_slots.items[index] / 8;
        machine->frame.scratch_slots |= word < 64 ? (uint64_t)1 << word : 0;
    }
}
