// The routines that stand between compiled code and the engine's C. Each keeps an RBP frame while it calls, so stack
// walks pass through it. No exception is unwound through C: a C function leaves it pending, and the routine throws it
// once the stack is again as the routine found it.
#include "engine/x64/stubs.h"
#include "types/cast_cache.h"

        .intel_syntax noprefix
        .text

.macro ROUTINE name
        .p2align 4
        .globl \name
        .type \name, @function
\name:
        .cfi_startproc
.endm

.macro END name
        .cfi_endproc
        .size \name, . - \name
.endm

.macro ENTER_FRAME
        push rbp
        .cfi_def_cfa_offset 16
        .cfi_offset rbp, -16
        mov rbp, rsp
        .cfi_def_cfa_register rbp
.endm

.macro LEAVE_FRAME
        leave
        .cfi_def_cfa rsp, 8
.endm

// Calls from C into managed code.

.macro ENTER_FROM_C entry
        ENTER_FRAME
        push rbx
        push r12
        push r13
        push r14
        push r15
        push rbp
        mov [\entry + ENTRY_FRAME_POINTER_OFFSET], rbp
.endm

.macro RETURN_TO_C
        mov rbx, [rbp - 8]
        mov r12, [rbp - 16]
        mov r13, [rbp - 24]
        mov r14, [rbp - 32]
        mov r15, [rbp - 40]
        LEAVE_FRAME
        ret
.endm

ROUTINE stub_call_managed
        ENTER_FROM_C rdx
        mov r11, rdi
        mov rax, rsi
        push qword ptr [rax + 56]
        push qword ptr [rax + 48]
        mov rdi, [rax]
        mov rsi, [rax + 8]
        mov rdx, [rax + 16]
        mov rcx, [rax + 24]
        mov r8, [rax + 32]
        mov r9, [rax + 40]
        call r11
        RETURN_TO_C
END stub_call_managed

ROUTINE stub_call_filter
        ENTER_FROM_C rcx
        mov rbp, rsi
        mov rax, rdx
        call rdi
        pop rbp
        RETURN_TO_C
END stub_call_filter

ROUTINE stub_return_to_entry
        mov rbp, [rdi + ENTRY_FRAME_POINTER_OFFSET]
        xor eax, eax
        RETURN_TO_C
END stub_return_to_entry

ROUTINE stub_enter_from_native
        mov rsi, rbp
        jmp entry_frame_enter_from_native@PLT
END stub_enter_from_native

// Exceptions.

.macro CLEAN_VECTOR_STATE
        cmp byte ptr [rip + stubs_use_avx], 0
        je 1f
        vzeroupper
1:
.endm

// Calls the function in RAX with the caller's Registers as its third argument. The stack need not be aligned.
ROUTINE throw_with_registers
        ENTER_FRAME
        and rsp, -16
        sub rsp, REGISTERS_SIZE
        mov [rsp + 3 * 8], rbx
        mov [rsp + 12 * 8], r12
        mov [rsp + 13 * 8], r13
        mov [rsp + 14 * 8], r14
        mov [rsp + 15 * 8], r15
        mov rdx, [rbp]
        mov [rsp + 5 * 8], rdx
        mov rdx, [rbp + 8]
        dec rdx
        mov [rsp + REGISTERS_ADDRESS_OFFSET], rdx
        CLEAN_VECTOR_STATE
        mov rdx, rsp
        call rax
        ud2
END throw_with_registers

.macro THROWING name, function
ROUTINE \name
        lea rax, [rip + \function]
        jmp throw_with_registers
END \name
.endm

THROWING stub_throw, unwind_throw
THROWING stub_rethrow, unwind_rethrow
THROWING stub_resume_unwind, unwind_resume
THROWING stub_throw_error, unwind_throw_error
THROWING stub_throw_pending, unwind_throw_pending
THROWING stub_throw_invalid_cast, unwind_throw_invalid_cast

ROUTINE stub_throw_null_reference
        xor edi, edi
        jmp stub_throw
END stub_throw_null_reference

ROUTINE stub_enter_handler
        mov rbx, [rdi + 3 * 8]
        mov rbp, [rdi + 5 * 8]
        mov r12, [rdi + 12 * 8]
        mov r13, [rdi + 13 * 8]
        mov r14, [rdi + 14 * 8]
        mov r15, [rdi + 15 * 8]
        mov rax, rdx
        mov rdx, rcx
        jmp rsi
