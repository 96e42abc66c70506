// allocate.c: the linear scan itself: the choice of registers, and of the values that lose theirs, within a block.
#include "base/options.h"
#include "jit/codegen/allocator.h"

// A value that could be read from its slot is loaded anyway if it is wanted again within this distance.
enum { NEAR_DISTANCE = 16 };
// Pushing and popping a callee-saved register, in the units of a weight.
#define SAVING_COST 1.5F
#define DIVISION_REGISTERS (REGISTER_BIT(RAX) | REGISTER_BIT(RDX))
#define SCARCE_REGISTERS \
    (DIVISION_REGISTERS | REGISTER_BIT(RCX) | REGISTER_BIT(RBX) | REGISTER_BIT(XMM0) | REGISTER_BIT(XMM1))

// The state of the registers.

void occupy_register(Allocator *allocator, Value *value, Register reg, bool is_dirty) {
    RegisterState *state = &allocator->state;
    ASSERT(!registers_contain(state->occupied, reg) && value->current == NO_REGISTER);
    state->holders[reg] = value;
    state->occupied |= REGISTER_BIT(reg);
    state->dirty |= is_dirty && value->home == HOME_SLOT ? REGISTER_BIT(reg) : 0;
    allocator->machine->frame.used_registers |= REGISTER_BIT(reg);
    value->current = reg;
}

static void release(Allocator *allocator, Value *value) {
    if (value->current == NO_REGISTER)
        return;
    allocator->state.occupied &= ~REGISTER_BIT(value->current);
    allocator->state.dirty &= ~REGISTER_BIT(value->current);
    value->current = NO_REGISTER;
}

static void insert_move(Allocator *allocator, Value *value, Register to, Register from) {
    allocator->link = instruction_insert(allocator->link, move_create(allocator->machine, value, to, from));
}

void note_store(Allocator *allocator, const Value *value, float frequency) {
    Lifetime *lifetime = lifetime_of(allocator, value);
    lifetime->needs_slot = true;
    lifetime->store_weight += frequency;
    lifetime->store_count++;
}

static void make_clean(Allocator *allocator, Value *value) {
    if (!registers_contain(allocator->state.dirty, value->current))
        return;
    insert_move(allocator, value, NO_REGISTER, value->current);
    note_store(allocator, value, allocator->block->frequency);
    allocator->state.dirty &= ~REGISTER_BIT(value->current);
}

static void spill(Allocator *allocator, Value *value) {
    make_clean(allocator, value);
    release(allocator, value);
}

static void relocate(Allocator *allocator, Value *value, Register reg) {
    bool is_dirty = registers_contain(allocator->state.dirty, value->current);
    insert_move(allocator, value, reg, value->current);
    release(allocator, value);
    occupy_register(allocator, value, reg, is_dirty);
}

// Choosing.

// What the start of the innermost loop expects in the registers; NULL outside loops and while that is being planned.
static const RegisterState *loop_plan(const Allocator *allocator) {
    const ScanLoop *loop = scan_block(allocator, allocator->block)->loop;
    const ScanBlock *header = loop == NULL ? NULL : scan_block(allocator, loop->header);
    return header != NULL && header->is_allocated ? &header->entry : NULL;
}

// The stores and loads that a callee-saved register would spare the value.
static float saving_benefit(const Allocator *allocator, const Value *value) {
    Lifetime *lifetime = lifetime_of(allocator, value), *web = web_of(lifetime);
    if (value->home != HOME_SLOT || scalar_uses_vector_register(value->type))
        return 0;
    return MINIMUM(lifetime->block->frequency, web->call_weight) + MINIMUM(web->use_weight, web->call_weight);
}

static bool wants_saved_register(const Allocator *allocator, const Value *value) {
    return lifetime_of(allocator, value)->last_use > allocator->constraint_position &&
           saving_benefit(allocator, value) > 0.05F * allocator->block->frequency;
}

static RegisterSet unsaved_registers(const Allocator *allocator) {
    return CALLEE_SAVED_REGISTERS & ~allocator->machine->frame.used_registers;
}

// Where the value's phi, or the start of the loop, expects it.
static Register expected_register(const Allocator *allocator, const Value *value) {
    const RegisterState *plan = loop_plan(allocator);
    Register planned = plan == NULL ? NO_REGISTER : register_holding(plan, value);
    Lifetime *lifetime = lifetime_of(allocator, value);
    if (planned != NO_REGISTER)
        return planned;
    if (!lifetime->is_in_web && lifetime->heir != NULL)
        lifetime = lifetime->heir;
    return web_of(lifetime)->web_register;
}

