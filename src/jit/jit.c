// jit.c: the steps of one compilation.
#include "jit/jit.h"

#include "base/options.h"
#include "base/region.h"
#include "base/statistics.h"
#include "code/facts.h"
#include "jit/codegen/codegen.h"
#include "jit/import/import.h"
#include "jit/opt/exposure.h"
#include "jit/opt/passes.h"
#include "types/body.h"

static void report_explanation(const Graph *graph, const CodeInfo *code, const LoopSite *loop) {
    size_t size = 1;
    for (uint32_t index = 0; index < graph->ir_dumps.count; index++)
        size += strlen(graph->ir_dumps.items[index]);
    char *ir = arena_allocate(graph->arena, size), *end = ir;
    for (uint32_t index = 0; index < graph->ir_dumps.count; index++)
        end = stpcpy(end, graph->ir_dumps.items[index]);
    jit_explanation_hook(
        &(Explanation){code, loop != NULL ? loop->il_offset : 0, graph->decisions.items, graph->decisions.count, ir});
}

static bool import(Graph *graph, const LoopSite *loop, Error *error) {
    if (loop == NULL)
        return import_method(graph, error);
    return import_continuation(graph, loop, find_exposed_variables(graph->arena, graph->method), error);
}

static bool compile(Arena *arena, Method *method, Tier tier, const LoopSite *loop, const CodeInfo **result,
                    Error *error) {
    Graph *graph = graph_create(arena, method, tier);
    graph->is_explained = options.explain && tier == TIER_OPTIMIZED && jit_explanation_hook != NULL;
    TRY(import(graph, loop, error));
    if (IS_CHECKED_BUILD || options.verify)
        graph_verify(graph, "import");
    if (tier == TIER_OPTIMIZED)
        optimize(graph);
    if (tier == TIER_OPTIMIZED && !facts_are_repeatable())
        graph->owner = joint_owner(method, TRANSIENT_OWNER);
    *result = codegen_emit(graph);
    if (graph->is_explained)
        report_explanation(graph, *result, loop);
    return true;
}

static bool compile_and_count(Method *method, Tier tier, const LoopSite *loop, const CodeInfo **result, Error *error) {
    uint64_t start = clock_now();
    Arena arena = {0};
    bool succeeded = compile(&arena, method, tier, loop, result, error);
    arena_release(&arena);
    TRY(succeeded);
    bool is_baseline = tier == TIER_BASELINE;
    statistic_add(STATISTIC_IL_BYTES, method->body != NULL ? method->body->il_size : 0);
    statistic_add(is_baseline    ? STATISTIC_BASELINE_METHODS
                  : loop != NULL ? STATISTIC_OPTIMIZED_LOOPS
                                 : STATISTIC_OPTIMIZED_METHODS,
                  1);
    statistic_add(is_baseline ? STATISTIC_BASELINE_BYTES : STATISTIC_OPTIMIZED_BYTES, (*result)->size);
    statistic_add(is_baseline ? STATISTIC_BASELINE_TIME : STATISTIC_OPTIMIZED_TIME, clock_now() - start);
    return true;
}

bool jit_compile(Method *method, Tier tier, const CodeInfo **result, Error *error) {
    TRY(compile_and_count(method, tier, NULL, result, error));
    if (tier == TIER_BASELINE)
        STORE_RELEASE(method_code(method)->baseline, *result);
    return true;
}

bool jit_compile_continuation(const LoopSite *loop, const CodeInfo **result, Error *error) {
    return compile_and_count(loop->method, TIER_OPTIMIZED, loop, result, error);
}
