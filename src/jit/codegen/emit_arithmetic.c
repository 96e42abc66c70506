// emit_arithmetic.c: the forms that are one x86 instruction and its moves, and the conversions that need several.
#include "arch/x64/cpu.h"
#include "jit/codegen/emitter.h"

static void encode_with_source(Emitter *emitter, const Instruction *instruction, Register left, Place source) {
    if (instruction->has_immediate)
        encode_three_immediate(bytes(emitter), instruction->mnemonic, instruction->size, result_register(instruction),
                               left, source, instruction->immediate);
    else
        encode_three(bytes(emitter), instruction->mnemonic, instruction->size, result_register(instruction), left,
                     source);
}

void emit_compute(Emitter *emitter, const Instruction *instruction) {
    Place source = source_place(emitter, instruction);
    Register result = result_register(instruction), merged = NO_REGISTER;
    if (mnemonic_has(instruction->mnemonic, MERGES)) {
        // Take the rest of the result from something that is ready, rather than wait for its register's last value.
        bool has_vector_source = source.kind == PLACE_REGISTER && register_is_vector(source.base);
        merged = has_vector_source && cpu_has(CPU_AVX2) ? source.base : result;
        if (!place_is(source, merged))
            clear_vector_register(emitter, result);
    }
    encode_with_source(emitter, instruction, merged, source);
}

void emit_three(Emitter *emitter, const Instruction *instruction) {
    encode_with_source(emitter, instruction, instruction->operands[LEFT].reg, source_place(emitter, instruction));
}

// LEA saves the move when the left operand has to survive.
static bool emit_as_address(Emitter *emitter, const Instruction *instruction) {
    Register result = result_register(instruction), left = instruction->operands[LEFT].reg;
    const Operand *right = &instruction->operands[RIGHT];
    int32_t immediate = instruction->immediate;
    if (left == result || left == NO_REGISTER || instruction->flags_are_needed)
        return false;
    Place sum;
    if (instruction->mnemonic == X64_ADD && instruction->has_immediate)
        sum = at_offset(left, immediate);
    else if (instruction->mnemonic == X64_SUB && instruction->has_immediate && immediate != INT32_MIN)
        sum = at_offset(left, -immediate);
    else if (instruction->mnemonic == X64_ADD && right->value != NULL && right->reg != NO_REGISTER &&
             right->reg != result)
        sum = at_indexed(left, right->reg, 0, 0);
    else if (instruction->mnemonic == X64_SHL && immediate <= 3)
        sum = immediate == 1 ? at_indexed(left, left, 0, 0) : at_indexed(NO_REGISTER, left, immediate, 0);
    else
        return false;
    encode(bytes(emitter), X64_LEA, instruction->size, result, sum);
    return true;
}

void emit_binary(Emitter *emitter, const Instruction *instruction) {
    Register result = result_register(instruction);
    const Operand *left = &instruction->operands[LEFT], *right = &instruction->operands[RIGHT];
    if (emit_as_address(emitter, instruction))
        return;
    // The allocator lets the result share the right operand's register only if the operation commutes.
    if (right->value != NULL && right->reg == result && left->reg != result) {
        encode(bytes(emitter), instruction->mnemonic, instruction->size, result, operand_place(emitter, left));
        return;
    }
    load_operand(emitter, result, left);
    if (right->value == NULL && !instruction->source_is_memory)
        encode_immediate(bytes(emitter), instruction->mnemonic, instruction->size, in_register(result),
                         instruction->immediate);
    else
        encode_with_source(emitter, instruction, result, source_place(emitter, instruction));
}

void emit_unary(Emitter *emitter, const Instruction *instruction) {
    load_operand(emitter, result_register(instruction), &instruction->operands[LEFT]);
    encode_unary(bytes(emitter), instruction->mnemonic, instruction->size, in_register(result_register(instruction)));
}

void emit_byte_swap(Emitter *emitter, const Instruction *instruction) {
    load_operand(emitter, result_register(instruction), &instruction->operands[LEFT]);
    encode_byte_swap(bytes(emitter), instruction->size, result_register(instruction));
}