static Register hinted_register(const Allocator *allocator, const Value *value) {
    Lifetime *lifetime = lifetime_of(allocator, value), *web = web_of(lifetime);
    if (lifetime->hint_weight * 2 >= allocator->block->frequency)
        return value->hint;
    return web->hint_weight * 2 >= allocator->block->frequency
               ? allocator->machine->values.items[web - allocator->lifetimes]->hint
               : NO_REGISTER;
}

static RegisterSet narrowed(RegisterSet set, RegisterSet better) {
    return (set & better) != 0 ? set & better : set;
}

// Under stress, only an instruction that cannot make do with the scarce ones gets others.
static RegisterSet usable_registers(const Value *value, RegisterSet allowed) {
    return narrowed(allowed & registers_for(value->type), options.stress_registers ? SCARCE_REGISTERS : ALL_REGISTERS);
}

Register choose_free_register(Allocator *allocator, const Value *value, RegisterSet allowed, Register preferred) {
    Lifetime *lifetime = lifetime_of(allocator, value);
    RegisterSet choices = usable_registers(value, allowed) & ~allocator->state.occupied;
    if (choices == 0)
        return NO_REGISTER;
    Register expected = expected_register(allocator, value);
    const RegisterState *plan = loop_plan(allocator);
    bool wants_saved = wants_saved_register(allocator, value);
    if (registers_contain(choices, expected) &&
        (!wants_saved || registers_contain(CALLEE_SAVED_REGISTERS | (plan == NULL ? 0 : plan->occupied), expected)))
        return expected;

    RegisterSet unsaved = unsaved_registers(allocator), unplanned = plan == NULL ? ALL_REGISTERS : ~plan->occupied;
    if (wants_saved)
        choices = narrowed(choices, CALLEE_SAVED_REGISTERS &
                                        (saving_benefit(allocator, value) > SAVING_COST ? ALL_REGISTERS : ~unsaved));
    if (web_of(lifetime)->crosses_division)
        choices = narrowed(choices, ~DIVISION_REGISTERS);
    // A value that outlives its block would be in the way of the loop's own.
    if (lifetime->last_use == NEVER)
        choices = narrowed(choices, unplanned);
    Register hinted = hinted_register(allocator, value);
    if (registers_contain(choices & unplanned, hinted) && !form_has((*allocator->link)->form, FORM_HAS_LIST))
        return hinted;
    if (registers_contain(choices, preferred))
        return preferred;
    if (registers_contain(choices, hinted))
        return hinted;

    if (allocator->block->frequency <= SAVING_COST)
        choices = narrowed(choices, ~unsaved);
    choices = narrowed(narrowed(choices, unplanned), ~unsaved);
    choices = narrowed(choices, CALLER_SAVED_REGISTERS);
    if (lifetime->last_use >= allocator->constraint_position)
        choices = narrowed(choices, ~allocator->constraint_registers);
    return registers_first(choices);
}

// High for a value that is needed late and is cheap to bring back.
static float eviction_merit(const Allocator *allocator, Register reg) {
    const Value *value = allocator->state.holders[reg];
    const Lifetime *lifetime = lifetime_of(allocator, value);
    const RegisterState *plan = loop_plan(allocator);
    float merit = (float)(lifetime->next_use - allocator->position) + 1;
    if (value->home != HOME_SLOT)
        merit *= 4;
    else if (!registers_contain(allocator->state.dirty, reg) ||
             lifetime->block->frequency * 2 < allocator->block->frequency)
        merit *= 3;
    // The loop would have to fetch it back before going round, besides wherever it is used.
    if (plan != NULL && registers_contain(plan->occupied, reg) &&
        web_of(lifetime_of(allocator, plan->holders[reg])) == web_of(lifetime_of(allocator, value)))
        merit = MINIMUM(merit, (float)LOOP_EXIT_DISTANCE / 16) / 3;
    return merit;
}

static Register choose_victim(const Allocator *allocator, RegisterSet candidates) {
    Register victim = NO_REGISTER;
    float best = -1;
    FOR_EACH_REGISTER (candidates & allocator->state.occupied, reg) {
        float merit = eviction_merit(allocator, reg);
        if (merit > best) {
            best = merit;
            victim = reg;
        }
    }
    return victim;
}

