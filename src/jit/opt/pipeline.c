// The table of passes, and the order in which they run.
#include "base/options.h"
#include "base/region.h"
#include "code/facts.h"
#include "jit/bisect.h"
#include "jit/ir/state.h"
#include "jit/jit.h"
#include "jit/opt/passes.h"

// Columns: name, the name that --off takes (NULL if it always runs), function (NULL if it is part of another pass).
#define PASSES(X)                                   \
    X(PROMOTE, "promote", promote_locals)           \
    X(PHI_FACTS, NULL, infer_phi_facts)             \
    X(SIMPLIFY, "simplify", simplify)               \
    X(DEAD_CODE, NULL, remove_dead_code)            \
    X(CONTROL_FLOW, NULL, clean_control_flow)       \
    X(FREQUENCIES, NULL, update_frequencies)        \
    X(VALUES, "values", number_values)              \
    X(LOADS, "loads", NULL)                         \
    X(ENTER_LATE, "enter-late", enter_regions_late) \
    X(HANDLERS, "handlers", narrow_handler_values)  \
    X(THREAD, "thread", thread_jumps)               \
    X(CALLS, NULL, resolve_calls)                   \
    X(INLINE, "inline", NULL)                       \
    X(DEVIRTUALIZE, "devirtualize", NULL)           \
    X(GUARD, "guard", NULL)                         \
    X(INLINE_GUARDED, "guarded-inline", NULL)       \
    X(DEOPTIMIZE, "deopt", NULL)                    \
    X(STATES, NULL, remove_states)                  \
    X(ESCAPE, "escape", NULL)                       \
    X(TYPE_TESTS, "casts", lower_type_tests)        \
    X(ASSUMPTIONS, NULL, remove_assumptions)        \
    X(RANGES, "ranges", remove_range_checks)        \
    X(MERGE_GUARDS, "branchless", merge_guards)     \
    X(JOIN, "join", join_tests)                     \
    X(EQUALITY, "equality", test_equality_first)    \
    X(CASES, "cases", select_cases)                 \
    X(SELECT, "select", convert_to_selects)         \
    X(INVERT, "invert", invert_loops)               \
    X(HOIST, "hoist", hoist_invariants)             \
    X(VERSION, "version", version_loops)            \
    X(SINK, "sink", sink_stores)                    \
    X(VECTORIZE, "vectorize", vectorize_loops)      \
    X(STORES, "stores", select_stores)              \
    X(CARRY, "carry", carry_loads)                  \
    X(FLATTEN, "flatten", flatten_loops)            \
    X(REASSOCIATE, "reassociate", reassociate)      \
    X(STRENGTH, "strength", reduce_strength)        \
    X(SCAN, "scan", scan_loops)                     \
    X(INDICES, "indices", share_indices)            \
    X(UNROLL, "unroll", unroll_loops)               \
    X(DIVISION, "division", lower_division)         \
    X(BLEND, "blend", blend_floats)                 \
    X(BARRIERS, "barriers", remove_barriers)        \
    X(SAMPLES, "hurry", add_samples)                \
    X(HURRIED_CALLS, NULL, resolve_calls_once)      \
    X(LAYOUT, "layout", lay_out_blocks)             \
    X(ALLOCATE, "allocate", NULL)

#define AS_ENUM(name, option, function) PASS_##name,
typedef enum { PASSES(AS_ENUM) PASS_COUNT } Pass;
#undef AS_ENUM

#define AS_ROW(name, option, function) {option, #function, function},
static const struct {
    const char *option, *function_name;
    bool (*function)(Graph *);
} passes[PASS_COUNT] = {PASSES(AS_ROW)};
#undef AS_ROW

enum {
    HUGE_NODE_COUNT = 100000,
    MAXIMUM_INLINING_ROUNDS = 24,
    MAXIMUM_PROMOTION_ROUNDS = 6,
    MAXIMUM_THREADING_ROUNDS = 6,
    MAXIMUM_INVERSION_ROUNDS = 3,
    MAXIMUM_FLATTENING_ROUNDS = 2,
    MAXIMUM_JOIN_ROUNDS = 3,
    MAXIMUM_SELECT_ROUNDS = 3
};

