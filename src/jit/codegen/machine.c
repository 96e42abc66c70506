#include "jit/codegen/machine.h"

#define AS_TRAITS(name, function, traits) [FORM_##name] = (traits),
const uint8_t form_traits[FORM_COUNT] = {FORMS(AS_TRAITS)};
#undef AS_TRAITS

Instruction *move_create(Machine *machine, Value *value, Register to, Register from) {
    Instruction *move = instruction_create(machine, FORM_MOVE, RIGHT + 1);
    move->operands[RESULT] = (Operand){value, ROLE_DEFINE | ROLE_ANYWHERE, NO_REGISTER, to};
    move->operands[RIGHT] = (Operand){value, ROLE_ANYWHERE, NO_REGISTER, from};
    return move;
}

void edge_set_moves(Machine *machine, MachineBlock *from, uint32_t successor_index, Instruction *moves) {
    if (from->edge_moves == NULL)
        from->edge_moves = ARENA_ZEROED(machine->arena, Instruction *, from->block->successors.count);
    from->edge_moves[successor_index] = moves;
}

static uint32_t extend_area(Frame *frame, uint32_t *area_size, uint32_t size, uint32_t alignment) {
    frame->needs_alignment |= alignment >= STACK_ALIGNMENT;
    *area_size = align_up(*area_size + size, MINIMUM(alignment, STACK_ALIGNMENT));
    return *area_size;
}

int32_t frame_add_local(Frame *frame, uint32_t size, uint32_t alignment) {
    return -(int32_t)extend_area(frame, &frame->locals_size, MAXIMUM(size, 1), MAXIMUM(alignment, 4));
}

int32_t frame_local_position(Frame *frame, const Local *local) {
    if (frame->local_positions[local->id] == 0)
        frame->local_positions[local->id] = frame_add_local(frame, local->size, local->alignment);
    return frame->local_positions[local->id];
}

int32_t frame_add_spill_slot(Frame *frame, Scalar type) {
    return (int32_t)extend_area(frame, &frame->spill_size, stack_slot_size(type), stack_slot_size(type));
}
