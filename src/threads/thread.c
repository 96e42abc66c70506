#include "threads/thread.h"

#include "base/address_space.h"
#include "base/memory.h"
#include "threads/control.h"
#include "threads/suspend.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

// One mapping holds the Thread, its statics and its alternate signal stack.
enum {
    SIGNAL_STACK_OFFSET = THREAD_STATICS_OFFSET + THREAD_STATICS_CAPACITY,
    SIGNAL_STACK_SIZE = 256 << 10,
    THREAD_MAPPING_SIZE = SIGNAL_STACK_OFFSET + SIGNAL_STACK_SIZE,
};
_Static_assert(sizeof(Thread) <= THREAD_STATICS_OFFSET, "the statics follow the Thread");

// Baseline frames are larger than stock's, so recursion that fits there needs a multiple of its stack here.
enum { STACK_FACTOR = 8, STACK_DIVISOR = 128, STACK_GUARD_SIZE = 64 << 10 };
// Of a limited address space, as divisors: stacks are of stock's size once only the first is left, and threads leave
// the second to libraries and malloc.
enum { LEFT_BY_LARGE_STACKS = 8, LEFT_BY_THREADS = 64 };
enum { SMALLEST_STOCK_STACK = 128 << 10, USUAL_STOCK_STACK = 8 << 20, LARGEST_STOCK_STACK = 1 << 30 };
// The frames from a thread's main loop down to a wait take well under this many bytes.
enum { DEEPEST_WAIT = 4096 };

__thread Thread *current_thread;
ThreadHooks thread_hooks;

static __thread uintptr_t large_stack_low, large_stack_high;
static __thread stack_t earlier_signal_stack; // A foreign thread gets its own back.
static pthread_key_t exit_key;

static void detach_at_exit(UNUSED void *thread) {
    earlier_signal_stack = (stack_t){.ss_flags = SS_DISABLE}; // Its owner may have freed it by now.
    thread_detach();
}

static void renew_id_after_fork(void) {
    if (current_thread != NULL)
        current_thread->os_id = gettid();
}

static void register_handlers(void) {
    CHECK(pthread_atfork(NULL, NULL, renew_id_after_fork) == 0);
    CHECK(pthread_key_create(&exit_key, detach_at_exit) == 0);
}

static void find_stack_bounds(Thread *thread) {
    if (large_stack_high != 0) {
        thread->stack_low = large_stack_low;
        thread->stack_high = large_stack_high;
        return;
    }
    pthread_attr_t attributes;
    void *low;
    size_t size;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    CHECK(pthread_attr_getstack(&attributes, &low, &size) == 0);
    pthread_attr_destroy(&attributes);
    thread->stack_low = (uintptr_t)low;
    thread->stack_high = (uintptr_t)low + size;
}

static void attach(Thread *thread) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    CHECK(current_thread == NULL);
    thread->self = thread;
    thread->managed_id = thread->control->managed_id;
    thread->os_thread = pthread_self();
    thread->os_id = gettid();
    find_stack_bounds(thread);

    stack_t signal_stack = {.ss_sp = (char *)thread + SIGNAL_STACK_OFFSET, .ss_size = SIGNAL_STACK_SIZE};
    CHECK(sigaltstack(&signal_stack, &earlier_signal_stack) == 0);
    pthread_once(&once, register_handlers);
    CHECK(pthread_setspecific(exit_key, thread) == 0);
    set_thread_register(thread);
    current_thread = thread;
    threads_add_current();
}

Thread *thread_attach(void) {
    ThreadControl *control = thread_control_new();
    thread_change_state(control, control->managed_id == 1 ? 0 : THREAD_BACKGROUND, THREAD_UNSTARTED);
    Thread *thread = address_space_take(0, THREAD_MAPPING_SIZE) ?: memory_from_reserve(THREAD_MAPPING_SIZE);
    thread->control = control;
    attach(thread);
    return thread;
}

