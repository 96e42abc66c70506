// A countdown that runs out puts a request in the queue and starts again; each further time that it runs out makes the
// request hotter. The compiler thread takes the hottest request, and exists only once a program has done enough work in
// baseline code to repay starting it.
//
// A large program spreads its time over thousands of methods, few of which repay the whole optimizer. Once it has
// shown itself to be one, a method is first optimized in a hurry, and again in full only if that code runs for long.
#include "engine/tiering.h"

#include "base/lock.h"
#include "base/options.h"
#include "base/statistics.h"
#include "base/zone.h"
#include "code/profile.h"
#include "engine/compilation.h"
#include "engine/crowding.h"
#include "jit/bisect.h"
#include "threads/thread.h"
#include "types/body.h"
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
    SHORT_LOOP_TRIPS = 200,
    IL_BYTES_PER_LOOP_EXPIRY = 1000,
    METHODS_PER_LOOP_EXPIRY = 50,
    MAXIMUM_FAILURES = 3,
    METHODS_BEFORE_HURRYING = 64,
    EXPIRIES_BEFORE_HURRYING = 3,
    // In instructions, roughly.
    WORK_PER_SAMPLE = 100000,
    SAMPLES_BEFORE_EFFORT = 15,
    // When compiling takes a core from the program, code must have run about as long as compiling it will take.
    CROWDED_EXPIRIES_BEFORE_HURRYING = 10,
    CROWDED_SAMPLES_BEFORE_EFFORT = 120,
    STRESS_WORK_PER_SAMPLE = 100,
    // Requests are ranked again after this many have been served, or a sixteenth of them.
    LONGEST_TURN = 48,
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

typedef LIST_OF(Request) RequestList;

// Guards the queue of new requests, and each change to STAGE_QUEUED.
static Lock queue_lock;
static pthread_cond_t queue_changed = PTHREAD_COND_INITIALIZER;
static Arena queue_arena;
static RequestList queue;
static bool has_thread;
static uint32_t total_expiries, requested_methods;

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
    // The method as a whole is worth optimizing only if it is ever called again, and hurried code would be a step back.
    Heat *whole = &method_code(request->method)->state->heat;
    whole->deserves_effort |= !compiles_in_foreground();
    whole->countdown = 0;
}

// Under stress, every other method is hurried.
static bool is_hurried(const Request *request) {
    if (request->loop != NULL || request->heat->deserves_effort)
        return false;
    if (options.stress_tier || options.stress_deopt)
        return request->method->token % 2 != 0;
    return !options.explain && LOAD_ACQUIRE(requested_methods) > METHODS_BEFORE_HURRYING;
}

static void optimize(const Request *request) {
    const CodeInfo *code;
    Error error;
    bool was_forbidden = loader_binding_is_forbidden;
    loader_binding_is_forbidden = true;
    bool succeeded = is_hurried(request) ? compile_in_a_hurry(request->method, &code, &error)
                                         : compile_optimized(request->method, request->loop, &code, &error);
    loader_binding_is_forbidden = was_forbidden;
    if (succeeded)
        install(request, code);
    if (!succeeded && ++request->heat->failures < MAXIMUM_FAILURES && error.kind == ERROR_WOULD_BIND)
        count_again(request->heat, period_of(request->loop) << (4 * request->heat->failures));
    else
        finish(request->heat);
}

static uint64_t priority_of(const Request *request) {
    return ((uint64_t)request->expiries_at_last_choice + 1) * (request->loop != NULL ? LOOP_WEIGHT : 1);
}

static int compare_requests(const void *left, const void *right) {
    return (priority_of(left) > priority_of(right)) - (priority_of(left) < priority_of(right));
}

// Puts the hottest requests last, and removes those of loops that have stopped running.
static void rank_requests(RequestList *waiting) {
    uint32_t kept = 0;
    for (uint32_t index = 0; index < waiting->count; index++) {
        Request request = waiting->items[index];
        if (request.loop != NULL && request.heat->expiries == request.expiries_at_last_choice) {
            count_again(request.heat, period_of(request.loop));
            continue;
        }
        request.expiries_at_last_choice = request.heat->expiries;
        waiting->items[kept++] = request;
    }
    waiting->count = kept;
    qsort(waiting->items, kept, sizeof(Request), compare_requests);
}

static void take_new_requests(RequestList *waiting) {
    lock_acquire(&queue_lock);
    while (queue.count == 0 && waiting->count == 0)
        lock_wait(&queue_lock, &queue_changed);
    while (queue.count != 0)
        LIST_PUSH(&queue_arena, *waiting, queue.items[--queue.count]);
    lock_release(&queue_lock);
}

