// explain.h: the optimizer's decisions, each with a reason from one table. They are recorded under options.explain.
#pragma once

#include "code/dispatch_cell.h"

// How much a decision matters to the reader of `brisk explain`.
typedef enum {
    WEIGHT_DETAIL, // Shown only under --all.
    WEIGHT_NOTE,   // A fact that helps to read the others.
    WEIGHT_GAIN,
    WEIGHT_SETBACK, // Something that the optimizer could not do.
} Weight;

// Columns: name, weight, the words that people read and tests match. Every reason starts with what was decided.
#define X(name, weight, text) REASON_##name,
typedef enum {
#include "jit/reasons.def"
    REASON_COUNT
} Reason;
#undef X

const char *reason_text(Reason reason);
Weight reason_weight(Reason reason);

typedef struct {
    Reason reason;
    uint16_t inline_frame;
    uint32_t il_offset;
    const char *subject; // What it concerns (a callee, a class, a value), or "".
    bool is_cold;        // The code has never run, or is about to throw.
    // The report reads these two when the program ends. Either may be NULL.
    const uint32_t *count;    // How often the thing has happened.
    const DispatchCell *cell; // The cache that a call goes through.
} Decision;

typedef struct {
    const CodeInfo *code;     // Its inline frames place the decisions.
    uint32_t entry_il_offset; // Of a continuation.
    const Decision *decisions;
    uint32_t decision_count;
    const char *ir; // Under options.explain_ir, the graph after each pass.
} Explanation;

// Called on the compiling thread for each optimized body. The explanation lasts only for the call.
extern void (*jit_explanation_hook)(const Explanation *explanation);
