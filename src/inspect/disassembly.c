#include "inspect/disassembly.h"

#include "base/region.h"
#include "code/helpers.h"
#include "code/method_code.h"

#include <Zydis/Zydis.h>
#include <ctype.h>
#include <dlfcn.h>

static __typeof__(ZydisDisassembleIntel) *disassemble;

bool disassembly_initialize(Error *error) {
    char name[32];
    snprintf(name, sizeof name, "libZydis.so.%u.%u", ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
             ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
    void *library = dlopen(name, RTLD_LAZY);
    disassemble = library != NULL ? dlsym(library, "ZydisDisassembleIntel") : NULL;
    return disassemble != NULL ||
           error_set(error, ERROR_DLL_NOT_FOUND, "--asm needs the Zydis library; install it (%s)", dlerror());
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
    const Method *method = callee != NULL ? callee->method : method_from_entry_point(*cell, &unboxes);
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

static void print_position(FILE *output, Arena *arena, const CodeInfo *code, const CodeSite *site) {
    if (site->inline_frame >= code->inline_frame_count)
        return;
    const Method *method = code->inline_frames[site->inline_frame].method;
    fprintf(output, "    ; %s IL_%04x\n", method_display_name(arena, method), site->il_offset);
}

void disassembly_print(FILE *output, const CodeInfo *code) {
    Arena arena = {0};
    const CodeSite *shown = NULL;
    for (CodeAddress address = code->start, end = code->start + code->size; address < end;) {
        const CodeSite *site = code_site_at(code, address);
        if (site != NULL &&
            (shown == NULL || site->il_offset != shown->il_offset || site->inline_frame != shown->inline_frame))
            print_position(output, &arena, code, site);
        shown = site;

        ZydisDisassembledInstruction instruction;
        const uint8_t *bytes = (const uint8_t *)address;
        if (!ZYAN_SUCCESS(disassemble(ZYDIS_MACHINE_MODE_LONG_64, address, bytes, end - address, &instruction))) {
            fprintf(output, "    %08X  db 0x%02X\n", (unsigned)address++, *bytes);
            continue;
        }
        // Addresses are below 2 GB, so the upper half that Zydis pads them with is noise.
        for (char *zeros;
             (zeros = strstr(instruction.text, "0x00000000")) != NULL && isxdigit((unsigned char)zeros[10]);)
            memmove(zeros + 2, zeros + 10, strlen(zeros + 10) + 1);
        const char *target = call_target_name(&arena, &instruction);
        fprintf(output, "    %08X  %s%s%s\n", (unsigned)address, instruction.text, target != NULL ? "  ; " : "",
                target ?: "");
        address += instruction.info.length;
    }
    arena_release(&arena);
}