void emit_lane_shift(Emitter *emitter, const Instruction *instruction) {
    Register result = result_register(instruction), source = instruction->operands[LEFT].reg;
    if (!cpu_has(CPU_AVX2)) {
        move_register(emitter, instruction->size, result, source);
        source = result;
    }
    encode_lane_shift(bytes(emitter), instruction->mnemonic, instruction->size, result, source, instruction->immediate);
}

void emit_fused(Emitter *emitter, const Instruction *instruction) {
    load_operand(emitter, result_register(instruction), &instruction->operands[LEFT]);
    encode_with_source(emitter, instruction, instruction->operands[THIRD].reg, source_place(emitter, instruction));
}

// The immediate's upper four bits name the register of the mask.
void emit_blend(Emitter *emitter, const Instruction *instruction) {
    encode_three_immediate(bytes(emitter), instruction->mnemonic, instruction->size, result_register(instruction),
                           instruction->operands[LEFT].reg, source_place(emitter, instruction),
                           (instruction->operands[THIRD].reg - XMM0) << 4);
}

void emit_extract(Emitter *emitter, const Instruction *instruction) {
    if (instruction->has_immediate)
        encode_three_immediate(bytes(emitter), instruction->mnemonic, instruction->size,
                               instruction->operands[LEFT].reg, NO_REGISTER, in_register(result_register(instruction)),
                               instruction->immediate);
    else
        encode_to(bytes(emitter), instruction->mnemonic, instruction->size, in_register(result_register(instruction)),
                  instruction->operands[LEFT].reg);
}

void emit_compare(Emitter *emitter, const Instruction *instruction) {
    encode(bytes(emitter), instruction->mnemonic, instruction->size, instruction->operands[LEFT].reg,
           source_place(emitter, instruction));
}

void emit_modify(Emitter *emitter, const Instruction *instruction) {
    Place place = source_place(emitter, instruction);
    Mnemonic mnemonic = instruction->mnemonic;
    if (instruction->operands[LEFT].value != NULL)
        encode_to(bytes(emitter), mnemonic, instruction->size, place, instruction->operands[LEFT].reg);
    else if (!instruction->has_immediate)
        encode_unary(bytes(emitter), mnemonic, instruction->size, place);
    else if (mnemonic == X64_CMP && instruction->immediate == 0 && place.kind == PLACE_REGISTER)
        encode(bytes(emitter), X64_TEST, instruction->size, place.base, place);
    else
        encode_immediate(bytes(emitter), mnemonic, instruction->size, place, instruction->immediate);
}

void emit_shift_by_cl(Emitter *emitter, const Instruction *instruction) {
    Register result = result_register(instruction);
    Register work = result == RCX || result == instruction->operands[RIGHT].reg ? SCRATCH : result;
    // A count of zero must clear the upper half of an I32 too.
    encode(bytes(emitter), X64_MOV, instruction->size, work, operand_place(emitter, &instruction->operands[LEFT]));
    load_operand(emitter, RCX, &instruction->operands[RIGHT]);
    encode_unary(bytes(emitter), instruction->mnemonic, instruction->size, in_register(work));
    move_register(emitter, instruction->size, result, work);
}

void emit_accumulate(Emitter *emitter, const Instruction *instruction) {
    Mnemonic mnemonic = instruction->mnemonic;
    bool divides = mnemonic == X64_DIV || mnemonic == X64_IDIV;
    Place source = source_place(emitter, instruction);
    if (place_is(source, RAX) || (divides && place_is(source, RDX))) {
        move_register(emitter, instruction->size, SCRATCH, source.base);
        source = in_register(SCRATCH);
    }
    load_operand(emitter, RAX, &instruction->operands[LEFT]);
    if (mnemonic == X64_IDIV)
        encode_extend_accumulator(bytes(emitter), instruction->size);
    if (mnemonic == X64_DIV)
        encode(bytes(emitter), X64_XOR, SCALAR_I32, RDX, in_register(RDX));
    encode_unary(bytes(emitter), mnemonic, instruction->size, source);
    move_register(emitter, instruction->size, result_register(instruction), instruction->operands[RESULT].hint);
}

