// A countdown that runs out puts a request in the queue and starts again; each further time that it runs out makes the
// request hotter. The compiler thread takes the hottest request, and exists only once a program has done enough work in
// baseline code to repay starting it.
#include "engine/tiering.h"

#include "base/lock.h"
#include "base/options.h"
#include "base/statistics.h"
#include "base/zone.h"
#include "code/profile.h"
#include "engine/compilation.h"
#include "jit/bisect.h"
#include "threads/thread.h"
#include "types/loader.h"

#include <signal.h>
#include <stdlib.h>

enum {
    // Enough runs for a profile to tell the shares of several receiver classes apart.
    CALLS_BEFORE_OPTIMIZING = 200,
    TRIPS_BEFORE_OPTIMIZING = 1000,
    STRESS_CALLS = 2,
    STRESS_TRIPS = 5,
    DEOPT_STRESS_CALLS = 12,
    DEOPT_STRESS_TRIPS = 30,
    // Each expiry stands for some microseconds of baseline code.
    EXPIRIES_BEFORE_THREAD = 100,
    // A loop gets out of baseline code only through its continuation, which also inlines the loop's hot callees.
    LOOP_WEIGHT = 64,
    MAXIMUM_FAILURES = 3,
    // An exit out of a loop leaves much more work to baseline code than others do.
    EXITS_BEFORE_DROPPING = 20,
    LOOP_EXITS_BEFORE_DROPPING = 3,
    STRESS_EXITS_BEFORE_DROPPING = 200,
    // What a call site has seen so far counts as this many calls once it meets something else.
    OLD_SIGHTINGS = 64,
    COMPILER_STACK_SIZE = 16 << 20,
};

typedef enum {
    STAGE_NEW,
    STAGE_WAITING, // For the facts of saved code to hold.
    STAGE_COUNTING,
    STAGE_QUEUED,
    STAGE_FINISHED,
} Stage;

typedef struct {
    Method *method;
    LoopSite *loop; // NULL for the whole method.
    Heat *heat;
    uint32_t expiries_at_last_choice;
} Request;

// Guards the queue, the flags, and each change to or from STAGE_QUEUED.
static Lock queue_lock;
static pthread_cond_t queue_changed = PTHREAD_COND_INITIALIZER;
static Arena queue_arena;
static LIST_OF(Request) queue;
static bool has_thread;
static uint32_t total_expiries;

bool tiering_may_optimize(const Method *method) {
    return (method->implementation_attributes & METHOD_IMPL_NO_OPTIMIZATION) == 0 && bisect_allows_method(method);
}

static bool compiles_in_foreground(void) {
    return options.stress_tier || options.stress_deopt || options.stress_foreground || options.is_bisecting ||
           options.explain;
}

static int32_t period_of(const LoopSite *loop) {
    if (options.stress_tier)
        return loop != NULL ? STRESS_TRIPS : STRESS_CALLS;
    if (options.stress_deopt)
        return loop != NULL ? DEOPT_STRESS_TRIPS : DEOPT_STRESS_CALLS;
    return loop != NULL ? TRIPS_BEFORE_OPTIMIZING : CALLS_BEFORE_OPTIMIZING;
}

static void count_again(Heat *heat, int32_t count) {
    heat->countdown = count;
    heat->expiries = 0;
    STORE_RELEASE(heat->stage, STAGE_COUNTING);
}

static void finish(Heat *heat) {
    STORE_RELEASE(heat->stage, STAGE_FINISHED);
}

void tiering_start_counting(MethodCode *code) {
    Heat *heat = &code->state->heat;
    if (heat->stage == STAGE_NEW && code->optimized == NULL)
        count_again(heat, period_of(NULL));
}

static void install(const Request *request, const CodeInfo *code) {
    if (request->loop == NULL) {
        method_set_code(request->method, code);
        return;
    }
    STORE_RELEASE(request->loop->state->continuation, code->start);
    request->heat->countdown = 0;
    // The method as a whole is worth optimizing only if it is ever called again.
    method_code(request->method)->state->heat.countdown = 0;
}

static void optimize(const Request *request) {
    const CodeInfo *code;
    Error error;
    bool was_forbidden = loader_binding_is_forbidden;
    loader_binding_is_forbidden = true;
    bool succeeded = compile_optimized(request->method, request->loop, &code, &error);
    loader_binding_is_forbidden = was_forbidden;
    if (succeeded)
        install(request, code);
    if (!succeeded && error.kind == ERROR_WOULD_BIND && ++request->heat->failures < MAXIMUM_FAILURES)
        count_again(request->heat, period_of(request->loop) << (4 * request->heat->failures));
    else
        finish(request->heat);
}

static uint64_t priority_of(const Request *request) {
    return ((uint64_t)request->heat->expiries + 1) * (request->loop != NULL ? LOOP_WEIGHT : 1);
}

// Removes the hottest request, and with it the requests of loops that have stopped running.
static bool choose_request(Request *chosen) {
    uint32_t kept = 0, best = 0;
    for (uint32_t index = 0; index < queue.count; index++) {
        Request request = queue.items[index];
        if (request.loop != NULL && request.heat->expiries == request.expiries_at_last_choice) {
            count_again(request.heat, period_of(request.loop));
            continue;
        }
        request.expiries_at_last_choice = request.heat->expiries;
        queue.items[kept] = request;
        if (priority_of(&request) > priority_of(&queue.items[best]))
            best = kept;
        kept++;
    }
    queue.count = kept;
    if (kept == 0)
        return false;
    *chosen = queue.items[best];
    queue.items[best] = queue.items[--queue.count];
    return true;
}