static void *run_compiler(UNUSED void *argument) {
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    pthread_setname_np(pthread_self(), "brisk compiler");
    for (RequestList waiting = {0};;) {
        take_new_requests(&waiting);
        WorkTimes start = crowding_begin_work();
        rank_requests(&waiting);
        for (uint32_t turn = MINIMUM((waiting.count + 15) / 16, LONGEST_TURN); turn > 0; turn--)
            optimize(&waiting.items[--waiting.count]);
        crowding_end_work(start);
    }
    return NULL;
}

// Returns whether the calling thread must compile the request itself.
static bool submit(const Request *request) {
    bool compiles_here = false;
    lock_acquire(&queue_lock);
    if (request->heat->stage == STAGE_COUNTING) {
        request->heat->stage = STAGE_QUEUED;
        STORE_RELEASE(requested_methods, requested_methods + (request->loop == NULL));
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

// If the system refuses a thread, a later request tries again.
static void start_thread(void) {
    if (LOAD_ACQUIRE(has_thread) || compiles_in_foreground())
        return;
    if (!__atomic_exchange_n(&has_thread, true, __ATOMIC_ACQ_REL) &&
        !thread_spawn(run_compiler, NULL, COMPILER_STACK_SIZE))
        STORE_RELEASE(has_thread, false);
}

static void start_thread_when_due(void) {
    if (!LOAD_ACQUIRE(has_thread) &&
        __atomic_add_fetch(&total_expiries, 1, __ATOMIC_RELAXED) % EXPIRIES_BEFORE_THREAD == 0)
        start_thread();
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

// A loop that goes round only a few times in each call is best served by its method's code.
static bool is_short(const LoopSite *loop) {
    const Heat *method = &method_code(loop->method)->state->heat;
    uint32_t calls = (method->expiries + 1) * (uint32_t)period_of(NULL) - (uint32_t)method->countdown;
    int32_t recent = (int32_t)(calls - loop->state->calls_at_expiry);
    loop->state->calls_at_expiry = calls;
    return recent > TRIPS_BEFORE_OPTIMIZING / SHORT_LOOP_TRIPS && !compiles_in_foreground();
}

// A continuation costs a scan of its whole method, which the loop must first have run long enough to pay for. It also
// gets the whole optimizer, so the more methods have become hot, the longer the loop must run to show that it matters.
static uint32_t expiries_before_continuing(const Method *method) {
    uint32_t rivals = compiles_in_foreground() ? 0 : LOAD_ACQUIRE(requested_methods);
    return method->body->il_size / IL_BYTES_PER_LOOP_EXPIRY + rivals / METHODS_PER_LOOP_EXPIRY;
}

static bool is_due(const Request *request) {
    uint32_t expiries = request->heat->expiries;
    if (request->loop != NULL && !options.stress_tier && !options.stress_deopt && !options.explain)
        return expiries >= expiries_before_continuing(request->method);
    uint32_t needed = cores_are_crowded() ? CROWDED_EXPIRIES_BEFORE_HURRYING : EXPIRIES_BEFORE_HURRYING;
    return expiries >= needed || compiles_in_foreground() || !is_hurried(request);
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
    if (loop != NULL && is_short(loop))
        return;
    heat->expiries++;
    if (stage == STAGE_FINISHED)
        return;
    if (stage == STAGE_COUNTING && try_saved_code(&request) == FACTS_HOLD)
        return;
    if (stage == STAGE_COUNTING && is_due(&request) && submit(&request))
        optimize(&request);
    start_thread_when_due();
}

void tiering_method_is_hot(Method *method) {
    countdown_expired(method, NULL, &method_code(method)->state->heat);
}

void tiering_method_was_sampled(Method *method) {
    bool is_stressed = options.stress_tier || options.stress_deopt;
    current_thread->sample_countdown = is_stressed ? STRESS_WORK_PER_SAMPLE : WORK_PER_SAMPLE;
    MethodCode *code = method_code(method);
    Heat *heat = &code->state->heat;
    if (LOAD_ACQUIRE(heat->stage) == STAGE_QUEUED) {
        heat->expiries++;
        return;
    }
    int needed = cores_are_crowded() ? CROWDED_SAMPLES_BEFORE_EFFORT : SAMPLES_BEFORE_EFFORT;
    // The method may have other code by now.
    if (++heat->samples < needed << heat->failures || heat->failures >= MAXIMUM_FAILURES ||
        !code_find(LOAD_ACQUIRE(*code->cell))->is_hurried)
        return;
    heat->samples = 0;
    heat->deserves_effort = true;
    count_again(heat, period_of(NULL));
    Request request = {method, NULL, heat, 0};
    if (submit(&request))
        optimize(&request);
    start_thread();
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
    // That a sampled path runs at all is no surprise; that it runs often is.
    if (count == (exit->innermost->is_sampled ? EXITS_BEFORE_DROPPING : 1)) {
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
