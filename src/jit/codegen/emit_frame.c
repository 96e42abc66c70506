// emit_frame.c: the layout of the frame, and the code that builds it, grows it and takes it down.
#include "arch/x64/cpu.h"
#include "jit/codegen/emitter.h"
#include "jit/ir/vectors.h"

enum { GUARD_PAGE_SIZE = 4096, LARGEST_UNROLLED_CLEARING = 128 };

static int32_t saved_size(const Emitter *emitter) {
    return __builtin_popcount(emitter->saved_registers) * 8;
}

static int32_t outgoing_size(const Emitter *emitter) {
    return (int32_t)align_up(emitter->machine->frame.outgoing_size, STACK_ALIGNMENT);
}

static Place stack_pointer_slot(const Emitter *emitter) {
    return at_offset(RBP, emitter->machine->frame.stack_pointer_slot - emitter->locals_top);
}

void lay_out_frame(Emitter *emitter) {
    const Frame *frame = &emitter->machine->frame;
    size_t alignment = frame->needs_alignment ? STACK_ALIGNMENT : 8;
    emitter->saved_registers = frame->used_registers & CALLEE_SAVED_REGISTERS;
    emitter->spill_top = (int32_t)align_up(saved_size(emitter), alignment);
    emitter->locals_top = (int32_t)align_up(emitter->spill_top + frame->spill_size, alignment);
    // A tail call copies its arguments from the outgoing area into the trampoline's, so the two must be apart.
    uint32_t used = MAXIMUM(emitter->locals_top + frame->locals_size, frame->tail_area_size);
    emitter->frame_size = (int32_t)align_up(used, STACK_ALIGNMENT) + outgoing_size(emitter);
}

// Lowers RSP to the scratch register, touching each page on the way so that it cannot step over the guard.
static void probe_down_to_scratch(Emitter *emitter) {
    Label *loop = new_label(emitter);
    bind_label(emitter, loop);
    encode_to(bytes(emitter), X64_TEST, SCALAR_I32, at_offset(RSP, 0), RAX);
    encode_immediate(bytes(emitter), X64_SUB, SCALAR_I64, in_register(RSP), GUARD_PAGE_SIZE);
    encode(bytes(emitter), X64_CMP, SCALAR_I64, RSP, in_register(SCRATCH));
    jump_if(emitter, IF_ABOVE, loop);
    move_register(emitter, SCALAR_I64, RSP, SCRATCH);
    encode_to(bytes(emitter), X64_TEST, SCALAR_I32, at_offset(RSP, 0), RAX);
}

// Copies or clears a multiple of two vectors. `source` is NO_REGISTER to clear.
static void loop_over_block(Emitter *emitter, Place destination, Register source, int32_t size) {
    Label *loop = new_label(emitter);
    if (source == NO_REGISTER)
        clear_vector_register(emitter, VECTOR_SCRATCH);
    encode_constant(bytes(emitter), SCRATCH, -size);
    bind_label(emitter, loop);
    // Only writing a wide register would leave upper halves to be cleaned.
    Scalar piece = source == NO_REGISTER && cpu_has(CPU_AVX2) ? SCALAR_V256 : SCALAR_V128;
    int32_t step = (int32_t)scalar_size(piece),
            trip = size % (4 * NARROW_VECTOR_BYTES) == 0 ? 4 * NARROW_VECTOR_BYTES : 2 * NARROW_VECTOR_BYTES;
    for (int32_t end = size; end < size + trip; end += step) {
        if (source != NO_REGISTER)
            encode(bytes(emitter), X64_MOVUPS, SCALAR_V128, VECTOR_SCRATCH, at_indexed(source, SCRATCH, 0, end));
        encode_to(bytes(emitter), X64_MOVUPS, piece,
                  at_indexed(destination.base, SCRATCH, 0, destination.displacement + end), VECTOR_SCRATCH);
    }
    encode_immediate(bytes(emitter), X64_ADD, SCALAR_I64, in_register(SCRATCH), trip);
    jump_if(emitter, IF_NOT_EQUAL, loop);
}

