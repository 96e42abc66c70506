// allocate_preferences.c: what each value would like: its web, its hint, and the weights of its uses and of the calls
// that it lives across.
#include "jit/codegen/allocator.h"

void list_instructions(Allocator *allocator, const Block *block, InstructionList *list) {
    list->count = 0;
    FOR_EACH_INSTRUCTION (machine_block(allocator->machine, block), instruction)
        LIST_PUSH(allocator->arena, *list, instruction);
}

// How many instructions that clobber registers lie between a point and the end of its block.
typedef struct {
    uint32_t calls, divisions;
} ClobberCount;

// While a block is weighed, a live value keeps in `next_use` and `last_use` the counts from where it was last used.
static void begin_life(Allocator *allocator, Lifetime *lifetime, ClobberCount count) {
    lifetime->mark = allocator->latest_mark;
    lifetime->next_use = count.calls;
    lifetime->last_use = count.divisions;
}

static void end_life(Allocator *allocator, Lifetime *lifetime, ClobberCount count, float frequency) {
    if (lifetime->mark != allocator->latest_mark)
        return;
    lifetime->call_weight += frequency * (float)(count.calls - lifetime->next_use);
    lifetime->crosses_division |= count.divisions != lifetime->last_use && frequency > 0;
    lifetime->mark = 0;
}

static void weigh_use(Allocator *allocator, Instruction *instruction, Operand *operand, float frequency) {
    Lifetime *lifetime = lifetime_of(allocator, operand->value);
    lifetime->use_weight += instruction->form == FORM_KEEP_ALIVE ? 0 : frequency;
    if (operand->hint != NO_REGISTER && frequency >= lifetime->hint_weight) {
        operand->value->hint = operand->hint;
        lifetime->hint_weight = frequency;
    }
    if (form_has(instruction->form, FORM_TIES_LEFT) && operand == &instruction->operands[LEFT] &&
        lifetime->mark != allocator->latest_mark && operand->value->home == HOME_SLOT) {
        const Value *result = instruction->operands[RESULT].value;
        Lifetime *heir = lifetime_of(allocator, result);
        lifetime->heir = heir->is_in_web || heir->heir == NULL ? heir : heir->heir;
        if (heir->hint_weight > lifetime->hint_weight) {
            operand->value->hint = result->hint;
            lifetime->hint_weight = heir->hint_weight;
        }
    }
}

static void weigh_block(Allocator *allocator, Block *block, InstructionList *instructions) {
    ClobberCount count = {0};
    gather_live_out(allocator, block);
    for (uint32_t index = 0; index < allocator->live_out.count; index++)
        begin_life(allocator, lifetime_of(allocator, allocator->live_out.items[index].value), count);
    list_instructions(allocator, block, instructions);
    for (uint32_t index = instructions->count; index-- > 0;) {
        Instruction *instruction = instructions->items[index];
        FOR_EACH_OPERAND (instruction, operand)
            if (operand_is(operand, ROLE_DEFINE))
                end_life(allocator, lifetime_of(allocator, operand->value), count, block->frequency);
        count.calls += is_call(instruction);
        count.divisions += instruction->form == FORM_ACCUMULATE;
        FOR_EACH_OPERAND (instruction, operand) {
            if (operand_is(operand, ROLE_DEFINE))
                continue;
            weigh_use(allocator, instruction, operand, block->frequency);
            if (lifetime_of(allocator, operand->value)->mark != allocator->latest_mark)
                begin_life(allocator, lifetime_of(allocator, operand->value), count);
        }
    }
    const LiveList *live_in = &scan_block(allocator, block)->live_in;
    const MachineBlock *selected = machine_block(allocator->machine, block);
    for (uint32_t index = 0; index < live_in->count; index++) {
        Lifetime *lifetime = lifetime_of(allocator, live_in->items[index].value);
        end_life(allocator, lifetime, count, block->frequency);
        lifetime->is_parked |= selected->is_handler;
    }
    for (uint32_t index = 0; index < selected->phis.count; index++)
        end_life(allocator, lifetime_of(allocator, selected->phis.items[index].value), count, block->frequency);
}

// An input joins its phi's web unless it lives on, or its web has another phi of this block.
static void join_webs(Allocator *allocator, Block *block) {
    const MachineBlock *selected = machine_block(allocator->machine, block);
    const LiveList *live_in = &scan_block(allocator, block)->live_in;
    if (selected->phis.count == 0)
        return;
    uint32_t is_taken = ++allocator->latest_mark;
    for (uint32_t index = 0; index < live_in->count; index++)
        web_of(lifetime_of(allocator, live_in->items[index].value))->mark = is_taken;
    for (uint32_t index = 0; index < selected->phis.count; index++)
        web_of(lifetime_of(allocator, selected->phis.items[index].value))->mark = is_taken;
    for (uint32_t index = 0; index < selected->phis.count; index++) {
        const Phi *phi = &selected->phis.items[index];
        Lifetime *result = lifetime_of(allocator, phi->value);
        result->is_in_web = true;
        for (uint32_t input = 0; input < block->predecessors.count; input++) {
            Lifetime *lifetime = lifetime_of(allocator, phi->inputs[input]);
            lifetime->use_weight += incoming_weight(block, input);
            if (phi->inputs[input]->home == HOME_SLOT && web_of(lifetime)->mark != is_taken) {
                web_of(lifetime)->web = web_of(result);
                lifetime->is_in_web = true;
            }
        }
    }
}

// The members of a web are one variable, so what one of them crosses, or is wanted in, concerns them all.
static void share_preferences(Allocator *allocator) {
    Machine *machine = allocator->machine;
    for (uint32_t index = 0; index < machine->values.count; index++) {
        Lifetime *lifetime = &allocator->lifetimes[index], *web = web_of(lifetime);
        if (web == lifetime)
            continue;
        web->call_weight += lifetime->call_weight;
        web->use_weight += lifetime->use_weight;
        web->crosses_division |= lifetime->crosses_division;
        if (lifetime->hint_weight > web->hint_weight) {
            web->hint_weight = lifetime->hint_weight;
            machine->values.items[web - allocator->lifetimes]->hint = machine->values.items[index]->hint;
        }
    }
}

void find_preferences(Allocator *allocator) {
    Graph *graph = allocator->machine->graph;
    for (uint32_t index = 0; index < allocator->machine->values.count; index++)
        allocator->lifetimes[index].web_register = NO_REGISTER;
    // Backward, so that inner loops and the merges inside a loop come before the code that leads to them.
    for (uint32_t index = graph->blocks.count; index-- > 0;)
        join_webs(allocator, graph->blocks.items[index]);
    InstructionList instructions = {0};
    for (uint32_t index = graph->blocks.count; index-- > 0;)
        weigh_block(allocator, graph->blocks.items[index], &instructions);
    share_preferences(allocator);
}