void emit_set(Emitter *emitter, const Instruction *instruction) {
    Register result = result_register(instruction);
    ConditionCode code = instruction->condition;
    // Clearing the register first, without the flags, also frees SETcc from waiting for its old value.
    encode_constant(bytes(emitter), result, 0);
    if (code < IF_FLOATS_EQUAL) {
        encode_set(bytes(emitter), code, result);
        return;
    }
    encode_set(bytes(emitter), code == IF_FLOATS_EQUAL ? IF_EQUAL : IF_NOT_EQUAL, result);
    encode_constant(bytes(emitter), SCRATCH, code == IF_FLOATS_DIFFER);
    encode_conditional_move(bytes(emitter), IF_PARITY, SCALAR_I32, result, in_register(SCRATCH));
}

void emit_choose(Emitter *emitter, const Instruction *instruction) {
    Register result = result_register(instruction);
    const Operand *otherwise = &instruction->operands[LEFT], *chosen = &instruction->operands[RIGHT];
    ConditionCode code = instruction->condition;
    if (chosen->reg == result) {
        chosen = otherwise;
        code = condition_code_negated(code);
    } else {
        load_operand(emitter, result, otherwise);
    }
    if (!register_is_vector(result) && code < IF_FLOATS_EQUAL) {
        encode_conditional_move(bytes(emitter), code, instruction->size, result, operand_place(emitter, chosen));
        return;
    }
    Label *done = new_label(emitter);
    jump_if(emitter, condition_code_negated(code), done);
    load_operand(emitter, result, chosen);
    bind_label(emitter, done);
    if (instruction->size == SCALAR_I32)
        encode(bytes(emitter), X64_MOV, SCALAR_I32, result, in_register(result));
}

// Halves the value, keeping the lost bit so that it still rounds correctly, and doubles the result.
static void emit_large_unsigned(Emitter *emitter, const SlowPath *path) {
    const Instruction *instruction = path->instruction;
    Register result = result_register(instruction);
    Label *is_even = new_label(emitter);
    move_register(emitter, SCALAR_I64, SCRATCH, instruction->operands[LEFT].reg);
    encode_immediate(bytes(emitter), X64_SHR, SCALAR_I64, in_register(SCRATCH), 1);
    jump_if(emitter, IF_ABOVE_OR_EQUAL, is_even);
    encode_immediate(bytes(emitter), X64_OR, SCALAR_I64, in_register(SCRATCH), 1);
    bind_label(emitter, is_even);
    encode_three(bytes(emitter), instruction->mnemonic, SCALAR_I64, result, result, in_register(SCRATCH));
    encode_three(bytes(emitter), X64_ADDS, instruction->size, result, result, in_register(result));
    jump_to(emitter, &path->resume);
}

void emit_unsigned_to_float(Emitter *emitter, const Instruction *instruction) {
    Register result = result_register(instruction), input = instruction->operands[LEFT].reg;
    clear_vector_register(emitter, result);
    encode_three(bytes(emitter), instruction->mnemonic, SCALAR_I64, result, result, in_register(input));
    encode(bytes(emitter), X64_TEST, SCALAR_I64, input, in_register(input));
    detour_if(emitter, IF_SIGN, emit_large_unsigned);
}

static void emit_signed_saturation(Emitter *emitter, const SlowPath *path) {
    const Instruction *instruction = path->instruction;
    const Operand *input = &instruction->operands[LEFT];
    Register result = result_register(instruction);
    Label *is_not_a_number = new_label(emitter);
    clear_vector_register(emitter, VECTOR_SCRATCH);
    encode(bytes(emitter), X64_UCOMIS, input->value->type, input->reg, in_register(VECTOR_SCRATCH));
    jump_if(emitter, IF_PARITY, is_not_a_number);
    jump_if(emitter, IF_BELOW, &path->resume);
    encode_unary(bytes(emitter), X64_NOT, instruction->size, in_register(result));
    jump_to(emitter, &path->resume);
    bind_label(emitter, is_not_a_number);
    encode_constant(bytes(emitter), result, 0);
    jump_to(emitter, &path->resume);
}

