// thread_context.S: see thread_context.h.

    .intel_syntax noprefix
    .text

// int call_on_stack(void *argument, int (*function)(void *), void *stack_top)
    .globl call_on_stack
    .type call_on_stack, @function
call_on_stack:
    .cfi_startproc
    push rbp
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov rbp, rsp
    .cfi_def_cfa_register rbp
    mov rsp, rdx
    call rsi
    leave
    .cfi_def_cfa rsp, 8
    ret
    .cfi_endproc
    .size call_on_stack, . - call_on_stack

// uintptr_t capture_registers(uintptr_t registers[6])
    .globl capture_registers
    .type capture_registers, @function
capture_registers:
    .cfi_startproc
    mov [rdi], rbx
    mov [rdi + 8], rbp
    mov [rdi + 16], r12
    mov [rdi + 24], r13
    mov [rdi + 32], r14
    mov [rdi + 40], r15
    lea rax, [rsp + 8]
    ret
    .cfi_endproc
    .size capture_registers, . - capture_registers

// void call_with_registers_pushed(uintptr_t argument, void (*function)(uintptr_t, uintptr_t))
    .globl call_with_registers_pushed
    .type call_with_registers_pushed, @function
call_with_registers_pushed:
    .cfi_startproc
    push rbp
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov rbp, rsp
    .cfi_def_cfa_register rbp
    push rbx
    push r12
    push r13
    push r14
    push r15
    push 0
    mov rax, rsi
    mov rsi, rsp
    call rax
    leave
    .cfi_def_cfa rsp, 8
    ret
    .cfi_endproc
    .size call_with_registers_pushed, . - call_with_registers_pushed
