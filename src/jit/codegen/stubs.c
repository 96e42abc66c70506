// stubs.c: the few routines that compiled methods share. They are made on first request, in saved code.
#include "base/lock.h"
#include "base/region.h"
#include "heap/heap.h"
#include "jit/codegen/emitter.h"
#include "threads/thread.h"
#include "types/known.h"

enum { EXPECTED_STUB_SIZE = 128 };

typedef struct {
    CodeAddress barrier;
    TailTrampoline trampolines[32]; // By the logarithm of the area's size.
} Stubs;

static Lock stubs_lock;

// The lock is held.
static Stubs *saved_stubs(void) {
    static Stubs *stubs;
    if (stubs == NULL)
        stubs = region_root("codegen stubs", sizeof(Stubs));
    return stubs;
}

void encode_card_marking(CodeBuffer *buffer) {
    encode_immediate(buffer, X64_SHR, SCALAR_I64, in_register(SCRATCH), HEAP_CARD_SHIFT);
    encode(buffer, X64_ADD, SCALAR_I64, SCRATCH, at_thread(offsetof(Thread, cards)));
    encode_immediate(buffer, X64_MOV, SCALAR_U8, at_offset(SCRATCH, 0), 1);
}

// It reads the value back from the slot. If another thread has replaced it, that thread's own barrier does the work.
static CodeAddress create_barrier(Assembler *assembler) {
    CodeBuffer *buffer = &assembler->buffer;
    Label done;
    encode(buffer, X64_SUB, SCALAR_I64, SCRATCH, at_thread(offsetof(Thread, old_start)));
    encode(buffer, X64_CMP, SCALAR_I64, SCRATCH, at_thread(offsetof(Thread, old_size)));
    assembler_jump_if(assembler, IF_ABOVE_OR_EQUAL, &done);
    encode_push(buffer, RAX);
    encode(buffer, X64_MOV, SCALAR_I64, RAX, at_thread(offsetof(Thread, old_start)));
    encode(buffer, X64_MOV, SCALAR_I64, RAX, at_indexed(RAX, SCRATCH, 0, 0));
    encode(buffer, X64_SUB, SCALAR_I64, RAX, at_thread(offsetof(Thread, young_start)));
    encode(buffer, X64_CMP, SCALAR_I64, RAX, at_thread(offsetof(Thread, young_size)));
    encode_pop(buffer, RAX);
    assembler_jump_if(assembler, IF_ABOVE_OR_EQUAL, &done);
    encode_card_marking(buffer);
    done = assembler_here(assembler);
    encode_byte(buffer, BYTE_RET);
    CodeAddress start = code_allocate_stubs(NULL, assembler_finish(assembler));
    assembler_copy(assembler, region_writable(start), start);
    return start;
}

CodeAddress barrier_stub(void) {
    static CodeAddress known;
    if (LOAD_ACQUIRE(known) != 0)
        return known;
    lock_acquire(&stubs_lock);
    Stubs *stubs = saved_stubs();
    if (stubs->barrier == 0) {
        Arena arena = {0};
        Assembler assembler;
        assembler_initialize(&assembler, &arena, EXPECTED_STUB_SIZE);
        stubs->barrier = create_barrier(&assembler);
        arena_release(&arena);
    }
    STORE_RELEASE(known, stubs->barrier);
    lock_release(&stubs_lock);
    return stubs->barrier;
}

// Stack walks see a body whose only site is superseded, so it has no handlers and shows in no trace. Any saved method
// serves as its name.
static TailTrampoline create_trampoline(Assembler *assembler) {
    CodeBuffer *buffer = &assembler->buffer;
    encode_push(buffer, RBP);
    encode_to(buffer, X64_MOV, SCALAR_I64, in_register(RBP), RSP);
    Label entry = assembler_here(assembler);
    encode_unary(buffer, X64_CALL, SCALAR_I32, in_register(R10));
    Label return_address = assembler_here(assembler);
    encode_byte(buffer, BYTE_LEAVE);
    encode_byte(buffer, BYTE_RET);

    CodeSite *site = SAVED_NEW(CodeSite);
    *site = (CodeSite){.inline_frame = NO_INDEX, .region = NO_INDEX};
    CodeInfo *code = SAVED_NEW(CodeInfo);
    *code = (CodeInfo){
        .method = corelib_method("System.Object", ".ctor", 0), .tier = TIER_BASELINE, .site_count = 1, .sites = site};
    code->start = place_code(assembler, NULL, TIER_BASELINE, &code->size);
    code_publish(code);
    return (TailTrampoline){code->start + entry.offset, code->start + return_address.offset};
}

TailTrampoline tail_trampoline(uint32_t area_size) {
    lock_acquire(&stubs_lock);
    TailTrampoline *trampoline = &saved_stubs()->trampolines[__builtin_ctz(area_size)];
    if (trampoline->entry == 0) {
        Arena arena = {0};
        Assembler assembler;
        assembler_initialize(&assembler, &arena, EXPECTED_STUB_SIZE);
        *trampoline = create_trampoline(&assembler);
        arena_release(&arena);
    }
    lock_release(&stubs_lock);
    return *trampoline;
}