void emit_block_loop(Emitter *emitter, const Instruction *instruction) {
    const Operand *source = &instruction->operands[RIGHT];
    loop_over_block(emitter, at_offset(instruction->operands[LEFT].reg, 0),
                    source->value != NULL ? source->reg : NO_REGISTER, instruction->immediate);
}

static void clear_frame(Emitter *emitter, int32_t end, int32_t size) {
    int32_t next = end - size;
    if (size > LARGEST_UNROLLED_CLEARING) {
        int32_t looped = size - size % (2 * NARROW_VECTOR_BYTES);
        loop_over_block(emitter, at_offset(RBP, next), NO_REGISTER, looped);
        next += looped;
    } else if (size >= NARROW_VECTOR_BYTES) {
        clear_vector_register(emitter, VECTOR_SCRATCH);
    }
    for (; end - next >= NARROW_VECTOR_BYTES; next += NARROW_VECTOR_BYTES)
        encode_to(bytes(emitter), X64_MOVUPS, SCALAR_V128, at_offset(RBP, next), VECTOR_SCRATCH);
    if (next != end)
        encode_immediate(bytes(emitter), X64_MOV, SCALAR_I64, at_offset(RBP, next), 0);
}

void emit_prologue(Emitter *emitter) {
    CodeBuffer *buffer = bytes(emitter);
    encode_push(buffer, RBP);
    encode_to(buffer, X64_MOV, SCALAR_I64, in_register(RBP), RSP);
    FOR_EACH_REGISTER (emitter->saved_registers, reg)
        encode_push(buffer, reg);
    int32_t rest = emitter->frame_size - saved_size(emitter);
    if (rest >= GUARD_PAGE_SIZE) {
        encode(buffer, X64_LEA, SCALAR_I64, SCRATCH, at_offset(RSP, -rest));
        probe_down_to_scratch(emitter);
    } else if (rest != 0) {
        encode_immediate(buffer, X64_SUB, SCALAR_I64, in_register(RSP), rest);
    }
    // A loop without calls may never change a register in which baseline code has left an outdated reference.
    RegisterSet unused = CALLER_SAVED_REGISTERS & ~VECTOR_REGISTERS & ~REGISTER_BIT(RDI);
    FOR_EACH_REGISTER (emitter->machine->graph->loop != NULL ? unused : 0, reg)
        encode(buffer, X64_XOR, SCALAR_I32, reg, in_register(reg));
    if (emitter->machine->frame.starts_clean)
        clear_frame(emitter, -saved_size(emitter), rest);
    if (emitter->machine->graph->has_stack_allocation)
        encode_to(buffer, X64_MOV, SCALAR_I64, stack_pointer_slot(emitter), RSP);
    clear_frame(emitter, -emitter->locals_top, (int32_t)emitter->machine->frame.zeroed_size);
}

void restore_saved_registers(Emitter *emitter) {
    int32_t offset = 0;
    FOR_EACH_REGISTER (emitter->saved_registers, reg)
        encode(bytes(emitter), X64_MOV, SCALAR_I64, reg, at_offset(RBP, offset -= 8));
}

void emit_epilogue(Emitter *emitter) {
    int32_t rest = emitter->frame_size - saved_size(emitter);
    if (emitter->machine->graph->has_stack_allocation || emitter->machine->graph->tier == TIER_BASELINE) {
        restore_saved_registers(emitter);
        encode_byte(bytes(emitter), BYTE_LEAVE);
        return;
    }
    if (rest != 0)
        encode_immediate(bytes(emitter), X64_ADD, SCALAR_I64, in_register(RSP), rest);
    for (int reg = R15; reg >= RAX; reg--)
        if (registers_contain(emitter->saved_registers, reg))
            encode_pop(bytes(emitter), reg);
    encode_pop(bytes(emitter), RBP);
}

