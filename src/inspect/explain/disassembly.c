#include "inspect/explain/disassembly.h"

#include "arch/x64/entry_stubs.h"
#include "base/region.h"
#include "code/helpers.h"
#include "code/method_code.h"

#include <Zydis/Zydis.h>
#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>

static __typeof__(ZydisDisassembleIntel) *disassemble;

bool disassembly_initialize(Error *error) {
    char name[32];
    snprintf(name, sizeof name, "libZydis.so.%u.%u", ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
             ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
    void *library = dlopen(name, RTLD_LAZY);
    disassemble = library != NULL ? dlsym(library, "ZydisDisassembleIntel") : NULL;
    return disassemble != NULL ||
           error_set(error, ERROR_DLL_NOT_FOUND, "--asm and --html need the Zydis library; install it (%s)", dlerror());
}

// The helper or method that a call goes to through a cell, or NULL.
static const char *cell_target_name(Arena *arena, const CodeAddress *cell) {
    for (Helper helper = 0; helper < HELPER_COUNT; helper++)
        if (helper_slot(helper) == cell)
            return helper_name(helper);
    if (!region_contains(REGION_PER_RUN, (uintptr_t)cell))
        return NULL;
    bool unboxes;
    const CodeInfo *callee = code_find(*cell);
    const Method *method =
        callee != NULL ? callee->method : method_from_entry_point(*cell - *cell % STUB_SIZE, &unboxes);
    return method != NULL ? method_display_name(arena, method) : NULL;
}

static const char *call_target_name(Arena *arena, const ZydisDisassembledInstruction *instruction) {
    const ZydisDecodedOperand *operand = &instruction->operands[0];
    ZydisMnemonic mnemonic = instruction->info.mnemonic;
    if (mnemonic != ZYDIS_MNEMONIC_CALL && mnemonic != ZYDIS_MNEMONIC_JMP)
        return NULL;
    CodeAddress next = instruction->runtime_address + instruction->info.length;
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        const CodeInfo *callee = code_find(next + operand->imm.value.u);
        return callee != NULL && callee->start == next + operand->imm.value.u
                   ? method_display_name(arena, callee->method)
                   : NULL;
    }
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index != ZYDIS_REGISTER_NONE ||
        (operand->mem.base != ZYDIS_REGISTER_NONE && operand->mem.base != ZYDIS_REGISTER_RIP))
        return NULL;
    uintptr_t base = operand->mem.base == ZYDIS_REGISTER_RIP ? next : 0;
    return cell_target_name(arena, (const CodeAddress *)(base + (uintptr_t)operand->mem.disp.value));
}

static uint32_t jump_offset(const CodeInfo *code, const ZydisDisassembledInstruction *instruction) {
    const ZydisDecodedOperand *operand = &instruction->operands[0];
    if (instruction->info.operand_count == 0 || operand->type != ZYDIS_OPERAND_TYPE_IMMEDIATE ||
        !operand->imm.is_relative)
        return 0;
    CodeAddress offset = instruction->runtime_address + instruction->info.length + operand->imm.value.u - code->start;
    return offset < code->size ? (uint32_t)offset : 0;
}

static const char *instruction_text(Arena *arena, char *text, uint32_t jump) {
    if (jump != 0)
        return arena_format(arena, "%.*s %04X", (int)strcspn(text, " "), text, jump);
    // Addresses are below 2 GB, so the upper half that Zydis pads them with is noise.
    for (char *zeros; (zeros = strstr(text, "0x00000000")) != NULL && isxdigit((unsigned char)zeros[10]);)
        memmove(zeros + 2, zeros + 10, strlen(zeros + 10) + 1);
    return arena_text(arena, text);
}

static bool is_readable(uintptr_t address) {
    return region_contains(REGION_SAVED_DATA, address) || region_contains(REGION_TRANSIENT_DATA, address);
}

// A constant is taken for a class if it points at a list of ancestors that ends with itself.
static const char *class_name(Arena *arena, const ZydisDisassembledInstruction *instruction) {
    const ZydisDecodedOperand *operand = &instruction->operands[1];
    if (instruction->info.operand_count_visible != 2 || operand->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return NULL;
    uintptr_t value = operand->imm.value.u;
    const Type *type = (const Type *)value;
    bool is_type = value % _Alignof(Type) == 0 && is_readable(value) && is_readable(value + sizeof *type) &&
                   type->depth < TYPE_DISPLAY_SIZE && type->display[type->depth] == value;
    return is_type ? type_display_name(arena, type) : NULL;
}

Disassembled disassemble_one(Arena *arena, const CodeInfo *code, CodeAddress address) {
    ZydisDisassembledInstruction instruction;
    const uint8_t *bytes = (const uint8_t *)address;
    size_t room = code->start + code->size - address;
    if (!ZYAN_SUCCESS(disassemble(ZYDIS_MACHINE_MODE_LONG_64, address, bytes, room, &instruction)))
        return (Disassembled){arena_format(arena, "db 0x%02X", *bytes), NULL, 1, 0};
    uint32_t jump = jump_offset(code, &instruction);
    return (Disassembled){instruction_text(arena, instruction.text, jump),
                          call_target_name(arena, &instruction) ?: class_name(arena, &instruction),
                          instruction.info.length, jump};
}
