// emit_runtime.c: the sequences that the heap and the engine prescribe: allocation, barriers, throws and profiling.
#include "heap/heap.h"
#include "jit/codegen/emitter.h"
#include "threads/thread.h"

enum { OBJECT_ALIGNMENT = 8 };

// Throws.

static void emit_throw(Emitter *emitter, const SlowPath *path) {
    if (path->detail == ERROR_PENDING) {
        call_helper(emitter, HELPER_THROW_PENDING);
        return;
    }
    encode_constant(bytes(emitter), RDI, path->detail);
    encode(bytes(emitter), X64_XOR, SCALAR_I32, RSI, in_register(RSI));
    call_helper(emitter, HELPER_THROW_ERROR);
}

static bool is_same_site(const Emitter *emitter, const SlowPath *path) {
    const Node *node = emitter->instruction->node, *other = path->instruction->node;
    return node->il_offset == other->il_offset && node->inline_frame == other->inline_frame &&
           emitter->block->block->region == path->block->block->region;
}

static void throw_if(Emitter *emitter, ConditionCode code, ErrorKind kind) {
    SlowPath *path = emitter->latest_throw;
    if (path == NULL || path->detail != kind || !is_same_site(emitter, path)) {
        path = emitter->latest_throw = add_slow_path(emitter, emit_throw);
        path->detail = kind;
    }
    jump_if(emitter, code, &path->entry);
}

void emit_conditional_throw(Emitter *emitter, const Instruction *instruction) {
    throw_if(emitter, instruction->condition, instruction->immediate);
}

static void emit_doubtful_division(Emitter *emitter, const SlowPath *path) {
    const Instruction *instruction = path->instruction;
    encode(bytes(emitter), X64_TEST, instruction->size, SCRATCH, in_register(SCRATCH));
    throw_if(emitter, IF_NOT_EQUAL, ERROR_DIVIDE_BY_ZERO);
    // Only the smallest integer overflows when 1 is subtracted.
    encode_immediate(bytes(emitter), X64_CMP, instruction->size, source_place(emitter, instruction), 1);
    throw_if(emitter, IF_OVERFLOW, ERROR_OVERFLOW);
    jump_to(emitter, &path->resume);
}

// One comparison catches divisors of both 0 and -1.
void emit_check_division(Emitter *emitter, const Instruction *instruction) {
    encode(bytes(emitter), X64_LEA, instruction->size, SCRATCH, at_offset(instruction->operands[LEFT].reg, 1));
    encode_immediate(bytes(emitter), X64_CMP, instruction->size, in_register(SCRATCH), 1);
    detour_if(emitter, IF_BELOW_OR_EQUAL, emit_doubtful_division);
}

// Allocation.

// Makes the argument of a helper that takes two 32-bit halves. The high one is in the scratch register.
static void pack_argument(Emitter *emitter, const void *low) {
    encode_immediate(bytes(emitter), X64_SHL, SCALAR_I64, in_register(SCRATCH), 32);
    encode_immediate(bytes(emitter), X64_OR, SCALAR_I64, in_register(SCRATCH), (int32_t)(uintptr_t)low);
}

static void call_allocator(Emitter *emitter, const Instruction *instruction) {
    const Type *type = instruction->node->class_type;
    const Operand *length = &instruction->operands[LEFT];
    if (length->value != NULL) {
        move_register(emitter, SCALAR_I32, SCRATCH, length->reg);
        pack_argument(emitter, type);
    } else {
        encode_constant(bytes(emitter), SCRATCH, (int64_t)((uintptr_t)type | (uint64_t)instruction->immediate << 32));
    }
    call_helper(emitter, instruction->node->opcode == OP_NEW_ARRAY ? HELPER_ALLOCATE_ARRAY : HELPER_ALLOCATE_OBJECT);
    move_register(emitter, SCALAR_I64, result_register(instruction), SCRATCH);
}

static void emit_slow_allocation(Emitter *emitter, const SlowPath *path) {
    call_allocator(emitter, path->instruction);
    jump_to(emitter, &path->resume);
}