void thread_detach(void) {
    Thread *thread = current_thread;
    ThreadControl *control = thread->control;
    thread_leave_native();
    if (thread_hooks.detaching != NULL)
        thread_hooks.detaching(thread);
    threads_remove_current();
    current_thread = NULL;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);

    // Whoever joins this thread finds its references gone already.
    abandon_owned_mutexes(control);
    thread_change_state(control, THREAD_STOPPED, THREAD_BACKGROUND);
    event_set(&control->ended);
    thread_control_release(control);

    CHECK(pthread_setspecific(exit_key, NULL) == 0);
    // A foreign library may have put a later one in place.
    stack_t signal_stack;
    if (sigaltstack(NULL, &signal_stack) == 0 && signal_stack.ss_sp == (char *)thread + SIGNAL_STACK_OFFSET)
        CHECK(sigaltstack(&earlier_signal_stack, NULL) == 0);
    memory_unmap(thread, THREAD_MAPPING_SIZE);
}

static size_t stack_size_for(size_t stock_size) {
    struct rlimit limit;
    if (stock_size == 0 && getrlimit(RLIMIT_STACK, &limit) == 0)
        stock_size = limit.rlim_cur == RLIM_INFINITY ? USUAL_STOCK_STACK : MINIMUM(limit.rlim_cur, LARGEST_STOCK_STACK);
    stock_size = align_up(MAXIMUM(stock_size, SMALLEST_STOCK_STACK), STACK_GUARD_SIZE);
    size_t size = address_space_share(stock_size * STACK_FACTOR, STACK_DIVISOR);
    return size > stock_size && address_space_leaves(size, LEFT_BY_LARGE_STACKS) ? size : stock_size;
}

int thread_run_on_large_stack(int (*function)(void *), void *argument) {
    size_t size = STACK_GUARD_SIZE + stack_size_for(0);
    char *memory = reserve_memory(size, "the main stack");
    CHECK(mprotect(memory, STACK_GUARD_SIZE, PROT_NONE) == 0);
    large_stack_low = (uintptr_t)memory + STACK_GUARD_SIZE;
    large_stack_high = (uintptr_t)memory + size;
    int result = call_on_stack(argument, function, memory + size);
    // Background threads may still collect, and must not look for this thread's stack where it no longer is.
    if (current_thread != NULL)
        STORE_RELEASE(current_thread->native_stack_pointer, large_stack_high);
    large_stack_high = 0;
    return result;
}

__attribute__((noinline)) void thread_wipe_dead_stack(void) {
    char below[DEEPEST_WAIT];
    explicit_bzero(below, sizeof below);
}

void thread_become_helper(const char *name) {
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    pthread_setname_np(pthread_self(), name);
}

bool thread_spawn(void *(*function)(void *), void *argument, size_t stack_size) {
    size_t size = stack_size_for(stack_size);
    TRY(address_space_leaves(size, LEFT_BY_THREADS));
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setguardsize(&attributes, STACK_GUARD_SIZE);
    pthread_attr_setstacksize(&attributes, size);
    int result = pthread_create(&thread, &attributes, function, argument);
    pthread_attr_destroy(&attributes);
    return result == 0;
}

static void *run_attached(void *argument) {
    Thread *thread = argument;
    attach(thread);
    if (thread->attachment != NULL)
        sem_post(thread->attachment);
    thread->start_function(thread->start_argument);
    thread_detach();
    return NULL;
}

bool thread_spawn_attached(ThreadControl *control, void (*function)(void *), void *argument, size_t stack_size) {
    Thread *thread = address_space_take(0, THREAD_MAPPING_SIZE);
    TRY(thread != NULL);
    thread->control = control;
    thread->start_function = function;
    thread->start_argument = argument;
    // glibc needs malloc to tell a thread where its stack is, so the caller must not use up the rest before then.
    sem_t attachment;
    sem_init(&attachment, 0, 0);
    thread->attachment = address_space_is_limited() ? &attachment : NULL;
    bool is_started = thread_spawn(run_attached, thread, stack_size);
    if (!is_started)
        munmap(thread, THREAD_MAPPING_SIZE);
    else if (address_space_is_limited())
        TEMP_FAILURE_RETRY(sem_wait(&attachment));
    return is_started;
}
