#include "code/method_code.h"

#include "arch/x64/entry_stubs.h"
#include "base/lock.h"
#include "base/zone.h"
#include "code/helpers.h"

enum { STUB_BLOCK_SIZE = 2048, ZONE_STUB_BLOCK_SIZE = 64, SLOTS_PER_BLOCK = 64, SLOT_LIMIT = 1 << 16 };

// Both addresses lie below 2 GB.
struct Follower {
    uint32_t word, next;
};

typedef struct OptimizedMethod {
    struct OptimizedMethod *next;
    MethodCode *code;
} OptimizedMethod;

// Guards all that follows, and every change of a cell or a follower.
static Lock cells_lock;
static ZoneSpace saved_stubs, transient_stubs;
static OptimizedMethod *optimized_methods;

static StubPlace stub_place(CodeAddress address) {
    return (StubPlace){region_writable(address), address};
}

// The first stub of each block is the gate to HELPER_FIRST_CALL.
static StubPlace allocate_stub(const Method *method, CodeAddress *gate) {
    Zone *zone = zone_of(method);
    size_t block_size = zone != NULL ? ZONE_STUB_BLOCK_SIZE : STUB_BLOCK_SIZE;
    ZoneSpace *block = zone != NULL ? &zone->stubs : is_transient(method) ? &transient_stubs : &saved_stubs;
    if (block->next == block->end) {
        CodeAddress start = code_allocate_stubs(method, block_size);
        stub_write_gate(stub_place(start), helper_slot(HELPER_FIRST_CALL));
        *block = (ZoneSpace){start + STUB_SIZE, start + block_size};
    }
    *gate = block->end - block_size;
    block->next += STUB_SIZE;
    return stub_place(block->next - STUB_SIZE);
}

static MethodCode *create_method_code(Method *method) {
    MethodState *state = STATE_BESIDE(method, MethodState);
    CodeAddress gate;
    StubPlace stub = allocate_stub(method, &gate);
    stub_write_entry(stub, &state->cell, (uint32_t)(uintptr_t)method, gate);
    per_run_set_initial(&state->cell, stub.address + STUB_FIRST_CALL_OFFSET);
    MethodCode *code = NEW_BESIDE(method, MethodCode);
    *code = (MethodCode){
        .cell = &state->cell, .countdown = &state->heat.countdown, .state = state, .entry_point = stub.address};
    return code;
}

MethodCode *method_code(Method *method) {
    if (UNLIKELY(LOAD_ACQUIRE(method->code) == NULL)) {
        lock_acquire(&cells_lock);
        if (method->code == NULL)
            STORE_RELEASE(method->code, create_method_code(method));
        lock_release(&cells_lock);
    }
    return method->code;
}

CodeAddress method_entry_point(Method *method) {
    return method_code(method)->entry_point;
}

CodeAddress method_unboxing_entry_point(Method *method) {
    MethodCode *code = method_code(method);
    if (UNLIKELY(LOAD_ACQUIRE(code->unboxing_entry_point) == 0)) {
        lock_acquire(&cells_lock);
        if (code->unboxing_entry_point == 0) {
            CodeAddress gate;
            StubPlace stub = allocate_stub(method, &gate);
            stub_write_unboxing(stub, code->cell, (uint32_t)(uintptr_t)method);
            STORE_RELEASE(code->unboxing_entry_point, stub.address);
        }
        lock_release(&cells_lock);
    }
    return code->unboxing_entry_point;
}

Method *method_from_entry_point(CodeAddress address, bool *unboxes) {
    *unboxes = false;
    if (address % STUB_SIZE != 0 || !code_is_stub(address))
        return NULL;
    return (Method *)(uintptr_t)stub_read_value(address, unboxes);
}

void **method_native_slot(Method *method) {
    return &method_code(method)->state->native_function;
}

CodeAddress method_current_code(Method *method) {
    const MethodCode *code = method_code(method);
    CodeAddress address = LOAD_ACQUIRE(*code->cell);
    return address == code->entry_point + STUB_FIRST_CALL_OFFSET ? 0 : address;
}

// A word that is already right is not written, which keeps a cache file's pages shared.
static void repoint(const Follower *follower, CodeAddress address) {
    for (; follower != NULL; follower = (const Follower *)(uintptr_t)follower->next) {
        uint32_t *word = (uint32_t *)(uintptr_t)follower->word;
        if (*word != address)
            STORE_RELEASE(*word, (uint32_t)address);
    }
}