// Puts the end of the array in the scratch register, as array_allocation_size has it.
static void compute_array_end(Emitter *emitter, const Type *type, Register array, Register length) {
    uint32_t element_size = type->flags & 0xFFFF;
    bool needs_rounding = element_size % OBJECT_ALIGNMENT != 0;
    int32_t empty_size = (int32_t)(needs_rounding ? array_unaligned_size(type, 0) + OBJECT_ALIGNMENT - 1
                                                  : array_allocation_size(type, 0));
    uint8_t shift = 0;
    if (element_size <= 8 && (element_size & (element_size - 1)) == 0) {
        shift = (uint8_t)__builtin_ctz(element_size);
    } else {
        encode_three_immediate(bytes(emitter), X64_IMUL_IMMEDIATE, SCALAR_I32, SCRATCH, NO_REGISTER,
                               in_register(length), (int32_t)element_size);
        length = SCRATCH;
    }
    encode(bytes(emitter), X64_LEA, SCALAR_I64, SCRATCH, at_indexed(array, length, shift, empty_size));
    if (needs_rounding)
        encode_immediate(bytes(emitter), X64_AND, SCALAR_I64, in_register(SCRATCH), -OBJECT_ALIGNMENT);
}

void emit_allocate(Emitter *emitter, const Instruction *instruction) {
    CodeBuffer *buffer = bytes(emitter);
    const Type *type = instruction->node->class_type;
    const Operand *length = &instruction->operands[LEFT];
    Register result = result_register(instruction);
    bool is_array = instruction->node->opcode == OP_NEW_ARRAY;
    size_t size = is_array ? array_allocation_size(type, (uint32_t)instruction->immediate)
                           : MAXIMUM(align_up(type->allocation_size, OBJECT_ALIGNMENT), SMALLEST_OBJECT);
    if (size > HEAP_INLINE_ALLOCATION_LIMIT) {
        call_allocator(emitter, instruction);
        return;
    }
    SlowPath *slow = add_slow_path(emitter, emit_slow_allocation);
    if (length->value != NULL) {
        size_t longest = (HEAP_INLINE_ALLOCATION_LIMIT - size) / (type->flags & 0xFFFF);
        encode_immediate(buffer, X64_CMP, SCALAR_I32, in_register(length->reg), (int32_t)longest);
        jump_if(emitter, IF_ABOVE, &slow->entry);
    }
    Label start = assembler_here(&emitter->assembler);
    encode(buffer, X64_MOV, SCALAR_I64, result, at_thread(offsetof(Thread, allocation_next)));
    if (length->value != NULL)
        compute_array_end(emitter, type, result, length->reg);
    else
        encode(buffer, X64_LEA, SCALAR_I64, SCRATCH, at_offset(result, (int32_t)size));
    encode(buffer, X64_CMP, SCALAR_I64, SCRATCH, at_thread(offsetof(Thread, allocation_end)));
    jump_if(emitter, IF_ABOVE, &slow->entry);
    encode_immediate(buffer, X64_MOV, SCALAR_I32, at_offset(result, offsetof(Object, type)), (int32_t)(uintptr_t)type);
    if (length->value != NULL)
        encode_to(buffer, X64_MOV, SCALAR_I32, at_offset(result, LENGTH_OFFSET), length->reg);
    else if (is_array)
        encode_immediate(buffer, X64_MOV, SCALAR_I32, at_offset(result, LENGTH_OFFSET), instruction->immediate);
    encode_to(buffer, X64_MOV, SCALAR_I64, at_thread(offsetof(Thread, allocation_next)), SCRATCH);
    bind_label(emitter, &slow->resume);
    LIST_PUSH(emitter->machine->arena, emitter->restarts, (PendingRestart){start, slow->resume});
}

// The write barrier.

static void compute_old_offset(Emitter *emitter, const Instruction *instruction) {
    encode(bytes(emitter), X64_LEA, SCALAR_I64, SCRATCH, addressed_place(emitter, instruction));
    encode(bytes(emitter), X64_SUB, SCALAR_I64, SCRATCH, at_thread(offsetof(Thread, old_start)));
}

static void emit_store_into_old_object(Emitter *emitter, const SlowPath *path) {
    move_register(emitter, SCALAR_I64, SCRATCH, path->instruction->operands[LEFT].reg);
    encode(bytes(emitter), X64_SUB, SCALAR_I64, SCRATCH, at_thread(offsetof(Thread, young_start)));
    encode(bytes(emitter), X64_CMP, SCALAR_I64, SCRATCH, at_thread(offsetof(Thread, young_size)));
    jump_if(emitter, IF_ABOVE_OR_EQUAL, &path->resume);
    compute_old_offset(emitter, path->instruction);
    encode_card_marking(bytes(emitter));
    jump_to(emitter, &path->resume);
}

