// signal_context.h: the registers of a thread that a fault interrupted.
#pragma once

#include "base/base.h"

#include <ucontext.h>

static inline CodeAddress context_instruction(const ucontext_t *context) {
    return (CodeAddress)context->uc_mcontext.gregs[REG_RIP];
}

static inline uintptr_t context_frame_pointer(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RBP];
}

static inline uintptr_t context_stack_pointer(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

// Makes the thread go on as if the faulting instruction had called `function`. The return address is one past that
// instruction's first byte. The interrupted code uses no red zone.
static inline void context_simulate_call(ucontext_t *context, CodeAddress function) {
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RSP] -= (greg_t)sizeof(CodeAddress);
    *(CodeAddress *)registers[REG_RSP] = context_instruction(context) + 1;
    registers[REG_RIP] = (greg_t)function;
}
