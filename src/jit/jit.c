// jit.c: the steps of one compilation.
#include "jit/jit.h"

#include "base/options.h"
#include "base/region.h"
#include "base/statistics.h"
#include "jit/codegen/codegen.h"
#include "jit/import/import.h"
#include "jit/opt/exposure.h"
#include "jit/opt/passes.h"
#include "types/assembly.h"
#include "types/body.h"

// How many of a method's exits may turn out to be taken before it is compiled without them. That makes it converge.
enum { SURPRISES_ON_PATHS = 2, SURPRISES_ON_GUARDS = 5, STRESS_SURPRISE_FACTOR = 8 };

// What to compile. With neither a loop nor a site, it is the whole method.
typedef struct {
    Method *method;
    Tier tier;
    LoopSite *loop;
    const ResumeSite *site;
    bool is_hurried;
} Job;

static void report_explanation(const Graph *graph, const CodeInfo *code, const LoopSite *loop) {
    char *ir = arena_join(graph->arena, "", graph->ir_dumps);
    jit_explanation_hook(
        &(Explanation){code, loop != NULL ? loop->il_offset : 0, graph->decisions.items, graph->decisions.count, ir});
}

static Speculation choose_speculation(const Job *job) {
    if (job->tier != TIER_OPTIMIZED || options.jit != JIT_TIERED || !pass_is_enabled("deopt"))
        return SPECULATE_NEVER;
    uint32_t surprises =
        method_code(job->method)->state->surprises / (options.stress_deopt ? STRESS_SURPRISE_FACTOR : 1);
    return surprises < SURPRISES_ON_PATHS    ? SPECULATE_ON_PATHS
           : surprises < SURPRISES_ON_GUARDS ? SPECULATE_ON_GUARDS
                                             : SPECULATE_NEVER;
}

static bool import(Graph *graph, const Job *job, Error *error) {
    if (job->site != NULL)
        return import_resumption(graph, job->site, error);
    if (job->loop != NULL)
        return import_continuation(graph, job->loop, find_exposed_variables(graph->arena, graph->method), error);
    return import_method(graph, error);
}

static bool compile(Arena *arena, const Job *job, const CodeInfo **result, Error *error) {
    Graph *graph = graph_create(arena, job->method, job->tier);
    graph->is_explained = options.explain && job->tier == TIER_OPTIMIZED && jit_explanation_hook != NULL;
    graph->is_hurried = job->is_hurried;
    graph->speculation = choose_speculation(job);
    TRY(import(graph, job, error));
    if (IS_CHECKED_BUILD || options.verify)
        graph_verify(graph, "import");
    if (job->tier == TIER_OPTIMIZED)
        optimize(graph);
    if (job->tier == TIER_OPTIMIZED)
        graph->owner = graph_current_owner(graph);
    *result = codegen_emit(graph);
    if (graph->loop_host != NULL)
        graph->loop_host->code = *result;
    if (graph->is_explained)
        report_explanation(graph, *result, job->loop);
    return true;
}

static Statistic count_of(const Job *job) {
    if (job->tier == TIER_BASELINE)
        return job->site != NULL ? STATISTIC_RESUMPTIONS : STATISTIC_BASELINE_METHODS;
    if (job->is_hurried)
        return STATISTIC_HURRIED_METHODS;
    return job->loop != NULL ? STATISTIC_OPTIMIZED_LOOPS : STATISTIC_OPTIMIZED_METHODS;
}

// The thread's own clock leaves out the time that it waits for a core, but is too dear to read unless someone will
// look.
static uint64_t compile_clock(void) {
    return options.stats ? clock_of_thread() : clock_now();
}

static bool compile_and_count(Job job, const CodeInfo **result, Error *error) {
    uint64_t start = compile_clock();
    size_t earlier_scratch = arena_bytes_released;
    Arena arena = {0};
    bool succeeded;
    uint32_t known_count;
    do {
        known_count = wide_entry_count(job.method);
        succeeded = compile(&arena, &job, result, error);
    } while (!succeeded && wide_entry_count(job.method) != known_count);
    arena_release(&arena);
    TRY(succeeded);
    bool is_baseline = job.tier == TIER_BASELINE;
    statistic_add(count_of(&job), 1);
    if (options.stats && !job.method->owner->assembly->image->is_precompiled)
        statistic_add(STATISTIC_OWN_SCRATCH_BYTES, arena_bytes_released - earlier_scratch);
    statistic_add(STATISTIC_IL_BYTES, job.method->body != NULL ? job.method->body->il_size : 0);
    if (options.stats)
        statistic_add(is_baseline ? STATISTIC_BASELINE_BYTES : STATISTIC_OPTIMIZED_BYTES, (*result)->size);
    statistic_add(is_baseline ? STATISTIC_BASELINE_TIME : STATISTIC_OPTIMIZED_TIME, compile_clock() - start);
    return true;
}

bool jit_compile(Method *method, Tier tier, const CodeInfo **result, Error *error) {
    TRY(compile_and_count((Job){.method = method, .tier = tier}, result, error));
    if (tier == TIER_BASELINE)
        STORE_RELEASE(method_code(method)->baseline, *result);
    return true;
}

bool jit_compile_in_a_hurry(Method *method, const CodeInfo **result, Error *error) {
    bool is_hurried = pass_is_enabled("hurry");
    return compile_and_count((Job){.method = method, .tier = TIER_OPTIMIZED, .is_hurried = is_hurried}, result, error);
}

bool jit_compile_continuation(LoopSite *loop, const CodeInfo **result, Error *error) {
    return compile_and_count((Job){.method = loop->method, .tier = TIER_OPTIMIZED, .loop = loop}, result, error);
}

bool jit_compile_resumption(const ResumeSite *site, const CodeInfo **result, Error *error) {
    return compile_and_count((Job){.method = site->method, .tier = TIER_BASELINE, .site = site}, result, error);
}