const char *jit_pass_name(uint32_t index) {
    for (Pass pass = 0; pass < PASS_COUNT; pass++) {
        if (passes[pass].option != NULL && index-- == 0)
            return passes[pass].option;
    }
    return NULL;
}

bool jit_has_pass(const char *name) {
    for (Pass pass = 0; pass < PASS_COUNT; pass++) {
        if (passes[pass].option != NULL && text_equals(passes[pass].option, name))
            return true;
    }
    return false;
}

const void *graph_current_owner(const Graph *graph) {
    return facts_are_repeatable() ? graph->owner : joint_owner(graph->method, TRANSIENT_OWNER);
}

bool pass_is_enabled(const char *name) {
    ASSERT(jit_has_pass(name));
    for (const char *off = options.passes_off; off != NULL && *off != '\0'; off += *off == ',') {
        size_t length = strcspn(off, ",");
        if (length == strlen(name) && memcmp(off, name, length) == 0)
            return false;
        off += length;
    }
    return bisect_allows_pass(name);
}

static bool run(Graph *graph, Pass pass) {
    if (passes[pass].function == NULL || (passes[pass].option != NULL && !pass_is_enabled(passes[pass].option)))
        return false;
    bool changed = passes[pass].function(graph);
    if (IS_CHECKED_BUILD || options.verify)
        graph_verify(graph, passes[pass].function_name);
    if (changed && graph->is_explained && options.explain_ir)
        LIST_PUSH(graph->arena, graph->ir_dumps,
                  arena_format(graph->arena, "after %s:\n%s", passes[pass].function_name, graph_print(graph)));
    return changed;
}

// Promoting one Local can reveal the address of another, which simplification then folds into its accesses.
static bool promote(Graph *graph) {
    int round = 0;
    for (; round < MAXIMUM_PROMOTION_ROUNDS && run(graph, PASS_PROMOTE); round++) {
        run(graph, PASS_SIMPLIFY);
        run(graph, PASS_DEAD_CODE);
    }
    return round > 0;
}

static void tidy(Graph *graph) {
    run(graph, PASS_PHI_FACTS);
    if (pass_is_enabled("values"))
        run(graph, PASS_VALUES);
    else
        run(graph, PASS_SIMPLIFY);
    run(graph, PASS_DEAD_CODE);
    run(graph, PASS_CONTROL_FLOW);
}

static bool thread(Graph *graph) {
    bool changed = run(graph, PASS_ENTER_LATE);
    return run(graph, PASS_THREAD) || changed;
}

static void settle(Graph *graph) {
    promote(graph);
    tidy(graph);
    for (int round = 0; round < MAXIMUM_THREADING_ROUNDS && (thread(graph) || promote(graph)); round++)
        tidy(graph);
    run(graph, PASS_FREQUENCIES);
}

static void convert_branches(Graph *graph) {
    run(graph, PASS_ASSUMPTIONS);
    if (run(graph, PASS_MERGE_GUARDS)) {
        tidy(graph);
        run(graph, PASS_ASSUMPTIONS);
    }
    if (run(graph, PASS_CASES))
        run(graph, PASS_CONTROL_FLOW);
    for (int round = 0; round < MAXIMUM_JOIN_ROUNDS && run(graph, PASS_JOIN); round++) {
        run(graph, PASS_DEAD_CODE);
        run(graph, PASS_CONTROL_FLOW);
    }
    run(graph, PASS_EQUALITY);
    for (int round = 0; round < MAXIMUM_SELECT_ROUNDS && run(graph, PASS_SELECT); round++)
        tidy(graph);
}

