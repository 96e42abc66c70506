// callback_thunk.h: a few instructions that give C a function pointer of its own for each delegate.
#pragma once

#include "base/base.h"

enum { CALLBACK_THUNK_SIZE = 32 };

// Writes code that stores the address `cell`, which lies below 2 GB, in a thread-local variable of this program and
// then jumps through the cell. It changes no register.
void callback_thunk_write(uint8_t *code, const CodeAddress *cell, void *const *variable);
// The cell of such code, or NULL if the bytes are anything else.
CodeAddress *callback_thunk_cell(const uint8_t *code, void *const *variable);