static void *run_compiler(UNUSED void *argument) {
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    pthread_setname_np(pthread_self(), "brisk compiler");
    lock_acquire(&queue_lock);
    for (;;) {
        Request request;
        if (!choose_request(&request)) {
            lock_wait(&queue_lock, &queue_changed);
            continue;
        }
        lock_release(&queue_lock);
        optimize(&request);
        lock_acquire(&queue_lock);
    }
    return NULL;
}

// Returns whether the calling thread must compile the request itself.
static bool submit(const Request *request) {
    bool compiles_here = false;
    lock_acquire(&queue_lock);
    if (request->heat->stage == STAGE_COUNTING) {
        request->heat->stage = STAGE_QUEUED;
        // Only an attached thread keeps a zone alive.
        compiles_here = compiles_in_foreground() || zone_of(request->method) != NULL;
        if (!compiles_here) {
            LIST_PUSH(&queue_arena, queue, *request);
            pthread_cond_broadcast(&queue_changed);
        }
    }
    lock_release(&queue_lock);
    return compiles_here;
}

// If the system refuses a thread, a later expiry tries again.
static void start_thread_when_due(void) {
    if (LOAD_ACQUIRE(has_thread) || compiles_in_foreground() ||
        __atomic_add_fetch(&total_expiries, 1, __ATOMIC_RELAXED) % EXPIRIES_BEFORE_THREAD != 0)
        return;
    if (!__atomic_exchange_n(&has_thread, true, __ATOMIC_ACQ_REL) &&
        !thread_spawn(run_compiler, NULL, COMPILER_STACK_SIZE))
        STORE_RELEASE(has_thread, false);
}

static FactVerdict try_saved_code(const Request *request) {
    const CodeInfo *code;
    FactVerdict verdict = find_saved_code(request->method, request->loop, &code);
    if (verdict == FACTS_HOLD) {
        install(request, code);
        finish(request->heat);
    }
    return verdict;
}

// Saved code usually waits for class constructors, which the first few runs of the baseline code trigger. It is tried
// at doubling intervals, until the method has run long enough to be compiled anew.
static void wait_for_saved_code(const Request *request) {
    Heat *heat = request->heat;
    FactVerdict verdict = try_saved_code(request);
    int32_t interval = (1 << MINIMUM(heat->expiries, 30U)) - 1;
    heat->expiries++;
    if (verdict == FACTS_PENDING && interval < period_of(request->loop))
        heat->countdown = interval;
    else if (verdict != FACTS_HOLD)
        count_again(heat, period_of(request->loop));
}

static void countdown_expired(Method *method, LoopSite *loop, Heat *heat) {
    Stage stage = LOAD_ACQUIRE(heat->stage);
    Request request = {method, loop, heat, 0};
    if (stage == STAGE_NEW) {
        STORE_RELEASE(heat->stage, STAGE_WAITING);
        // A saved vtable slot leads straight to baseline code, with no first call.
        if (loop == NULL)
            announce_entry(method);
    }
    if (options.jit != JIT_TIERED || !tiering_may_optimize(method)) {
        heat->countdown = INT32_MAX;
        return;
    }
    if (stage <= STAGE_WAITING) {
        wait_for_saved_code(&request);
        return;
    }
    heat->countdown = period_of(loop);
    heat->expiries++;
    if (stage == STAGE_FINISHED)
        return;
    if (stage == STAGE_COUNTING && try_saved_code(&request) == FACTS_HOLD)
        return;
    if (stage == STAGE_COUNTING && submit(&request))
        optimize(&request);
    start_thread_when_due();
}

void tiering_method_is_hot(Method *method) {
    countdown_expired(method, NULL, &method_code(method)->state->heat);
}

CodeAddress tiering_loop_is_hot(LoopSite *loop) {
    countdown_expired(loop->method, loop, &loop->state->heat);
    return LOAD_ACQUIRE(loop->state->continuation);
}

static void make_room_for_new_behaviour(const ResumeSite *site) {
    ValueProfile *values = profile_values_at(method_code(site->method)->profile, site->il_offset);
    if (site->kind == RESUME_WITH_CALL && values != NULL)
        value_profile_shrink(values, OLD_SIGHTINGS);
}

static bool drop_continuation(const CodeInfo *code, LoopSite *loop) {
    CodeAddress current = code->start;
    return __atomic_compare_exchange_n(&loop->state->continuation, &current, 0, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_RELAXED);
}

void tiering_exit_was_taken(const CodeInfo *code, const Exit *exit) {
    MethodCode *root = method_code(code->method);
    uint32_t count = __atomic_add_fetch(exit->count, 1, __ATOMIC_RELAXED);
    if (count == 1) {
        root->state->surprises += root->state->surprises < UINT8_MAX;
        make_room_for_new_behaviour(exit->innermost);
    }
    uint32_t limit = options.stress_deopt ? STRESS_EXITS_BEFORE_DROPPING
                     : exit->is_in_loop   ? LOOP_EXITS_BEFORE_DROPPING
                                          : EXITS_BEFORE_DROPPING;
    LoopSite *loop = exit->loop;
    if (count % limit != 0 || !(loop != NULL ? drop_continuation(code, loop) : method_drop_code(code)))
        return;
    statistic_add(STATISTIC_OPTIMIZED_DROPPED, 1);
    STORE_RELEASE(*(loop != NULL ? &loop->optimized : &root->optimized), NULL);
    count_again(loop != NULL ? &loop->state->heat : &root->state->heat, period_of(loop));
}
