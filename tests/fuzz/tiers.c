// tiers.c: only the compiler knows the loops and exits of a body, so the linker sends their creation through here.
#include "tiers.h"

#include "base/options.h"
#include "jit/codegen/emitter.h"
#include "jit/ir/state.h"
#include "jit/jit.h"
#include "sightings.h"
#include "types/body.h"
#include "wrap.h"

// Optimizing costs far more than the rest, and more the larger the body. One above these sizes takes its chance.
enum { OPTIMIZED_DAMAGED_BYTES = 100, OPTIMIZED_AFFECTED_BYTES = 10 };
// Continuations have exits and resumptions have loops, so without these there would be no end.
enum { ROUNDS = 2, EXITS_PER_BODY = 3 };
enum { HOT_COUNT = 1000 };

static Error ignored;
static uint64_t *random_state;
static Arena arena;
static LIST_OF(LoopSite *) loops;
static LIST_OF(ResumeSite *) exits;

static uint32_t draw(uint32_t limit) {
    return draw_below(random_state, limit);
}

LoopSite *create_loop(Method *method, const LoopHost *host, uint32_t il_offset) REAL(loop_site_create);
LoopSite *note_loop(Method *method, const LoopHost *host, uint32_t il_offset) WRAPS(loop_site_create);
LoopSite *note_loop(Method *method, const LoopHost *host, uint32_t il_offset) {
    LIST_PUSH(&arena, loops, create_loop(method, host, il_offset));
    return loops.items[loops.count - 1];
}

void create_exit(Emitter *emitter, const Instruction *instruction) REAL(emit_exit);
void note_exit(Emitter *emitter, const Instruction *instruction) WRAPS(emit_exit);
void note_exit(Emitter *emitter, const Instruction *instruction) {
    create_exit(emitter, instruction);
    LIST_PUSH(&arena, exits, instruction->node->state.frame->published);
}

// Some blocks have never run, and the others often.
static bool compile_with_profile(Method *method) {
    const CodeInfo *code;
    TRY(method_code(method)->baseline != NULL || jit_compile(method, TIER_BASELINE, &code, &ignored));
    const Profile *profile = method_code(method)->profile;
    for (uint32_t index = 0; profile != NULL && index < profile->counter_count; index++)
        profile->counts[index] = index != 0 && draw(4) == 0 ? 0 : HOT_COUNT << draw(6);
    return true;
}

// An inlined method has exits only if it has a profile. One of the class library would keep that for later seeds.
static bool give_inlined_methods_profiles(const CodeInfo *code) {
    bool has_given = false;
    for (uint32_t index = 1; index < code->inline_frame_count; index++) {
        Method *method = code->inline_frames[index].method;
        if (method->owner->assembly == code->method->owner->assembly && method_code(method)->baseline == NULL)
            has_given |= compile_with_profile(method);
    }
    return has_given;
}

static bool optimize_method(Method *method) {
    const CodeInfo *code;
    if (options.jit == JIT_TIERED && draw(4) == 0)
        return jit_compile_in_a_hurry(method, &code, &ignored);
    TRY(jit_compile(method, TIER_OPTIMIZED, &code, &ignored));
    return options.jit != JIT_TIERED || !give_inlined_methods_profiles(code) ||
           jit_compile(method, TIER_OPTIMIZED, &code, &ignored);
}

// The sites of a body that failed to compile lead nowhere.
static bool continue_in_a_loop(void) {
    LoopSite *loop = loops.count != 0 ? loops.items[draw(loops.count)] : NULL;
    const CodeInfo *code;
    loops.count = 0;
    return loop != NULL && loop->host->code != NULL && jit_compile_continuation(loop, &code, &ignored);
}

static void resume_at_exits(void) {
    for (uint32_t count = 0; count < MINIMUM(exits.count, EXITS_PER_BODY); count++) {
        const CodeInfo *code;
        ResumeSite *site = exits.items[draw(exits.count)];
        for (; site != NULL && site->resumption == 0 && jit_compile_resumption(site, &code, &ignored);
             site = site->caller)
            site->resumption = code->start;
    }
    exits.count = 0;
}

static void optimize_and_leave(Method *method) {
    options.jit = draw(3) == 0 ? JIT_OPTIMIZED : JIT_TIERED;
    options.stress_deopt = draw(2) == 0;
    bool is_compiled = optimize_method(method);
    options.jit = JIT_TIERED;
    for (uint32_t round = 0; round < ROUNDS && is_compiled; round++) {
        continue_in_a_loop();
        resume_at_exits();
    }
    options.stress_deopt = false;
}

void compile_in_all_tiers(Mutant *mutant, Method *method) {
    sightings_random = random_state = &mutant->random;
    loops.count = exits.count = 0;
    compile_with_profile(method);
    uint32_t size = mutant->kind == DAMAGE_BODY ? OPTIMIZED_DAMAGED_BYTES : OPTIMIZED_AFFECTED_BYTES;
    if (method->body != NULL && draw(method->body->il_size) < size)
        optimize_and_leave(method);
    sightings_random = NULL;
}