END stub_enter_handler

// Ordinary helpers.

.macro CALL_OR_THROW function
        ENTER_FRAME
        call \function@PLT
        LEAVE_FRAME
        test rax, rax
        jz stub_throw_pending
        ret
.endm

.macro FALLIBLE name, function
ROUTINE \name
        CALL_OR_THROW \function
END \name
.endm

FALLIBLE stub_new_object, helper_new_object
FALLIBLE stub_new_array, helper_new_array
FALLIBLE stub_check_unbox, helper_check_unbox
FALLIBLE stub_virtual_entry_point, helper_virtual_entry_point

// Gives 0 in RAX for no, 1 for yes, and more if the cache has no answer for the object's class. Changes RCX and RDX.
.macro PROBE_CAST_CACHE object, target
        mov eax, [\object]
        shl rax, 32
        or rax, \target
        movabs rcx, CAST_CACHE_FACTOR
        imul rcx, rax
        shr rcx, 64 - CAST_CACHE_BITS
        lea rdx, [rip + cast_cache]
        xor rax, [rdx + rcx * 8]
.endm

// It throws only what an IDynamicInterfaceCastable throws. A handle that is not a Type's address misses the cache.
        .p2align 6
ROUTINE stub_is_instance
        xor eax, eax
        test rdi, rdi
        jz 1f
        inc eax
        cmp [rdi], esi
        je 1f
        PROBE_CAST_CACHE rdi, rsi
        cmp rax, 1
        ja 3f
        // The answer stands unless the object may have a say; see type_may_claim.
        mov ecx, [rdi]
        test dword ptr [rcx + TYPE_TRAITS_OFFSET], TYPE_HAS_FIXED_INTERFACES
        jz 2f
1:      ret
2:      test eax, eax
        jnz 1b
        test dword ptr [rsi + TYPE_TRAITS_OFFSET], TYPE_IS_INTERFACE
        jz 1b
3:      ENTER_FRAME
        call helper_is_instance@PLT
        LEAVE_FRAME
        test eax, eax
        js stub_throw_pending
        ret
END stub_is_instance

        .p2align 6
ROUTINE stub_check_cast
        test rdi, rdi
        jz 1f
        cmp [rdi], esi
        je 1f
        PROBE_CAST_CACHE rdi, rsi
        cmp rax, 1
        jne 2f
1:      ret
2:      CALL_OR_THROW helper_check_cast
END stub_check_cast

ROUTINE stub_check_array_store
        test rsi, rsi
        jz 1f
        mov eax, [rdi]
        mov r8, [rax + TYPE_ELEMENT_OFFSET]
        cmp [rsi], r8d
        je 1f
        cmp r8, [rip + stubs_object_type]
        je 1f
        PROBE_CAST_CACHE rsi, r8
        cmp rax, 1
        jne 2f
1:      ret
2:      CALL_OR_THROW helper_check_array_store
END stub_check_array_store

// A fault inside libc could not be unwound, so null pointers are caught before it is called.
.macro CHECK_BULK_POINTERS source
        cmp rdi, NULL_AREA_SIZE
        jb bulk_has_null
        cmp \source, NULL_AREA_SIZE
        jb bulk_has_null
.endm

ROUTINE bulk_has_null
        test rdx, rdx
        jnz stub_throw_null_reference
        ret
END bulk_has_null

ROUTINE stub_move_with_references
        CHECK_BULK_POINTERS rsi
        jmp heap_move_with_references@PLT
END stub_move_with_references

// Most blocks are so small that the way to libc costs more than moving them. Each range of sizes writes a first and a
// last piece, which may overlap, and a move reads both before it writes either.
.macro PIECES size, instruction, first, last, reads
        cmp edx, \size
        jb 1f
        .if \reads
        \instruction \first, [rsi]
        \instruction \last, [rsi + rdx - \size]
        .endif
        \instruction [rdi], \first
        \instruction [rdi + rdx - \size], \last
        ret
1:
.endm

        .p2align 6
ROUTINE stub_move_bytes
        CHECK_BULK_POINTERS rsi
        cmp rdx, 32
        ja memmove@PLT
        PIECES 16, movups, xmm0, xmm1, 1
        PIECES 8, mov, rax, rcx, 1
        PIECES 4, mov, eax, ecx, 1
        PIECES 2, mov, ax, cx, 1
        PIECES 1, mov, al, cl, 1
        ret