static void emit_unsigned_saturation(Emitter *emitter, const SlowPath *path) {
    const Instruction *instruction = path->instruction;
    const Operand *input = &instruction->operands[LEFT];
    Register result = result_register(instruction);
    Scalar type = input->value->type;
    CodeBuffer *buffer = bytes(emitter);
    encode_constant(buffer, result, 0);
    clear_vector_register(emitter, VECTOR_SCRATCH);
    encode(buffer, X64_UCOMIS, type, input->reg, in_register(VECTOR_SCRATCH));
    jump_if(emitter, IF_BELOW_OR_EQUAL, &path->resume);
    if (instruction->size != SCALAR_I32) {
        // From 2^63 up to 2^64, the value less 2^64 has the same bits as a signed integer.
        Place two_to_the_64 = literal_place(emitter, type, type == SCALAR_F32 ? 0x5F800000 : 0x43F0000000000000);
        move_register(emitter, type, VECTOR_SCRATCH, input->reg);
        encode_three(buffer, X64_SUBS, type, VECTOR_SCRATCH, VECTOR_SCRATCH, two_to_the_64);
        encode(buffer, instruction->mnemonic, SCALAR_I64, result, in_register(VECTOR_SCRATCH));
        encode(buffer, X64_UCOMIS, type, input->reg, two_to_the_64);
        jump_if(emitter, IF_BELOW, &path->resume);
    }
    encode_constant(buffer, result, instruction->size == SCALAR_I32 ? (int64_t)UINT32_MAX : -1);
    jump_to(emitter, &path->resume);
}

// The processor gives the smallest signed integer for whatever is out of range.
void emit_saturate(Emitter *emitter, const Instruction *instruction) {
    Register result = result_register(instruction);
    Place input = in_register(instruction->operands[LEFT].reg);
    CodeBuffer *buffer = bytes(emitter);
    if (!instruction->node->is_unsigned) {
        encode(buffer, instruction->mnemonic, instruction->size, result, input);
        encode_immediate(buffer, X64_CMP, instruction->size, in_register(result), 1);
        detour_if(emitter, IF_OVERFLOW, emit_signed_saturation);
        return;
    }
    encode(buffer, instruction->mnemonic, SCALAR_I64, result, input);
    move_register(emitter, SCALAR_I64, SCRATCH, result);
    encode_immediate(buffer, X64_SHR, SCALAR_I64, in_register(SCRATCH), instruction->size == SCALAR_I32 ? 32 : 63);
    detour_if(emitter, IF_NOT_EQUAL, emit_unsigned_saturation);
}

void emit_exchange(Emitter *emitter, const Instruction *instruction) {
    load_operand(emitter, result_register(instruction), &instruction->operands[LEFT]);
    if (instruction->mnemonic != X64_XCHG)
        encode_byte(bytes(emitter), BYTE_LOCK);
    encode_to(bytes(emitter), instruction->mnemonic, instruction->size, addressed_place(emitter, instruction),
              result_register(instruction));
}

void emit_compare_exchange(Emitter *emitter, const Instruction *instruction) {
    load_operand(emitter, RAX, &instruction->operands[LEFT]);
    encode_byte(bytes(emitter), BYTE_LOCK);
    encode_to(bytes(emitter), X64_CMPXCHG, instruction->size, addressed_place(emitter, instruction),
              instruction->operands[RIGHT].reg);
    move_register(emitter, scalar_widened(instruction->size), result_register(instruction), RAX);
}

void emit_fence(Emitter *emitter, UNUSED const Instruction *instruction) {
    encode_byte(bytes(emitter), BYTE_LOCK);
    // Changes nothing. The word is below the stack, since a later load of one that is in use would wait for it.
    encode_immediate(bytes(emitter), X64_OR, SCALAR_I32, at_offset(RSP, -64), 0);
}

void emit_keep_alive(UNUSED Emitter *emitter, UNUSED const Instruction *instruction) {}
