// Decodes what the encoder and the assembler produce with Zydis.
#include "arch/x64/assembler.h"
#include "arch/x64/cpu.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

#include <Zydis/Zydis.h>
#include <cmocka.h>

typedef struct {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Decoded;

static Decoded decode(const uint8_t *bytes, size_t size) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    Decoded decoded;
    assert_true(ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded.instruction, decoded.operands)));
    return decoded;
}

// The buffer holds one whole instruction, and is emptied.
static Decoded take_instruction(CodeBuffer *buffer) {
    Decoded decoded = decode(buffer->start, buffer->next - buffer->start);
    assert_int_equal(decoded.instruction.length, buffer->next - buffer->start);
    buffer->next = buffer->start;
    return decoded;
}

static void assert_register(ZydisRegister actual, Register expected) {
    if (expected == NO_REGISTER) {
        assert_int_equal(actual, ZYDIS_REGISTER_NONE);
        return;
    }
    assert_false(actual >= ZYDIS_REGISTER_AH && actual <= ZYDIS_REGISTER_BH);
    assert_int_equal(ZydisRegisterGetId(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, actual)),
                     expected & 15);
}

static void assert_place(const ZydisDecodedOperand *operand, Place place) {
    if (place.kind == PLACE_REGISTER) {
        assert_int_equal(operand->type, ZYDIS_OPERAND_TYPE_REGISTER);
        assert_register(operand->reg.value, place.base);
        return;
    }
    assert_int_equal(operand->type, ZYDIS_OPERAND_TYPE_MEMORY);
    assert_int_equal(operand->mem.segment == ZYDIS_REGISTER_GS, place.kind == PLACE_THREAD);
    assert_register(operand->mem.base, place.base);
    assert_register(operand->mem.index, place.index);
    assert_int_equal(operand->mem.disp.value, place.displacement);
    if (place.index != NO_REGISTER)
        assert_int_equal(operand->mem.scale, 1 << place.shift);
}

static void check_moves(CodeBuffer *buffer, Place place, Register reg) {
    for (int size = SCALAR_I8; size <= SCALAR_REF; size++) {
        encode(buffer, X64_MOV, size, reg, place);
        Decoded load = take_instruction(buffer);
        assert_int_equal(load.instruction.operand_width, scalar_size(size) * 8);
        assert_place(&load.operands[0], in_register(reg));
        assert_place(&load.operands[1], place);

        int32_t immediate = scalar_size(size) == 1 || reg % 2 == 0 ? -7 : 300;
        encode_immediate(buffer, X64_ADD, size, place, immediate);
        Decoded sum = take_instruction(buffer);
        assert_int_equal(sum.instruction.mnemonic, ZYDIS_MNEMONIC_ADD);
        assert_place(&sum.operands[0], place);
        assert_int_equal(sum.operands[1].imm.value.s, immediate);
    }
    encode_three(buffer, X64_SHLX, SCALAR_I64, reg, R15 - reg, place);
    Decoded shift = take_instruction(buffer);
    assert_place(&shift.operands[0], in_register(reg));
    assert_place(&shift.operands[1], place);
    assert_place(&shift.operands[2], in_register(R15 - reg));
}

static void every_address_mode_decodes_to_itself(UNUSED void **state) {
    static const int32_t displacements[] = {0, 127, 128, -128, -129, INT32_MIN};
    Arena arena = {0};
    CodeBuffer buffer;
    code_buffer_initialize(&buffer, &arena, 64);
    unsigned turn = 0;
    for (unsigned base = RAX; base <= R15 + 1; base++) {
        for (unsigned index = RAX; index <= R15; index++) {
            for (size_t choice = 0; choice < COUNT_OF(displacements); choice++, turn++)
                check_moves(&buffer,
                            at_indexed(base > R15 ? NO_REGISTER : base, index == RSP ? NO_REGISTER : index, turn % 4,
                                       displacements[choice]),
                            turn / 4 % 16);
            check_moves(&buffer, in_register(base % 16), index);
        }
    }
    check_moves(&buffer, at_thread(24), R9);
    arena_release(&arena);
}

// Table names leave out the VEX form's `v` and a float's size, and may add a variant after an underscore.
static void assert_named(CodeBuffer *buffer, const char *name) {
    const char *actual = ZydisMnemonicGetString(take_instruction(buffer).instruction.mnemonic);
    if (strncasecmp(actual + (actual[0] == 'v' && name[0] != 'V'), name, strcspn(name, "_")) != 0)
        fail_msg("%s decodes as %s", name, actual);
}

