// Threads and signal handlers that the runtime did not make.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <unistd.h>

enum { THREAD_COUNT = 4, CALLS_PER_THREAD = 50, LINGER_MICROSECONDS = 3000 };

static int (*work)(int);
static int total;

static void *call_in(void *unused) {
    for (int call = 0; call < CALLS_PER_THREAD; call++)
        __atomic_fetch_add(&total, work(call), __ATOMIC_RELAXED);
    return unused;
}

int call_from_new_threads(int (*callback)(int)) {
    work = callback;
    total = 0;
    pthread_t threads[THREAD_COUNT];
    for (int index = 0; index < THREAD_COUNT; index++)
        pthread_create(&threads[index], NULL, call_in, NULL);
    for (int index = 0; index < THREAD_COUNT; index++)
        pthread_join(threads[index], NULL);
    return total;
}

// Sets the flag to 1, and spins with every signal blocked until it changes again.
void spin_deaf(volatile int *flag) {
    sigset_t all, earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &earlier);
    for (*flag = 1; *flag == 1;)
        usleep(100);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
}

static volatile sig_atomic_t has_entered;

static void linger(int number) {
    has_entered = number;
    usleep(LINGER_MICROSECONDS);
}

// As a sampling profiler does. Returns while the main thread is in the handler.
void interrupt_main_thread(int is_on_alternate_stack) {
    struct sigaction action = {.sa_handler = linger, .sa_flags = SA_RESTART | (is_on_alternate_stack ? SA_ONSTACK : 0)};
    sigaction(SIGPROF, &action, NULL);
    has_entered = 0;
    tgkill(getpid(), getpid(), SIGPROF);
    while (!has_entered)
        usleep(50);
}
