// A thread counts as stopped once the collector has seen it parked or in native mode. Leaving either state is a store
// followed by a load of stop_requested, and requesting a stop is the reverse, so one side always sees the other: a
// parked thread fences for itself, and fence_all_threads fences for those in native mode.
#include "threads/suspend.h"

#include "arch/x64/signal_context.h"
#include "base/statistics.h"
#include "threads/stop_signal.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <signal.h>

enum { SPINS_BEFORE_SLEEPING = 300, POLL_NANOSECONDS = 1000000 };
// glibc itself blocks every signal for moments. These polls take over ten seconds, and do not pass in a suspended
// process.
enum { MOST_UNREACHABLE_POLLS = 62 };
// How much stack another signal's handler is taken to use at most.
enum { HANDLER_REACH = 64 << 10 };

Thread *attached_threads;
static pthread_mutex_t list_lock;
static uint32_t arrivals;    // Changes when a thread may have stopped.
static uint32_t resumptions; // Changes when the threads resume.
static uint32_t sleeper_count;
static uint32_t is_collector_asleep;

void threads_lock(void) {
    pthread_mutex_lock(&list_lock);
}

void threads_unlock(void) {
    pthread_mutex_unlock(&list_lock);
}

static void announce_arrival(void) {
    __atomic_fetch_add(&arrivals, 1, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&is_collector_asleep, __ATOMIC_SEQ_CST))
        futex_wake_all(&arrivals);
}

static void sleep_until_resumed(const Thread *thread) {
    __atomic_fetch_add(&sleeper_count, 1, __ATOMIC_SEQ_CST);
    uint32_t seen = __atomic_load_n(&resumptions, __ATOMIC_SEQ_CST);
    // One resumption ends the sleep even if the next stop has begun, which gives the thread a chance to run.
    while (LOAD_ACQUIRE(thread->stop_requested) && LOAD_ACQUIRE(resumptions) == seen)
        futex_wait(&resumptions, seen, NO_DEADLINE);
    __atomic_fetch_sub(&sleeper_count, 1, __ATOMIC_SEQ_CST);
}

void thread_wait_for_collection(void) {
    Thread *thread = current_thread;
    int saved_errno = errno;
    uintptr_t registers[CAPTURED_REGISTER_COUNT];
    uintptr_t stack_pointer = capture_registers(registers);
    while (__atomic_load_n(&thread->stop_requested, __ATOMIC_SEQ_CST)) {
        __atomic_store_n(&thread->parked_stack_pointer, stack_pointer, __ATOMIC_SEQ_CST);
        announce_arrival();
        sleep_until_resumed(thread);
        __atomic_store_n(&thread->parked_stack_pointer, 0, __ATOMIC_SEQ_CST);
    }
    errno = saved_errno;
}

static void restart(ucontext_t *context) {
    CodeAddress *address = interrupted_address(context);
    CodeAddress start = thread_hooks.restart_address(*address);
    if (start != *address)
        *address = start;
}

// The signal may have interrupted the handler of another, which itself interrupted an inline allocation. What merely
// looks like such a handler's frame is left alone, since no live word points into the middle of an allocation.
static void restart_allocations(const Thread *thread, ucontext_t *context) {
    restart(context);
    uintptr_t *word = (uintptr_t *)align_up(context_stack_pointer(context), sizeof *word);
    uintptr_t end = MINIMUM((uintptr_t)word + HANDLER_REACH, thread->stack_high - sizeof(ucontext_t));
    for (ucontext_t *outer; (uintptr_t)word < end; word++)
        if ((outer = context_of_frame(word, context)) != NULL)
            restart(outer);
}

static bool is_on_alternate_stack(const ucontext_t *context) {
    return (uintptr_t)context - (uintptr_t)context->uc_stack.ss_sp < context->uc_stack.ss_size;
}

// It runs on the thread's own stack, where the kernel has put all the registers, so scanning the stack finds them.
static void on_stop_signal(ucontext_t *context) {
    Thread *thread = current_thread;
    if (thread == NULL || thread->defers_stop || thread->parked_stack_pointer != 0)
        return;
    if (thread->native_stack_pointer != 0) {
        int saved_errno = errno;
        announce_arrival();
        errno = saved_errno;
        return;
    }
    // Inside a handler that runs there. The collector asks again.
    if (is_on_alternate_stack(context))
        return;
    if (thread_hooks.restart_address != NULL)
        restart_allocations(thread, context);
    thread_wait_for_collection();
}