static void every_form_of_every_mnemonic_has_its_name(UNUSED void **state) {
#define AS_NAME(name, prefix, map, load, store, immediate, extension, traits) [X64_##name] = #name,
    static const char *const names[] = {MNEMONICS(AS_NAME)};
#undef AS_NAME
    Arena arena = {0};
    CodeBuffer buffer;
    code_buffer_initialize(&buffer, &arena, 64);
    uint32_t features = cpu_features;
    for (unsigned turn = 2; turn < 2 * MNEMONIC_COUNT; turn++) {
        Mnemonic mnemonic = turn / 2;
        const Encoding *encoding = &encodings[mnemonic];
        Scalar size = mnemonic_has(mnemonic, IS_SCALAR_FLOAT) ? SCALAR_F64 : SCALAR_I32;
        if (mnemonic >= X64_PADDB)
            size = mnemonic_has(mnemonic, IS_VEX_ONLY) ? SCALAR_V256 : SCALAR_V128;
        Place place = mnemonic_has(mnemonic, NEEDS_REGISTER | SHIFTS_LANES) ? in_register(XMM9) : at_offset(R12, 8);
        if (mnemonic_has(mnemonic, GATHERS))
            place = at_indexed(R12, XMM4, 2, 8);
        bool is_zero = mnemonic_has(mnemonic, HAS_OPCODE_ZERO),
             has_immediate = mnemonic_has(mnemonic, HAS_BYTE_IMMEDIATE);
        cpu_features = turn % 2 == 0 ? 0 : CPU_AVX2;
        if (encoding->load_opcode != 0 || (is_zero && !has_immediate)) {
            if (mnemonic_has(mnemonic, GATHERS))
                encode_three(&buffer, mnemonic, size, XMM1, XMM2, place);
            else
                encode_unary(&buffer, mnemonic, size, place);
            assert_named(&buffer, names[mnemonic]);
        }
        if (encoding->store_opcode != 0) {
            encode_to(&buffer, mnemonic, size, place, RCX);
            assert_named(&buffer, names[mnemonic]);
        }
        if (encoding->immediate_opcode != 0 || (is_zero && has_immediate)) {
            encode_immediate(&buffer, mnemonic, size, place, 1);
            assert_named(&buffer, names[mnemonic]);
        }
    }
    cpu_features = features;
    arena_release(&arena);
}

static void jumps_are_short_when_they_can_be_and_reach_their_labels(UNUSED void **state) {
    enum { JUMP_COUNT = 2000 };
    static Label labels[JUMP_COUNT];
    Arena arena = {0};
    Assembler assembler;
    assembler_initialize(&assembler, &arena, 0);
    for (unsigned index = 0; index < JUMP_COUNT; index++) {
        if (index % 50 == 1)
            assembler_align_loop(&assembler, &labels[index + 8]);
        labels[index] = assembler_here(&assembler);
        assembler_jump_if(&assembler, index % 16, &labels[(index + JUMP_COUNT + index * 37 % 61 - 30) % JUMP_COUNT]);
        encode_constant(&assembler.buffer, RAX, index % 3 == 0 ? INT64_MIN : 1);
    }
    uint32_t size = assembler_finish(&assembler);
    uint8_t *code = arena_allocate(&arena, size);
    assembler_copy(&assembler, code, 0);
    unsigned short_count = 0;
    for (unsigned index = 0; index < JUMP_COUNT; index++) {
        uint32_t offset = assembler_offset(&assembler, labels[index]);
        Decoded jump = decode(code + offset, size - offset);
        assert_int_equal(
            offset + jump.instruction.length + jump.operands[0].imm.value.s,
            assembler_offset(&assembler, labels[(index + JUMP_COUNT + index * 37 % 61 - 30) % JUMP_COUNT]));
        short_count += jump.instruction.length == 2;
    }
    assert_in_range(short_count, JUMP_COUNT / 4, JUMP_COUNT / 2);
    arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_address_mode_decodes_to_itself),
        cmocka_unit_test(every_form_of_every_mnemonic_has_its_name),
        cmocka_unit_test(jumps_are_short_when_they_can_be_and_reach_their_labels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
