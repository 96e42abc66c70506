// allocate_loop.c: decides which values a loop keeps in registers from one trip to the next.
//
// The candidates are its variables (the webs of the header's phis) and what it uses from outside, constants included.
// Taking them by weight, each stays *resident* if that saves more loads than it causes at the points where the loop's
// other values, or a call, would crowd it out.
#include "jit/codegen/allocator.h"

#include <stdlib.h>

enum { GENERAL, VECTOR, CLASS_COUNT };
// What an inner loop is guessed to keep resident beyond what it shares with this one.
enum { INNER_LOOP_PRESSURE = 3 };
enum { RESIDENT_CONSTANT_DISTANCE = 30 };

typedef struct {
    Value *value;
    Value *incoming; // The same, or a phi's input from outside.
    float weight;
    uint32_t order;
    bool is_phi, is_live_in, is_resident, wants_saved_register, is_crowded;
} Candidate;

typedef struct {
    Allocator *allocator;
    const ScanLoop *loop;
    const RegisterState *outside;
    float entry_frequency;
    LIST_OF(Candidate) candidates;
    uint32_t *candidate_of; // By value id, plus one; for a variable, by the id of its web's root.
    // By class and count: the frequency of the hottest point that needs at least that many registers of its own.
    float peaks[CLASS_COUNT][REGISTER_COUNT];
    float call_frequency;   // Of its hottest call,
    uint32_t call_crossers; // and how many of its own integer values live across that.
    bool divides;
} LoopPlan;

static unsigned class_of(const Value *value) {
    return scalar_uses_vector_register(value->type) ? VECTOR : GENERAL;
}

static uint32_t class_size(unsigned class) {
    return __builtin_popcount(class == VECTOR ? VECTOR_REGISTERS : GENERAL_REGISTERS);
}

static bool is_defined_inside(const LoopPlan *plan, const Value *value) {
    const Block *block = lifetime_of(plan->allocator, value)->block;
    return block != NULL && loop_contains(plan->loop, scan_block(plan->allocator, block)->loop);
}

// A value from outside keeps its own entry in the table, and a variable has the one after it for its web's root.
static uint32_t *candidate_entry(const LoopPlan *plan, const Value *value) {
    if (!is_defined_inside(plan, value))
        return &plan->candidate_of[2 * value->id];
    return &plan->candidate_of[2 * (web_of(lifetime_of(plan->allocator, value)) - plan->allocator->lifetimes) + 1];
}

static Candidate *find_candidate(const LoopPlan *plan, const Value *value) {
    uint32_t entry = *candidate_entry(plan, value);
    return entry == 0 ? NULL : &plan->candidates.items[entry - 1];
}

static Candidate *add_candidate(LoopPlan *plan, Candidate candidate) {
    candidate.order = plan->candidates.count;
    LIST_PUSH(plan->allocator->arena, plan->candidates, candidate);
    *candidate_entry(plan, candidate.value) = plan->candidates.count;
    return &plan->candidates.items[candidate.order];
}

// What it is worth, in loads, to have the operand in a register already.
static float operand_weight(const Instruction *instruction, const Operand *operand, bool is_variable) {
    const Value *value = operand->value;
    if (instruction->form == FORM_KEEP_ALIVE)
        return 0;
    if (is_variable || !operand_is(operand, ROLE_ANYWHERE))
        return is_variable ? 1.5F : value->home == HOME_SLOT ? 1 : 0.75F;
    bool is_moved_anyway = form_has(instruction->form, FORM_HAS_LIST) ||
                           (operand == &instruction->operands[LEFT] && form_has(instruction->form, FORM_TIES_LEFT));
    if (value->home == HOME_SLOT)
        return 0.5F;
    return is_moved_anyway ? 0 : 0.4F;
}

typedef struct {
    uint32_t counts[CLASS_COUNT];
    float frequency;
    uint32_t extra;
} Pressure;

static void note_pressure(LoopPlan *plan, const Pressure *pressure, unsigned class, uint32_t unavailable) {
    uint32_t count = MINIMUM(pressure->counts[class] + pressure->extra + unavailable, class_size(class));
    plan->peaks[class][count] = MAXIMUM(plan->peaks[class][count], pressure->frequency);
}

static void note_clobbers(LoopPlan *plan, const Pressure *pressure, const Instruction *instruction) {
    note_pressure(plan, pressure, GENERAL, __builtin_popcount(instruction->clobbers & GENERAL_REGISTERS));
    note_pressure(plan, pressure, VECTOR, __builtin_popcount(instruction->clobbers & VECTOR_REGISTERS));
    plan->divides |= instruction->form == FORM_ACCUMULATE && pressure->frequency > plan->entry_frequency;
    if (is_call(instruction) && pressure->frequency >= plan->call_frequency) {
        plan->call_crossers = MAXIMUM(pressure->counts[GENERAL],
                                      pressure->frequency > 2 * plan->call_frequency ? 0 : plan->call_crossers);
        plan->call_frequency = pressure->frequency;
    }
}