// Most stores go into young objects, so the address is tested first. Code that runs seldom calls a shared copy.
void emit_barrier(Emitter *emitter, const Instruction *instruction) {
    if (emitter->machine->graph->tier == TIER_BASELINE || emitter->block->block->frequency < 0.01F) {
        encode(bytes(emitter), X64_LEA, SCALAR_I64, SCRATCH, addressed_place(emitter, instruction));
        assembler_call(&emitter->assembler, barrier_stub());
        return;
    }
    compute_old_offset(emitter, instruction);
    encode(bytes(emitter), X64_CMP, SCALAR_I64, SCRATCH, at_thread(offsetof(Thread, old_size)));
    detour_if(emitter, IF_BELOW, emit_store_into_old_object);
}

// Preserving helpers.

static void emit_lazy_lookup(Emitter *emitter, const SlowPath *path) {
    const Node *node = path->instruction->node;
    encode_constant(bytes(emitter), SCRATCH, node->lazy.argument);
    call_helper(emitter, node->lazy.helper);
    move_register(emitter, SCALAR_I64, result_register(path->instruction), SCRATCH);
    jump_to(emitter, &path->resume);
}

void emit_load_lazy(Emitter *emitter, const Instruction *instruction) {
    Register result = result_register(instruction);
    encode(bytes(emitter), X64_MOV, SCALAR_I64, result, at_offset(NO_REGISTER, (int32_t)instruction->node->lazy.slot));
    encode(bytes(emitter), X64_TEST, SCALAR_I64, result, in_register(result));
    detour_if(emitter, IF_EQUAL, emit_lazy_lookup);
}

static void emit_help(Emitter *emitter, const SlowPath *path) {
    encode_constant(bytes(emitter), SCRATCH, path->instruction->immediate);
    call_helper(emitter, path->instruction->helper);
    jump_to(emitter, &path->resume);
}

void emit_help_if(Emitter *emitter, const Instruction *instruction) {
    detour_if(emitter, instruction->condition, emit_help);
}

static void emit_continuation_call(Emitter *emitter, const SlowPath *path) {
    CodeBuffer *buffer = bytes(emitter);
    encode_constant(buffer, SCRATCH, path->instruction->immediate);
    call_helper(emitter, path->instruction->helper);
    encode(buffer, X64_TEST, SCALAR_I64, SCRATCH, in_register(SCRATCH));
    jump_if(emitter, IF_EQUAL, &path->resume);
    move_register(emitter, SCALAR_I64, RDI, RBP);
    record_superseded_site(emitter);
    encode_unary(buffer, X64_CALL, SCALAR_I32, in_register(SCRATCH));
    emit_epilogue(emitter);
    encode_byte(buffer, BYTE_RET);
}

void emit_enter_continuation_if(Emitter *emitter, const Instruction *instruction) {
    detour_if(emitter, instruction->condition, emit_continuation_call);
}

void emit_profile(Emitter *emitter, const Instruction *instruction) {
    CodeBuffer *buffer = bytes(emitter);
    Register input = instruction->operands[LEFT].reg;
    Label *done = new_label(emitter);
    if (instruction->node->opcode == OP_PROFILE_CLASS) {
        encode(buffer, X64_TEST, SCALAR_I64, input, in_register(input));
        jump_if(emitter, IF_EQUAL, done);
        encode(buffer, X64_MOV, SCALAR_I32, SCRATCH, at_offset(input, offsetof(Object, type)));
    } else {
        encode(buffer, X64_LEA, SCALAR_I64, SCRATCH, at_offset(input, -1));
        encode_immediate(buffer, X64_CMP, SCALAR_I64, in_register(SCRATCH), INT32_MAX);
        jump_if(emitter, IF_ABOVE_OR_EQUAL, done);
        move_register(emitter, SCALAR_I32, SCRATCH, input);
    }
    pack_argument(emitter, instruction->node->profile);
    call_helper(emitter, HELPER_PROFILE_VALUE);
    bind_label(emitter, done);
}
