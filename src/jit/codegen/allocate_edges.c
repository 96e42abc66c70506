// allocate_edges.c: the moves that reconcile the two ends of each edge, and the final place of each spill store.
#include "jit/codegen/allocator.h"

// With more stores than this in cold code, one at a definition outside any loop is preferred for its size.
enum { MANY_STORES = 8 };

typedef LIST_OF(Operand) OperandList;

static void add_pair(Allocator *allocator, OperandList *pairs, Value *to, Register to_register, Value *from,
                     Register from_register) {
    if (to_register == from_register && (to_register != NO_REGISTER || to == from))
        return;
    LIST_PUSH(allocator->arena, *pairs, (Operand){.value = to, .reg = to_register});
    LIST_PUSH(allocator->arena, *pairs, (Operand){.value = from, .reg = from_register});
}

static void resolve_phis(Allocator *allocator, Block *from, uint32_t successor_index, OperandList *pairs) {
    const Block *to = from->successors.items[successor_index];
    const RegisterState *exit = &scan_block(allocator, from)->exit, *entry = &scan_block(allocator, to)->entry;
    const MachineBlock *selected = machine_block(allocator->machine, to);
    uint32_t input_index = selected->phis.count == 0 ? 0 : edge_predecessor_index(from, successor_index);
    for (uint32_t index = 0; index < selected->phis.count; index++) {
        Value *phi = selected->phis.items[index].value, *input = selected->phis.items[index].inputs[input_index];
        Register destination = register_holding(entry, phi), source = register_holding(exit, input);
        if (destination == NO_REGISTER) {
            lifetime_of(allocator, phi)->needs_slot = true;
            // They will probably share a slot, which then holds it already.
            if (!registers_contain(exit->dirty, source) &&
                web_of(lifetime_of(allocator, input)) == web_of(lifetime_of(allocator, phi)))
                source = NO_REGISTER;
        }
        allocator->phi_inputs += input->home == HOME_SLOT;
        allocator->coalesced_inputs += input->home == HOME_SLOT && destination == source && source != NO_REGISTER;
        add_pair(allocator, pairs, phi, destination, input, source);
    }
}

static void resolve_edge(Allocator *allocator, Block *from, uint32_t successor_index, OperandList *pairs) {
    const ScanBlock *to = scan_block(allocator, from->successors.items[successor_index]);
    const RegisterState *exit = &scan_block(allocator, from)->exit;
    pairs->count = 0;
    resolve_phis(allocator, from, successor_index, pairs);
    for (uint32_t index = 0; index < to->live_in.count; index++) {
        Value *value = to->live_in.items[index].value;
        Register source = value->current, destination = register_holding(&to->entry, value);
        if (destination != NO_REGISTER)
            add_pair(allocator, pairs, value, destination, value, source);
        if (registers_contain(exit->dirty, source) && !registers_contain(to->entry.dirty, destination)) {
            add_pair(allocator, pairs, value, NO_REGISTER, value, source);
            note_store(allocator, value, edge_frequency(from, successor_index));
        }
    }
    if (pairs->count == 0)
        return;
    Instruction *moves = instruction_create(allocator->machine, FORM_PARALLEL_MOVE, pairs->count);
    memcpy(moves->operands, pairs->items, pairs->count * sizeof(Operand));
    edge_set_moves(allocator->machine, machine_block(allocator->machine, from), successor_index, moves);
}

void resolve_edges(Allocator *allocator) {
    OperandList pairs = {0};
    FOR_EACH_BLOCK (allocator->machine->graph, block) {
        const RegisterState *exit = &scan_block(allocator, block)->exit;
        FOR_EACH_REGISTER (exit->occupied, reg)
            exit->holders[reg]->current = reg;
        uint32_t count = block->last->opcode == OP_ENTER_TRY ? 1 : block->successors.count;
        for (uint32_t index = 0; index < count; index++)
            resolve_edge(allocator, block, index, &pairs);
        FOR_EACH_REGISTER (exit->occupied, reg)
            exit->holders[reg]->current = NO_REGISTER;
    }
}

static bool is_stored_at_definition(const Allocator *allocator, const Value *value) {
    const Lifetime *lifetime = lifetime_of(allocator, value);
    if (lifetime->store_count == 0)
        return false;
    float frequency = lifetime->block->frequency;
    return frequency <= lifetime->store_weight * 1.1F || (lifetime->store_count > MANY_STORES && frequency <= 1);
}

static bool is_idle(const Allocator *allocator, const Operand *to, const Operand *from) {
    if (to->reg != NO_REGISTER)
        return false;
    if (from->reg == NO_REGISTER)
        return from->value->home == HOME_SLOT && from->value->slot == to->value->slot;
    return to->value == from->value && is_stored_at_definition(allocator, to->value);
}

static void prune_edge(const Allocator *allocator, Instruction **edge) {
    Instruction *moves = *edge;
    uint32_t count = 0;
    for (uint32_t index = 0; moves != NULL && index < moves->operand_count; index += 2) {
        if (is_idle(allocator, &moves->operands[index], &moves->operands[index + 1]))
            continue;
        moves->operands[count++] = moves->operands[index];
        moves->operands[count++] = moves->operands[index + 1];
    }
    if (count == 0)
        *edge = NULL;
    else
        moves->operand_count = count;
}

static Instruction **store_if_due(Allocator *allocator, Instruction **link, Value *value, Register reg) {
    if (reg == NO_REGISTER || !is_stored_at_definition(allocator, value))
        return link;
    return instruction_insert(link, move_create(allocator->machine, value, NO_REGISTER, reg));
}

static void place_stores_in(Allocator *allocator, Block *block) {
    MachineBlock *selected = machine_block(allocator->machine, block);
    Instruction **link = &selected->first;
    for (uint32_t index = 0; index < selected->phis.count; index++) {
        Value *phi = selected->phis.items[index].value;
        link = store_if_due(allocator, link, phi, register_holding(&scan_block(allocator, block)->entry, phi));
    }
    for (Instruction *instruction; (instruction = *link) != NULL;) {
        if (instruction->form == FORM_MOVE && instruction->node == NULL) {
            if (is_idle(allocator, &instruction->operands[RESULT], &instruction->operands[RIGHT]))
                *link = instruction->next;
            else
                link = &instruction->next;
            continue;
        }
        link = &instruction->next;
        FOR_EACH_OPERAND (instruction, operand)
            if (operand_is(operand, ROLE_DEFINE))
                link = store_if_due(allocator, link, operand->value, operand->reg);
    }
    bool has_moves = false;
    for (uint32_t index = 0; selected->edge_moves != NULL && index < block->successors.count; index++) {
        prune_edge(allocator, &selected->edge_moves[index]);
        has_moves |= selected->edge_moves[index] != NULL;
    }
    if (!has_moves)
        selected->edge_moves = NULL;
}

void place_stores(Allocator *allocator) {
    FOR_EACH_BLOCK (allocator->machine->graph, block)
        place_stores_in(allocator, block);
}