static void point_calls_at(MethodCode *code, const CodeInfo *body) {
    STORE_RELEASE(*code->cell, body->start);
    repoint(code->state->followers, body->start);
    repoint(code->vtable_slots, body->start);
}

void method_set_code(Method *method, const CodeInfo *body) {
    MethodCode *code = method_code(method);
    lock_acquire(&cells_lock);
    bool was_optimized = code->state->is_optimized;
    code->state->is_optimized |= body->tier == TIER_OPTIMIZED;
    if (body->tier == TIER_OPTIMIZED && !was_optimized && !is_transient(method)) {
        OptimizedMethod *record = region_allocate(REGION_TRANSIENT_DATA, sizeof *record, 8);
        *record = (OptimizedMethod){optimized_methods, code};
        optimized_methods = record;
    }
    if (body->tier == TIER_OPTIMIZED || !was_optimized)
        point_calls_at(code, body);
    lock_release(&cells_lock);
}

bool method_drop_code(const CodeInfo *body) {
    MethodCode *code = method_code(body->method);
    lock_acquire(&cells_lock);
    bool is_current = *code->cell == body->start;
    if (is_current) {
        code->state->is_optimized = false;
        point_calls_at(code, code->baseline);
    }
    lock_release(&cells_lock);
    return is_current;
}

void method_add_follower(Method *method, uint32_t *word) {
    MethodCode *code = method_code(method);
    // A list must not lead into a zone that may die before it.
    if (zone_of(word) != zone_of(method)) {
        STORE_RELEASE(*word, (uint32_t)code->entry_point);
        return;
    }
    bool is_saved = region_contains(REGION_SAVED_DATA, (uintptr_t)word);
    Follower **list = is_saved ? &code->vtable_slots : &code->state->followers;
    Follower *follower = NEW_BESIDE(is_saved ? NULL : joint_owner(method, TRANSIENT_OWNER), Follower);
    lock_acquire(&cells_lock);
    *follower = (Follower){(uint32_t)(uintptr_t)word, (uint32_t)(uintptr_t)*list};
    *list = follower;
    STORE_RELEASE(*word, (uint32_t)*code->cell);
    lock_release(&cells_lock);
}

void method_code_detach_vtables(void) {
    for (const OptimizedMethod *record = optimized_methods; record != NULL; record = record->next) {
        const MethodCode *code = record->code;
        repoint(code->vtable_slots, code->baseline != NULL ? code->baseline->start : code->entry_point);
    }
}

static CodeAddress create_slot_stubs(uint32_t first_slot) {
    CodeAddress block = code_allocate_stubs(NULL, SLOTS_PER_BLOCK * STUB_SIZE);
    for (uint32_t index = 0; index < SLOTS_PER_BLOCK; index++)
        stub_write_numbered(stub_place(block + index * STUB_SIZE), first_slot + index, helper_slot(HELPER_SLOT_MISS));
    return block;
}

CodeAddress unresolved_slot_stub(uint32_t slot) {
    static uint32_t *blocks;
    if (UNLIKELY(slot >= SLOT_LIMIT))
        fatal("a type has more than %d virtual methods", SLOT_LIMIT);
    if (UNLIKELY(LOAD_ACQUIRE(blocks) == NULL))
        STORE_RELEASE(blocks, region_root("slot stubs", SLOT_LIMIT / SLOTS_PER_BLOCK * sizeof(uint32_t)));
    uint32_t *block = &blocks[slot / SLOTS_PER_BLOCK];
    // Racing threads may each make a block; either will do.
    if (UNLIKELY(LOAD_ACQUIRE(*block) == 0))
        STORE_RELEASE(*block, (uint32_t)create_slot_stubs(slot - slot % SLOTS_PER_BLOCK));
    return *block + slot % SLOTS_PER_BLOCK * STUB_SIZE;
}

LoopSite *loop_site_create(Method *method, const LoopHost *host, uint32_t il_offset) {
    LoopState *state = STATE_BESIDE(method, LoopState);
    LoopSite *site = NEW_BESIDE(method, LoopSite);
    *site = (LoopSite){
        .method = method, .il_offset = il_offset, .countdown = &state->heat.countdown, .state = state, .host = host};
    return site;
}