static void prepare_process(void) {
    // Registering is instant while the process has one thread, and takes milliseconds later.
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) != 0)
        fatal("the kernel refuses membarrier (%s); brisk needs Linux 4.14 or later", strerror(errno));
    stop_signal_install(on_stop_signal);
}

void threads_add_current(void) {
    static bool is_process_prepared;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGRTMIN);
    sigaddset(&signals, SIGSEGV); // A host's thread may have blocked every signal, and null checks are faults.
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);

    Thread *thread = current_thread;
    threads_lock();
    if (!is_process_prepared)
        prepare_process();
    is_process_prepared = true;
    thread_hooks.attached(thread);
    thread->next = attached_threads;
    if (attached_threads != NULL)
        attached_threads->previous = thread;
    attached_threads = thread;
    threads_unlock();
}

void threads_remove_current(void) {
    Thread *thread = current_thread;
    threads_lock();
    *(thread->previous != NULL ? &thread->previous->next : &attached_threads) = thread->next;
    if (thread->next != NULL)
        thread->next->previous = thread->previous;
    threads_unlock();
}

void fence_all_threads(void) {
    CHECK(syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0);
}

static bool note_if_stopped(Thread *thread) {
    if (thread->scanned_stack_pointer == 0)
        thread->scanned_stack_pointer = __atomic_load_n(&thread->parked_stack_pointer, __ATOMIC_SEQ_CST);
    if (thread->scanned_stack_pointer == 0)
        thread->scanned_stack_pointer = LOAD_ACQUIRE(thread->native_stack_pointer);
    return thread->scanned_stack_pointer != 0;
}

static void wait_until_stopped(Thread *thread) {
    for (int spin = 0; spin < SPINS_BEFORE_SLEEPING; spin++) {
        if (note_if_stopped(thread))
            return;
        spin_pause();
    }
    __atomic_store_n(&is_collector_asleep, 1, __ATOMIC_SEQ_CST);
    int unreachable_polls = 0;
    for (uint64_t patience = POLL_NANOSECONDS, deadline = clock_now() + patience;;) {
        uint32_t seen = __atomic_load_n(&arrivals, __ATOMIC_SEQ_CST);
        if (note_if_stopped(thread))
            break;
        // The deadline is also for a thread that entered native mode and blocked the signal before it came.
        if (futex_wait(&arrivals, seen, deadline) || note_if_stopped(thread))
            continue;
        unreachable_polls = stop_signal_send_again(thread) ? 0 : unreachable_polls + 1;
        if (unreachable_polls == MOST_UNREACHABLE_POLLS)
            fatal("thread %d cannot be stopped for a collection: native code has blocked SIGRTMIN and glibc's own "
                  "signals "
                  "on it, and returned",
                  thread->managed_id);
        patience += patience / 8;
        deadline = clock_now() + patience;
    }
    __atomic_store_n(&is_collector_asleep, 0, __ATOMIC_SEQ_CST);
}

void threads_stop(void) {
    Thread *self = current_thread;
    threads_lock();
    if (attached_threads->next == NULL)
        return;
    for (Thread *thread = attached_threads; thread != NULL; thread = thread->next) {
        if (thread == self)
            continue;
        thread->scanned_stack_pointer = 0;
        STORE_RELEASE(thread->stop_requested, 1);
    }
    fence_all_threads();
    for (Thread *thread = attached_threads; thread != NULL; thread = thread->next)
        if (thread != self && !note_if_stopped(thread))
            stop_signal_send(thread);
    for (Thread *thread = attached_threads; thread != NULL; thread = thread->next)
        if (thread != self)
            wait_until_stopped(thread);
}

void threads_resume(void) {
    for (Thread *thread = attached_threads; thread != NULL; thread = thread->next)
        STORE_RELEASE(thread->stop_requested, 0);
    __atomic_fetch_add(&resumptions, 1, __ATOMIC_SEQ_CST);
    threads_unlock();
    if (__atomic_load_n(&sleeper_count, __ATOMIC_SEQ_CST) != 0)
        futex_wake_all(&resumptions);
}
