// method_code.h: the cells through which calls reach a method's current code. Code is never patched; cells are.
// Any thread may call these. All that they return is valid in every run of a cache file.
#pragma once

#include "code/code_info.h"

typedef struct Profile Profile;

struct MethodCode {
    CodeAddress *cell;  // Per-run: the current code, or a stub that compiles it. A direct call is `call [cell]`.
    int32_t *countdown; // Per-run, zero at first: baseline code decrements it, and calls HELPER_HOT_METHOD below zero.
    const CodeInfo *baseline;
    Profile *profile; // Set by the compiler before `baseline` is.
};

// Made on first request.
MethodCode *method_code(Method *method);

// A stable address that jumps through the cell: what `ldftn` yields. It may change RAX, R10 and R11 on the way.
CodeAddress method_entry_point(Method *method);
// The same for an instance method of a value type that is given a box.
CodeAddress method_unboxing_entry_point(Method *method);
// NULL if the address is neither kind of entry point.
Method *method_from_entry_point(CodeAddress address, bool *unboxes);

// Per-run: the C function behind a method that has no body, once HELPER_LOAD_NATIVE_FUNCTION has found it.
void **method_native_slot(Method *method);

// A loop header of a baseline body, where the evaluation stack is empty. A continuation is optimized code that enters
// the method there: it takes the baseline frame's RBP as its one argument and returns what the method returns.
typedef struct {
    Method *method;
    uint32_t il_offset;
    int32_t *countdown; // Per-run, zero at first.
} LoopSite;

LoopSite *loop_site_create(Method *method, uint32_t il_offset);
