// allocate_entry.c: what the registers hold at the start of a block that is not a loop's header.
#include "jit/codegen/allocator.h"

// A value that only some predecessors have in a register is fetched by the others if it is used within this distance.
enum { NEAR_DISTANCE = CALL_DISTANCE };
// Only this many predecessors have a say.
enum { MAXIMUM_VOTERS = 8 };

typedef struct {
    const RegisterState *state;
    uint32_t index; // Among the predecessors.
    float share;
} Voter;

typedef struct {
    Voter voters[MAXIMUM_VOTERS]; // The hottest first.
    uint32_t count;
} Electorate;

typedef struct {
    float in_register, dirty; // Shares of the traffic.
    Register first;           // Its register in the hottest predecessor that has it in one.
} Tally;

float incoming_weight(const Block *block, uint32_t predecessor_index) {
    const Block *from = block->predecessors.items[predecessor_index];
    // Every edge counts for something, so that shares are defined among cold blocks too.
    const float least = 1e-9F;
    if (from->successors.count > 2)
        return least + MINIMUM(from->frequency, block->frequency / (float)block->predecessors.count);
    return least + edge_frequency(from, from->successors.items[0] == block ? 0 : 1);
}

uint32_t hottest_predecessor(const Allocator *allocator) {
    const Block *block = allocator->block;
    uint32_t hottest = 0;
    float greatest = -1;
    for (uint32_t index = 0; index < block->predecessors.count; index++) {
        if (block->predecessors.items[index]->order < block->order && incoming_weight(block, index) > greatest) {
            greatest = incoming_weight(block, index);
            hottest = index;
        }
    }
    return hottest;
}

static void gather_voters(const Allocator *allocator, Electorate *electorate) {
    const Block *block = allocator->block;
    for (uint32_t index = 0; index < block->predecessors.count; index++) {
        Voter voter = {&scan_block(allocator, block->predecessors.items[index])->exit, index,
                       incoming_weight(block, index)};
        if (electorate->count == MAXIMUM_VOTERS && voter.share <= electorate->voters[MAXIMUM_VOTERS - 1].share)
            continue;
        electorate->count = MINIMUM(electorate->count + 1, MAXIMUM_VOTERS);
        uint32_t rank = electorate->count - 1;
        for (; rank > 0 && electorate->voters[rank - 1].share < voter.share; rank--)
            electorate->voters[rank] = electorate->voters[rank - 1];
        electorate->voters[rank] = voter;
    }
    float total = 0;
    for (uint32_t index = 0; index < electorate->count; index++)
        total += electorate->voters[index].share;
    for (uint32_t index = 0; index < electorate->count; index++)
        electorate->voters[index].share /= total;
}

// `inputs` is NULL unless the value is a phi. A constant input is as good as one in a register.
static Tally count_votes(const Electorate *electorate, const Value *value, Value *const *inputs) {
    Tally tally = {.first = NO_REGISTER};
    for (uint32_t index = 0; index < electorate->count; index++) {
        const Voter *voter = &electorate->voters[index];
        const Value *held = inputs != NULL ? inputs[voter->index] : value;
        Register reg = register_holding(voter->state, held);
        if (reg != NO_REGISTER || (inputs != NULL && held->home != HOME_SLOT))
            tally.in_register += voter->share;
        if (registers_contain(voter->state->dirty, reg))
            tally.dirty += voter->share;
        if (tally.first == NO_REGISTER)
            tally.first = reg;
    }
    return tally;
}

// Where the start of the loop around the block has the value; NO_REGISTER if nowhere.
static Register planned_register(const Allocator *allocator, const Value *value) {
    const ScanLoop *loop = scan_block(allocator, allocator->block)->loop;
    return loop == NULL ? NO_REGISTER : register_holding(&scan_block(allocator, loop->header)->entry, value);
}

static void admit(Allocator *allocator, const Electorate *electorate, LiveValue live, bool may_move) {
    Value *value = live.value;
    if (value->current != NO_REGISTER)
        return;
    Tally tally = count_votes(electorate, value, NULL);
    if (tally.first == NO_REGISTER)
        return;
    Register planned = planned_register(allocator, value);
    float needed = planned != NO_REGISTER || live.distance < NEAR_DISTANCE ? 0.25F : 0.9F;
    if (tally.in_register < needed)
        return;
    Register reg = tally.first;
    if (!may_move && register_holding(electorate->voters[0].state, value) == NO_REGISTER)
        return;
    if (may_move && planned != NO_REGISTER && !registers_contain(allocator->state.occupied, planned))
        reg = planned;
    if (!registers_contain(allocator->state.occupied, reg))
        occupy_register(allocator, value, reg, tally.dirty > 0.1F);
}

// With `may_move` unset, a phi only takes over a register that one of its inputs is in.
static void admit_phi(Allocator *allocator, const Electorate *electorate, const Phi *phi, bool may_move) {
    Lifetime *lifetime = lifetime_of(allocator, phi->value), *web = web_of(lifetime);
    if (phi->value->current != NO_REGISTER)
        return;
    Tally tally = count_votes(electorate, phi->value, phi->inputs);
    if (tally.in_register < 0.5F && phi->distance >= NEAR_DISTANCE)
        return;
    lifetime->last_use = NEVER;
    Register reg = tally.first;
    const ScanLoop *loop = scan_block(allocator, allocator->block)->loop;
    if (loop != NULL &&
        registers_contain(scan_block(allocator, loop->header)->entry.occupied & ~allocator->state.occupied,
                          web->web_register))
        reg = web->web_register;
    else if (may_move)
        reg = choose_free_register(allocator, phi->value, ALL_REGISTERS, reg);
    if (reg == NO_REGISTER || registers_contain(allocator->state.occupied, reg))
        return;
    occupy_register(allocator, phi->value, reg, true);
    if (web->web_register == NO_REGISTER)
        web->web_register = reg;
}

void enter_block(Allocator *allocator) {
    const LiveList *live_in = &scan_block(allocator, allocator->block)->live_in;
    const MachineBlock *selected = machine_block(allocator->machine, allocator->block);
    Electorate electorate = {0};
    gather_voters(allocator, &electorate);
    for (int may_move = false; may_move <= true; may_move++) {
        for (uint32_t index = 0; !may_move && index < live_in->count; index++)
            admit(allocator, &electorate, live_in->items[index], false);
        for (uint32_t index = 0; index < selected->phis.count; index++)
            admit_phi(allocator, &electorate, &selected->phis.items[index], may_move);
    }
    for (uint32_t index = 0; electorate.count > 1 && index < live_in->count; index++)
        admit(allocator, &electorate, live_in->items[index], true);
}
