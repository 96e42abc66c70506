// Threads and signal handlers that the runtime did not make.
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <sys/time.h>
#include <unistd.h>

enum { THREAD_COUNT = 4, CALLS_PER_THREAD = 50, HANDLER_SPINS = 20000, TIMER_MICROSECONDS = 300 };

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

static void linger(int number) {
    for (volatile int spin = number; spin < HANDLER_SPINS; spin++) {
    }
}

// As a sampling profiler does. A negative choice of stack ends it.
void interrupt_often(int is_on_alternate_stack) {
    struct timeval interval = {0, is_on_alternate_stack < 0 ? 0 : TIMER_MICROSECONDS};
    struct sigaction action = {.sa_handler = linger, .sa_flags = SA_RESTART | (is_on_alternate_stack ? SA_ONSTACK : 0)};
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL);
}
