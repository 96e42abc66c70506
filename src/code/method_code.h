// method_code.h: the cells through which calls reach a method's current code. Code is never patched; cells are.
// Any thread may call these. All that they return is valid in every run of a cache file.
#pragma once

#include "code/code_info.h"

typedef struct Profile Profile;
typedef struct SavedCode SavedCode;

// How far a method or a loop has come on its way to optimized code. Per-run; the engine's tiering gives it meaning.
typedef struct {
    int32_t countdown;
    uint32_t expiries;
    uint16_t samples;
    uint8_t stage;
    uint8_t failures;
    bool deserves_effort; // Its hurried code has run for long.
} Heat;

// A 32-bit word that holds a method's current code: the low half of a vtable slot, or a dispatch target.
typedef struct Follower Follower;

// A method's per-run state.
typedef struct {
    CodeAddress cell;
    Heat heat;
    Follower *followers;
    void *native_function;
    const void *compiling_thread; // Set while the baseline body is being compiled.
    uint8_t surprises;            // Exits of its optimized bodies that have been taken.
    bool is_optimized;
    bool has_merged_profile;
} MethodState;

struct MethodCode {
    CodeAddress *cell;  // Per-run: the current code, or a stub that compiles it. A direct call is `call [cell]`.
    int32_t *countdown; // Per-run, zero at first: baseline code decrements it, and calls HELPER_HOT_METHOD below zero.
    const CodeInfo *baseline;
    Profile *profile;           // Set by the compiler before `baseline` is.
    const SavedCode *optimized; // The latest that a later run may use.
    const uint32_t *saved_profile;
    MethodState *state;
    CodeAddress entry_point, unboxing_entry_point;
    Follower *vtable_slots; // Saved, like the vtables.
    Type *module_type;      // Its `<Module>`, once the first call has found that it has an initializer.
};

// Made on first request.
MethodCode *method_code(Method *method);

// A stable address that jumps through the cell: what `ldftn` yields. It may change RAX, R10 and R11 on the way.
CodeAddress method_entry_point(Method *method);
// The same for an instance method of a value type that is given a box.
CodeAddress method_unboxing_entry_point(Method *method);
// NULL if the address is neither kind of entry point.
Method *method_from_entry_point(CodeAddress address, bool *unboxes);

// The method's current code, or 0 before its first call of this run.
CodeAddress method_current_code(Method *method);
// Points the cell and all followers at the body. Baseline code never displaces optimized code.
void method_set_code(Method *method, const CodeInfo *body);
// Goes back to baseline code, if this optimized body is still the current one.
bool method_drop_code(const CodeInfo *body);
// Stores the method's current code in the word, now and whenever it changes. The method has code.
void method_add_follower(Method *method, uint32_t *word);
// Points vtable slots away from optimized code, in a copy of the process that is about to be saved. Takes no lock.
void method_code_detach_vtables(void);

// What an unfilled vtable slot holds: a stub that jumps to HELPER_SLOT_MISS.
CodeAddress unresolved_slot_stub(uint32_t slot);

// Per-run: the C function behind a method that has no body, once HELPER_LOAD_NATIVE_FUNCTION has found it.
void **method_native_slot(Method *method);

typedef struct {
    Heat heat;
    CodeAddress continuation;
    uint32_t calls_at_expiry; // Of its method, when its countdown last ran out.
} LoopState;

// A baseline body, or a resumption, that has loop sites.
typedef struct {
    const CodeInfo *code;
    uint32_t *resume_offsets; // Where each IL block starts in the code, or 0 if it cannot be resumed.
    bool *is_indirect;        // By variable, of a resumption: its place in the frame holds its address.
    uint64_t scratch_words;   // Bit N: the word at RBP - 8 * N holds nothing between blocks. Far ones are left out.
} LoopHost;

// A loop header of such a body, where the evaluation stack is empty. A continuation is optimized code that enters
// the method there: it takes the baseline frame's RBP as its one argument and returns what the method returns.
typedef struct {
    Method *method;
    uint32_t il_offset;
    int32_t *countdown; // Per-run, zero at first.
    LoopState *state;
    const SavedCode *optimized;
    const LoopHost *host;
} LoopSite;

LoopSite *loop_site_create(Method *method, const LoopHost *host, uint32_t il_offset);
