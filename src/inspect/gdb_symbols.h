// gdb_symbols.h: names compiled code for a debugger, through the "JIT compilation interface" of GDB's manual.
#pragma once

#include "code/code_info.h"

// Whether a debugger that speaks the interface started this process. It costs no system call.
bool gdb_symbols_are_awaited(void);
// Any thread may call it.
void gdb_symbols_add(const CodeInfo *code);
