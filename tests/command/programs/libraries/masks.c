// Ways in which native code keeps SIGRTMIN from a thread.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

void block_all(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
}

void block_all_without_libc(void) {
    uint64_t all = UINT64_MAX;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
}

void sleep_for_ever(volatile int *phase) {
    for (*phase = 1;;)
        pause();
}

void ignore_signal(void) {
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

static void do_nothing(int number) {
    (void)number;
}

void swallow_signal(void) {
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, NULL);
}

// The first call attaches the thread, which unblocks the signal.
static void *call_twice(void *argument) {
    void (*callback)(int) = argument;
    callback(0);
    block_all();
    callback(1);
    return NULL;
}

void call_from_blocked_thread(void *callback) {
    pthread_t thread;
    pthread_create(&thread, NULL, call_twice, callback);
    pthread_join(thread, NULL);
}

// glibc signals every thread, and waits until each has done the same.
int set_same_user(void) {
    return setuid(getuid());
}