void emit_return(Emitter *emitter, const Instruction *instruction) {
    pass_operands(emitter, instruction);
    clean_vector_state(emitter, instruction);
    emit_epilogue(emitter);
    encode_byte(bytes(emitter), BYTE_RET);
}

void emit_resume_point(Emitter *emitter, const Instruction *instruction) {
    PendingResumePoint pending = {instruction->node->counter, assembler_here(&emitter->assembler)};
    LIST_PUSH(emitter->machine->arena, emitter->resume_points, pending);
}

void emit_resume_baseline(Emitter *emitter, const Instruction *instruction) {
    clean_vector_state(emitter, instruction);
    emit_epilogue(emitter);
    encode_pop(bytes(emitter), SCRATCH);
    assembler_jump_away(&emitter->assembler, instruction->node->integer);
}

// A filter runs on top of the stack, so it needs an outgoing area of its own; the rest aligns it.
static int32_t filter_frame_size(const Emitter *emitter) {
    return outgoing_size(emitter) + 8;
}

void emit_receive(Emitter *emitter, const Instruction *instruction) {
    if (emitter->block->is_filter)
        encode_immediate(bytes(emitter), X64_SUB, SCALAR_I64, in_register(RSP), filter_frame_size(emitter));
    else if (emitter->block->is_handler && emitter->machine->graph->has_stack_allocation)
        encode(bytes(emitter), X64_MOV, SCALAR_I64, RSP, stack_pointer_slot(emitter));
    else if (emitter->block->is_handler)
        encode(bytes(emitter), X64_LEA, SCALAR_I64, RSP, at_offset(RBP, -emitter->frame_size));
    receive_operands(emitter, instruction);
}

void emit_end_filter(Emitter *emitter, const Instruction *instruction) {
    pass_operands(emitter, instruction);
    encode_immediate(bytes(emitter), X64_ADD, SCALAR_I64, in_register(RSP), filter_frame_size(emitter));
    encode_byte(bytes(emitter), BYTE_RET);
}

// The new memory takes the place of the outgoing area, which moves down.
void emit_stack_allocate(Emitter *emitter, const Instruction *instruction) {
    CodeBuffer *buffer = bytes(emitter);
    Register result = result_register(instruction);
    Label *done = new_label(emitter), *fits = new_label(emitter);
    record_site(emitter);
    load_operand(emitter, result, &instruction->operands[LEFT]);
    encode(buffer, X64_TEST, SCALAR_I64, result, in_register(result));
    jump_if(emitter, IF_EQUAL, done);
    move_register(emitter, SCALAR_I64, SCRATCH, RSP);
    encode(buffer, X64_SUB, SCALAR_I64, SCRATCH, in_register(result));
    jump_if(emitter, IF_ABOVE_OR_EQUAL, fits);
    encode_constant(buffer, SCRATCH, 0);
    bind_label(emitter, fits);
    encode_immediate(buffer, X64_AND, SCALAR_I64, in_register(SCRATCH), -STACK_ALIGNMENT);
    move_register(emitter, SCALAR_I64, result, RSP);
    probe_down_to_scratch(emitter);
    encode_to(buffer, X64_MOV, SCALAR_I64, stack_pointer_slot(emitter), RSP);

    if (instruction->node->zeroes) {
        Label *loop = new_label(emitter);
        clear_vector_register(emitter, VECTOR_SCRATCH);
        bind_label(emitter, loop);
        encode_immediate(buffer, X64_SUB, SCALAR_I64, in_register(result), NARROW_VECTOR_BYTES);
        encode_to(buffer, X64_MOVUPS, SCALAR_V128, at_offset(result, outgoing_size(emitter)), VECTOR_SCRATCH);
        encode(buffer, X64_CMP, SCALAR_I64, result, in_register(RSP));
        jump_if(emitter, IF_ABOVE, loop);
    }
    encode(buffer, X64_LEA, SCALAR_I64, result, at_offset(RSP, outgoing_size(emitter)));
    bind_label(emitter, done);
}
