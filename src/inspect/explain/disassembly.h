// disassembly.h: compiled code as text, with the names of what it refers to.
#pragma once

#include "code/code_info.h"

typedef struct {
    const char *text;   // Jumps within the body give offsets from its start.
    const char *target; // The method, helper or class that the instruction names, or NULL.
    uint32_t size;
    uint32_t jump_offset; // Of a jump within the body; otherwise 0.
} Disassembled;

// Loads Zydis, which no other run pays for.
MUST_USE bool disassembly_initialize(Error *error);
Disassembled disassemble_one(Arena *arena, const CodeInfo *code, CodeAddress address);
