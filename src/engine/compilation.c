#include "engine/compilation.h"

#include "base/options.h"
#include "base/statistics.h"
#include "code/saved_profile.h"
#include "engine/engine.h"
#include "jit/jit.h"
#include "threads/thread.h"

static void finish_compiling(const CodeInfo *code) {
    if (engine_hooks.code_compiled != NULL)
        engine_hooks.code_compiled(code);
    // The new code's frames will lie where the loader has just looked at the types of every context.
    thread_wipe_dead_stack();
}

void announce_entry(Method *method) {
    if (engine_hooks.method_entered != NULL)
        engine_hooks.method_entered(method);
}

bool compile_baseline(Method *method, const CodeInfo **result, Error *error) {
    TRY(jit_compile(method, TIER_BASELINE, result, error));
    finish_compiling(*result);
    return true;
}

bool compile_resumption(const ResumeSite *site, const CodeInfo **result, Error *error) {
    TRY(jit_compile_resumption(site, result, error));
    finish_compiling(*result);
    return true;
}

static bool compile_with_facts(Method *method, LoopSite *loop, bool is_hurried, const CodeInfo **result, Error *error) {
    FactLog log;
    fact_log_begin(&log);
    bool succeeded = loop != NULL ? jit_compile_continuation(loop, result, error)
                     : is_hurried ? jit_compile_in_a_hurry(method, result, error)
                                  : jit_compile(method, TIER_OPTIMIZED, result, error);
    const SavedCode *saved = fact_log_end(&log, succeeded ? *result : NULL);
    TRY(succeeded);
    for (uint32_t index = 0; index < (*result)->inline_frame_count; index++)
        saved_profile_keep((*result)->inline_frames[index].method);
    STORE_RELEASE(*(loop != NULL ? &loop->optimized : &method_code(method)->optimized), saved);
    finish_compiling(*result);
    return true;
}

bool compile_optimized(Method *method, LoopSite *loop, const CodeInfo **result, Error *error) {
    return compile_with_facts(method, loop, false, result, error);
}

bool compile_in_a_hurry(Method *method, const CodeInfo **result, Error *error) {
    return compile_with_facts(method, NULL, true, result, error);
}

FactVerdict find_saved_code(Method *method, const LoopSite *loop, const CodeInfo **result) {
    const SavedCode *saved = LOAD_ACQUIRE(*(loop != NULL ? &loop->optimized : &method_code(method)->optimized));
    // Decisions are explained only as they are made.
    if (saved == NULL || options.explain || options.jit == JIT_BASELINE)
        return FACTS_FAIL;
    FactVerdict verdict = facts_check(saved);
    if (verdict != FACTS_HOLD)
        return verdict;
    for (uint32_t index = 0; index < saved->code->inline_frame_count; index++)
        announce_entry(saved->code->inline_frames[index].method);
    statistic_add(STATISTIC_OPTIMIZED_REUSED, 1);
    *result = saved->code;
    return FACTS_HOLD;
}