static void survey_operand(LoopPlan *plan, Pressure *pressure, const Instruction *instruction, const Operand *operand) {
    Allocator *allocator = plan->allocator;
    Value *value = operand->value;
    Candidate *candidate = find_candidate(plan, value);
    if (candidate == NULL && value->home != HOME_SLOT)
        candidate = add_candidate(plan, (Candidate){.value = value, .incoming = value});
    if (candidate != NULL) {
        candidate->weight += pressure->frequency * operand_weight(instruction, operand, candidate->is_phi);
        return;
    }
    Lifetime *lifetime = lifetime_of(allocator, value);
    bool is_live = lifetime->mark == allocator->latest_mark, defines = operand_is(operand, ROLE_DEFINE);
    if (is_live == defines) {
        pressure->counts[class_of(value)] += defines ? -1 : 1;
        lifetime->mark = defines ? 0 : allocator->latest_mark;
    }
}

static void survey_block(LoopPlan *plan, const Block *block, InstructionList *instructions) {
    Allocator *allocator = plan->allocator;
    bool is_inner = scan_block(allocator, block)->loop != plan->loop;
    Pressure pressure = {.frequency = MINIMUM(block->frequency, plan->loop->header->frequency),
                         .extra = is_inner ? INNER_LOOP_PRESSURE : 0};
    if (pressure.frequency <= 0)
        return;
    gather_live_out(allocator, block);
    for (uint32_t index = 0; index < allocator->live_out.count; index++) {
        const Value *value = allocator->live_out.items[index].value;
        // What only cold code or the code after the loop wants will have been sent home.
        if (allocator->live_out.items[index].distance >= COLD_DISTANCE / 2)
            lifetime_of(allocator, value)->mark = 0;
        else if (value->home == HOME_SLOT && find_candidate(plan, value) == NULL)
            pressure.counts[class_of(value)]++;
    }
    list_instructions(allocator, block, instructions);
    for (uint32_t index = instructions->count; index-- > 0;) {
        Instruction *instruction = instructions->items[index];
        note_pressure(plan, &pressure, GENERAL, 0);
        note_pressure(plan, &pressure, VECTOR, 0);
        FOR_EACH_OPERAND (instruction, operand)
            if (operand_is(operand, ROLE_DEFINE))
                survey_operand(plan, &pressure, instruction, operand);
        if (instruction->clobbers != 0)
            note_clobbers(plan, &pressure, instruction);
        FOR_EACH_OPERAND (instruction, operand)
            if (!operand_is(operand, ROLE_DEFINE))
                survey_operand(plan, &pressure, instruction, operand);
    }
}

static void survey(LoopPlan *plan, uint32_t entry_index) {
    Allocator *allocator = plan->allocator;
    const MachineBlock *header = machine_block(allocator->machine, allocator->block);
    const LiveList *live_in = &scan_block(allocator, allocator->block)->live_in;
    for (uint32_t index = 0; index < header->phis.count; index++) {
        const Phi *phi = &header->phis.items[index];
        add_candidate(plan, (Candidate){.value = phi->value, .incoming = phi->inputs[entry_index], .is_phi = true});
    }
    for (uint32_t index = 0; index < live_in->count; index++) {
        Value *value = live_in->items[index].value;
        add_candidate(plan, (Candidate){.value = value, .incoming = value, .is_live_in = true});
    }
    InstructionList instructions = {0};
    for (uint32_t index = 0; index < plan->loop->blocks.count; index++)
        survey_block(plan, plan->loop->blocks.items[index], &instructions);
    for (unsigned class = 0; class < CLASS_COUNT; class ++)
        for (uint32_t count = class_size(class); count > 0; count--)
            plan->peaks[class][count - 1] = MAXIMUM(plan->peaks[class][count - 1], plan->peaks[class][count]);
    for (uint32_t index = 0; index < plan->candidates.count; index++)
        *candidate_entry(plan, plan->candidates.items[index].value) = 0;
}

static int heaviest_first(const void *left, const void *right) {
    const Candidate *first = left, *second = right;
    if (first->weight != second->weight)
        return first->weight > second->weight ? -1 : 1;
    return first->order < second->order ? -1 : 1;
}