// Frees the callee-saved register of a value that gains much less from it.
static void make_room_among_saved(Allocator *allocator, const Value *value, RegisterSet allowed) {
    RegisterSet candidates = allowed & CALLEE_SAVED_REGISTERS;
    if ((candidates & ~allocator->state.occupied) != 0 || !wants_saved_register(allocator, value))
        return;
    Value *weakest = NULL;
    float least = MINIMUM(saving_benefit(allocator, value), 4 * allocator->block->frequency) / 4;
    FOR_EACH_REGISTER (candidates, reg) {
        Value *holder = allocator->state.holders[reg];
        bool is_needed_soon = lifetime_of(allocator, holder)->next_use - allocator->position < LOOP_EXIT_DISTANCE;
        float benefit = is_needed_soon ? MAXIMUM(saving_benefit(allocator, holder), allocator->block->frequency) : 0;
        if (benefit < least && (loop_plan(allocator) == NULL || loop_plan(allocator)->holders[reg] != holder)) {
            least = benefit;
            weakest = holder;
        }
    }
    if (weakest != NULL)
        spill(allocator, weakest);
}

// The registers in `in_use` belong to the current instruction's operands, and are the last to be taken from a value.
static Register take_register(Allocator *allocator, Value *value, RegisterSet allowed, RegisterSet in_use,
                              Register preferred) {
    allowed = usable_registers(value, allowed);
    make_room_among_saved(allocator, value, allowed & ~in_use);
    Register reg = choose_free_register(allocator, value, allowed, preferred);
    if (reg == NO_REGISTER) {
        reg = choose_victim(allocator, allowed);
        spill(allocator, allocator->state.holders[reg]);
    }
    return reg;
}

// Instructions.

// Keeps the values with the nearest uses in registers that the instruction spares, and sends the others home.
static void vacate(Allocator *allocator, RegisterSet registers, RegisterSet forbidden) {
    float frequency = allocator->block->frequency;
    while ((registers &= allocator->state.occupied) != 0) {
        Value *value = NULL;
        FOR_EACH_REGISTER (registers, reg) {
            Value *holder = allocator->state.holders[reg];
            if (value == NULL || lifetime_of(allocator, holder)->next_use < lifetime_of(allocator, value)->next_use)
                value = holder;
        }
        RegisterSet allowed =
            ~forbidden & (2 * frequency > SAVING_COST ? ALL_REGISTERS : ~unsaved_registers(allocator));
        bool is_worth_keeping = value->home == HOME_SLOT &&
                                lifetime_of(allocator, value)->next_use - allocator->position < LOOP_EXIT_DISTANCE;
        Register reg = is_worth_keeping ? choose_free_register(allocator, value, allowed, NO_REGISTER) : NO_REGISTER;
        if (reg != NO_REGISTER)
            relocate(allocator, value, reg);
        else
            spill(allocator, value);
    }
}

static RegisterSet registers_of_uses(Instruction *instruction) {
    RegisterSet registers = 0;
    FOR_EACH_OPERAND (instruction, operand)
        if (!operand_is(operand, ROLE_DEFINE) && operand->value->current != NO_REGISTER)
            registers |= REGISTER_BIT(operand->value->current);
    return registers;
}

// `later_uses` has an entry for each operand.
static RegisterSet place_uses(Allocator *allocator, Instruction *instruction, const Distance *later_uses) {
    RegisterSet used = registers_of_uses(instruction), clobbers = instruction->clobbers;
    FOR_EACH_OPERAND (instruction, operand) {
        if (operand->role == ROLE_APART && registers_contain(clobbers, operand->value->current)) {
            Register reg = take_register(allocator, operand->value, ~(used | clobbers), used, NO_REGISTER);
            relocate(allocator, operand->value, reg);
            used |= REGISTER_BIT(reg);
        }
    }
    FOR_EACH_OPERAND (instruction, operand) {
        Value *value = operand->value;
        if (operand_is(operand, ROLE_DEFINE) || value->current != NO_REGISTER)
            continue;
        Register reg = NO_REGISTER;
        if (!operand_is(operand, ROLE_ANYWHERE))
            reg = take_register(allocator, value, ~(used | clobbers), used, NO_REGISTER);
        else if (later_uses[operand - instruction->operands] - allocator->position <= NEAR_DISTANCE &&
                 !form_has(instruction->form, FORM_HAS_LIST) && instruction->form != FORM_KEEP_ALIVE &&
                 (value->home == HOME_SLOT || value->bits != 0))
            reg =
                choose_free_register(allocator, value, ~(used | clobbers | unsaved_registers(allocator)), NO_REGISTER);
        if (reg == NO_REGISTER)
            continue;
        insert_move(allocator, value, reg, NO_REGISTER);
        occupy_register(allocator, value, reg, false);
        used |= REGISTER_BIT(reg);
    }
    FOR_EACH_OPERAND (instruction, operand)
        operand->reg = operand->value->current;
    return used;
}