static void optimize_loops(Graph *graph) {
    for (int round = 0; round < MAXIMUM_INVERSION_ROUNDS && run(graph, PASS_INVERT); round++)
        tidy(graph);
    run(graph, PASS_ASSUMPTIONS);
    run(graph, PASS_FREQUENCIES);
    for (int round = 0; round < MAXIMUM_FLATTENING_ROUNDS && run(graph, PASS_FLATTEN); round++) {
        tidy(graph);
        run(graph, PASS_RANGES);
        settle(graph);
        convert_branches(graph);
        run(graph, PASS_FREQUENCIES);
    }
    run(graph, PASS_ASSUMPTIONS);
    if (run(graph, PASS_VERSION)) {
        tidy(graph);
        run(graph, PASS_RANGES);
        tidy(graph);
        // Without their checks, more branches have cheap sides.
        convert_branches(graph);
        run(graph, PASS_ASSUMPTIONS);
    }
    if (run(graph, PASS_HOIST))
        tidy(graph);
    run(graph, PASS_ASSUMPTIONS);
    if (run(graph, PASS_SINK)) {
        tidy(graph);
        run(graph, PASS_ASSUMPTIONS);
    }
    run(graph, PASS_VECTORIZE);
    if (run(graph, PASS_STORES)) {
        run(graph, PASS_SELECT);
        tidy(graph);
        run(graph, PASS_ASSUMPTIONS);
    }
    run(graph, PASS_CARRY);
    if (run(graph, PASS_REASSOCIATE) | run(graph, PASS_STRENGTH))
        run(graph, PASS_DEAD_CODE);
    run(graph, PASS_UNROLL);
    run(graph, PASS_SCAN);
}

static void work_on_calls(Graph *graph) {
    for (int round = 0; round < MAXIMUM_INLINING_ROUNDS && (run(graph, PASS_CALLS) || run(graph, PASS_HANDLERS));
         round++)
        settle(graph);
}

static void optimize_in_a_hurry(Graph *graph) {
    graph_order_blocks(graph);
    run(graph, PASS_HURRIED_CALLS);
    graph->speculation = SPECULATE_NEVER;
    run(graph, PASS_STATES);
    run(graph, PASS_DEAD_CODE);
    run(graph, PASS_CONTROL_FLOW);
    if (run(graph, PASS_PROMOTE)) {
        run(graph, PASS_SIMPLIFY);
        run(graph, PASS_DEAD_CODE);
        run(graph, PASS_PROMOTE);
    }
    run(graph, PASS_TYPE_TESTS);
    run(graph, PASS_DIVISION);
    tidy(graph);
    run(graph, PASS_ASSUMPTIONS);
    run(graph, PASS_BARRIERS);
    if (graph->is_hurried)
        run(graph, PASS_SAMPLES);
    run(graph, PASS_LAYOUT);
    graph_apply_replacements(graph);
}

void optimize(Graph *graph) {
    // A huge method is mostly code that runs once. Its hot loops get continuations.
    if (graph->is_hurried || graph->node_count > HUGE_NODE_COUNT) {
        optimize_in_a_hurry(graph);
        return;
    }
    graph_order_blocks(graph);
    settle(graph);
    work_on_calls(graph);
    graph->speculation = SPECULATE_NEVER;
    // What only the states kept alive may have been in the way of escape analysis.
    if (run(graph, PASS_STATES)) {
        run(graph, PASS_DEAD_CODE);
        work_on_calls(graph);
    }
    if (graph->is_explained)
        explain_calls_and_allocations(graph);
    if (run(graph, PASS_TYPE_TESTS))
        settle(graph);
    if (run(graph, PASS_RANGES))
        tidy(graph);
    convert_branches(graph);
    graph_order_blocks(graph);
    bool has_loops = graph->has_cycle;
    if (has_loops)
        optimize_loops(graph);
    run(graph, PASS_DIVISION);
    run(graph, PASS_BLEND);
    tidy(graph);
    run(graph, PASS_ASSUMPTIONS);
    run(graph, PASS_DEAD_CODE);
    run(graph, PASS_BARRIERS);
    if (graph->is_explained)
        explain_range_checks(graph);
    run(graph, PASS_FREQUENCIES);
    if (has_loops && run(graph, PASS_INDICES))
        run(graph, PASS_DEAD_CODE);
    run(graph, PASS_LAYOUT);
    graph_apply_replacements(graph);
}