END stub_move_bytes

        .p2align 6
ROUTINE stub_fill_bytes
        CHECK_BULK_POINTERS rdi
        cmp rdx, 32
        ja memset@PLT
        movzx esi, sil
        movabs rax, 0x0101010101010101
        imul rax, rsi
        movq xmm0, rax
        punpcklqdq xmm0, xmm0
        PIECES 16, movups, xmm0, xmm0, 0
        PIECES 8, mov, rax, rax, 0
        PIECES 4, mov, eax, eax, 0
        PIECES 2, mov, ax, ax, 0
        PIECES 1, mov, al, al, 0
        ret
END stub_fill_bytes

// Preserving helpers.

.macro FOR_EACH_VECTOR instruction, register, direction
        .irp index, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        .ifc \direction, save
        \instruction [rsp + \index * 32], \register\()\index
        .else
        \instruction \register\()\index, [rsp + \index * 32]
        .endif
        .endr
.endm

// The allocator's frames have padding that nothing writes. A reference that an earlier call left there would be found by
// every collection that a loop causes.
.macro WIPE_BELOW
        xorps xmm0, xmm0
        .set depth, 0
        .rept 24
        .set depth, depth + 16
        movaps [rsp - depth], xmm0
        .endr
.endm

// Calls the function in RAX with R11 and RDI as its arguments, and gives its result in R11. Only RAX and the flags
// change besides. The saved registers lie on the stack, where the collector finds their references.
ROUTINE preserving_call
        ENTER_FRAME
        .irp register, rcx, rdx, rsi, rdi, r8, r9, r10
        push \register
        .endr
        // Aligning leaves a gap of up to three words.
        .rept 3
        push 0
        .endr
        sub rsp, 16 * 32 - 3 * 8
        and rsp, -32
        mov rsi, rdi
        mov rdi, r11
        mov rdx, rax
        cmp byte ptr [rip + stubs_use_avx], 0
        je 3f
        FOR_EACH_VECTOR vmovaps, ymm, save
        vzeroupper
        WIPE_BELOW
        call helper_keeping_errno@PLT
        // Loading whole registers would slow later SSE code down, so that happens only if an upper half is in use.
        vmovaps xmm0, [rsp + 16]
        .irp index, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        vorps xmm0, xmm0, [rsp + \index * 32 + 16]
        .endr
        vptest xmm0, xmm0
        jnz 1f
        FOR_EACH_VECTOR vmovaps, xmm, restore
        jmp 2f
1:      FOR_EACH_VECTOR vmovaps, ymm, restore
        jmp 2f
3:      FOR_EACH_VECTOR movaps, xmm, save
        WIPE_BELOW
        call helper_keeping_errno@PLT
        FOR_EACH_VECTOR movaps, xmm, restore
2:      mov r11, rax
        lea rsp, [rbp - 7 * 8]
        .irp register, r10, r9, r8, rdi, rsi, rdx, rcx
        pop \register
        .endr
        LEAVE_FRAME
        ret
END preserving_call

.macro CALL_PRESERVING function
        ENTER_FRAME
        push rax
        lea rax, [rip + \function]
        call preserving_call
        pop rax
        LEAVE_FRAME
.endm

.macro THROW_IF_FAILED
        test r11, r11
        jz stub_throw_pending
.endm

.macro PRESERVING name, function, can_fail
ROUTINE \name
        CALL_PRESERVING \function
        .if \can_fail
        THROW_IF_FAILED
        .endif
        ret
END \name
.endm

PRESERVING stub_allocate_object, helper_new_object, 1
PRESERVING stub_allocate_array, helper_allocate_array, 1
PRESERVING stub_initialize_class, helper_initialize_class, 1
PRESERVING stub_load_native_function, helper_load_native_function, 1
PRESERVING stub_load_literal, literal_string, 0
PRESERVING stub_load_type_object, type_object, 0
PRESERVING stub_hot_method, tiering_method_is_hot, 0
PRESERVING stub_sample_method, tiering_method_was_sampled, 0
PRESERVING stub_wait_for_collection, thread_wait_for_collection, 0