static Register preferred_result(const Allocator *allocator, const Instruction *instruction, const Operand *result) {
    if (!form_has(instruction->form, FORM_TIES_LEFT))
        return result->hint;
    const Operand *left = &instruction->operands[LEFT], *right = &instruction->operands[RIGHT];
    bool is_left_free = left->reg != NO_REGISTER && !registers_contain(allocator->state.occupied, left->reg);
    return is_left_free || right->value == NULL ? left->reg : right->reg;
}

static void place_results(Allocator *allocator, Instruction *instruction, RegisterSet used, RegisterSet apart) {
    // Those that arrive in a register are not to be pushed out of it by one placed earlier.
    RegisterSet arriving = 0;
    FOR_EACH_OPERAND (instruction, operand)
        if (operand_is(operand, ROLE_DEFINE) && operand->hint != NO_REGISTER)
            arriving |= REGISTER_BIT(operand->hint);
    FOR_EACH_OPERAND (instruction, operand) {
        if (!operand_is(operand, ROLE_DEFINE))
            continue;
        Value *value = operand->value;
        arriving &= ~REGISTER_BIT(operand->hint);
        RegisterSet allowed = ~(apart | arriving | (operand_is(operand, ROLE_APART) ? used : 0));
        operand->reg =
            take_register(allocator, value, allowed, used | apart, preferred_result(allocator, instruction, operand));
        occupy_register(allocator, value, operand->reg, true);
        apart |= REGISTER_BIT(operand->reg);
        Lifetime *web = web_of(lifetime_of(allocator, value));
        if (web->is_in_web && web->web_register == NO_REGISTER && allocator->block->frequency > 0)
            web->web_register = operand->reg;
    }
    FOR_EACH_OPERAND (instruction, operand)
        if (operand_is(operand, ROLE_DEFINE) && lifetime_of(allocator, operand->value)->next_use == NEVER)
            release(allocator, operand->value);
}

static void find_next_constraint(Allocator *allocator, const Instruction *instruction, Distance position) {
    for (; instruction != NULL; position += instruction_length(instruction), instruction = instruction->next)
        if (instruction->clobbers != 0 || instruction->form == FORM_RETURN)
            break;
    allocator->constraint_position = position;
    allocator->constraint_registers = 0;
    for (uint32_t index = 0; instruction != NULL && index < instruction->operand_count; index++) {
        const Operand *operand = &instruction->operands[index];
        if (operand->value != NULL && operand->hint != NO_REGISTER && !operand_is(operand, ROLE_DEFINE))
            allocator->constraint_registers |= REGISTER_BIT(operand->hint);
    }
}

// The handler finds its values in their slots, whenever the exception comes.
static void park_for_handler(Allocator *allocator) {
    const LiveList *live_in = &scan_block(allocator, allocator->block->successors.items[1])->live_in;
    for (uint32_t index = 0; index < live_in->count; index++)
        make_clean(allocator, live_in->items[index].value);
}

static void allocate_instruction(Allocator *allocator, Instruction *instruction) {
    allocator->later_uses.count -= instruction->operand_count;
    const Distance *later_uses = allocator->later_uses.items + allocator->later_uses.count;
    if (instruction->next == NULL && allocator->block->last->opcode == OP_ENTER_TRY)
        park_for_handler(allocator);
    RegisterSet used = place_uses(allocator, instruction, later_uses), apart = 0;
    FOR_EACH_OPERAND (instruction, operand) {
        Distance next_use = lifetime_of(allocator, operand->value)->next_use =
            later_uses[operand - instruction->operands];
        if (operand_is(operand, ROLE_APART) && operand->reg != NO_REGISTER)
            apart |= REGISTER_BIT(operand->reg);
        if (next_use == NEVER)
            release(allocator, operand->value);
    }
    if (instruction->clobbers != 0) {
        vacate(allocator, instruction->clobbers, instruction->clobbers | used);
        find_next_constraint(allocator, instruction->next, allocator->position + instruction_length(instruction));
    }
    place_results(allocator, instruction, used, apart);
    allocator->position += instruction_length(instruction);
    allocator->link = &instruction->next;
}

