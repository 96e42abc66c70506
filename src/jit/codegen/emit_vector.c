// emit_vector.c: the vector instructions that reach memory by themselves, and the wide division.
#include "jit/codegen/emitter.h"

void emit_copy(Emitter *emitter, const Instruction *instruction) {
    load_operand(emitter, result_register(instruction), &instruction->operands[LEFT]);
}

// A gather clears its mask, and keeps the lanes of its destination that the mask leaves out.
static void emit_gather(Emitter *emitter, const Instruction *instruction) {
    const Operand *operands = instruction->operands;
    load_operand(emitter, VECTOR_SCRATCH, &operands[RIGHT]);
    load_operand(emitter, result_register(instruction), &operands[LEFT]);
    encode_three(bytes(emitter), instruction->mnemonic, instruction->size, result_register(instruction), VECTOR_SCRATCH,
                 at_indexed(operands[BASE].reg, operands[INDEX].reg, (uint8_t)instruction->immediate, 0));
}

void emit_vector_access(Emitter *emitter, const Instruction *instruction) {
    CodeBuffer *buffer = bytes(emitter);
    const Operand *operands = instruction->operands;
    Mnemonic mnemonic = instruction->mnemonic;
    Scalar size = instruction->size;
    Place place = operands[BASE].value != NULL ? at_offset(operands[BASE].reg, 0) : in_register(RAX);
    record_site(emitter);
    if (mnemonic == X64_NONE) {
        encode_pause(buffer);
    } else if (operands[INDEX].value != NULL) {
        emit_gather(emitter, instruction);
    } else if (mnemonic == X64_MASKMOVDQU) {
        move_register(emitter, SCALAR_I64, RDI, place.base);
        encode(buffer, mnemonic, size, operands[RIGHT].reg, in_register(operands[LEFT].reg));
    } else if (operands[RESULT].value != NULL || operands[RIGHT].value != NULL) {
        Register data = operands[RESULT].value != NULL ? result_register(instruction) : operands[RIGHT].reg;
        encode_three(buffer, mnemonic, size, data, operands[LEFT].reg, place);
    } else if (operands[LEFT].value != NULL) {
        encode_to(buffer, mnemonic, size, place, operands[LEFT].reg);
    } else {
        encode_unary(buffer, mnemonic, size, place);
    }
}

void emit_divide_wide(Emitter *emitter, const Instruction *instruction) {
    load_operand(emitter, RAX, &instruction->operands[LEFT]);
    load_operand(emitter, RDX, &instruction->operands[THIRD]);
    encode_unary(bytes(emitter), X64_DIV, instruction->size, source_place(emitter, instruction));
    move_register(emitter, instruction->size, result_register(instruction), RAX);
}