static void choose_residents(LoopPlan *plan) {
    uint32_t counts[CLASS_COUNT] = {0}, saved_count = plan->call_crossers;
    uint32_t saved_limit = __builtin_popcount(CALLEE_SAVED_REGISTERS);
    for (uint32_t index = 0; index < plan->candidates.count; index++) {
        Candidate *candidate = &plan->candidates.items[index];
        unsigned class = class_of(candidate->value);
        // One register is always left for whatever has to be fetched.
        if (counts[class] + 1 == class_size(class))
            continue;
        float cost = plan->peaks[class][class_size(class) - counts[class]] * (candidate->is_phi ? 2.0F : 1.0F);
        bool is_in_register = register_holding(plan->outside, candidate->incoming) != NO_REGISTER;
        float entry_cost = is_in_register || candidate->is_phi ? 0 : plan->entry_frequency;
        bool is_free = cost <= 0 && is_in_register && candidate->value->home == HOME_SLOT;
        if (!is_free && candidate->weight <= cost + entry_cost && !(candidate->is_phi && cost <= 0))
            continue;
        candidate->is_resident = true;
        candidate->is_crowded = cost > plan->entry_frequency;
        counts[class]++;
        if (class == GENERAL && plan->call_frequency > plan->entry_frequency / 2 && saved_count < saved_limit) {
            candidate->wants_saved_register = true;
            saved_count++;
        }
    }
}

static void settle(LoopPlan *plan, const Candidate *candidate, bool may_move, RegisterSet held) {
    Allocator *allocator = plan->allocator;
    Value *value = candidate->value;
    RegisterSet allowed = candidate->wants_saved_register ? CALLEE_SAVED_REGISTERS : ALL_REGISTERS;
    RegisterSet suitable = allowed & ~(plan->divides ? REGISTER_BIT(RAX) | REGISTER_BIT(RDX) : 0);
    Register outside = register_holding(plan->outside, candidate->incoming), reg = outside;
    if (may_move) {
        lifetime_of(allocator, value)->last_use = NEVER;
        reg = choose_free_register(allocator, value, suitable & ~held, NO_REGISTER);
        if (reg == NO_REGISTER)
            reg = choose_free_register(allocator, value, suitable, NO_REGISTER);
    }
    if (!registers_contain(suitable & ~allocator->state.occupied, reg))
        return;
    // If the loop is going to evict it, it is stored before the loop.
    bool is_dirty = candidate->is_phi || (registers_contain(plan->outside->dirty, outside) && !candidate->is_crowded);
    occupy_register(allocator, value, reg, is_dirty);
    if (candidate->is_phi)
        web_of(lifetime_of(allocator, value))->web_register = reg;
}

// Those that need a callee-saved register go first, and in each group those that can stay where they are.
static void assign_registers(LoopPlan *plan) {
    RegisterSet held = 0;
    for (uint32_t index = 0; index < plan->candidates.count; index++) {
        Register reg = register_holding(plan->outside, plan->candidates.items[index].incoming);
        if (plan->candidates.items[index].is_resident && reg != NO_REGISTER)
            held |= REGISTER_BIT(reg);
    }
    enum { STAY, STAY_AS_PHI, MOVE, STEP_COUNT };
    for (int is_saved = true; is_saved >= false; is_saved--) {
        for (int step = 0; step < STEP_COUNT; step++) {
            for (uint32_t index = 0; index < plan->candidates.count; index++) {
                const Candidate *candidate = &plan->candidates.items[index];
                if (candidate->is_resident && candidate->value->current == NO_REGISTER &&
                    candidate->wants_saved_register == is_saved && (step != STAY || !candidate->is_phi))
                    settle(plan, candidate, step == MOVE, held);
            }
        }
    }
}

static void keep_constant_alive(LoopPlan *plan, Value *constant) {
    for (uint32_t index = 0; index < plan->loop->blocks.count; index++) {
        const Block *block = plan->loop->blocks.items[index];
        if (!machine_block(plan->allocator->machine, block)->is_handler)
            LIST_PUSH(plan->allocator->arena, scan_block(plan->allocator, block)->live_in,
                      (LiveValue){constant, RESIDENT_CONSTANT_DISTANCE});
    }
}

void enter_loop(Allocator *allocator) {
    Block *header = allocator->block;
    uint32_t entry_index = hottest_predecessor(allocator);
    if (allocator->candidate_table == NULL)
        allocator->candidate_table = ARENA_ZEROED(allocator->arena, uint32_t, 2 * allocator->machine->values.count);
    LoopPlan plan = {.allocator = allocator,
                     .loop = scan_block(allocator, header)->loop,
                     .outside = &scan_block(allocator, header->predecessors.items[entry_index])->exit,
                     .entry_frequency = incoming_weight(header, entry_index),
                     .candidate_of = allocator->candidate_table};
    survey(&plan, entry_index);
    if (plan.candidates.count == 0)
        return;
    qsort(plan.candidates.items, plan.candidates.count, sizeof(Candidate), heaviest_first);
    choose_residents(&plan);
    assign_registers(&plan);
    for (uint32_t index = 0; index < plan.candidates.count; index++) {
        const Candidate *candidate = &plan.candidates.items[index];
        if (candidate->value->current != NO_REGISTER && !candidate->is_phi && !candidate->is_live_in)
            keep_constant_alive(&plan, candidate->value);
    }
}
