// options.h: the settings of this run. They are fixed before the runtime starts.
#pragma once

#include "base/base.h"

typedef enum { JIT_TIERED, JIT_BASELINE, JIT_OPTIMIZED } JitMode;

typedef struct {
    JitMode jit;
    const char *passes_off; // Comma-separated pass names, or NULL.
    bool stress_gc;
    bool stress_tier;
    bool stress_deopt;
    bool stress_registers;  // The allocator gets only a few.
    bool stress_inline;     // Chance decides what is inlined.
    bool stress_foreground; // A method is optimized as soon as it is hot, by the thread that runs it.
    bool is_bisecting;      // See jit/bisect.h.
    uint32_t bisect_limit;
    bool verify; // Run the IR and heap verifiers, which checked builds always do.
    bool stats;
    bool heap_report;
    bool perf_map;
    bool gdb_symbols;
    bool forbids_cache;
    const char *cache_path;
    bool explain;                // Record the optimizer's decisions.
    const char *explain_pattern; // A glob on Type.Method, or NULL for every method.
    bool explain_assembly;       // Also print machine code.
    bool explain_ir;             // Also print the graph after each pass.
    bool explain_all;            // Every method, and the minor decisions too.
    bool explain_json;
    const char *explain_page_path;
    uint32_t explain_limit; // Of methods shown; zero for the default.
    bool wants_help, wants_version;
    bool is_command;          // The process is the `brisk` command, not another host.
    const char *command_path; // That command's file, under it or under `brisk exec`; otherwise NULL.
} Options;

extern Options options;