// Blocks.

static Distance known_next_use(const Allocator *allocator, const Value *value) {
    const Lifetime *lifetime = lifetime_of(allocator, value);
    return lifetime->mark == allocator->latest_mark ? lifetime->next_use : NEVER;
}

// Leaves each value's first and last use in its lifetime, and those between on the stack.
static void measure_uses(Allocator *allocator, const InstructionList *instructions) {
    Distance position = 0;
    for (uint32_t index = 0; index < instructions->count; index++)
        position += instruction_length(instructions->items[index]);
    gather_live_out(allocator, allocator->block);
    for (uint32_t index = 0; index < allocator->live_out.count; index++) {
        Lifetime *lifetime = lifetime_of(allocator, allocator->live_out.items[index].value);
        lifetime->next_use = position + allocator->live_out.items[index].distance;
        lifetime->last_use = NEVER;
    }
    for (uint32_t index = instructions->count; index-- > 0;) {
        Instruction *instruction = instructions->items[index];
        position -= instruction_length(instruction);
        for (uint32_t operand = 0; operand < instruction->operand_count; operand++) {
            const Value *value = instruction->operands[operand].value;
            LIST_PUSH(allocator->arena, allocator->later_uses,
                      value == NULL ? NEVER : known_next_use(allocator, value));
        }
        FOR_EACH_OPERAND (instruction, operand) {
            Lifetime *lifetime = lifetime_of(allocator, operand->value);
            if (lifetime->mark != allocator->latest_mark)
                lifetime->last_use = position;
            lifetime->mark = allocator->latest_mark;
            lifetime->next_use = position;
        }
    }
}

static void allocate_block(Allocator *allocator, Block *block, InstructionList *instructions) {
    ScanBlock *scan = scan_block(allocator, block);
    MachineBlock *selected = machine_block(allocator->machine, block);
    allocator->block = block;
    allocator->position = 0;
    allocator->link = &selected->first;
    find_next_constraint(allocator, selected->first, 0);
    if (scan->loop != NULL && scan->loop->header == block && !selected->is_handler)
        enter_loop(allocator);
    else if (block->predecessors.count != 0 && !selected->is_handler)
        enter_block(allocator);
    scan->entry = allocator->state;
    scan->is_allocated = true;

    list_instructions(allocator, block, instructions);
    measure_uses(allocator, instructions);
    FOR_EACH_REGISTER (allocator->state.occupied, reg)
        if (known_next_use(allocator, allocator->state.holders[reg]) == NEVER)
            release(allocator, allocator->state.holders[reg]);
    for (uint32_t index = 0; index < instructions->count; index++)
        allocate_instruction(allocator, instructions->items[index]);

    scan->exit = allocator->state;
    FOR_EACH_REGISTER (allocator->state.occupied, reg)
        allocator->state.holders[reg]->current = NO_REGISTER;
    allocator->state = (RegisterState){0};
}

static void explain_allocation(const Allocator *allocator) {
    Graph *graph = allocator->machine->graph;
    uint32_t split = 0;
    for (uint32_t index = 0; index < allocator->machine->values.count; index++)
        split += allocator->lifetimes[index].needs_slot;
    if (split > 0)
        explain(graph, graph->entry->first, REASON_LIFETIMES_SPLIT, "%u", split);
    if (allocator->coalesced_inputs > 0)
        explain(graph, graph->entry->first, REASON_COPIES_COALESCED, "%u of %u", allocator->coalesced_inputs,
                allocator->phi_inputs);
}

bool allocate_registers(Machine *machine) {
    Allocator allocator = {.machine = machine,
                           .arena = machine->arena,
                           .blocks = ARENA_ZEROED(machine->arena, ScanBlock, machine->graph->blocks.count),
                           .lifetimes = ARENA_ZEROED(machine->arena, Lifetime, machine->values.count)};
    if (!find_live_values(&allocator))
        return false;
    find_preferences(&allocator);
    InstructionList instructions = {0};
    FOR_EACH_BLOCK (machine->graph, block)
        allocate_block(&allocator, block, &instructions);
    resolve_edges(&allocator);
    assign_slots(&allocator);
    place_stores(&allocator);
    if (machine->graph->is_explained)
        explain_allocation(&allocator);
    return true;
}
