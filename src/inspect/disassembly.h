// disassembly.h: prints compiled code, with the IL positions that it came from and the names of what it calls.
#pragma once

#include "code/code_info.h"

#include <stdio.h>

// Loads Zydis, which no other run pays for.
MUST_USE bool disassembly_initialize(Error *error);
void disassembly_print(FILE *output, const CodeInfo *code);
