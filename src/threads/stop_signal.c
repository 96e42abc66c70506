// A mask could be checked after each native call only by a system call. But glibc keeps signal 33 out of every mask and
// refuses handlers for it, since it must reach all threads when one changes the user id; see nptl(7). So a thread that
// is deaf to SIGRTMIN gets that one, and glibc's own are passed on. A process without such a thread is left as it was.
#include "threads/stop_signal.h"

#include "base/file.h"
#include "threads/foreign_signal.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define USUAL_SIGNAL SIGRTMIN
enum { UNBLOCKABLE_SIGNAL = 33 };

typedef void SignalHandler(int number, siginfo_t *information, void *context);

// As rt_sigaction(2) takes it.
typedef struct {
    SignalHandler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} KernelAction;

static void (*stop_handler)(ucontext_t *context);
static struct sigaction earlier_action;
static KernelAction library_action;

// The runtime sends the address of a variable with its signals.
static bool is_ours(const siginfo_t *information) {
    return information->si_code == SI_QUEUE && information->si_value.sival_ptr == &stop_handler;
}

static void on_usual_signal(int number, siginfo_t *information, void *context) {
    if (is_ours(information))
        stop_handler(context);
    else
        foreign_signal_pass_on(&earlier_action, number, information, context);
}

static void on_unblockable_signal(int number, siginfo_t *information, void *context) {
    if (is_ours(information))
        stop_handler(context);
    else
        library_action.handler(number, information, context);
}

void stop_signal_install(void (*handler)(ucontext_t *context)) {
    stop_handler = handler;
    struct sigaction action = {.sa_sigaction = on_usual_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    CHECK(sigaction(USUAL_SIGNAL, &action, &earlier_action) == 0);
}

// glibc has installed its handler by the time that there are two threads, and never does so again.
static void share_unblockable_signal(void) {
    if (library_action.handler != NULL)
        return;
    CHECK(syscall(SYS_rt_sigaction, UNBLOCKABLE_SIGNAL, NULL, &library_action, sizeof library_action.mask) == 0);
    CHECK((library_action.flags & SA_SIGINFO) != 0);
    KernelAction action = library_action;
    action.handler = on_unblockable_signal;
    action.flags &= ~(unsigned long)SA_ONSTACK;
    CHECK(syscall(SYS_rt_sigaction, UNBLOCKABLE_SIGNAL, &action, NULL, sizeof action.mask) == 0);
}

// It fails only while the user's queue of pending signals is full, and is then sent again.
void stop_signal_send(const Thread *thread) {
    siginfo_t information = {.si_signo = thread->is_deaf ? UNBLOCKABLE_SIGNAL : USUAL_SIGNAL, .si_code = SI_QUEUE};
    information.si_pid = getpid();
    information.si_value.sival_ptr = (void *)&stop_handler;
    long status = syscall(SYS_rt_tgsigqueueinfo, information.si_pid, thread->os_id, information.si_signo, &information);
    CHECK(status == 0 || errno == EAGAIN);
}

static uint64_t signal_bit(int number) {
    return (uint64_t)1 << (number - 1);
}

// Without /proc, the thread is taken to block what it can.
static uint64_t blocked_signals(const Thread *thread) {
    char path[64], status[4096];
    (void)snprintf(path, sizeof path, "/proc/self/task/%d/status", thread->os_id);
    file_read_start(path, status, sizeof status);
    const char *line = strstr(status, "\nSigBlk:");
    return line == NULL ? signal_bit(USUAL_SIGNAL) : strtoull(strchr(line, ':') + 1, NULL, 16);
}

static bool is_handler_replaced(void) {
    struct sigaction action;
    return sigaction(USUAL_SIGNAL, NULL, &action) == 0 && action.sa_sigaction != on_usual_signal;
}

bool stop_signal_send_again(Thread *thread) {
    uint64_t blocked = blocked_signals(thread);
    bool misses_usual = (blocked & signal_bit(USUAL_SIGNAL)) != 0 || is_handler_replaced();
    bool misses_unblockable = (blocked & signal_bit(UNBLOCKABLE_SIGNAL)) != 0;
    thread->is_deaf = misses_usual && !misses_unblockable;
    if (thread->is_deaf)
        share_unblockable_signal();
    stop_signal_send(thread);
    return !misses_usual || !misses_unblockable;
}
