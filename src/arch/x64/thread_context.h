// thread_context.h: what stopping threads and scanning their stacks needs from the processor.
#pragma once

#include "base/base.h"

#include <asm/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum { CAPTURED_REGISTER_COUNT = 6 };

// Stores the callee-saved registers, and returns the caller's stack pointer.
uintptr_t capture_registers(uintptr_t registers[CAPTURED_REGISTER_COUNT]);
// Passes the function a stack pointer with the callee-saved registers above it, and no word that was never written.
void call_with_registers_pushed(uintptr_t argument, void (*function)(uintptr_t argument, uintptr_t stack_pointer));
int call_on_stack(void *argument, int (*function)(void *), void *stack_top);

static inline void set_thread_register(void *thread) {
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, thread) == 0);
}

static inline CodeAddress *interrupted_address(ucontext_t *context) {
    return (CodeAddress *)&context->uc_mcontext.gregs[REG_RIP];
}

// The kernel calls a handler as if from the C library's way back, and puts the context right above that return address.
// So this gives the context of another handler if the word is the start of its frame, and otherwise mostly NULL.
__attribute__((no_sanitize_address)) static inline ucontext_t *context_of_frame(uintptr_t *word,
                                                                                const ucontext_t *own_context) {
    return *word == ((const uintptr_t *)own_context)[-1] ? (ucontext_t *)(word + 1) : NULL;
}

static inline void spin_pause(void) {
    __builtin_ia32_pause();
}