// Baseline code comes here each time that it enters a loop which has a continuation.
ROUTINE stub_hot_loop
        push r11
        mov r11, [r11 + LOOP_STATE_OFFSET]
        cmp qword ptr [r11 + LOOP_CONTINUATION_OFFSET], 0
        je 1f
        mov dword ptr [r11], 0
        mov r11, [r11 + LOOP_CONTINUATION_OFFSET]
        add rsp, 8
        ret
1:      pop r11
        CALL_PRESERVING tiering_loop_is_hot
        ret
END stub_hot_loop

// The buffer stays on the stack while the resumptions run. A page is the most that may be stepped over unprobed.
ROUTINE stub_exit
        ENTER_FRAME
        push rax
        push rax
        mov eax, [r11]
1:      cmp eax, 4096
        jbe 2f
        sub rsp, 4096
        test [rsp], eax
        sub eax, 4096
        jmp 1b
2:      sub rsp, rax
        .irp register, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, [rbp], rsp, rbx, rdx, rcx, [rbp-8]
        push \register
        .endr
        sub rsp, 16 * 32
        cmp byte ptr [rip + stubs_use_avx], 0
        je 3f
        FOR_EACH_VECTOR vmovups, ymm, save
        vzeroupper
        jmp 4f
3:      FOR_EACH_VECTOR movups, xmm, save
4:      mov rdi, r11
        mov rsi, rsp
        lea rdx, [rsp + EXIT_REGISTERS_SIZE]
        mov rcx, [rbp + 8]
        call helper_exit@PLT
        test rax, rax
        jz 5f
        // The helper has cleared the registers that are now dead, and no copy of them may stay on the stack.
        mov rbx, [rsp + 16 * 32 + 3 * 8]
        .irp number, 12, 13, 14, 15
        mov r\number, [rsp + 16 * 32 + \number * 8]
        .endr
        xor eax, eax
        mov [rbp - 8], rax
        mov [rbp - 16], rax
        mov rdi, rsp
        mov ecx, EXIT_REGISTERS_SIZE / 8
        rep stosq
        add rsp, EXIT_REGISTERS_SIZE
        mov rdi, rsp
        call [rdi]
        .cfi_remember_state
        LEAVE_FRAME
        ret
        .cfi_restore_state
5:      LEAVE_FRAME
        jmp stub_throw_pending
END stub_exit

// value_profile_record, with two scratch registers.
ROUTINE stub_profile_value
        push rax
        push rcx
        mov eax, r11d
        shr r11, 32
        cmp r11d, [rax]
        setne cl
        movzx ecx, cl
        add [rax + 4], ecx
        mov [rax], r11d
        mov rcx, -8 * PROFILE_ENTRY_COUNT
        add rax, PROFILE_ENTRIES_OFFSET + 8 * PROFILE_ENTRY_COUNT
1:      cmp r11d, [rax + rcx]
        jne 3f
2:      inc dword ptr [rax + rcx + 4]
        pop rcx
        pop rax
        ret
3:      cmp dword ptr [rax + rcx], 0
        je 4f
        add rcx, 8
        jnz 1b
        // The count of other values lies where that of an entry before the first would.
        mov rcx, -8 * (PROFILE_ENTRY_COUNT + 1)
        jmp 2b
4:      mov [rax + rcx], r11d
        jmp 2b
END stub_profile_value

// Calls that have yet to find their code.

.macro RESOLVE_AND_JUMP function
        CALL_PRESERVING \function
        THROW_IF_FAILED
        jmp r11
.endm

ROUTINE stub_first_call
        mov r11d, eax
        RESOLVE_AND_JUMP helper_first_call
END stub_first_call

ROUTINE stub_slot_miss
        mov r11d, eax
        RESOLVE_AND_JUMP helper_slot_miss
END stub_slot_miss

// Probes the DispatchTable of a general cell.
        .p2align 6
ROUTINE stub_dispatch_miss
        mov r10d, [r11 + CELL_TABLE_OFFSET]
        test r10d, r10d
        jz 3f
        imul eax, eax, TABLE_HASH_FACTOR
        shr eax, TABLE_HASH_SHIFT
        and eax, [r10]
        add r10, rax
        mov eax, [rdi]
1:      cmp eax, [r10 + 8]
        jne 2f
        mov eax, [r10 + 12]
        jmp rax
2:      add r10, 8
        cmp dword ptr [r10], 0
        jne 1b
3:      RESOLVE_AND_JUMP helper_dispatch_miss
END stub_dispatch_miss

        .section .note.GNU-stack, "", @progbits
