// The kernel's profiling timers tick only every few milliseconds, and would interrupt system calls; a thread of our own
// does neither.
#include "inspect/explain/sampler.h"

#include "arch/x64/signal_context.h"
#include "base/table.h"
#include "threads/suspend.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { PERIOD_MICROSECONDS = 400, TABLE_SIZE = 1 << 17, LONGEST_PROBE = 64 };

static Sample *table;
static uint32_t in_runtime;
static bool is_running;

static void take_sample(UNUSED int number, UNUSED siginfo_t *information, void *context) {
    CodeAddress address = context_instruction(context);
    if (code_find(address) == NULL) {
        __atomic_fetch_add(&in_runtime, 1, __ATOMIC_RELAXED);
        return;
    }
    for (uint32_t probe = 0, hash = hash_combine(0, address); probe < LONGEST_PROBE; probe++) {
        Sample *sample = &table[(hash + probe) % TABLE_SIZE];
        CodeAddress held = 0;
        if (__atomic_compare_exchange_n(&sample->address, &held, address, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
            held == address) {
            __atomic_fetch_add(&sample->count, 1, __ATOMIC_RELAXED);
            return;
        }
    }
}

static void *interrupt_threads(UNUSED void *argument) {
    thread_become_helper("brisk sampler");
    for (; LOAD_ACQUIRE(is_running); usleep(PERIOD_MICROSECONDS)) {
        threads_lock();
        for (Thread *thread = attached_threads; thread != NULL; thread = thread->next)
            if (LOAD_ACQUIRE(thread->native_stack_pointer) == 0)
                pthread_kill(thread->os_thread, SIGPROF);
        threads_unlock();
    }
    return NULL;
}

// A collection must not stop a thread inside the handler, where it could not restart an interrupted allocation.
bool sampler_start(Error *error) {
    table = reserve_memory(TABLE_SIZE * sizeof *table, "samples");
    struct sigaction action = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask);
    CHECK(sigaction(SIGPROF, &action, NULL) == 0);
    is_running = true;
    return thread_spawn(interrupt_threads, NULL, 0) ||
           error_set(error, ERROR_OUT_OF_MEMORY, "the system refuses the thread that measures time; check `ulimit -u`");
}

static int compare_addresses(const void *left, const void *right) {
    return ((const Sample *)left)->address < ((const Sample *)right)->address ? -1 : 1;
}

Samples sampler_stop(Arena *arena) {
    STORE_RELEASE(is_running, false);
    Samples samples = {.in_runtime = LOAD_ACQUIRE(in_runtime)};
    for (uint32_t index = 0; index < TABLE_SIZE; index++) {
        Sample sample = {.count = LOAD_ACQUIRE(table[index].count)};
        sample.address = table[index].address;
        if (sample.count != 0)
            LIST_PUSH(arena, samples.places, sample);
        samples.in_code += sample.count;
    }
    if (samples.places.count != 0)
        qsort(samples.places.items, samples.places.count, sizeof(Sample), compare_addresses);
    return samples;
}

uint32_t samples_between(const Samples *samples, CodeAddress start, CodeAddress end) {
    uint32_t first = 0, count = 0;
    for (uint32_t beyond = samples->places.count; first < beyond;) {
        uint32_t middle = (first + beyond) / 2;
        if (samples->places.items[middle].address < start)
            first = middle + 1;
        else
            beyond = middle;
    }
    for (; first < samples->places.count && samples->places.items[first].address < end; first++)
        count += samples->places.items[first].count;
    return count;
}
